// Like OVN-Kubernetes, it waits until a controller has annotated the pod. It sets up nothing.
import { setTimeout as pause } from 'node:timers/promises';
import { kubeGet, pod, podPath, runPlugin, sandboxId } from './cni.ts';

void runPlugin({
  async ADD({ kubeconfig, timeoutMs }) {
    const deadline = Date.now() + timeoutMs;
    do {
      if ((await kubeGet(kubeconfig, podPath))?.metadata.annotations?.['k8s.ovn.org/pod-networks']) return;
      await pause(500);
    } while (Date.now() < deadline);
    const request = `[${pod.namespace}/${pod.name} ${sandboxId}]`;
    const cause = 'failed to get pod annotation: timed out waiting for annotations: context deadline exceeded';
    throw new Error(`CNI request failed with status 400: '${request} ${request} ${cause}\n'`);
  },
});
