// Imports by URL, with their cache and lock file, and the options for TLS and names. The server is on loopback.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { tempFolder } from '../support/driver.mjs';
import { IS_HEDDLE, k6, runScript } from './fixtures/as-k6.mjs';

const keys = tempFolder();
const request =
  'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert -subj /CN=test -addext subjectAltName=IP:127.0.0.1,DNS:localhost';
if (spawnSync('openssl', request.split(' '), { cwd: keys }).status !== 0) {
  console.log('openssl is needed to make a certificate');
  process.exit(77);
}
const [cert, key] = ['cert', 'key'].map((name) => readFileSync(join(keys, name)));
const sources = {
  '/lib/index.js': "export { word } from './word.js';",
  '/lib/word.js': "export const word = 'one';",
  '/test.js': "import { word } from './lib/index.js'; export default () => console.log(word);",
};
const redirects = { '/moved.js': '/lib/word.js', '/plain.js': 'http://127.0.0.1:1/word.js' };
let downloads = 0;
const server = createServer({ cert, key }, ({ url, socket }, response) => {
  const [path] = url.split('?');
  if (path === '/tls') return response.end(`${socket.getProtocol()} ${socket.getCipher().standardName}`);
  downloads++;
  if (path in redirects) return response.writeHead(302, { location: redirects[path] }).end();
  return path in sources ? response.end(sources[path]) : response.writeHead(404).end();
}).listen(0, '127.0.0.1');
await once(server, 'listening');
const host = `127.0.0.1:${server.address().port}`;

const freshEnv = () => ({ SSL_CERT_FILE: join(keys, 'cert'), HEDDLE_MODULE_CACHE: tempFolder() });
const importing = (path, scheme = 'https') => `import { word } from '${scheme}://${host}${path}';
  export const options = { vus: 4, iterations: 4 };
  export default () => console.log(word);`;
const rerun = (cwd, env, name = 'test.js') => k6(['run', '-q', '-a', '127.0.0.1:0', name], { cwd, env });
const assertRan = ({ status, lines, stderr }) => assert.ok(status === 0 && lines.includes('one'), stderr);
const assertRefused = ({ status, stderr }, pattern) => assert.ok(status !== 0 && pattern.test(stderr), stderr);

const env = freshEnv();
const first = await runScript(importing('/lib/index.js'), [], { env });
assertRan(first);
if (IS_HEDDLE) assert.equal(downloads, 2);
assertRan(await runScript(importing('/moved.js'), [], { env }));
assertRan(await rerun(tempFolder(), env, `https://${host}/test.js`));
assertRefused(await runScript(importing('/missing.js'), [], { env }), /missing\.js/);
assertRefused(await runScript(importing('/lib/word.js', 'http'), [], { env }), /https/i);

const tlsWith = async (options) => {
  const source = `import http from 'k6/http';
    export const options = ${JSON.stringify(options)};
    export default () => console.log(http.get('https://localhost:${server.address().port}/tls').body);`;
  return (await runScript(source, [], { env })).lines.find((line) => line.startsWith('TLS'));
};
const suite = 'TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384';
assert.match(await tlsWith({ dns: { ttl: '0', select: 'roundRobin', policy: 'onlyIPv4' } }), /^TLSv1\.3/);
assert.equal(
  await tlsWith({ tlsVersion: { min: 'tls1.1', max: 'tls1.2' }, tlsCipherSuites: [suite] }),
  `TLSv1.2 ${suite}`,
);
assert.equal(await tlsWith({ dns: { policy: 'onlyIPv6' } }), undefined);

if (IS_HEDDLE) {
  assertRefused(await runScript(importing('/plain.js'), [], { env }), /not HTTPS/);
  const untrusting = { ...freshEnv(), SSL_CERT_FILE: '' };
  assertRefused(
    await runScript(importing('/lib/word.js'), ['--insecure-skip-tls-verify'], { env: untrusting }),
    /certificate/,
  );
  const withToken = await runScript(importing('/lib/word.js?token=secret'), [], { env });
  assert.doesNotMatch(withToken.read('heddle-lock.json'), /secret/);

  // Processes that start together lose none of each other's pins.
  const names = ['a', 'b', 'c', 'd'];
  for (const name of names) sources[`/${name}.js`] = `export const word = 'one'; // ${name}`;
  const together = tempFolder(Object.fromEntries(names.map((name) => [`${name}.js`, importing(`/${name}.js`)])));
  (await Promise.all(names.map((name) => rerun(together, env, `${name}.js`)))).forEach(assertRan);
  assert.equal(Object.keys(JSON.parse(readFileSync(join(together, 'heddle-lock.json'))).modules).length, 4);

  // Not even root can write below a file.
  const uncached = await rerun(first.cwd, { ...env, HEDDLE_MODULE_CACHE: join(keys, 'cert/cache') });
  assertRan(uncached);
  assert.match(uncached.stderr, /is not cached/);

  const mirror = tempFolder();
  mkdirSync(join(mirror, host, 'lib'), { recursive: true });
  for (const path of ['/lib/index.js', '/lib/word.js']) writeFileSync(join(mirror, host, path), sources[path]);
  sources['/lib/word.js'] = "export const word = 'two';";
  downloads = 0;
  assertRan(await rerun(first.cwd, env));
  assertRan(await rerun(first.cwd, { ...freshEnv(), HEDDLE_MODULE_MIRROR: mirror }));
  assert.equal(downloads, 0);
  assertRefused(await rerun(first.cwd, freshEnv()), /word\.js: its content has changed.*heddle-lock\.json/);
  for (const name of readdirSync(env.HEDDLE_MODULE_CACHE))
    writeFileSync(join(env.HEDDLE_MODULE_CACHE, name), 'damaged');
  assertRefused(await rerun(first.cwd, env), /has changed/);
  writeFileSync(join(first.cwd, 'heddle-lock.json'), '{ "version": 2 }');
  assertRefused(await rerun(first.cwd, env), /has version 2/);
}
server.close();
server.closeAllConnections();
