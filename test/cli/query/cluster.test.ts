import { expect, onTestFinished, test, vi } from 'vitest';
import { Api } from '../../../cli/query/api.ts';
import { cniwatch } from '../../support/cli.ts';
import { failure } from '../../support/fake-api-server.ts';
import { nodeObject, podObject } from '../../support/kube-objects.ts';
import { selfSigned } from '../../support/self-signed.ts';
import { eventually } from '../../support/wait.ts';
import { aggregatorPod, caConfigMap, inCluster } from '../installed.ts';

/** The CLI's connection, without a process of its own. */
function connect(kubeconfig: string, options = {}) {
  const api = new Api({ kubeconfig, requestTimeout: 30_000, headStart: 30_000, ...options });
  onTestFinished(() => api.close());
  return api;
}

test("a kubeconfig is all it takes, and a pod is looked for in the context's namespace", async () => {
  const { api, run } = await inCluster('tools');
  api.put(nodeObject('n1'), podObject({ namespace: 'shop', name: 'web-0' }));
  await eventually(async () => {
    expect(await run('pod', 'web-0')).toMatchObject({
      status: 0,
      stdout: expect.stringMatching(/^FINE .*\n.*shop\/web-0/),
    });
  });
  const [{ namespace, name, body }] = api.callsTo('create', 'serviceaccounts/token');
  expect([namespace, name, body.spec]).toEqual([
    'tools',
    'the-reader',
    { audiences: ['the-audience'], expirationSeconds: 600 },
  ]);
});

test('the ready pod is preferred, its connection is reused, and the token is renewed in time', async () => {
  const { api, kubeconfig, front } = await inCluster();
  const [leaving, pending] = [aggregatorPod('leaving', 1), aggregatorPod('pending', 1)];
  Object.assign(leaving.metadata, {
    deletionTimestamp: '2026-01-01T00:00:00Z',
    creationTimestamp: '2999-01-01T00:00:00Z',
  });
  pending.status.phase = 'Pending';
  api.put(leaving, pending);
  const cli = connect(kubeconfig);
  await cli.status();
  await cli.nodes();
  expect(api.callsTo('get', 'pods/portforward').map(({ name }) => name)).toEqual(['aggregator-1']);
  expect(front.proxied).toEqual([]);
  expect(api.callsTo('create', 'serviceaccounts/token')).toHaveLength(1);

  api.tokens.clear();
  const later = vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 9 * 60_000);
  onTestFinished(() => later.mockRestore());
  await cli.status();
  expect(api.callsTo('create', 'serviceaccounts/token')).toHaveLength(2);
});

test('when the port-forward hangs, the pod proxy answers, and the CLI ends', async () => {
  const { front, run } = await inCluster();
  front.frozen = true;
  const { status, stdout, stderr } = await run('silence', 'add', '--namespace', 'shop', '--for', '1h', '-o', 'json');
  expect([status, JSON.parse(stdout).namespace]).toEqual([0, 'shop']);
  expect(stderr).toContain("through the API server's pod proxy");
  expect(front.proxied).toEqual(['/healthz', '/api/v1/silences']);
});

test('a certificate that does not verify is refused, and no token follows by the pod proxy', async () => {
  const { api, front, kubeconfig, aggregator, files } = await inCluster();
  await expect(connect(kubeconfig, { serverName: 'other.test' }).status()).rejects.toThrow(
    /does not verify.*other.test/,
  );
  api.put(caConfigMap(selfSigned('aggregator.test').cert));
  await expect(connect(kubeconfig).status()).rejects.toThrow(/does not verify/);
  expect(front.proxied).toEqual([]);

  const server = { server: aggregator.url, tokenFile: files.tokenFile };
  await expect(connect('', server).status()).rejects.toThrow(/does not verify/);
  await expect(connect('', { ...server, caFile: files.tlsCert }).status()).rejects.toThrow(
    /does not verify.*127.0.0.1/,
  );
  await connect('', { ...server, caFile: files.tlsCert, serverName: 'aggregator.test' }).status();
});

test('a user without the Role is told which right is missing, and how to get it', async () => {
  const { api, front, kubeconfig } = await inCluster();
  front.mayProxy = false;
  const rights = {
    pods: 'list pods',
    configmaps: 'get configmaps/the-ca',
    'serviceaccounts/token': 'create serviceaccounts/token for the-reader',
    'pods/portforward': 'get pods/portforward',
  };
  for (const [denied, right] of Object.entries(rights)) {
    api.allows = ({ resource }) => resource !== denied;
    const role = denied === 'pods' ? 'cniwatch-reader' : 'the-reader';
    await expect(connect(kubeconfig).status()).rejects.toThrow(
      new RegExp(
        `^you lack the right to ${right} in namespace cniwatch\\..*kubectl -n cniwatch create rolebinding .*--role ${role}`,
      ),
    );
  }
});

test('no aggregator, one that does not run, and two of them are each told apart', async () => {
  const { api, kubeconfig } = await inCluster('one');
  const pending = aggregatorPod('starting', 1, 'two');
  pending.status.phase = 'Pending';
  api.put(pending);
  await expect(connect(kubeconfig).status()).rejects.toThrow('namespaces one, two; choose with --aggregator-namespace');
  await expect(connect(kubeconfig, { aggregatorNamespace: 'two' }).status()).rejects.toThrow('two/starting is Pending');
  await expect(connect(kubeconfig, { aggregatorNamespace: 'three' }).status()).rejects.toThrow(
    'no aggregator in namespace three',
  );
});

test('stale data is said on stderr', async () => {
  const { api, aggregator, files } = await inCluster();
  api.intercept = ({ resource }) => (resource === 'pods' ? failure(500, 'etcd is away') : undefined);
  api.expire();
  const tls = ['--ca-file', files.tlsCert, '--server-name', 'aggregator.test'];
  await eventually(async () => {
    const { status, stderr } = await cniwatch([
      'nodes',
      '--server',
      aggregator.url,
      '--token-file',
      files.tokenFile,
      ...tls,
    ]);
    expect([status, stderr]).toEqual([0, expect.stringContaining('note: this may be out of date')]);
  });
});
