import { readFile } from 'node:fs/promises';
import { createCatalogue } from '../core/causes/catalogue.ts';
import { decodeText } from '../core/decode.ts';
import type { Catalogue } from '../core/model/diagnosis.ts';
import { errorText } from '../core/text.ts';
import type { KubeClient, KubeOptions } from '../kube/client.ts';

export async function loadCatalogue(rulesFile: string | undefined): Promise<Catalogue> {
  if (rulesFile === undefined) return createCatalogue();
  const bytes = await readFile(rulesFile).catch((error: unknown) => {
    throw new Error(`cannot read the rules ${rulesFile}: ${errorText(error)}`);
  });
  const { parseUserRules } = await import('../core/rules/user-rules.ts');
  return createCatalogue(parseUserRules(decodeText(bytes), rulesFile));
}

/** The client, with a count of the TokenReviews that it was asked for. */
export async function connectKubernetes({
  kubeconfig,
  apiServer,
}: KubeOptions): Promise<KubeClient & { reviews(): number }> {
  const { createKubeClient } = await import('../kube/index.ts');
  let kube: KubeClient;
  try {
    kube = createKubeClient({ kubeconfig, apiServer });
  } catch (error) {
    throw new Error(`${errorText(error)} (to run without a cluster, give --no-kubernetes)`);
  }
  let reviews = 0;
  return {
    ...kube,
    reviews: () => reviews,
    reviewToken(token, audience) {
      reviews++;
      return kube.reviewToken(token, audience);
    },
  };
}
