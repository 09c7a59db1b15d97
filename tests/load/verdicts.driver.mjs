// A test that threw, was refused or measured nothing does not pass, unless a threshold says that it may.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { tempFolder } from '../support/driver.mjs';
import { load, report, serve } from './fixtures/support.mjs';

const { url } = await serve((request, response) => {
  if (request.url === '/drop') request.socket.destroy();
  else response.writeHead({ '/broken': 500, '/loop': 302 }[request.url] ?? 200, { location: '/loop' }).end();
});
const script = (thresholds, body) =>
  `export const options = { thresholds: ${JSON.stringify(thresholds)} }; export default async function () { ${body}; }`;

const DROP = `fetch('${url}/drop')`;
const THROWN = /FAILED: 1 uncaught script error that no threshold on script_errors allows$/m;
const REJECTED = /FAILED: 1 rejected request that no threshold on http_req_failed allows$/m;
const cases = [
  [THROWN, {}, 'missing()'],
  [THROWN, { http_req_failed: 'rate<=1' }, "await fetch(undefined + '/health')"],
  [THROWN, { script_errors: 'count>=0' }, "Promise.reject(new Error('stray'))"],
  [/PASSED/, { script_errors: 'count<2' }, 'missing()'],
  [REJECTED, { checks: 'rate>0.99' }, `check(1, { one: true }); check(await ${DROP}, { ok: (it) => it.ok })`],
  [REJECTED, {}, `await ${DROP}.catch(() => {})`],
  [REJECTED, {}, `await fetch('${url}/loop')`],
  [REJECTED, { 'http_req_failed{name:/}': 'rate==0', http_req_failed: 'rate>=0' }, `await fetch('${url}'); ${DROP}`],
  [/PASSED/, { http_req_failed: 'rate<0.7' }, `await fetch('${url}'); ${DROP}`],
  [/PASSED/, { http_req_failed: 'rate<=1' }, `await ${DROP}.catch((cause) => { throw new Error('mine', { cause }); })`],
  [/DONE/, {}, `await fetch('${url}/broken')`],
];
for (let at = 0; at < cases.length; at += 4) {
  await Promise.all(
    cases.slice(at, at + 4).map(async ([pattern, thresholds, body]) => {
      const { status, stdout } = await load(script(thresholds, body));
      assert.match(stdout, pattern, `${body}\n${stdout}`);
      assert.equal(status, /FAILED/.test(stdout) ? 99 : 0);
    }),
  );
}

const deferred = await load(script({}, 'missing()'), '--no-thresholds');
assert.deepEqual([deferred.status, (await report(deferred.file)).status], [0, 99]);

const names = ['/items/${id}', 'GET /items/:id', 'open "cart" page', 'open "cart"', 'q'.repeat(600)];
const judged = [
  ['http_req_duration{nmae:login}', 'avg<100', false],
  ['http_req_duration{name:none}', 'max>=0', true],
  ['http_req_waiting{name:none}', 'count==0', true],
  ['checks', 'rate<1', false],
  ['checks{check:none}', 'rate<=1', true],
  ['http_reqs{name:none}', 'count<1', true],
  ['http_req_duration{name:/login,status:200}', 'avg>0', true],
  ['http_reqs{scenario:default,name:/login}', 'count==1', true],
  ['http_reqs{name:/login}', 'count==3', true],
  [`http_reqs{url:${url}/login,group:::buy}`, 'count==1', true],
  ...names.map((name) => [`http_reqs{name:${name}}`, 'count==1', true]),
];
const matched = await load(
  `const login = async () => void (await fetch('${url}/login'));
  export { login as setup, login as teardown };` +
    script(
      Object.fromEntries(judged),
      `await group('buy', login); for (const name of ${JSON.stringify(names)}) await fetch('${url}', { tags: { name } })`,
    ),
);
assert.deepEqual(
  matched.summary.thresholds.map(({ metric, threshold, passed }) => [metric, threshold, passed]),
  judged,
);

const page = join(tempFolder(), 'page.html');
const secretive = await load(
  `const secret = 'hunter' + 2;
  export const teardown = () => fetch('http://host:port/?a=b c&key=' + secret);
  export default async function () {
    await fetch('${url}/a;jsessionid=' + secret + '?token=' + secret);
    fetch('http://127.0.0.1:undefined/x?token=' + secret);
    fetch('http://me:' + secret + '@127.0.0.1:undefined/');
    throw new Error('refused: Bearer ' + secret);
  }`,
  '--html',
  page,
);
assert.equal(secretive.metrics.script_errors.count, 4);
assert.doesNotMatch(secretive.stdout + JSON.stringify(secretive.result) + readFileSync(page, 'utf8'), /hunter/);

for (const name of ['left-out-package', './left-out.mjs']) {
  const { status, stderr } = await load(`import '${name}'; export default function () {}`);
  assert.equal(status, 107);
  assert.ok(stderr.includes('left-out') && !stderr.includes('Cannot find the script'), stderr);
}

// An exit code that the script sets is a verdict of its own.
for (const name of ['default', 'teardown', 'handleSummary']) {
  const iteration = name === 'default' ? '' : 'export default () => {};';
  const { status, stdout } = await load(
    `${iteration} const fail = () => void (process.exitCode = 3); export { fail as ${name} };`,
  );
  assert.match(stdout, /STOPPED: the script set the exit code 3/);
  assert.equal(status, 107);
}
