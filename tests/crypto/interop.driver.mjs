// heddle and Node read each other's keys, signatures and ciphertexts, and agree on every result that has no chance in it.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { run, tempFolder } from '../support/driver.mjs';

const script = join(import.meta.dirname, 'fixtures/interop.mjs');
const inNode = (mode, input) => execFileSync(process.execPath, [script, mode], { input, encoding: 'utf8' });

// If OpenSSL read this configuration, it would find no algorithm at all.
const config = 'openssl_conf = init\n[init]\nalg_section = algorithms\n[algorithms]\ndefault_properties = fips=yes\n';
const env = { OPENSSL_CONF: join(tempFolder({ 'openssl.cnf': config }), 'openssl.cnf') };

async function inHeddle(mode, input) {
  const { status, stdout, stderr } = await run([script, mode], { input, env });
  assert.equal(status, 0, stderr);
  return stdout;
}

assert.equal(await inHeddle('read', inNode('write')), 'agreed\n');
assert.equal(inNode('read', await inHeddle('write')), 'agreed\n');
