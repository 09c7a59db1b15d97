// A self-signed certificate is trusted if the user names that very one, and it fits the host.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { WebSocketServer } from 'ws';
import { run, tempFolder } from '../support/driver.mjs';
import { NO_PROXY, inHeddle, listen } from './fixtures/support.mjs';

/** As `openssl req -x509` makes it by default, marked as an authority, unless `options` say otherwise. */
async function serveSelfSigned(options = '', tls = {}) {
  const cwd = tempFolder();
  const command =
    'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=localhost ' +
    `-addext subjectAltName=DNS:localhost -keyout key.pem -out cert.pem ${options}`;
  execFileSync('openssl', command.trim().split(' '), { cwd, stdio: 'pipe' });
  const [cert, key] = ['cert.pem', 'key.pem'].map((name) => readFileSync(join(cwd, name)));
  const server = createServer({ cert, key, ...tls }, (_, response) => response.end());
  new WebSocketServer({ server }).on('connection', (socket) => socket.close());
  return { path: join(cwd, 'cert.pem'), url: `https://localhost:${await listen(server)}/` };
}

async function print(url) {
  const socket = new WebSocket(url);
  const outcomes = await Promise.all([
    fetch(url).then(
      () => 'trusted',
      ({ cause }) => cause.code,
    ),
    new Promise((resolve) => {
      socket.onopen = () => resolve('trusted');
      socket.onerror = ({ error }) => resolve(error.code);
    }),
  ]);
  assert.equal(outcomes[0], outcomes[1]);
  console.log(outcomes[0]);
}
const outcome = async (url, path, variable = 'NODE_EXTRA_CA_CERTS') =>
  (await inHeddle(print, url, { [variable]: path })).trim();

const usual = await serveSelfSigned();
const old = await serveSelfSigned('', { maxVersion: 'TLSv1.2' });
const leaf = await serveSelfSigned('-addext basicConstraints=CA:FALSE');
for (const { url, path } of [usual, old, leaf]) assert.equal(await outcome(url, path), 'trusted');
assert.equal(await outcome(usual.url, usual.path, 'SSL_CERT_FILE'), 'trusted');
assert.equal(await outcome(usual.url.replace('localhost', '127.0.0.1'), usual.path), 'ERR_TLS_CERT_ALTNAME_INVALID');
assert.equal(await outcome(usual.url, ''), 'UNABLE_TO_VERIFY_LEAF_SIGNATURE');
// The same subject, with another key.
assert.equal(await outcome(usual.url, old.path), 'UNABLE_TO_VERIFY_LEAF_SIGNATURE');

assert.equal(await outcome(usual.url, '0', 'NODE_TLS_REJECT_UNAUTHORIZED'), 'trusted');
// The script may set the variable itself. A connection that was not verified is not reused once it is unset.
async function toggleVerification(url) {
  const attempt = () =>
    fetch(url).then(
      ({ ok }) => ok,
      () => false,
    );
  let warnings = 0;
  process.on('warning', () => warnings++);
  const outcomes = [await attempt()];
  process.env.NODE_TLS_REJECT_UNAUTHORIZED = '0';
  outcomes.push(await attempt(), await attempt());
  delete process.env.NODE_TLS_REJECT_UNAUTHORIZED;
  console.log(outcomes.join(), await attempt(), warnings);
}
assert.equal(await inHeddle(toggleVerification, usual.url), 'false,true,true false 1\n');

const expiredFolder = tempFolder({
  'ca.cnf':
    '[ca]\ndefault_ca=c\n[c]\ndatabase=index\nserial=serial\nnew_certs_dir=.\ndefault_md=sha256\npolicy=p\n' +
    'x509_extensions=x\n[p]\nCN=supplied\n[x]\nbasicConstraints=CA:TRUE\nsubjectAltName=DNS:localhost\n',
  index: '',
  serial: '01',
});
for (const command of [
  'req -new -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost -keyout key.pem -out request.pem',
  'ca -config ca.cnf -batch -notext -selfsign -keyfile key.pem -in request.pem -out cert.pem ' +
    '-startdate 20200101000000Z -enddate 20200102000000Z',
]) {
  execFileSync('openssl', command.split(' '), { cwd: expiredFolder, stdio: 'pipe' });
}
const [cert, key] = ['cert.pem', 'key.pem'].map((name) => readFileSync(join(expiredFolder, name)));
const expired = `https://localhost:${await listen(createServer({ cert, key }))}/`;
assert.equal(await outcome(expired, join(expiredFolder, 'cert.pem')), 'CERT_HAS_EXPIRED');

async function loadStatus(options, env) {
  const cwd = tempFolder({
    'test.mjs': `export const options = ${JSON.stringify({ ...options, thresholds: { http_req_failed: ['rate==0'] } })};
      export default async function () {
        await fetch('${usual.url}');
        const socket = new WebSocket('${usual.url}');
        if (await new Promise((resolve) => (socket.onclose = ({ wasClean }) => resolve(wasClean)))) console.log('opened');
      }`,
  });
  const { status, stdout, stderr } = await run(['load', '-q', 'test.mjs'], { cwd, env: { ...NO_PROXY, ...env } });
  return [status, (stdout + stderr).includes('opened')];
}
assert.deepEqual(await loadStatus({}, { NODE_EXTRA_CA_CERTS: usual.path }), [0, true]);
assert.deepEqual(await loadStatus({ insecureSkipTLSVerify: true }), [0, true]);
assert.deepEqual(await loadStatus({}), [99, false]);
