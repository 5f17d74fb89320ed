import type { NodeDetail, Status } from '../../../core/model/api.ts';
import type { Incident } from '../../../core/model/incident.ts';
import type { View } from '../../../cli/render/view.ts';

export const NOW = Date.UTC(2026, 2, 1, 4, 30);
const minutesAgo = (minutes: number) => new Date(NOW - minutes * 60_000).toISOString();

export const view = (changes: Partial<View> = {}): View => ({
  width: Infinity,
  colour: false,
  now: NOW,
  wide: false,
  headers: true,
  program: 'cniwatch',
  ...changes,
});

export const LONG_COMMAND =
  'kubectl debug node/worker-3 --profile=general --image=busybox -- ls -l /host/opt/cni/bin /host/etc/cni/net.d /host/var/lib/cni';

export const incident = (changes: Partial<Incident> = {}): Incident => ({
  id: 'a1b2c3',
  cause: 'cni-binary-missing',
  plugin: 'bridge',
  network: 'pods',
  scope: 'node',
  state: 'open',
  severity: 'critical',
  confidence: 'confirmed',
  operations: ['setup'],
  summary: 'A CNI plugin is missing on worker-3, which keeps 12 pods from starting while Kubernetes says Ready.',
  explanation: 'The config names a plugin that is in no bin directory.',
  error: 'failed to find plugin "bridge" in path [/opt/cni/bin]',
  nodes: ['worker-3'],
  podCount: 12,
  pods: [0, 1, 2, 3].map((n) => ({ namespace: 'shop', name: `web-${n}` })),
  stuckPods: 10,
  unschedulablePods: 0,
  attempts: 48,
  firstSeen: minutesAgo(17),
  lastSeen: minutesAgo(0.1),
  openedAt: minutesAgo(17),
  resolvedAt: null,
  urgent: false,
  mergedIds: [],
  comparison: 'only on this node',
  evidence: [{ source: 'node', text: '/opt/cni/bin/bridge does not exist' }],
  remedy: [{ text: 'Look at the bin directory.', command: LONG_COMMAND }, { text: 'Install the plugins again.' }],
  timeline: [
    { time: minutesAgo(20), kind: 'earlier-cause', node: 'worker-3', text: 'Before: cni plugin not initialized' },
    { time: minutesAgo(17), kind: 'opened', node: 'worker-3', text: 'Opened by a finding' },
  ],
  ...changes,
});

const ok = <T>(data: T) => ({ status: 'ok' as const, data });
const vf = (index: number, owner: string | null) => ({
  index,
  address: `0000:3b:02.${index}`,
  driver: 'iavf',
  netdev: owner ? null : `ens1v${index}`,
  resource: 'example.test/fast',
  owner: owner ? { namespace: 'ran', name: owner } : null,
});

export const node = (changes: Partial<NodeDetail> = {}): NodeDetail => ({
  name: 'worker-3',
  readiness: 'broken',
  unknown: [{ source: 'log', reason: 'no journal under /var/log' }],
  agent: 'connected',
  kubernetes: 'Ready',
  runtime: 'containerd 2.1.4',
  network: 'pods',
  incidents: ['a1b2c3'],
  findings: [
    {
      cause: 'cni-binary-missing',
      subject: 'bridge',
      severity: 'critical',
      summary: 'The plugin bridge is in no bin directory.',
      plugin: 'bridge',
      network: 'pods',
      since: minutesAgo(17),
      evidence: ['10-pods.conflist names it'],
      details: {},
      remedy: [{ text: 'Look at the bin directory.', command: LONG_COMMAND }],
    },
  ],
  facts: {
    cni: ok({
      confDir: '/etc/cni/net.d',
      binDirs: ['/opt/cni/bin'],
      pathsFrom: 'runtime',
      rules: 'containerd',
      files: [
        { name: '10-pods.conflist', role: 'active', error: null, modifiedAt: NOW - 3_600_000 },
        { name: '20-old.conf', role: 'shadowed', error: null, modifiedAt: null },
      ],
      active: {
        file: '10-pods.conflist',
        network: 'pods',
        cniVersion: '1.0.0',
        plugins: ['bridge', 'portmap'],
        fingerprint: 'f',
        text: '{\n  "name": "pods"\n}',
      },
      binaries: [{ name: 'bridge', role: 'plugin', path: null, state: 'missing', detail: null }],
      history: [
        { time: NOW - 3_600_000, file: '10-pods.conflist', change: 'changed', diff: '- "mtu": 1500\n+ "mtu": 9000' },
      ],
    }),
    runtime: ok({
      name: 'containerd',
      version: '2.1.4',
      socket: '/run/containerd/containerd.sock',
      runtimeReady: { status: true, reason: '', message: '' },
      networkReady: { status: true, reason: '', message: '' },
      loadError: null,
    }),
    pools: ok([
      {
        network: 'pods',
        ipam: 'host-local',
        inspected: true,
        note: null,
        directory: '/var/lib/cni/networks/pods',
        range: '10.244.3.0/24',
        used: 230,
        capacity: 253,
        leaked: null,
      },
      {
        network: 'fast',
        ipam: 'whereabouts',
        inspected: false,
        note: 'See the IPPools.',
        directory: null,
        range: null,
        used: null,
        capacity: null,
        leaked: null,
      },
    ]),
    pluginNeeds: ok([
      { plugin: 'multus', kind: 'socket', target: '/run/multus/multus.sock', state: 'failed', detail: 'refused' },
    ]),
    sriov: ok([
      { address: '0000:3b:00.0', netdev: 'ens1', driver: 'ice', totalVfs: 64, vfs: [vf(0, 'du-0'), vf(1, null)] },
    ]),
    devices: { status: 'absent', reason: 'no device plugin' },
    host: ok({
      kernel: '6.1.0',
      architecture: 'x64',
      bootId: null,
      memory: { used: 2 ** 30, limit: 2 ** 32 },
      pids: { used: 400, limit: 32_768 },
      fileDescriptors: null,
      disks: [{ path: '/var/lib/kubelet', bytes: { used: 2 ** 34, limit: 2 ** 35 }, inodes: { used: 1, limit: 10 } }],
    }),
    log: { status: 'failed', reason: 'no journal under /var/log' },
  },
  recentFailures: [
    { time: minutesAgo(1), pod: 'shop/web-0', cause: 'cni-binary-missing', error: 'failed to find plugin' },
  ],
  ...changes,
});

export const status = (changes: Partial<Status> = {}): Status => ({
  version: '0.1.0',
  time: minutesAgo(0),
  nodes: { total: 3, ready: 3, degraded: 0, broken: 0, unknown: 0 },
  incidents: { critical: 0, warning: 0, info: 0 },
  agents: { connected: 3, silent: [], neverConnected: [], notCovered: 0, port: 9473, dropped: 0 },
  kubernetes: { state: 'current', staleSince: null, error: null },
  store: { kind: 'sqlite', lasting: true, error: null },
  warnings: [],
  ...changes,
});
