// A function in place of a name.
import assert from 'node:assert/strict';
import crypto from 'node:crypto';
import { Pool, task } from 'heddle';
import * as commonjs from './fixtures/functions.cjs';
import * as typescript from './fixtures/functions.ts';

await using pool = new Pool({ size: 2, data: 5 });

assert.equal(await pool.run((a, b) => a * b, [6, 7]), 42);
assert.equal(await pool.run(() => task.data), 5);
assert.equal(
  await pool.run(
    function factorial(n) {
      return n < 2 ? 1 : n * factorial(n - 1);
    },
    [5],
  ),
  120,
);
assert.equal(
  await pool.run(
    async function down(n) {
      return n && 1 + (await task.pool.run(down, [n - 1]));
    },
    [9],
  ),
  9,
);
assert.equal(
  await pool.run(
    {
      async method(n) {
        return `베틀 ${n}`;
      },
    }.method,
    [1],
  ),
  '베틀 1',
);
assert.equal(await pool.run(async () => (await import('./fixtures/parallel-tasks.mjs')).add(1, 2)), 3);
assert.deepEqual(await Array.fromAsync(pool.map((n) => Math.abs(n), [-1, 2])), [1, 2]);
assert.deepEqual([await pool.run(typescript.twice, [2]), await pool.run(commonjs.readData)], [4, 5]);
await assert.rejects(pool.run('add'), { code: 'ERR_POOL_UNKNOWN_TASK', message: /no module/ });
for (const unsendable of [Math.abs, (() => {}).bind(null)])
  await assert.rejects(pool.run(unsendable), /built in or bound/);
await assert.rejects(pool.run(5), { code: 'ERR_INVALID_ARG_TYPE' });

// Errors point at where the function was written.
const [thrown, here] = [await pool.run(() => new Error().stack), new Error().stack];
assert.equal(thrown.match(/functions\.test\.mjs:\d+/)[0], here.match(/functions\.test\.mjs:\d+/)[0]);

const captures = (name) => ({ name: 'ReferenceError', message: new RegExp(`^${name} (is|are) not defined.*as text`) });
let factor = 2;
const scaled = (n) => n * factor;
await assert.rejects(pool.run(scaled, [1]), captures('factor'));
await assert.rejects(
  pool.run(() => (factor = 3)),
  captures('factor'),
);
await assert.rejects(
  pool.run(() => typeof factor + scaled),
  captures('factor, scaled'),
);
await assert.rejects(pool.broadcast(scaled), captures('factor'));
await assert.rejects(pool.forRange(scaled, 0, 1), captures('factor'));
await assert.rejects(pool.reduce(scaled, [1], { initial: 0, merge: () => 0 }), captures('factor'));
await assert.rejects(
  pool.reduce(() => 0, [1], { initial: 0, merge: scaled }),
  captures('factor'),
);
assert.throws(() => pool.map(scaled, [1]), captures('factor'));
assert.throws(() => pool.stream(scaled), captures('factor'));

// A variable is never taken for the global of the same name, though the same text may mean that global elsewhere.
const shadowing = (performance, task) => [/* 베틀 😀 */ () => typeof performance, () => task];
assert.equal(await pool.run(() => typeof performance), 'object');
await assert.rejects(pool.run(shadowing()[0]), captures('performance'));
await assert.rejects(pool.run(shadowing()[1]), captures('task'));
await assert.rejects(
  pool.run(() => crypto.randomUUID()),
  captures('crypto'),
);
await assert.rejects(pool.run(typescript.captures), captures('location'));
await assert.rejects(pool.run(commonjs.captures), captures('URL'));
await assert.rejects(
  pool.run((self) => task.pool.run(() => self)),
  captures('self'),
);
assert.equal(await pool.run((factor) => ({ factor, scaled: 1 }).factor, [3]), 3);

function enclosing() {
  return [() => this?.size, () => arguments.length];
}
await assert.rejects(pool.run(enclosing()[0]), captures('this'));
await assert.rejects(pool.run(enclosing()[1]), captures('arguments'));
assert.equal(
  await pool.run(() =>
    ({
      a: 4,
      get() {
        return this.a + arguments.length;
      },
    }).get(0),
  ),
  5,
);
await assert.rejects(
  pool.run(() => import.meta.url),
  { name: 'SyntaxError', message: /import\.meta.* Pass the value as an argument/ },
);

// What cannot be seen in advance fails when it is reached.
globalThis.onlyHere = 1;
await assert.rejects(
  pool.run(() => onlyHere), // oxlint-disable-line no-undef
  captures('onlyHere'),
);
await assert.rejects(pool.run(new Function('unknown = 1')), captures('unknown'));
