import { errorText } from '../core/text.ts';
import type { KubeClient, KubeRequest, KubeResponse } from '../kube/client.ts';
import { within } from './deadline.ts';
import type { LiveHub } from './live-hub.ts';

const CHECK_MS = 5000;
/** Kubernetes takes longer than this to replace an aggregator that it cannot reach. */
const TRUSTED_MS = 3 * CHECK_MS;
const CONFIRM_MS = 3000;
const LEASE_SECONDS = 60;

export interface SuccessionOptions {
  namespace: string;
  podName: string;
  lease: string;
  /** The successor has stopped renewing the Lease and this pod is still wanted, so a fresh start should take over. */
  onVacant: () => void;
}

interface Lease {
  metadata: { name: string; resourceVersion?: string };
  spec?: { holderIdentity?: string; renewTime?: string; acquireTime?: string; leaseDurationSeconds?: number };
}

const microTime = (time: number): string => new Date(time).toISOString().replace('Z', '000Z');

class Forbidden extends Error {}

function expectSuccess({ status, body }: KubeResponse): void {
  const message = (body as { message?: string } | null)?.message ?? `HTTP ${status}`;
  if (status >= 300) throw status === 403 ? new Forbidden(message) : new Error(message);
}

/**
 * Finds out through Kubernetes that this aggregator was replaced: its pod is deleted, or another holds the Lease.
 * The newest takes the Lease without waiting for it to expire, and only a definite answer ever stops an aggregator.
 */
export class Succession {
  private readonly leases: string;
  private held = false;
  private podDeleted = false;
  private successor: { renewTime?: string; unchangedSince: number } | null = null;
  private problem: string | null = null;
  private checkedAt = -Infinity;
  private answeredAt = -Infinity;
  private confirmedAt = -Infinity;
  private confirming: Promise<void> | null = null;
  private checking: Promise<void> | null = null;

  constructor(
    private readonly hub: Pick<LiveHub, 'log' | 'now' | 'supersede' | 'superseded'>,
    private readonly kube: Pick<KubeClient, 'request'>,
    private readonly options: SuccessionOptions,
  ) {
    this.leases = `/apis/coordination.k8s.io/v1/namespaces/${encodeURIComponent(options.namespace)}/leases`;
  }

  /** Call it often; it asks every few seconds. Never rejects. */
  tick(): Promise<void> {
    if (this.podDeleted || Math.abs(this.hub.now() - this.checkedAt) < CHECK_MS) return Promise.resolve();
    this.checkedAt = this.hub.now();
    return (this.checking ??= this.check().finally(() => (this.checking = null)));
  }

  /** Whether it is known to be the newest. After a silence it asks at once, without waiting for a check that hangs. */
  async confirm(): Promise<boolean> {
    const isRecent = (time: number, limitMs: number): boolean => Math.abs(this.hub.now() - time) < limitMs;
    if (!isRecent(this.answeredAt, TRUSTED_MS) && !isRecent(this.confirmedAt, CHECK_MS)) {
      await (this.confirming ??= within(CONFIRM_MS, this.check())
        .catch(() => {})
        .finally(() => {
          this.confirming = null;
          this.confirmedAt = this.hub.now();
        }));
    }
    return isRecent(this.answeredAt, TRUSTED_MS) && !this.hub.superseded();
  }

  private request(request: KubeRequest): Promise<KubeResponse> {
    return this.kube.request({ ...request, timeoutMs: CHECK_MS });
  }

  private async check(): Promise<void> {
    try {
      await this.checkPod();
      if (!this.podDeleted) await this.checkLease();
      this.problem = null;
      this.answeredAt = this.hub.now();
    } catch (error) {
      // A refusal is an answer too: an aggregator with no right to the Lease must still be able to act.
      if (error instanceof Forbidden) this.answeredAt = this.hub.now();
      this.successor = null;
      if (errorText(error) === this.problem) return;
      this.problem = errorText(error);
      this.hub.log.warn({ error: this.problem }, 'cannot check for a newer aggregator; carrying on');
    }
  }

  private async checkPod(): Promise<void> {
    const { namespace, podName } = this.options;
    const path = `/api/v1/namespaces/${encodeURIComponent(namespace)}/pods/${encodeURIComponent(podName)}`;
    const { status, body } = await this.request({ method: 'GET', path });
    const object = body as { reason?: string; metadata?: { deletionTimestamp?: string } } | null;
    // Only the API server's own NotFound counts; a proxy in front of it may answer 404 too.
    this.podDeleted = status === 404 ? object?.reason === 'NotFound' : Boolean(object?.metadata?.deletionTimestamp);
    if (this.podDeleted) this.hub.supersede(`its pod ${namespace}/${podName} was deleted`);
  }

  private async checkLease(): Promise<void> {
    const { lease: name, podName } = this.options;
    const path = `${this.leases}/${encodeURIComponent(name)}`;
    const found = await this.request({ method: 'GET', path });
    if (found.status !== 404) expectSuccess(found);
    const lease: Lease = found.status === 404 ? { metadata: { name } } : (found.body as Lease);
    const { holderIdentity, renewTime, acquireTime } = lease.spec ?? {};
    if (this.held && holderIdentity && holderIdentity !== podName) {
      this.hub.supersede(`the pod ${holderIdentity} has taken the Lease ${name}`);
    }
    if (this.hub.superseded()) {
      if (holderIdentity !== podName) this.watchSuccessor(renewTime);
      return;
    }

    const now = microTime(this.hub.now());
    const spec = { holderIdentity: podName, leaseDurationSeconds: LEASE_SECONDS, renewTime: now };
    const body = {
      ...{ apiVersion: 'coordination.k8s.io/v1', kind: 'Lease', metadata: lease.metadata },
      spec: { ...spec, acquireTime: (this.held && acquireTime) || now },
    };
    // The resourceVersion in the metadata keeps a renewal from undoing a takeover.
    const isNew = found.status === 404;
    const written = await this.request({ method: isNew ? 'POST' : 'PUT', path: isNew ? this.leases : path, body });
    if (written.status === 409) return;
    expectSuccess(written);
    this.held = true;
  }

  private watchSuccessor(renewTime: string | undefined): void {
    const now = this.hub.now();
    if (!this.successor || this.successor.renewTime !== renewTime) this.successor = { renewTime, unchangedSince: now };
    else if (now - this.successor.unchangedSince >= LEASE_SECONDS * 1000) this.options.onVacant();
  }
}
