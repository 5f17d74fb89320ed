import { describe, expect, it } from 'vitest';
import { parseMessage } from '../../../core/message/parse.ts';

const ID = 'c4'.repeat(32);
const UID = '11111111-2222-4333-8444-555555555555';
const POD = { namespace: 'shop', name: 'cart-7', uid: UID };
const NAMED = { ...POD, uid: null };
const RPC = 'rpc error: code = Unknown desc =';
const quote = JSON.stringify;
const containerd = `${RPC} failed to setup network for sandbox "${ID}": plugin type="ptp" name="pods" failed (add): link "a" is odd`;

describe('parseMessage', () => {
  it.each([
    [
      'an event from containerd',
      `(combined from similar events): Failed to create pod sandbox: ${containerd}`,
      { pod: null, network: 'pods', plugins: ['ptp'] },
    ],
    [
      'a structured log line',
      `E0102 03:04:05.000006 7 kuberuntime_sandbox.go:72] "Failed to create sandbox for pod" err=${quote(containerd)} pod="shop/cart-7"`,
      { pod: NAMED },
    ],
    [
      'a pod worker line',
      `"Error syncing pod, skipping" err=${quote(`failed to "CreatePodSandbox" for "cart-7_shop(${UID})" with CreatePodSandboxError: ${quote(containerd)}`)} pod="shop/cart-7" podUID="${UID}"`,
      { pod: POD },
    ],
    [
      "containerd's log",
      `level=error msg="RunPodSandbox for &PodSandboxMetadata{Name:cart-7,Uid:${UID},Namespace:shop,Attempt:2,} failed, error" error=${quote(containerd)}`,
      { pod: POD },
    ],
    [
      "containerd 2's log",
      `level=error msg=${quote(`RunPodSandbox for name:"cart-7"  uid:"${UID}"  namespace:"shop" failed, error`)} error=${quote(containerd)}`,
      { pod: POD },
    ],
    [
      'CRI-O',
      `${RPC} failed to create pod network sandbox k8s_cart-7_shop_${UID}_0(${ID}): error adding pod shop_cart-7 to CNI network "pods": link "a" is odd`,
      { pod: POD, network: 'pods' },
    ],
    [
      'dockershim, with a failed clean-up',
      `${RPC} [failed to set up sandbox container "${ID}" network for pod "cart-7": networkPlugin cni failed to set up pod "cart-7_shop" network: link "a" is odd, failed to clean up sandbox container "${ID}" network for pod "cart-7": networkPlugin cni failed to teardown pod "cart-7_shop" network: no space left on device]`,
      { pod: NAMED },
    ],
    [
      'thin Multus',
      `failed to setup network for sandbox "${ID}": Multus: [shop/cart-7]: error adding container to network "fast": delegateAdd: error invoking DelegateAdd - "ipvlan": error in getting result from AddNetwork: link "a" is odd`,
      { pod: NAMED, network: 'fast', plugins: ['Multus', null, 'ipvlan'] },
    ],
    [
      'thick Multus, which echoes its input',
      `failed to setup network for sandbox "${ID}": plugin type="multus-shim" name="multus" failed (add): CmdAdd (shim): CNI request failed with status 400: 'ContainerID:"${ID}" Netns:"/run/netns/a" IfName:"eth0" Path:"" ERRORED: error configuring pod [shop/cart-7] networking: [shop/cart-7/${UID}:fast]: error adding container to network "fast": link "a" is odd\n': StdinData: {"token":"hidden"}`,
      { pod: POD, network: 'fast', plugins: ['multus-shim', null] },
    ],
    ['a fragment of JSON', `"message": ${quote(containerd)}, "reason": "Failed",`, {}],
    [
      'table columns',
      `4m   Warning   FailedCreatePodSandBox   pod/cart-7   Failed to create pod sandbox: ${containerd}      9m     12    cart-7.17aa00bb11cc22dd`,
      {},
    ],
    [
      'a paste that was wrapped and coloured',
      `\x1b[31mFailed to create pod\r\n    sandbox: ${containerd.replace('network for', 'network\n  for')}\x1b[0m`,
      {},
    ],
  ])('unwraps %s', (_name, message, expected) => {
    expect(parseMessage(message)).toMatchObject({
      error: 'link "a" is odd',
      wrapped: true,
      stage: 'cni',
      operation: 'setup',
      sandboxId: ID,
      ...expected,
    });
  });

  it.each([
    [
      `error killing pod: failed to "KillPodSandbox" for "${UID}" with KillPodSandboxError: ${quote(`${RPC} networkPlugin cni failed to teardown pod "cart-7_shop" network: odd`)}`,
      { pod: POD },
    ],
    [`"StopPodSandbox from runtime service failed" err="${RPC} odd" podSandboxID="${ID}"`, { sandboxId: ID }],
    [
      `network teardown failed for pod sandbox k8s_cart-7_shop_${UID}_0(${ID}): error removing pod shop_cart-7 from CNI network "pods": plugin type="ptp" failed (delete): odd`,
      { pod: POD, sandboxId: ID },
    ],
    [
      `[failed to "KillContainer" for "app" with KillContainerError: "slow", failed to "KillPodSandbox" for "${UID}" with KillPodSandboxError: "odd"]`,
      { wrapped: true },
    ],
    [`Error deleting shop_cart-7/${ID} from network ptp/pods: odd`, { pod: NAMED, network: 'pods', plugins: ['ptp'] }],
  ])('unwraps the teardown %s', (message, expected) => {
    expect(parseMessage(message)).toMatchObject({ error: 'odd', operation: 'teardown', ...expected });
  });

  it("unwraps the OCI runtime's layers", () => {
    const message = `Failed to create pod sandbox: ${RPC} failed to start sandbox "${ID}": failed to create containerd task: failed to create shim task: OCI runtime create failed: runc create failed: unable to start container process: error during container init: odd: unknown`;
    expect(parseMessage(message)).toMatchObject({ error: 'odd', stage: 'oci', sandboxId: ID });
  });

  it('keeps the setup error of a paste that lost its start', () => {
    expect(
      parseMessage(`acme: odd, failed to clean up sandbox container "${ID}" network for pod "a": worse]`).error,
    ).toBe('acme: odd');
  });

  it('unwraps a readiness report', () => {
    const message =
      'network is not ready: [runtime network not ready: NetworkReady=false reason:NetworkPluginNotReady message:docker: network plugin is not ready: odd]';
    expect(parseMessage(message)).toMatchObject({ error: 'odd', operation: 'not-ready' });
  });

  it.each([
    'add cmd: rpc error: code = Internal desc = odd',
    'open C:\\k\\net\\root.json: odd',
    'version is ""',
    'tried [a b]',
    'tried ["a" "b"]',
  ])('keeps %s whole', (error) => {
    expect(
      parseMessage(`CreatePodSandboxError: ${quote(`failed to setup network for sandbox "${ID}": ${error}`)}`).error,
    ).toBe(error);
    expect(parseMessage(error)).toMatchObject({ error, wrapped: false, operation: null });
  });

  it('keeps the end of a very long error, where the reason is', () => {
    expect(parseMessage(`Failed to create pod sandbox: ${'step: '.repeat(100_000)}the reason`).error).toMatch(
      /^step: .{1,2040}the reason$/,
    );
  });
});
