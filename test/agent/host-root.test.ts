import fc from 'fast-check';
import { expect, test } from 'vitest';
import { openHostRoot, parseMountPoints } from '../../agent/host-root.ts';
import { hostFiles } from '../support/node-files.ts';
import { tempDir } from '../support/temp.ts';

test('follows absolute and relative symlinks inside the root', () => {
  const { root, write, link } = hostFiles(tempDir());
  write('/usr/lib/cni/bridge', 'x');
  link('/opt', 'var/opt');
  link('/var/opt/cni/bin', '/usr/lib/cni');
  expect(openHostRoot(root).resolve('/opt/cni/bin/bridge')).toMatchObject({
    status: 'found',
    real: '/usr/lib/cni/bridge',
  });
});

test('a link to a file of this machine that the host lacks is missing, and so is a loop', () => {
  const { root, link } = hostFiles(tempDir());
  link('/absolute', process.execPath);
  link('/relative', `../../../../../..${process.execPath}`);
  link('/loop', '/loop');
  const host = openHostRoot(root);
  expect(['/absolute', '/relative', '/loop'].map((path) => host.resolve(path).status)).toEqual([
    'missing',
    'missing',
    'missing',
  ]);
});

test('no path leads out of the root', () => {
  const { root, link, mkdir } = hostFiles(tempDir());
  mkdir('/a/b');
  link('/a/up', '../../..');
  link('/a/b/top', '/');
  const host = openHostRoot(root);
  const part = fc.constantFrom('a', 'b', 'up', 'top', '..', '.', '', 'etc', 'nul\0');
  fc.assert(
    fc.property(fc.array(part), (parts) => {
      const { local } = host.resolve(parts.join('/'));
      expect(local.startsWith(`${host.directory}/`) && !local.includes('/..')).toBe(true);
    }),
  );
});

test('where only some directories are mounted, what lies outside them is unknown', () => {
  const { root, write, mkdir, link } = hostFiles(tempDir());
  write('/run/flannel/subnet.env', '');
  mkdir('/var/lib/cni');
  link('/opt/cni/bin/bridge', '/nix/store/bridge');
  const { directory } = openHostRoot(root);
  const host = openHostRoot(root, ['/', ...['/run', '/var/lib/cni', '/opt/cni'].map((path) => directory + path)]);
  const expected = {
    '/var/run/flannel/subnet.env': 'found',
    '/var/run/cilium/cilium.sock': 'missing',
    '/var/lib/cni/networks': 'missing',
    '/var/lib/calico/nodename': 'unknown',
    '/opt/cni/bin/bridge': 'unknown',
  };
  expect(Object.fromEntries(Object.keys(expected).map((path) => [path, host.resolve(path).status]))).toEqual(expected);
});

test('a root that is itself a mount shows the whole host', () => {
  const { directory } = openHostRoot(tempDir());
  const host = openHostRoot(directory, [directory, `${directory}/run`]);
  expect(host.resolve('/var/lib/calico/nodename').status).toBe('missing');
});

test('reads mount points with escaped spaces', () => {
  const line = '36 35 98:0 /mnt1 /my\\040host/run rw,noatime master:1 - ext3 /dev/root rw\n';
  expect(parseMountPoints(line)).toEqual(['/my host/run']);
});
