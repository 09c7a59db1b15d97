// Each executor sends what it says, alone and over shards, and a scenario that runs out of time stops by itself.
import assert from 'node:assert/strict';
import { load, serve } from './fixtures/support.mjs';

let seen = [];
const { url } = await serve((request, response) => {
  seen.push(request.url.split('/').slice(1));
  response.end();
});
const source = `
  const pool = { preAllocatedVUs: 30 };
  export const options = { thresholds: { 'http_reqs{team:a}': ['count>0'] }, scenarios: {
    shared: { executor: 'shared-iterations', vus: 3, iterations: 11, env: { WORD: 'own' }, tags: { team: 'a' } },
    each: { executor: 'per-vu-iterations', vus: 3, iterations: 4, startTime: '100ms' },
    steady: { executor: 'constant-vus', vus: 2, duration: '1s', exec: 'slow' },
    ramp: { executor: 'ramping-vus', startVUs: 3, stages: [{ duration: '1s', target: 3 }], exec: 'slow' },
    rate: { executor: 'constant-arrival-rate', rate: 20, duration: '1s', ...pool },
    rising: { executor: 'ramping-arrival-rate', stages: [{ duration: '1s', target: 21 }], ...pool },
  } };
  const visit = (user) => fetch(['${url}', user.scenario, user.iterationInTest, user.id, process.env.WORD].join('/'));
  export default visit;
  export async function slow(user) { await visit(user); await sleep(1); }`;
for (const shards of [['0/1'], ['0/2', '1/2']]) {
  seen = [];
  const runs = await Promise.all(shards.map((shard) => load(source, '--shard', shard, '--workers', '2')));
  for (const { status, stderr } of runs) assert.equal(status, 0, stderr);
  assert.equal(
    runs.reduce((sum, { metrics }) => sum + metrics.http_reqs.count, 0),
    seen.length,
  );
  for (const [name, count] of Object.entries({ shared: 11, each: 12, steady: 2, ramp: 3, rate: 20, rising: 10 })) {
    const own = seen.filter(([scenario]) => scenario === name);
    assert.deepEqual([own.length, new Set(own.map(([, number]) => number)).size], [count, count], name);
    assert.ok(
      own.every((parts) => parts[3] === (name === 'shared' ? 'own' : '')),
      name,
    );
  }
}

seen = [];
const cut = await load(`
  export const options = { scenarios: {
    closed: { executor: 'per-vu-iterations', vus: 2, iterations: 3, maxDuration: '500ms', gracefulStop: 0 },
    open: { executor: 'constant-arrival-rate', rate: 2, duration: '500ms', preAllocatedVUs: 1, gracefulStop: 0 },
    down: { executor: 'ramping-vus', gracefulRampDown: 0,
      stages: [{ duration: '500ms', target: 1 }, { duration: 0, target: 0 }, { duration: '1s', target: 0 }] },
    last: { executor: 'shared-iterations', startTime: '2.5s', exec: 'last' },
  } };
  export default async function () { await sleep(2); await fetch('${url}/late'); }
  export const last = () => fetch('${url}/last');`);
assert.deepEqual(seen, [['last']], cut.stderr);
assert.deepEqual([cut.metrics.interrupted_iterations.count, cut.metrics.dropped_iterations.count], [4, 4]);

for (const [text, pattern] of [
  ["options = { scenarios: { a: { executor: 'constant-vus', duraton: '1s' } } }", /Did you mean duration/],
  ["options = { scenarios: { a: { executor: 'shared-iterations', exec: 'buy' } } }", /function as buy/],
  ['option = { vus: 2 }', /Did you mean options/],
]) {
  const { status, stderr } = await load(`export const ${text}; export default () => {};`);
  assert.equal(status, 104);
  assert.match(stderr, pattern);
}
