import type { Operation } from '../model/cause.ts';

/**
 * Who was at work when the error arose. `runtime`: kubelet's call to the runtime. `oci`: the shim or OCI runtime.
 * `cni`: a network plugin. `status`: a readiness report. `container`: an ordinary container, so not the sandbox.
 */
export type Stage = 'runtime' | 'oci' | 'cni' | 'status' | 'container';

/** `pod` is in any of the forms that `readPod` knows; `delegate` is a network that Multus handed the pod to. */
export type Capture = 'pod' | 'name' | 'uid' | 'namespace' | 'sandbox' | 'network' | 'delegate' | 'plugin';

/** The words that one program puts in front of the error that it passes on. */
export interface Layer {
  pattern: RegExp;
  /** What each of the pattern's groups holds. */
  captures?: Capture[];
  stage?: Stage;
  operation?: Operation;
  /** For words that prove nothing about a sandbox. `adjacent`: only right after another layer. `header`: also before the first. */
  only?: 'adjacent' | 'header';
}

const setup = (stage: Stage, pattern: RegExp, ...captures: Capture[]): Layer => ({
  pattern,
  captures,
  stage,
  operation: 'setup',
});
const teardown = (stage: Stage, pattern: RegExp, ...captures: Capture[]): Layer => ({
  pattern,
  captures,
  stage,
  operation: 'teardown',
});
const either = (stage: Stage, pattern: RegExp, ...captures: Capture[]): Layer => ({ pattern, captures, stage });
const filler = (pattern: RegExp, ...captures: Capture[]): Layer => ({ pattern, captures, only: 'adjacent' });

const LOGS: Layer[] = [
  { pattern: /go:\d{1,5}\]/, only: 'header' },
  { pattern: /\bmsg="|"(?:msg|message)": ?"/, only: 'header' },
  filler(/\berr(?:or)?=|\berr(?:or)?": ?"/),
  filler(/\(combined from similar events\)/),
  filler(/Error syncing pod(?: [\w-]{1,40})?(?: \("([^" ]{1,400})"\))?, skipping/, 'pod'),
  filler(/rpc error:? code = \w{1,20} desc =/),
];

const KUBELET: Layer[] = [
  setup('runtime', /[Ff]ailed (?:to )?create [Pp]od sand ?box/),
  // An event's reason alone is not a failure: people write it in prose.
  { ...setup('runtime', /Failed(?:CreatePodSand[Bb]ox|CreatePodContainer)\b(?! Warning|")/), only: 'header' },
  setup('runtime', /[Ff]ailed to "?(?:CreatePodSandbox|SetupNetwork)"? for "?([^" ]{1,400})"? with \w{1,30}/, 'pod'),
  setup('runtime', /[Cc]reatePodSandbox for pod (?:"?([^" ]{1,400})"? )?failed/, 'pod'),
  setup(
    'runtime',
    /[Ff]ailed to (?:create (?:a )?sandbox|generate sandbox config) for pod(?: "([^" ]{1,400})")?/,
    'pod',
  ),
  setup('runtime', /GeneratePodSandboxConfig for pod "([^" ]{1,400})" failed/, 'pod'),
  setup('runtime', /RunPodSandbox from runtime service failed|run pod sandbox(?: failed|:)/),
  teardown(
    'runtime',
    /error killing pod:|Failed to (?:stop|remove) sandbox\b(?! container)(?: \{"\w{1,12}" "(\w{1,64})"\})?/,
    'sandbox',
  ),
  teardown('runtime', /failed to "?(?:KillPodSandbox|TeardownNetwork)"? for "?([^" ]{1,400})"? with \w{1,30}/, 'pod'),
  teardown('runtime', /(?:Stop|Remove)PodSandbox (?:"?(\w{1,64})"? )?from runtime service failed/, 'sandbox'),
  teardown('runtime', /(?:stopping|removing) the pod sandbox "(\w{1,64})"(?: failed|:)/, 'sandbox'),
  either('runtime', /Unable to get pod sandbox status/),
  // Before the CRI, the sandbox was a container of this name.
  setup('runtime', /failed to "StartContainer" for "POD" with/),
  {
    pattern: /(?:Readiness|Liveness|Startup) probe (?:failed|errored):/,
    stage: 'container',
    operation: 'other',
    only: 'header',
  },
  {
    pattern: /failed to "StartContainer" for "[^" ]{1,300}" with/,
    stage: 'container',
    operation: 'other',
    only: 'header',
  },
  {
    pattern:
      /[Nn]etwork is not ready: \[?(?=container|runtime)|(?:[Cc]ontainer )?runtime network not ready(?:" networkReady=)?/,
    stage: 'status',
    operation: 'not-ready',
  },
  { pattern: /NetworkReady=false,? reason: ?\w{0,40},? message:/, stage: 'status', operation: 'not-ready' },
  { pattern: /[Nn]etwork plugin (?:returns error|is not ready):/, stage: 'status', operation: 'not-ready' },
];

const CONTAINERD: Layer[] = [
  setup(
    'runtime',
    /RunPodSandbox for &PodSandboxMetadata\{Name:([^,]{0,300}),Uid:([^,]{0,64}),Namespace:([^,]{0,64}),Attempt:\d{1,9},?\} failed(?:, error)?/,
    'name',
    'uid',
    'namespace',
  ),
  setup(
    'runtime',
    /RunPodSandbox for name:"([^"]{0,300})" uid:"([^"]{0,64})" namespace:"([^"]{0,64})"(?: attempt:\d{1,9})? failed(?:, error)?/,
    'name',
    'uid',
    'namespace',
  ),
  teardown('runtime', /(?:Stop|Remove)PodSandbox for "(\w{1,64})" failed(?:, error)?/, 'sandbox'),
  teardown('runtime', /failed to forcibly stop sandbox "(\w{1,64})"/, 'sandbox'),
  either(
    'runtime',
    /PodSandboxStatus (?:for|of sandbox) "(\w{1,64})"(?: for pod "([^" ]{1,400})")? (?:failed|error)/,
    'sandbox',
    'pod',
  ),
  setup('cni', /failed to set ?up network for sandbox(?: ["']?([^"' :]{1,80})["']?)?/, 'sandbox'),
  teardown('cni', /[Ff]ailed to destroy network for sandbox(?: ["']?([^"' :]{1,80})["']?)?/, 'sandbox'),
  setup(
    'oci',
    /failed to start sandbox(?: container(?: task)?)?(?: "(\w{1,64})")?(?: for pod "([^" ]{1,400})")?:/,
    'sandbox',
    'name',
  ),
  {
    ...filler(/failed to create (?:containerd task|shim task|shim):|container create failed:|CreateContainer failed:/),
    stage: 'oci',
  },
  {
    ...filler(/OCI runtime (?:create|start) failed:|runc create failed:|unable to start container process:/),
    stage: 'oci',
  },
  filler(/\w{1,20}\.go:\d{1,4}: (?:starting container process|container init) caused|error during container init:/),
];

const CRI_O: Layer[] = [
  setup(
    'cni',
    /failed to create pod network sandbox(?: (k8s_[^ (]{1,450})\((\w{1,64})\)| [^ :]{1,500})?/,
    'pod',
    'sandbox',
  ),
  setup('cni', /failed to get network status for pod sandbox(?: (k8s_[^ (]{1,450})\((\w{1,64})\))?/, 'pod', 'sandbox'),
  setup('cni', /error (?:adding|checking) pod (\S{1,400}) (?:to|for) CNI network "([^"]{0,253})"/, 'pod', 'network'),
  setup('runtime', /(?:error )?creating pod sandbox with name ["']?([^"' :]{1,450})/, 'pod'),
  setup('runtime', /failed to add hostport mapping for sandbox (k8s_[^ (]{1,450})\((\w{1,64})\)/, 'pod', 'sandbox'),
  teardown(
    'cni',
    /(?:failed to destroy network|network teardown failed) for pod sandbox(?: (k8s_[^ (]{1,450})\((\w{1,64})\)| [^ :]{1,500})?/,
    'pod',
    'sandbox',
  ),
  teardown('cni', /error removing pod (\S{1,400}) from CNI network "([^"]{0,253})"/, 'pod', 'network'),
  setup(
    'cni',
    /Error (?:adding network|while adding (?:pod )?to (?:cni|CNI)(?: lo)? network(?: "([^"]{0,253})")?):/,
    'network',
  ),
  teardown(
    'cni',
    /Error (?:deleting network|while removing (?:pod )?from (?:cni|CNI) network(?: "([^"]{0,253})")?):/,
    'network',
  ),
];

const DOCKERSHIM: Layer[] = [
  setup(
    'cni',
    /failed to set up sandbox container "?([^" ]{0,80})"? network for pod "?([^" :]{0,300})"?/,
    'sandbox',
    'name',
  ),
  teardown(
    'cni',
    /failed to clean up sandbox container(?: "?([^" ]{0,80})"? network for pod "?([^" :]{0,300})"?)?/,
    'sandbox',
    'name',
  ),
  setup('cni', /[Nn]etworkPlugin \w{1,12} failed to set up [Pp]od "{0,2}([^" ]{0,400})"{0,2} network/, 'pod'),
  teardown('cni', /[Nn]etworkPlugin \w{1,12} failed to teardown pod "?([^" ]{0,400})"? network/, 'pod'),
  setup('cni', /Failed to setup network for pod "([^" ]{1,400})" using network plugins "[^" ]{1,60}"/, 'pod'),
  teardown('cni', /Failed to teardown network for pod "([^" ]{1,400})" using network plugins "[^" ]{1,60}"/, 'pod'),
  setup(
    'cni',
    /Error adding ([^ /]{1,400})\/(\w{1,64}) to network ([^ /]{1,80})\/([^ :]{1,253})/,
    'pod',
    'sandbox',
    'plugin',
    'network',
  ),
  teardown(
    'cni',
    /Error deleting ([^ /]{1,400})\/(\w{1,64}) from network ([^ /]{1,80})\/([^ :]{1,253})/,
    'pod',
    'sandbox',
    'plugin',
    'network',
  ),
  // cri-dockerd puts the sandbox, its namespace's path, the plugin and the network in one word.
  setup(
    'cni',
    /Error adding pod (\S{1,400}) to network \{\w{1,12} (\w{1,64})\}:[^ :]{0,200}:([^ :]{0,80}):([^ :]{0,253})/,
    'pod',
    'sandbox',
    'plugin',
    'network',
  ),
  teardown(
    'cni',
    /Error deleting pod (\S{1,400}) from network \{\w{1,12} (\w{1,64})\}:[^ :]{0,200}:([^ :]{0,80}):([^ :]{0,253})/,
    'pod',
    'sandbox',
    'plugin',
    'network',
  ),
  setup('cni', /Error adding (?:pod|container) to network(?=[:"])/),
  teardown('cni', /Error (?:deleting pod|removing container) from network(?=[:"])/),
  either('cni', /[Nn]etworkPlugin \w{1,12} failed on the status hook for pod "([^" ]{1,400})"/, 'pod'),
  filler(/Error response from daemon:|docker:/),
];

const LIBCNI: Layer[] = [
  setup(
    'cni',
    /plugin type=["']?([^"' ]{0,80})["']?(?: name=["']?([^"' ]{0,253})["']?)? failed \( ?add\)/,
    'plugin',
    'network',
  ),
  teardown(
    'cni',
    /plugin type=["']?([^"' ]{0,80})["']?(?: name=["']?([^"' ]{0,253})["']?)? failed \(delete\)/,
    'plugin',
    'network',
  ),
];

/** How plugins and their daemons open a failure in their own logs. */
const PLUGINS: Layer[] = [
  setup('cni', /Final result of CNI ADD was an error\.|CNI_ADD \S{1,320} failed:/),
  teardown('cni', /Final result of CNI DEL was an error\.|CNI_DEL \S{1,320} failed:/),
];

const MULTUS: Layer[] = [
  either('cni', /(Multus): \[([^\] ]{1,450})\]:/, 'plugin', 'pod'),
  either('cni', /(Multus):(?= (?:[Ee]rr|failed ))/, 'plugin'),
  filler(/(Multus):/, 'plugin'),
  filler(
    /\[([\w.-]{1,63}\/[\w.-]{1,253}(?:\/[\w-]{0,40})?)(?::[^\] ]{0,320}| (\w{12,64})(?: [^\]]{0,400})?)?\]/,
    'pod',
    'sandbox',
  ),
  setup('cni', /(?:error adding container|Err adding pod) to network ["']?([^"' :]{0,320})["']?(?=:)/, 'delegate'),
  either('cni', /ERRORED: error (?:un)?configuring pod \[([^\] ]{1,400})\] networking/, 'pod'),
  setup('cni', /(?:error invoking|error in invoke) (?:[Dd]elegate ?[Aa]dd|confAdd) - "([^"]{0,80})"/, 'plugin'),
  setup('cni', /(?:error invoking|error in invoke) [Cc]onflist ?[Aa]dd - "([^"]{0,253})"/, 'delegate'),
  teardown('cni', /(?:error invoking|error in invoke) (?:[Dd]elegate ?[Dd]el|confDel) - "([^"]{0,80})"/, 'plugin'),
  teardown('cni', /(?:error invoking|error in invoke) [Cc]onflist ?[Dd]el - "([^"]{0,253})"/, 'delegate'),
  filler(/(?:[Dd]elegate|[Cc]onflist|conf)(?:Add|Del):|error in getting result from (?:Add|Del)Network(?:List)?:/),
  filler(/Cmd(?:Add|Del) \(shim\):/),
  either('cni', /CNI request failed with status \d{3}:/),
];

export const LAYERS: Layer[] = [
  ...LOGS,
  ...KUBELET,
  ...CONTAINERD,
  ...CRI_O,
  ...DOCKERSHIM,
  ...LIBCNI,
  ...PLUGINS,
  ...MULTUS,
];
