import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { redactJson, redactText } from '../../core/redact.ts';

const SECRET = 'hunter2Zq9xw';
const config = JSON.stringify({ type: 'calico', policy: { k8s_auth_token: SECRET }, mtu: 1440 });
const bytes = [...Buffer.from(config)];
const wrap = (text: string, depth: number): string => (depth === 0 ? text : wrap(JSON.stringify(text), depth - 1));

describe('redactText', () => {
  it.each([
    ...[0, 1, 2, 3, 4].map((depth) => wrap(config, depth)),
    wrap(JSON.stringify({ a: { password: SECRET } }, null, 2), 2),
    `{"credentials":{"user":"a}","pin":["${SECRET}"]},"mtu":1}`,
    `{'apiKey': '${SECRET}'}`,
    `{"etcd_key":"${SECRET}"}`,
    `{"name":"DB_PASSWORD","value":"${SECRET}"}`,
    `EnvVar{Name:API_TOKEN,Value:${SECRET},ValueFrom:nil,}`,
    `&{Name:net Policy:{K8sAuthToken:${SECRET} K8sAPIRoot:x}}`,
    `{Password:two words ${SECRET} MTU:1}`,
    `map[password:${SECRET} type:x]`,
    `types.Conf{Token:"${SECRET}", MTU:1}`,
    `users:\n- name: calico\n  user:\n    token: ${SECRET}\n`,
    wrap(`user:\r\n    client-key-data: ${SECRET}\r\n`, 1),
    `user:\n  token: >-\n    ${SECRET}\n`,
    `user: token: ${SECRET} contexts:`,
    `Authorization: Basic ${SECRET}`,
    `map[Authorization:[Bearer ${SECRET}]]`,
    `sent bearer ${SECRET} to it`,
    `bad eyJhbGciOiJSUzI1NiJ9.eyJzdWIiOiJ4In0.${SECRET}`,
    `-----BEGIN EC PRIVATE KEY-----\\n${SECRET}\\n-----END EC PRIVATE KEY-----`,
    `-----BEGIN PRIVATE KEY-----\n${SECRET}`,
    `Get "https://admin:p@${SECRET}@10.0.0.1:2379/v3"`,
    `Get "https://h/x?access_token=${SECRET}&a=1"`,
    `IgnoreUnknown=1;VAULT_TOKEN=${SECRET};K8S_POD_NAME=a`,
    `plugin --password ${SECRET} failed`,
  ])('hides the secret in %s', (text) => {
    const redacted = redactText(`add failed: ${text}`);
    expect(redacted).not.toContain(SECRET);
    expect(redacted).toMatch(/^add failed: .*\[redacted\]/s);
    expect(redactText(redacted)).toBe(redacted);
  });

  it.each([
    [`[${bytes.join(' ')}]`, '[[redacted]]'],
    [`[]byte{${bytes.map((byte) => `0x${byte.toString(16)}`).join(', ')}}`, '[]byte{[redacted]}'],
    [Buffer.from(config).toString('base64'), '[redacted]'],
    [Buffer.from(config).toString('hex'), '[redacted]'],
  ])('hides input echoed as bytes, and keeps the error after it', (dump, left) => {
    expect(redactText(`StdinData:${dump} ERRORED: no route`)).toBe(`StdinData:${left} ERRORED: no route`);
  });

  it.each([
    'secret "x" not found',
    'failed to get secret "calico-token": not found',
    'open /var/run/secrets/kubernetes.io/serviceaccount/token: no such file or directory',
    'stat "/var/run/secrets/token": permission denied',
    'failed to refresh token: Post "https://10.96.0.1:443/api": net/http: TLS handshake timeout',
    'failed to get token: x509: certificate has expired',
    'error getting ClusterInformation: connection is unauthorized: Unauthorized',
    'invalid bearer token, service account token has expired',
    'the server has asked for the client to provide credentials (get pods a)',
    'NoCredentialProviders: no valid providers in chain',
    'pod="auth/token-service-7d9" podUID="7b22aa10-1111-2222-3333-444455556666"',
    'error adding pod auth_token-service-7d9 to CNI network "x": plugin failed',
    'Multus: [auth/token-service/1234:net]: error',
    'K8S_POD_NAME=secret-store;K8S_POD_NAMESPACE=keycloak',
    '{"kubeconfig":"/etc/cni/net.d/k","etcd_key_file":"/etc/k.pem","token":"","useAuth":true}',
    'pull docker://registry.example/pause@sha256:0123',
  ])('leaves alone: %s', (text) => expect(redactText(text)).toBe(text));

  it('hides any value at any depth of escaping, and leaves JSON valid', () => {
    fc.assert(
      fc.property(fc.string({ minLength: 1 }), fc.nat(4), (secret, depth) => {
        const [before, after] = [secret, '[redacted]'].map((password) => JSON.stringify({ password, mtu: 1 }));
        expect(redactText(wrap(before, depth))).toBe(wrap(after, depth));
      }),
    );
  });

  it.each(['token', '"token":', '\\', '1 ', 'a://', 'token: a', 'bearer ', 'name:', 'token:{', '0x1, ', 'Token:a '])(
    'ends on a megabyte of %j, which quadratic time would not',
    (unit) => expect(redactText(`@ value: ${unit.repeat(2 ** 20 / unit.length)}`)).toMatch(/^@ value: /),
  );
});

describe('redactJson', () => {
  it('hides by key at any depth, and inside strings', () => {
    const value = { plugins: [{ ipam: { Secret: { a: 1 }, etcd: `https://u:${SECRET}@h` }, tokenFile: '/t' }] };
    expect(redactJson(value)).toEqual({
      plugins: [{ ipam: { Secret: '[redacted]', etcd: 'https://[redacted]@h' }, tokenFile: '/t' }],
    });
  });

  it('does not overflow the stack', () => {
    expect(JSON.stringify(redactJson(JSON.parse('['.repeat(5000) + ']'.repeat(5000))))).toContain('[redacted]');
  });
});
