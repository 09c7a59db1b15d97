// Scenarios take their users from one pool. Unless a test says otherwise, the expected results are those of k6 1.2.3.
import assert from 'node:assert/strict';
import { isRealK6, linesOf, runScript, startScript } from './fixtures/run-script.mjs';

const script = (scenarios, body) => ({
  'test.js': `import { sleep } from 'k6'; import exec from 'k6/execution';
    export const options = { scenarios: ${JSON.stringify(scenarios)} };
    let count = 0;
    ${body}`,
});
/** One iteration for each user, in a time that ends `seconds` after `start`. */
const once = (vus, start, seconds, rest) => ({
  executor: 'per-vu-iterations',
  vus,
  startTime: `${start}s`,
  maxDuration: `${seconds}s`,
  gracefulStop: '0s',
  ...rest,
});

async function usersGoOn() {
  const files = script(
    { second: once(3, 1, 1), first: once(3, 0, 1, { env: { OWN: 'x' } }) },
    `export default function () {
      const { vu, instance, scenario } = exec;
      console.log([scenario.name, __VU, __ITER, ++count, vu.iterationInScenario, instance.vusInitialized, __ENV.OWN, vu.tags.own].join());
      vu.tags.own = 'y';
      sleep(0.1);
    }`,
  );
  const { lines, metrics } = await runScript(files);
  const expected = [1, 2, 3].flatMap((id) => [`first,${id},0,1,0,3,x,`, `second,${id},1,2,0,3,,`]);
  assert.deepEqual(lines.sort(), expected.sort());
  assert.equal(metrics.vus_max.max, 3);
}

async function overlapping() {
  const lines = await linesOf(
    script(
      { a: once(2, 0, 1), long: once(2, 0, 9), b: once(3, 1, 1) },
      `export default function () { console.log(exec.scenario.name, __VU); sleep(exec.scenario.name === 'long' ? 1.3 : 0.2); }`,
    ),
  );
  const ids = lines.filter((line) => !line.startsWith('a')).map((line) => +line.split(' ')[1]);
  assert.deepEqual(ids.sort(), [1, 2, 3, 4, 5]);
}

async function plannedUsersComeFirst() {
  const open = { executor: 'constant-arrival-rate', rate: 1, duration: '1s', preAllocatedVUs: 1, maxVUs: 50 };
  const body = 'export default function () { console.log(__VU); sleep(0.2); }';
  const lines = await linesOf(script({ open, closed: once(2, 0, 1) }, body));
  assert.deepEqual([...new Set(lines)].sort(), ['1', '2', '3']);
}

/** The first scenario's iteration is still asleep when the second is due. */
async function handover() {
  const lines = await linesOf(
    script(
      {
        a: { executor: 'constant-vus', duration: '1s', gracefulStop: '0s' },
        b: { executor: 'constant-arrival-rate', rate: 1, duration: '1s', preAllocatedVUs: 1, startTime: '1s' },
      },
      `export default function () {
        const mine = ++count;
        if (exec.scenario.name === 'b') return console.log(__VU, mine);
        sleep(1.05);
        if (count !== mine) console.log('two iterations shared the variables');
      }`,
    ),
  );
  assert.deepEqual([lines[0], lines.filter((line) => line.startsWith('two'))], ['1 2', []]);
}

async function unsetOptions() {
  const body = `export default function () {
    const { rps, dns, scenarios: { a }, vus } = exec.test.options;
    console.log([rps, dns.ttl, a.exec, a.iterations, a.vus, vus].map(String).join());
  }`;
  assert.deepEqual(await linesOf(script({ a: once(1, 0, 5) }, body)), ['null,null,null,null,1,undefined']);
}

async function patchesStayPrivate() {
  const lines = await linesOf(
    script(
      { a: once(2, 0, 9, { iterations: 3 }), b: once(1, 0, 9, { exec: 'b' }) },
      `export function b() { Object.assign(Date, { now: () => 5 }); sleep(0.4); console.log('b', Date.now()); }
      export default function () {
        const isChosen = exec.scenario.iterationInTest === 3;
        if (isChosen) Array.prototype.late = __VU;
        sleep(0.1);
        if (Date.now() === 5 || ([].late ?? __VU) !== __VU || (isChosen && ![].late)) console.log('leaked');
      }`,
    ),
  );
  assert.deepEqual(lines, ['b 5']);
}

/** k6 does not pause. */
async function pauseAfterErrors() {
  const throwing = (scenario) => runScript(script({ scenario }, 'export default () => { throw new Error("down"); };'));
  const timed = await throwing({ executor: 'constant-vus', duration: '1s' });
  assert.ok(timed.metrics.iterations.count <= 4, timed.stdout);
  const counted = await throwing({ executor: 'shared-iterations', iterations: 100, maxDuration: '10s' });
  assert.equal(counted.metrics.iterations.count, 100);
}

/** With several workers and shards, each user is in one place. */
async function workersAndShards() {
  const files = script(
    { a: once(6, 0, 1), b: once(6, 1, 1) },
    'export default () => console.log(exec.scenario.name, __VU, exec.vu.idInInstance, ++count);',
  );
  const { lines } = await startScript(files, ['--shard', '1/2'], { workers: 2 }).done;
  assert.deepEqual(lines.sort(), ['a 2 1 1', 'a 4 2 1', 'a 6 3 1', 'b 2 1 2', 'b 4 2 2', 'b 6 3 2']);
}

await Promise.all([usersGoOn(), overlapping(), plannedUsersComeFirst(), patchesStayPrivate()]);
await Promise.all([handover(), unsetOptions(), ...(isRealK6 ? [] : [pauseAfterErrors(), workersAndShards()])]);
