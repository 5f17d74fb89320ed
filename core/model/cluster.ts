/** Kubernetes objects, cut down to what correlation reads. What is usually unset is optional, to save memory. */

export interface PodOwner {
  kind: string;
  name: string;
  uid: string | null;
}

export interface PodState {
  /** Null, like `namespace`, only in text such as a `kubectl get pods` table. */
  uid: string | null;
  namespace: string | null;
  name: string;
  node: string | null;
  phase: 'Pending' | 'Running' | 'Succeeded' | 'Failed' | 'Unknown';
  /** `ready` once the pod has an address or a container has started in its present sandbox. */
  sandbox: 'ready' | 'missing' | 'unknown';
  /** When it was bound to its node, or else created. */
  scheduledAt: number | null;
  /** The controlling owner. */
  owner?: PodOwner;
  /** Present once deletion was asked for; `due` is when the grace period ends. */
  terminating?: { due: number | null; hasFinalizer?: true };
  hostNetwork?: true;
  /** A static pod's uid in the runtime and in kubelet's log, which differs from its mirror's. */
  staticUid?: string;
  /** An ordinary init container is running or yet to run. */
  initializing?: true;
  /** Why the first waiting container waits. */
  waiting?: { reason: string; message: string };
  /** Kubelet refused the pod at admission. */
  rejected?: { reason: string; message: string };
  /** The scheduler's message while it finds no node. */
  unschedulable?: string;
  /** Multus attachments as `namespace/name`, once for each time that they are asked for. */
  attachments?: string[];
  /** Extended resources, summed over containers. */
  resources?: Record<string, number>;
}

export interface NodeState {
  name: string;
  /** Null is Kubernetes' Unknown. */
  ready: boolean | null;
  readyMessage: string;
  readySince: number | null;
  createdAt: number | null;
  bootId: string | null;
  cordoned: boolean;
  os: string | null;
  /** Allocatable extended resources. */
  resources: Record<string, number>;
  /** The SR-IOV operator is draining or reconfiguring the node. */
  sriovReconfiguring: boolean;
  /** The node condition that cniwatch sets, as it stands. */
  ownCondition?: { status: string; reason: string; message: string };
}

/** A NetworkAttachmentDefinition. */
export interface Attachment {
  namespace: string;
  name: string;
  /** The `name` in its CNI config, by which errors call it. */
  network: string | null;
  resourceName: string | null;
  /** An annotation key that looks meant as the resourceName key, but is not it. */
  misspeltKey: string | null;
}
