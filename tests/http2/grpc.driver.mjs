// @grpc/grpc-js on heddle talks to itself on Node, as client and as server, with and without TLS.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { makeCertificate } from '../net/fixtures/support.mjs';
import { HEDDLE } from '../support/driver.mjs';

const { keyPath, certPath, caPath } = makeCertificate();

function start(runtime, args) {
  const child = spawn(runtime, args, { stdio: ['ignore', 'pipe', 'inherit'] });
  process.on('exit', () => child.kill('SIGKILL'));
  return child;
}

async function converse(serverRuntime, clientRuntime, isSecure) {
  const server = start(serverRuntime, ['fixtures/grpc-server.mjs', ...(isSecure ? [keyPath, certPath] : [])]);
  const port = String((await once(server.stdout, 'data'))[0]).trim();
  const client = start(clientRuntime, ['fixtures/grpc-client.mjs', port, ...(isSecure ? [caPath] : [])]);
  assert.deepEqual(await once(client, 'exit'), [0, null], `${clientRuntime} to ${serverRuntime}, TLS: ${isSecure}`);
}

for (const isSecure of [false, true]) {
  await Promise.all([converse(HEDDLE, process.execPath, isSecure), converse(process.execPath, HEDDLE, isSecure)]);
}
