import { type Area, inPlugin } from '../definition.ts';

export const ADDRESSES: Area = {
  name: 'Addresses',
  causes: [
    {
      id: 'ipam-exhausted',
      title: 'No free pod address is left',
      explanation:
        'The pool that the node draws pod addresses from is full, or nearly so. Either it is too small for the pods, or addresses of pods that are gone were never released.',
      scope: 'node',
      severity: 'critical',
      details: ['ipam', 'range'],
      rules: {
        text: [
          /no ip addresses available in (?:range set|network)/,
          /failed to assign an ip address to container|no available ip(?:\/prefix)? addresses|insufficientfreeaddressesinsubnet|insufficientcidrblocks/,
          /not enough ips available|no available address(?:es| pools)|no ips available|subnet ?is ?full|waiting on azure cns to allocate more/,
          /range is full|no more ips available|all (?:pod )?cidr ranges are exhausted|no ips currently available/,
          /could not allocate ip in range/,
          /failed to request \d{1,3} ipv[46] addresses|assigned 0 out of \d{1,3} requested|no (?:more )?free (?:affine )?blocks|due to per host block limit|ipam allocated only 0|reached per-node ip block limit/,
          /noavailableaddress|ip (?:addresses )?used out|ipnotenough|ip_space_exhausted/,
        ],
        generic: [
          inPlugin(
            /(?:pools?|range|subnet|addresses|ips|cidr) (?:is |are |has been )?(?:exhausted|full|depleted)|no (?:more |free |available |idle ){1,2}(?:ipv?[46]?s?|address|eni)|(?:insufficient|not enough|out of) (?:free )?(?:ip|address)/,
          ),
        ],
        step: [inPlugin(/(?:unable|failed) to (?:allocate|assign) (?:an )?ip address$/)],
      },
    },
    {
      id: 'ipam-leak',
      title: 'Pod addresses are held by sandboxes that no longer exist',
      explanation:
        'host-local keeps one file for each address and removes it only when the sandbox is torn down cleanly. After a crash, a reboot or a wiped runtime the files stay, until the pool is full.',
      scope: 'node',
      severity: 'critical',
    },
    {
      id: 'ipam-conflict',
      title: 'A pod address is already in use',
      explanation:
        "The address chosen for the pod is held by something else, or the node's bridge still carries an address from an earlier subnet.",
      scope: 'node',
      severity: 'critical',
      details: ['ip', 'interface', 'range'],
      rules: {
        text: [
          /already has an ip address different from/,
          /has already been used by host|duplicate allocation is not allowed|requested ip address \S{1,50} is not available/,
          /requested ip(?: address)?[: ]\S{1,50} is already in use|address already assigned in block|provided ip is already allocated|ip is already assigned|addressconflict/,
        ],
        generic: [
          inPlugin(
            /\b(?:ip|address|ipv[46])\b.{0,80}(?:already (?:in use|allocated|assigned|reserved|used|owned)|conflicts? with)|(?:ip|address) conflict|(?:duplicate|conflicting) (?:ip|address)/,
            { unless: /bind: |listen |pci address|\bmac\b/ },
          ),
          inPlugin(
            /resource already exists: [\d.:a-f]{7,45}|failed to allocate all requested ips|dad failed|still has tentative/,
          ),
          inPlugin(/allocate address: address already (?:exists|in use)|address already exists/),
        ],
      },
    },
    {
      id: 'ipam-misconfigured',
      title: 'The address pools are misconfigured',
      explanation:
        'The node has no pod CIDR, no pool matches the pod or node, or the configured ranges are malformed or overlap.',
      scope: 'node',
      severity: 'critical',
      details: ['range'],
      rules: {
        text: [
          /kubenet does not have netconfig|lack of podcidr|no podcidr (?:set|for node)|pod ?cidr (?:is )?not (?:assigned|available|set)|node podcidr not/,
          /cannot find a qualified ippool|no configured calico pools|no (?:ipv[46] )?pools (?:match|available|configured)|error parsing pool|the given pool \S{1,60} does not exist/,
          /range set \d{1,3} overlaps with|subnets \S{1,100} and \S{1,100} overlap|no ip ranges specified|too small to allocate from|network has host bits set|mixed address families/,
          /range(?:start|end) \S{1,50} not in network|is not in (?:a |any )?configured pool(?!, trying)|addressoutofrange|invalid range (?:start|end)/,
          /usepodcidr(?:ipv6)? found but there is no|which is not allowed for use|is not bound to any subnet|no allocated node slice|allocate pool: invalid address space/,
          /requested ip \S{1,50} is subnet.s gateway|invalid range set \d|empty range set|\d not in range set|(?:is not|expected to be) in cidr notation/,
          /(?:range|exprange) contains invalid ip|couldn't parse gateway ip|failed to parse host-local ipam|clustercidr contains two ranges|address pool not found|ipam plugin (?:did not return any|returned no) ip addresses/,
        ],
        generic: [
          inPlugin(
            /invalid cidr(?: address)?|(?:ip ?pools?|subnets?)(?:\.[\w.]{1,40})? (?:\S{1,100} )?(?:not found|does not exist|is disabled)|no (?:matching|available|valid|default) (?:ip ?pool|subnet)|no pool in use|no pod ?cidr|any enabled (?:ipv[46] )?pool|no ip ?pool available|not part of any configured subnet/,
          ),
          inPlugin(
            /overlaps with (?:existing|host)|(?:not|must be) (?:with)?in (?:the )?(?:subnet|range|cidr)|failed to find pool|ippool.{0,60}(?:unmatched|mismatch)/,
          ),
          inPlugin(
            /failed to add route.{0,200}(?:network is unreachable|invalid gateway)|invalid gateway (?:address|ip)/,
          ),
        ],
      },
    },
  ],
};
