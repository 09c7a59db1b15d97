import assert from 'node:assert/strict';
import { run } from '../support/driver.mjs';

async function evaluate(source, ...flags) {
  const { status, stdout, stderr } = await run(['eval', ...flags, source]);
  assert.equal(status, 0, stderr);
  return stdout.trim();
}

// V8 slows every script down for good once anything changes certain built-ins. heddle's own modules must not.
const protectors = [
  'PromiseSpecies',
  'ArraySpecies',
  'ArrayIterator',
  'MapIterator',
  'SetIterator',
  'NoElements',
  'RegExpSpecies',
];
assert.equal(
  await evaluate(
    `
  for (const name of Object.getOwnPropertyNames(globalThis)) globalThis[name];
  for (const name of require('module').builtinModules) require(name);
  console.log([${protectors.map((name) => `%${name}Protector()`)}].join())`,
    '--v8-flags=--allow-natives-syntax',
  ),
  protectors.map(() => true).join(),
);

// heddle gives V8 its own fmod. Node's is the C library's.
const remainders = `const n = [0, -0, 3, -3, 7.5, 2 ** 31, -(2 ** 53), 2 ** 63, -(2 ** 63), 1e300, Infinity, NaN];
  n.flatMap((a) => n.map((b) => 1 / (a % b))).join()`;
assert.equal(
  await evaluate(`console.log(eval(${JSON.stringify(remainders)}))`),
  (await import('node:vm')).runInNewContext(remainders),
);

// The compiled code of the first agents is close enough to V8's built-ins to call them directly.
const ranges = await evaluate(`
  new (require('worker_threads').Worker)('setInterval(() => {}, 1000)', { eval: true }).on('online', () => {
    console.log(require('fs').readFileSync('/proc/self/maps', 'latin1').match(/\\w+(?= rwx)/g).join());
    process.exit();
  })`);
assert.deepEqual(
  ranges.split(',').map((end) => parseInt(end, 16) < 2 ** 31 + 2 ** 22),
  [true, true],
);

// What V8 prints is not lost in the C library's buffer.
assert.match(await evaluate('gc()', '--v8-flags=--expose-gc,--trace-gc'), /Mark-Compact/);
