import assert from 'node:assert/strict';

const warnings = [];
process.removeAllListeners('warning').on('warning', ({ name }) => warnings.push(name));
const delays = [0, undefined, 0.5, -1, -2, NaN, 'soon', 2 ** 31, Infinity];
await Promise.all(delays.map((delay) => new Promise((resolve) => setTimeout(resolve, delay))));
assert.deepEqual(
  warnings,
  ['Negative', 'NaN', 'Overflow', 'Overflow'].map((kind) => `Timeout${kind}Warning`),
);

{
  using _timer = setTimeout(assert.fail, 1);
  using _immediate = setImmediate(assert.fail);
}
