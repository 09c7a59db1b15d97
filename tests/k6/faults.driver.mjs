// What goes wrong in one user costs only its own iteration or worker.
import assert from 'node:assert/strict';
import { linesOf, runScript, startScript } from './fixtures/run-script.mjs';

const each = (vus, iterations, rest = '') =>
  `import { check, sleep } from 'k6'; import exec from 'k6/execution';
  export const options = { scenarios: { all: { executor: 'per-vu-iterations', vus: ${vus}, iterations: ${iterations}, ${rest} } } };`;

/** k6's export has none of heddle's own metrics, so they are read from the printed summary. */
const countOf = (name, stdout) => Number(new RegExp(`${name}\\.*: (\\d+)`).exec(stdout)?.[1]);

async function overflow() {
  const { metrics, stdout, stderr } = await runScript({
    'test.js': `${each(20, 3)}
      const deep = (n) => (n === 0 ? (sleep(0.01), 0) : 1 + deep(n - 1));
      export default function () {
        if (__VU % 5 === 0 && __ITER === 1) deep(-1);
        check(deep(3000), { deep: (n) => n === 3000 });
      }`,
  });
  assert.match(stderr, /RangeError: Maximum call stack size exceeded/);
  assert.deepEqual([metrics.checks.passes, countOf('script_errors', stdout), metrics.iterations.count], [56, 4, 60]);
}

async function places() {
  const { stderr } = await runScript({
    'test.js':
      "import { sleep } from 'k6'; import {\n  boom,\n} from './lib.ts';\nexport default () => { sleep(0.001); [boom].map(() => boom(1)); };",
    'lib.ts': "import { fail } from 'k6';\ntype N = number;\n\nexport function boom(n: N): void { fail('no ' + n); }",
  });
  assert.match(stderr, /GoError: no 1\n +at boom \(file:.*lib\.ts:4:36\)\n +at file:.*test\.js:4:55\n/);
  const broken = await runScript({ 'test.js': "import 'k6'; import './a.js';", 'a.js': '\nlet a = ;' });
  assert.equal(broken.status, 107);
  assert.match(broken.stderr, /a\.js:2:9\n[^]*SyntaxError/);
}

/** Blocked in JSON.stringify, whose frame V8 must unwind itself. */
const STUCK = `try { JSON.stringify({ toJSON: () => sleep(60) }); } finally { console.log('went on'); }`;

async function interruption() {
  const { lines, stdout } = await runScript({
    'test.js': `
      import { sleep } from 'k6';
      const stages = [[0.2, 4], [0, 1], [0.3, 1], [0, 4], [0.3, 4]].map(([s, target]) => ({ duration: s + 's', target }));
      export const options = { scenarios: { all: { executor: 'ramping-vus', startVUs: 4, stages, gracefulRampDown: '0s', gracefulStop: '0s' } } };
      let begun = 0;
      export default async function () {
        if (__VU === 1) return void (Array.from({ length: 1e5 }, (_, i) => [i]), sleep(0.01));
        console.log(__VU, __ITER, ++begun);
        Promise.resolve().then(() => { ${STUCK} });
        Promise.resolve().then(() => console.log('its job ran'));
      }`,
  });
  assert.deepEqual(lines.sort(), ['2 0 1', '2 1 2', '3 0 1', '3 1 2', '4 0 1', '4 1 2']);
  assert.ok(countOf('interrupted_iterations', stdout) >= 6);
}

async function signal() {
  const running = startScript({
    'test.js': `${each(200, 1)}
      export default function () { if (__VU === 200) console.log('blocked'); ${STUCK} }
      export function teardown() { sleep(0.01); console.log('teardown'); }`,
  });
  await running.waitFor(/blocked/, 'stderr');
  running.stop('SIGINT');
  const { status, lines, stdout } = await running.done;
  assert.deepEqual([status, lines, countOf('interrupted_iterations', stdout)], [105, ['blocked', 'teardown'], 200]);
}

async function endings() {
  const ending = (code, rest) =>
    runScript({
      'test.js': `${each(5, 1, rest)}
        export default async function () { if (__VU < 5) { ${STUCK} } await null; ${code} }
        export function teardown() { console.log('teardown'); }`,
    });
  const spun = await ending('for (;;);', "maxDuration: '0.2s', gracefulStop: '0s'");
  assert.deepEqual([spun.lines, countOf('interrupted_iterations', spun.stdout)], [['teardown'], 5]);
  assert.match(spun.stderr, /in 1 of 1 workers, code was still running/);
  const aborted = await ending("exec.test.abort('enough'); console.log('went on');");
  assert.deepEqual([aborted.status, aborted.lines], [108, ['teardown']]);
  // V8 cannot unwind from this, so the worker is abandoned on the user's stack.
  const abandoned = await ending("'x'.repeat(2 ** 28).split('');");
  assert.deepEqual([abandoned.status, abandoned.lines], [107, ['teardown']], abandoned.stderr);
  const failed = await runScript({ 'test.js': `${each(1, 2)} export default () => exec.test.fail('wrong');` });
  assert.deepEqual([failed.status, failed.metrics.iterations.count], [110, 2]);
}

async function reasonWithoutSummary() {
  const { status, stderr } = await runScript(
    { 'test.js': `${each(1, 1)} export default () => exec.test.abort('enough');` },
    '--no-summary',
  );
  assert.equal(status, 108);
  assert.match(stderr, /test aborted: enough/);
}

async function evaluatedGlobals() {
  const lines = await linesOf({
    'test.js': `${each(2, 1)}
      (0, eval)('var library = { id: __VU }');
      Function('return this')().bundle = __VU;
      export default function () {
        try { undeclared = 1; } catch (error) { console.log(__VU, library.id, bundle, error.name); }
      }`,
  });
  assert.deepEqual(lines.sort(), ['1 1 1 ReferenceError', '2 2 2 ReferenceError']);
}

async function foreignFrames() {
  // (module (import "m" "f" (func (result i32))) (func (export "g") (result i32) call 0))
  const wasm = '0061736d010000000105016000017f020701016d0166000003020100070501016700010a0601040010000b';
  const lines = await linesOf({
    'test.js': `${each(3, 1)}
      const code = new WebAssembly.Module(Uint8Array.fromHex('${wasm}'));
      const { g } = new WebAssembly.Instance(code, { m: { f: () => (sleep(0.01), Array(1e6).fill(0).length + __VU) } }).exports;
      export default function () {
        try { structuredClone({ get a() { sleep(0.01); } }); } catch (error) { console.log(g() - __VU, error.message); }
      }`,
  });
  assert.equal(lines.length, 3);
  for (const line of lines) assert.match(line, /^1000000 A user cannot wait in code that a native function/);
}

for (const test of [
  overflow,
  places,
  interruption,
  signal,
  endings,
  reasonWithoutSummary,
  evaluatedGlobals,
  foreignFrames,
])
  await test();
