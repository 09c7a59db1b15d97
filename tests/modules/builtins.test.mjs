import assert from 'node:assert/strict';
import cluster from 'node:cluster';
import { STATUS_CODES } from 'node:http';
import { builtinModules, createRequire, syncBuiltinESMExports } from 'node:module';
import { isIP } from 'node:net';
import os, { tmpdir } from 'node:os';
import { WASI } from 'node:wasi';

const require = createRequire(import.meta.url);

for (const name of builtinModules) {
  const prefixed = name.startsWith('node:') ? name : `node:${name}`;
  const namespace = await import(name);
  assert.equal(namespace, await import(prefixed), name);
  assert.equal(namespace.default, require(name), name);
  for (const key of Object.keys(require(prefixed))) assert.ok(key in namespace, `${name}.${key}`);
}

class Sandbox extends WASI {}
assert.throws(() => new Sandbox(), { code: 'ERR_NOT_IMPLEMENTED', message: /wasi\.WASI/ });
assert.deepEqual([cluster.isPrimary, cluster.isWorker, STATUS_CODES[404]], [true, false, 'Not Found']);
assert.deepEqual(['127.0.0.1', '::1', 'fe80::1%eth0', '127.0.0.01', 'localhost'].map(isIP), [4, 6, 6, 0, 0]);
await assert.rejects(import('data:text/javascript,import { nothing } from "node:os"'), SyntaxError);

os.tmpdir = () => 'replaced';
assert.notEqual(tmpdir(), 'replaced');
syncBuiltinESMExports();
assert.equal(tmpdir(), 'replaced');

// Old names for parts of node:tls.
assert.equal((await import('_tls_wrap')).TLSSocket, (await import('node:tls')).TLSSocket);
assert.equal((await import('node:_tls_common')).createSecureContext, (await import('node:tls')).createSecureContext);
