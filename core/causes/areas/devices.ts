import { type Area, inPlugin } from '../definition.ts';

export const DEVICES: Area = {
  name: 'Devices',
  causes: [
    {
      id: 'sriov-device-unassigned',
      title: 'The SR-IOV plugin was handed no VF',
      explanation:
        "Multus passes the plugin a device that kubelet allocated to the pod, and there was none. That happens when the pod was admitted before the device plugin registered, the attachment's resourceName annotation is missing, or the pod requests too few devices or none. Retries never cure it.",
      scope: 'pod',
      severity: 'warning',
      rules: {
        text: [
          /vf pci addr (?:or master name )?is required|deviceid (?:is )?(?:required|not (?:set|provided))|pci address is required/,
          /specify either (?:"_"|device),|no (?:device ?id|pci address) (?:found|provided|specified)/,
        ],
      },
    },
    {
      id: 'sriov-vf-unavailable',
      title: "The pod's VF cannot be used",
      explanation:
        'The virtual function given to the pod is held by another pod, has vanished, is bound to the wrong driver, or rejects the settings that the attachment asks for.',
      scope: 'node',
      severity: 'critical',
      details: ['device'],
      rules: {
        text: [
          /pci address \S{1,20} is already allocated/,
          /sri-?ov[ -]cni failed to configure vf|failed to (?:set|rename|lookup|find|get|move|release|setup) vf\b|vf \S{1,20} guid is not valid/,
          /no net directory under pci device|does not have a (?:interface name or a dpdk driver|netdevice)|failed to find device name for pci|failed to detect if vf|no virtual function (?:in|found)|no (?:free|available) vfs?\b/,
          { pattern: /\/sys\/bus\/pci\/devices\/[^ ]{1,100}: no such file/, variant: 'vanished' },
          {
            pattern:
              /failed to set up pod interface "_" from the device|failed to get vf information|error (?:obtaining vf id|reseting vf)|setupvf failed/,
            unless: /file exists/,
          },
          /unable to get vf id with pf|no symbolic link for the virtfn|vf device \S{1,20} (?:sysfs path|has no entries)|mac address is different from requested|config deviceid \S{1,40} not found or unsupported|failed to move rdma device|rdma subsystem namespace awareness mode/,
        ],
        step: [
          inPlugin(/link not found|no such device|resource busy|not supported|invalid argument/, {
            plugins: ['sriov', 'ib-sriov'],
          }),
        ],
      },
    },
    {
      id: 'device-pool-unavailable',
      title: 'The device plugin offers too few healthy devices',
      explanation:
        'Kubelet cannot give the pod the devices that it requests, because the device plugin is absent, has not registered yet, or has too few healthy devices. A pod rejected at admission stays Failed until it is replaced.',
      scope: 'node',
      severity: 'critical',
      details: ['resource'],
      rules: {
        subject: [
          {
            pattern: /allocate failed due to|update plugin resources failed due to/,
            unless: /not enough cpus|memorymanager|memory manager/,
            variant: 'rejected-at-admission',
          },
        ],
        text: [
          {
            pattern:
              /no healthy devices present|requested number of devices unavailable|cannot allocate (?:unhealthy|unregistered) device|previously allocated devices are no longer healthy/,
            variant: 'rejected-at-admission',
          },
          /failed to get a resourceclient instance|error getting pod resources from client|failed to get resourcemap/,
          { pattern: /didn't have enough resource: _\/_/, variant: 'rejected-at-admission' },
        ],
      },
    },
  ],
};
