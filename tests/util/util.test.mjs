import assert from 'node:assert/strict';
import util from 'node:util';
import types from 'node:util/types';

const divide = util.promisify((a, b, done) => (b ? done(null, a / b) : done(new Error('zero'))));
assert.equal(await divide(6, 3), 2);
await assert.rejects(divide(1, 0), /zero/);
assert.equal(util.promisify(Object.assign(() => {}, { [util.promisify.custom]: divide })), divide);
assert.equal(await util.promisify(util.callbackify(divide))(8, 2), 4);
await assert.rejects(util.promisify(util.callbackify(() => Promise.reject(null)))(), {
  code: 'ERR_FALSY_VALUE_REJECTION',
});

function Child() {}
util.inherits(Child, Error);
assert.ok(new Child() instanceof Error);

const warnings = [];
process.emitWarning = (message) => warnings.push(message);
const old = util.deprecate((x) => x + 1, 'use the new one');
assert.deepEqual([old(1), old(2), warnings], [2, 3, ['use the new one']]);

const plain = { validateStream: false };
const styled = util.styleText('red', `a${util.styleText('blue', 'b', plain)}c`, plain);
assert.equal(styled, '\x1b[31ma\x1b[34mb\x1b[31mc\x1b[39m');
assert.equal(util.stripVTControlCharacters(styled), 'abc');
assert.throws(() => util.styleText('plaid', 'a'), { code: 'ERR_INVALID_ARG_VALUE' });

const options = {
  verbose: { type: 'boolean', short: 'v' },
  file: { type: 'string', short: 'f', multiple: true },
  level: { type: 'string', default: '1' },
};
const { values, positionals } = util.parseArgs({
  args: ['-vfa', '--file=b', 'c', '--', '-d'],
  options,
  allowPositionals: true,
});
assert.deepEqual([{ ...values }, positionals], [{ verbose: true, file: ['a', 'b'], level: '1' }, ['c', '-d']]);
assert.throws(() => util.parseArgs({ args: ['--other'], options }), { code: 'ERR_PARSE_ARGS_UNKNOWN_OPTION' });
assert.throws(() => util.parseArgs({ args: ['-f', '-v'], options }), { code: 'ERR_PARSE_ARGS_INVALID_OPTION_VALUE' });

assert.deepEqual({ ...util.parseEnv('A=1 # one\r\n# B=2\r\nexport C="x\\n#y"') }, { A: '1', C: 'x\n#y' });
assert.equal(util.getSystemErrorName(-2), 'ENOENT');
assert.match(util.getCallSites(1)[0].scriptName, /util\.test\.mjs$/);

const controller = new AbortController();
const waiting = util.aborted(controller.signal, controller);
controller.abort();
await waiting;

// The tests look at what a value is, not at what it claims.
assert.equal(util.types, types);
assert.ok(types.isMap(Object.setPrototypeOf(new Map(), null)));
assert.ok(!types.isMap(Object.create(Map.prototype)));
assert.ok(!types.isPromise({ [Symbol.toStringTag]: 'Promise' }));
assert.ok(
  types.isProxy(new Proxy([], {})) && types.isUint8Array(Buffer.alloc(0)) && types.isAsyncFunction(async () => {}),
);
