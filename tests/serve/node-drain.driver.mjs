// A Node program's requests are answered before its SIGTERM listeners run, over each protocol.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { connect } from 'node:http2';
import { join } from 'node:path';
import WebSocket from 'ws';
import { tempFolder } from '../support/driver.mjs';
import { curl, fixture, request, serve } from './fixtures/support.mjs';

async function assertStops(server) {
  const { status, stderr } = await server.stop();
  assert.deepEqual([status, stderr], [0, '']);
}

{
  const server = await serve(fixture('node-app.cjs'));
  await request(`${server.origin}/raise`);
  const events = request(`${server.origin}/events`);
  await server.waitFor(/streaming/);
  server.child.kill('SIGHUP');
  assert.equal((await events).text, 'first last');

  await request(`${server.origin}/exit-on-term`);
  const slow = request(`${server.origin}/slow`);
  await server.waitFor(/began/);
  await assertStops(server);
  assert.equal((await slow).text, 'slow');
}

const secure = (version) => `
  import { readFileSync } from 'node:fs';
  import { createSecureServer } from 'node:http2';
  const options = { key: readFileSync('key.pem'), cert: readFileSync('cert.pem'), allowHTTP1: true };
  createSecureServer(options, (request, response) => {
    if (request.url === '/') return response.end('${version}');
    console.log('began');
    setTimeout(() => response.end('slow'), 1000);
  }).listen(3000, '127.0.0.1');`;
const cwd = tempFolder({
  'h2.mjs': secure('one'),
  'wss.cjs': `
    const { readFileSync } = require('node:fs');
    const { WebSocketServer } = require(${JSON.stringify(fixture('../node_modules/ws'))});
    const server = require('node:https').createServer({ key: readFileSync('key.pem'), cert: readFileSync('cert.pem') });
    new WebSocketServer({ server: server.listen(3000, '127.0.0.1') });`,
});
const makeCertificate = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem';
const names = ['-subj', '/CN=test', '-addext', 'subjectAltName=IP:127.0.0.1'];
execFileSync('openssl', [...makeCertificate.split(' '), ...names], { cwd, stdio: 'pipe' });
const certificate = join(cwd, 'cert.pem');
const ca = readFileSync(certificate);

{
  const server = await serve('h2.mjs', '--workers 1 --watch', { cwd });
  writeFileSync(join(cwd, 'h2.mjs'), secure('two'));
  await server.waitFor(/Reloaded https:/);
  assert.equal(await curl('--cacert', certificate, '--http1.1', server.origin), 'two');
  const slow = connect(server.origin, { ca }).request({ ':path': '/slow' }).toArray();
  await server.waitFor(/began/);
  await assertStops(server);
  assert.equal((await slow).join(''), 'slow');
}

const server = await serve('wss.cjs', '--workers 1', { cwd });
const socket = new WebSocket(server.origin, { ca });
await once(socket, 'open');
await Promise.all([once(socket, 'close'), assertStops(server)]);
