// Stands in for Node's test/common/index.js, which needs sockets and child processes just to load.
const assert = require('node:assert');
const { inspect } = require('node:util');

const unmet = new Set();
process.on('exit', (code) => {
  if (code !== 0 || unmet.size === 0) return;
  for (const describe of unmet) console.error(describe());
  process.exit(1);
});

function countCalls(fn, least, most) {
  const place = new Error().stack.split('\n')[3];
  let calls = 0;
  const describe = () => `Called ${calls} times, not ${least}${most > least ? ' or more' : ''},${place}`;
  if (least > 0) unmet.add(describe);
  return new Proxy(fn, {
    apply(target, self, args) {
      if (++calls >= least && calls <= most) unmet.delete(describe);
      else unmet.add(describe);
      return Reflect.apply(target, self, args);
    },
  });
}

const nothing = () => {};
const withCount = (fn = nothing, count = 1) => (typeof fn === 'number' ? [nothing, fn] : [fn, count]);

function mustCall(...args) {
  const [fn, count] = withCount(...args);
  return countCalls(fn, count, count);
}

const mustCallAtLeast = (...args) => countCalls(...withCount(...args), Infinity);

const mustNotCall =
  (message = 'This must not be called') =>
  (...args) =>
    assert.fail(`${message}: ${inspect(args)}`);

const mustSucceed = (fn = nothing, count = 1) =>
  mustCall(function (error, ...results) {
    assert.ifError(error);
    return fn.apply(this, results);
  }, count);

const expectsError = (expected, count = 1) =>
  mustCall((error) => {
    assert.throws(() => {
      throw error;
    }, expected);
    return true;
  }, count);

function expectWarning(name, message, code) {
  process.on('warning', expectsError(code ? { name, message, code } : { name, message }));
}

/** How Node's ERR_INVALID_ARG_TYPE messages end, for this value. */
function invalidArgTypeHelper(value) {
  if (value == null) return ` Received ${value}`;
  if (typeof value === 'function') return ` Received function ${value.name}`;
  if (typeof value === 'object') return ` Received an instance of ${value.constructor.name}`;
  return ` Received type ${typeof value} (${inspect(value)})`;
}

function skip(reason) {
  console.log(`1..0 # Skipped: ${reason}`);
  process.exit(0);
}

const platformTimeout = (milliseconds) => milliseconds;
const [hasCrypto, isDebug, isIBMi, isSunOS, isWindows] = [true, false, false, false, false];

module.exports = {
  expectWarning,
  expectsError,
  hasCrypto,
  invalidArgTypeHelper,
  isDebug,
  isIBMi,
  isSunOS,
  isWindows,
  mustCall,
  mustCallAtLeast,
  mustNotCall,
  mustSucceed,
  platformTimeout,
  skip,
  allowGlobals: nothing,
};
