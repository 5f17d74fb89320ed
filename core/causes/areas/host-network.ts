import { type Area, inPlugin, inRuntime } from '../definition.ts';

export const HOST_NETWORK: Area = {
  name: 'Host network',
  causes: [
    {
      id: 'interface-conflict',
      title: 'A link, route or qdisc already exists',
      explanation:
        'The plugin tries to create something that is already there. It was left by an earlier attempt or another plugin, or two attachments ask for the same name.',
      scope: 'node',
      severity: 'critical',
      details: ['interface'],
      rules: {
        text: [
          /already exists for an interface other than|container veth (?:name|peer) provided \S{1,20} already exists|container veth name \S{1,20} (?:peer provided \S{1,20} )?already exists/,
          /ifname \S{1,20} is already exist|interface name \S{1,20} already (?:exists|assigned)|already exists but is not a bridge/,
          /(?:could not add ip address to|failed to (?:add|rename|move|create|make) (?:route|link|veth|qdisc|macvlan|ipvlan|vlan|ip addr)).{0,200}file exists/,
        ],
        generic: [
          inPlugin(
            /file exists|putendpointidexists|(?:interface|link|route|device|veth|qdisc|endpoint|object)\b.{0,80}already exists?/,
            { unless: /mkdir|symlink/ },
          ),
          inPlugin(/device or resource busy/, { unless: /netns|unlinkat|mount/ }),
          inPlugin(/(?:link|macvlan|hardware|mac|interface|set)\b.{0,100}address already in use/, { unless: /bind: / }),
        ],
      },
    },
    {
      id: 'host-interface-missing',
      title: 'The host interface that the network needs does not exist',
      explanation:
        'The config names a master, parent or bridge link that this node does not have. Interface names often differ between nodes, or change after a reboot.',
      scope: 'network',
      severity: 'critical',
      details: ['interface'],
      rules: {
        text: [
          /failed to lookup master|no default route interface found|failed to find default route interface|failed to find ovn bridge-mapping|failed to find host device/,
        ],
        generic: [
          inPlugin(
            /link not found|no such network interface|no such device\b(?! or)|cannot find device|an adapter was not found|no bridge named|failed to find (?:the )?(?:master interface|bridge|physical interface)|no link (?:found )?with (?:mac|hardware)|no interface found which uses mac|network (?:\S{1,60} )?(?:was )?not found/,
            { unless: /\bvf\b|cni cache|network device veth/ },
          ),
          inPlugin(
            /interface (?:with mac|name) \S{1,20} not found|unable to find ifindex|failed to find (?:network device in path|interface with|link by)|failed to find (?:the )?(?:parent|uplink|trunk) (?:link|interface)/,
          ),
        ],
      },
    },
    {
      id: 'host-port-conflict',
      title: "The pod's host port is taken",
      explanation: 'Another pod or a process on the node already holds a hostPort that the pod asks for.',
      scope: 'pod',
      severity: 'warning',
      details: ['port'],
      rules: {
        text: [/cannot open hostport|port is already allocated|predicate (?:podfitshostports|nodeports) failed/],
        generic: [{ pattern: /bind: address already in use|specified port already exists/, unless: /listen unix/ }],
      },
    },
    {
      id: 'gateway-unreachable',
      title: "The pod's gateway does not answer",
      explanation:
        "The plugin set up the pod's interface, checked its gateway and got no reply. The VLAN, the uplink or the gateway address is wrong, or the gateway is down.",
      scope: 'node',
      severity: 'critical',
      details: ['ip'],
      rules: {
        text: [
          /with gateway \S{1,50} is not ready|resolve mac address of \S{1,50} timeout|\bping (?:the )?(?:gw|gateway) \S{0,50} ?failed/,
          /gateway(?: ip)? (?:\S{1,50} )?is (?:unreachable|not reachable)|failed to (?:detect|reach|ping) (?:the )?gateway|an unreachable gateway|no packets received from gateway|network not ready after \d{1,5} ping/,
        ],
      },
    },
    {
      id: 'packet-filter-failure',
      title: "iptables or nftables rejects the plugin's rules",
      explanation:
        'The plugin could not add or remove a packet filter rule. The tools may be missing, use another backend than the rest of the node, be locked, or lack a kernel extension.',
      scope: 'node',
      severity: 'critical',
      rules: {
        text: [/running \[[^\] ]{0,40}ip6?tables|unable to (?:setup dnat|create chain)/],
        root: [
          /no chain\/target\/match by that name|ip6?tables(?:-restore|-nft|-legacy)? v\d\.\d/,
          { pattern: /holding the xtables lock/, variant: 'locked' },
        ],
        generic: [
          inPlugin(/(?<![\w.-])(?:ip6?tables(?:-restore|-save)?|nftables|nft|ebtables|ipset|firewalld)[ :"].{0,200}/),
          inPlugin(
            /failed to (?:list|ensure|create) (?:chains?|\w{1,10} chain)|could not process rule|fedoraproject\.firewalld/,
          ),
          // CRI-O writes the rules for host ports itself.
          inRuntime(/ip6?tables(?:-restore|-save)?: |failed to ensure that \w{1,10} chain/),
        ],
      },
    },
    {
      id: 'kernel-feature-missing',
      title: 'The kernel lacks a feature that the sandbox needs',
      explanation:
        'A kernel module is not loaded or not built, or a feature such as IPv6 is switched off. It often follows a kernel upgrade without a reboot.',
      scope: 'node',
      severity: 'critical',
      rules: {
        text: [
          /failed to (?:make veth pair|add the host \S{1,20} <=> sandbox|create (?:bridge|macvlan|ipvlan|vlan|veth)).{0,100}(?:not supported|package not installed)/,
          /failed to get ipv6 addresses for host side|could not add ip address to "_": permission denied/,
          /failed to mount rootfs.{0,1000}: no such device\b/,
        ],
        root: [
          /module \S{1,40} not found in|do you need to insmod\?\).{0,80}|missing kernel module\??|kernel needs to be upgraded|unknown (?:device|filesystem) type|qdisc kind is unknown/,
          /address family not supported|protocol not supported|ipv6 is disabled|function not implemented/,
        ],
        generic: [
          inPlugin(
            /operation not supported|\/proc\/sys\/net\/[^ ]{1,100}: no such file|(?:qdisc|filter).{0,40}no such file/,
            { unless: /\bvf\b/ },
          ),
          inPlugin(/failed to add (?:ip addr|route).{0,200}permission denied/),
          inRuntime(
            /(?:user|cgroup|time) namespaces (?:aren't|are not) (?:enabled|supported)|kernel (?:does not|doesn't) support|mqueue.{0,200}no such device/,
          ),
        ],
      },
    },
    {
      id: 'netns-missing',
      title: "The sandbox's network namespace is gone",
      explanation:
        "The plugin was given a network namespace that does not exist or that it cannot see. The pause process died, the node rebooted, or the plugin's daemon lacks mount propagation for the netns directory.",
      scope: 'pod',
      severity: 'warning',
      details: ['path'],
      rules: {
        text: [
          /failed to statfs \S{1,200} no such file|unknown fs magic on/,
          /failed to (?:open|get) netns|no net namespace \S{1,200} found|cannot find network namespace for the terminated container|failed to retrieve network namespace path/,
        ],
        generic: [
          /(?:\/ns\/net|\/netns\/[^ ]{1,80}): no such (?:file|process)|\/netns\/\S{1,80} does not exist|nsenter: cannot open \S{0,200}: no such file|network namespace (?:is closed|does not exist|not found)|cni_netns.{0,30}missing|missing.{0,30}cni_netns/,
        ],
      },
    },
    {
      id: 'netns-busy',
      title: "The sandbox's network namespace cannot be removed",
      explanation:
        "The namespace's mount is still held, usually because it leaked into another mount namespace. The pod stays Terminating.",
      scope: 'node',
      severity: 'warning',
      details: ['path'],
      rules: {
        text: [
          /(?:remove netns|removing netns|remove ns path|remove network namespace|unmount (?:ns|namespace)|\/netns\/).{0,300}device or resource busy/,
        ],
      },
    },
  ],
};
