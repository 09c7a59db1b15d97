import assert from 'node:assert/strict';
import { Console } from 'node:console';

/** What a console writes to its output and to its errors. */
function capture(use, options = {}, Class = Console) {
  const texts = ['', ''];
  const [stdout, stderr] = [0, 1].map((i) => ({ write: (text) => (texts[i] += text) }));
  use(new Class({ stdout, stderr, colorMode: false, ...options }));
  return texts;
}

assert.ok(console instanceof Console);
assert.deepEqual(
  capture((own) => [own.log(1), own.warn(2), own.error(3)]),
  ['1\n', '2\n3\n'],
);
assert.deepEqual(
  capture((own) => [own.assert(1, 'no'), own.assert(0, 'is %d', 4)]),
  ['', 'Assertion failed: is 4\n'],
);
assert.equal(capture((own) => own.log('a', 1), { colorMode: true })[0], 'a \x1b[33m1\x1b[39m\n');
assert.equal(capture((own) => own.log([[1]]), { inspectOptions: { depth: 0 } })[0], '[ [Array] ]\n');
assert.equal(capture((own) => [own.group(), own.log('a')], { groupIndentation: 4 })[0], '    a\n');
assert.match(capture((own) => own.trace('here %d', 1))[1], /^Trace: here 1\n {4}at .*streams\.test\.mjs/);
assert.match(
  capture((own) => [own.time('t'), own.timeLog('t', 'x'), own.timeEnd('t')])[0],
  /^t: [\d.]+m?s x\nt: [\d.]+m?s\n$/,
);

class Prefixed extends Console {
  log(...values) {
    super.log('>', ...values);
  }
}
assert.equal(capture(({ log }) => log('a'), {}, Prefixed)[0], '> a\n');
assert.throws(() => new Console({}), { code: 'ERR_CONSOLE_WRITABLE_STREAM' });
