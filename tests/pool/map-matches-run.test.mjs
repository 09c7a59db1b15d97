// For each item, `map` gives what `run` gives, up to and including the first failure.
import assert from 'node:assert/strict';
import { Pool } from 'heddle';
import { seeded } from '../support/random.mjs';
import { TASKS, range } from './fixtures/setup.mjs';

const { below, chance, pick } = seeded(13);
const KINDS = ['scratch', 'spend', 'async', 'move', 'nothing'];
const FAILURES = [undefined, 'throw', 'bad item', 'bad result', 'bad transfer', 'exit', 'crash'];
const describe = ({ name, code, message }) => ({ name, code, message });

/** It yields one object again and again, changed each time. */
function* itemsOf(kinds) {
  const item = { budget: { left: 10 } };
  for (const [n, kind] of kinds.entries())
    yield Object.assign(item, { kind, n, extra: kind === 'bad item' && Symbol() });
}

async function* slowly(items) {
  for (const item of items) {
    if (chance(0.005)) await new Promise(setImmediate);
    yield item;
  }
}

async function viaRun(pool, items) {
  const calls = [];
  for (const item of items) calls.push(pool.run('act', [item]));
  const outcomes = await Promise.allSettled(calls);
  const end = outcomes.findIndex(({ status }) => status === 'rejected');
  const results = outcomes.slice(0, end < 0 ? undefined : end).map(({ value }) => value);
  return { results, error: end < 0 ? undefined : describe(outcomes[end].reason) };
}

async function viaMap(pool, items, options) {
  const results = [];
  try {
    for await (const result of pool.map('act', items, options)) results.push(result);
  } catch (error) {
    return { results, error: describe(error) };
  }
  return { results, error: undefined };
}

for (const size of [1, 3]) {
  await using pool = new Pool(TASKS, { size });
  for (const failure of FAILURES) {
    const kinds = range(300 + below(900)).map(() => pick(KINDS));
    if (failure) kinds[100 + below(200)] = failure;
    const expected = await viaRun(pool, itemsOf(kinds));
    assert.equal(expected.error === undefined, failure === undefined);
    const items = chance(0.5) ? itemsOf(kinds) : slowly(itemsOf(kinds));
    assert.deepEqual(await viaMap(pool, items, chance(0.5) ? {} : { timeout: 60_000 }), expected, failure);
  }
}

// A timeout in the middle of a batch is that item's alone.
await using pool = new Pool(TASKS, { size: 2 });
const { results, error } = await viaMap(pool, itemsOf(range(900).fill('spend').with(700, 'spin')), { timeout: 500 });
assert.deepEqual([results, error.name], [range(700).fill(9), 'TimeoutError']);
