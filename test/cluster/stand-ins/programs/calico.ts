// Like Calico's plugin, it first reads its ClusterInformation from the API server. It sets up nothing.
import { kubeGet, runPlugin } from './cni.ts';

void runPlugin({
  async ADD({ kubernetes, timeoutMs }) {
    const path = '/apis/crd.projectcalico.org/v1/clusterinformations/default';
    await kubeGet(kubernetes.kubeconfig, path, timeoutMs).catch((error) => {
      throw new Error(`error getting ClusterInformation: ${error.message}`);
    });
  },
});
