// A slip in the script, or in a threshold, does not turn a failing test into a passing one.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { run } from '../support/driver.mjs';
import { load, serve } from './fixtures/support.mjs';

const { url } = await serve((request, response) => response.writeHead(500).end());
const script = (options, body = '') =>
  `export const options = ${options}; export default async function () { ${body}; }`;
const SHORT = "duration: '200ms', gracefulStop: 0";
const STUCK = 'check(1, { one: true }); await new Promise(() => {})';
const NEVER = 'await new Promise(() => {});';
const ONE_ERROR = /FAILED: 1 uncaught script error/;

const cases = [
  [104, /options must be a plain object/, script('Promise.resolve({})')],
  [104, /thresholds must be a plain object/, script("{ thresholds: new Map([['checks', 'rate==1']]) }")],
  [104, /5% is 0.05/, script("{ thresholds: { http_req_failed: 'rate<5' } }")],
  [104, /takes a percentage/, script("{ thresholds: { http_req_duration: 'p(0.95)<200' } }")],
  [0, /PASSED/, script("{ thresholds: { iteration_duration: 'p(0.5)>0' } }")],
  [104, /generator as default/, 'export default async function* () {}'],
  [99, /check was given a promise/, script('{}', `check(fetch('${url}'), { fine: (it) => it.status !== 500 })`)],
  [99, /must be a plain object/, script('{}', "check(1, new Map([['never', false]]))")],
  [99, ONE_ERROR, script('{}', 'await fetch(process.env.LEFT_OUT).catch(() => {})')],
  [99, ONE_ERROR, script('{}', "await fetch('localhost:8000/').catch(() => {})")],
  [99, ONE_ERROR, script('{}', `await fetch('${url}', { body: 'in a GET' }).catch(() => {})`)],
  [99, ONE_ERROR, script('{}', "await fetch('http://').catch((cause) => { throw new Error('mine', { cause }); })")],
  [0, /DONE/, script('{}', `await fetch('${url}', { signal: AbortSignal.abort() }).catch(() => {})`)],
  [99, /no iteration ended/, script(`{ ${SHORT}, thresholds: { checks: 'rate==1' } }`, STUCK)],
  [99, /no iteration ended/, script("{ vus: 0, stages: [{ duration: '1s', target: 0 }] }")],
  [0, /PASSED/, script(`{ ${SHORT}, thresholds: { interrupted_iterations: 'count<=1' } }`, STUCK)],
  [107, /nothing can settle/, NEVER + script('{}')],
  [107, /STOPPED: .* nothing can settle/, `if (self.name !== 'setup') ${NEVER}` + script('{}')],
  [0, /DONE/, 'await new Promise((resolve) => setTimeout(resolve, 150));' + script('{}')],
];
for (let at = 0; at < cases.length; at += 4) {
  await Promise.all(
    cases.slice(at, at + 4).map(async ([expected, pattern, source]) => {
      const { status, stdout, stderr } = await load(source);
      assert.match(stdout + stderr, pattern, source + stdout + stderr);
      assert.equal(status, expected, source);
    }),
  );
}

// A count of 0 holds only if its filter could have matched. A hint says that it could not.
const filters = [
  ['http_reqs{stauts:500}', 'Did you mean status?'],
  ['http_reqs{status:5xx}', 'A status is one number.'],
  ['http_reqs{expected_response:0}', 'true or false'],
  ['http_reqs{method:get}', 'Did you mean GET?'],
  ['http_reqs{group:buy}', 'Did you mean group:::buy?'],
  [`http_reqs{url:${url}/a?b=c}`, `Did you mean ${url}/a?`],
  [`http_reqs{name:${url}}`, `Did you mean ${url}/?`],
  ['http_reqs{name:/café}', 'Did you mean /caf%C3%A9?'],
  ['http_reqs{name:/*}', 'no wildcards'],
  ['http_reqs{status:404,method:PUT,name:/a,group:::buy,error:ECONNRESET}'],
  ['http_reqs{game:chess,state:won,name:/items/${id}}'],
  ['http_reqs{name:GET /log out}'],
  ['orders{status:lost}'],
];
const thresholds = Object.fromEntries(filters.map(([metric]) => [metric, 'count==0']));
const { summary, file } = await load(
  "new Counter('orders');" + script(JSON.stringify({ thresholds }), `await fetch('${url}/a?b=c')`),
);
for (const [index, [metric, hint]] of filters.entries()) {
  assert.equal(summary.thresholds[index].passed, hint === undefined, metric);
  assert.ok(summary.warnings.find((text) => text.includes(metric)).includes(hint ?? ''), metric);
}

// A run is not overlooked because a log put something before it.
const other = await load("new Counter('orders');" + script(JSON.stringify({ thresholds })));
const input = `${readFileSync(other.file, 'utf8')}[pod/one] 2030-01-31T09:00:00Z ${readFileSync(file, 'utf8')}`;
assert.match((await run(['report', '-'], { input })).stdout, /2 runs/);
