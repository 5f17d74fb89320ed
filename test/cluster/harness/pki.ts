import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { API_SERVER, RUN } from './layout.ts';
import { run } from './run.ts';

export const pki = (file: string) => join(RUN, 'pki', file);

const request = (name: string, subject: string) => [
  ...['openssl', 'req', '-x509', '-days', '30', '-subj', subject],
  ...['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes'],
  ...['-keyout', pki(`${name}.key`), '-out', pki(`${name}.crt`)],
];

export async function createAuthority(name = 'ca') {
  mkdirSync(pki(''), { recursive: true });
  await run(request(name, `/CN=cniwatch-test-${name}`));
}

/** Writes NAME.crt and NAME.key. `altNames` is in OpenSSL's form: `DNS:a,IP:10.0.0.1`. */
export async function issueCertificate(name: string, subject: string, altNames = `DNS:${name}`, authority = 'ca') {
  const signer = ['-CA', pki(`${authority}.crt`), '-CAkey', pki(`${authority}.key`)];
  const extensions = ['-addext', `subjectAltName=${altNames}`, '-addext', 'basicConstraints=critical,CA:FALSE'];
  await run([...request(name, subject), ...signer, ...extensions]);
}

const embedded = (file: string) => readFileSync(pki(file)).toString('base64');

/** A kubeconfig for a new client certificate, such as `/O=a-group/CN=a-user`. Gives its path. */
export async function createKubeconfig(name: string, subject = `/CN=${name}`) {
  await issueCertificate(name, subject);
  const user = { 'client-certificate-data': embedded(`${name}.crt`), 'client-key-data': embedded(`${name}.key`) };
  const config = {
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name: 'test', cluster: { server: API_SERVER, 'certificate-authority-data': embedded('ca.crt') } }],
    users: [{ name, user }],
    contexts: [{ name: 'test', context: { cluster: 'test', user: name } }],
    'current-context': 'test',
  };
  writeFileSync(pki(`${name}.kubeconfig`), JSON.stringify(config), { mode: 0o600 });
  return pki(`${name}.kubeconfig`);
}
