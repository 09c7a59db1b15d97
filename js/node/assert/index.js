// node:assert. Messages and deep comparison load only when they are needed.

const anyContext = require('base/any-context');
const { AssertionError } = require('node/internal/assertion-error');
const { nodeError, invalidType } = require('base/errors');

/** @typedef {string | Error | ((actual: unknown, expected: unknown) => string)} Message */

/** @param {unknown} value */
const show = (value) => require('base/inspect').inspect(value);

/**
 * @param {Function} assertion where the stack starts
 * @param {Message | undefined} message the script's own
 * @param {{ actual?: unknown, expected?: unknown, operator?: string, explanation?: string }} details
 * @returns {never}
 */
function raise(assertion, message, { actual, expected, operator = assertion.name, explanation }) {
  if (anyContext.isError(message)) throw message;
  const own = typeof message === 'function' ? message(actual, expected) : message;
  const error = new AssertionError({
    actual,
    expected,
    operator,
    message: own ?? explanation,
    stackStartFn: assertion,
  });
  error.generatedMessage = own == null;
  throw error;
}

/**
 * @param {string} name
 * @param {(actual: unknown, expected: unknown) => boolean} holds
 * @returns {(actual: unknown, expected: unknown, message?: Message, ...formatArguments: unknown[]) => void}
 */
function comparison(name, holds, operator = name) {
  /** @param {unknown} actual @param {unknown} expected @param {Message} [message] @param {unknown[]} rest */
  function assertion(actual, expected, message, ...rest) {
    if (arguments.length < 2) {
      throw nodeError(TypeError, 'ERR_MISSING_ARGS', 'The "actual" and "expected" arguments must be specified');
    }
    if (holds(actual, expected)) return;
    const isTemplate = rest.length && typeof message === 'string';
    raise(assertion, isTemplate ? require('base/inspect').format(message, ...rest) : message, {
      actual,
      expected,
      operator,
    });
  }
  return Object.defineProperty(assertion, 'name', { value: name });
}

/** @param {import('node/internal/deep-equal').Mode} mode @returns {(a: unknown, b: unknown) => boolean} */
const deeply = (mode) => (a, b) => require('node/internal/deep-equal').isDeepEqual(a, b, mode);

/** @param {(a: unknown, b: unknown) => boolean} holds @returns {(a: unknown, b: unknown) => boolean} */
const not = (holds) => (a, b) => !holds(a, b);

/** @param {unknown} a @param {unknown} b */
const loosely = (a, b) => a === b || require('node/internal/deep-equal').looselyEqual(a, b);

/** @param {string} name @returns {(value: unknown, message?: Message) => void} */
function truthiness(name) {
  /** @param {unknown} value @param {Message} [message] */
  function assertion(value, message) {
    if (value) return;
    let explanation = 'No value argument passed to `assert.ok()`';
    if (arguments.length && message == null) explanation = require('node/internal/assertion-text').explainFalsy(value);
    raise(assertion, message, { actual: value, expected: true, operator: '==', explanation });
  }
  return Object.defineProperty(assertion, 'name', { value: name });
}

/** @param {Message} [message] */
function fail(message) {
  raise(fail, message, { explanation: 'Failed' });
}

/** @param {any} value */
function ifError(value) {
  if (value == null) return;
  const described = typeof value.message === 'string' ? value.message || value.constructor?.name : show(value);
  raise(ifError, `ifError got unwanted exception: ${described}`, { actual: value, expected: null });
}

/** @param {Function} assertion @param {boolean} wanted @param {unknown} text @param {RegExp} pattern */
function checkMatch(assertion, wanted, text, pattern, /** @type {Message | undefined} */ message) {
  if (!anyContext.isRegExp(pattern)) throw invalidType('regexp', 'an instance of RegExp', pattern);
  if (typeof text === 'string' && pattern.test(text) === wanted) return;
  const problem = wanted ? 'did not' : 'was expected to not';
  const explanation =
    typeof text === 'string'
      ? `The input ${problem} match the regular expression ${pattern}. Input:\n\n${show(text)}\n`
      : `The "string" argument must be of type string. Received type ${typeof text} (${show(text)})`;
  raise(assertion, message, { actual: text, expected: pattern, explanation });
}

/** @param {unknown} text @param {RegExp} pattern @param {Message} [message] */
const match = (text, pattern, message) => checkMatch(match, true, text, pattern, message);

/** @param {unknown} text @param {RegExp} pattern @param {Message} [message] */
const doesNotMatch = (text, pattern, message) => checkMatch(doesNotMatch, false, text, pattern, message);

/** What was thrown, or undefined if nothing was. @typedef {{ error: any } | undefined} Outcome */

/** @param {unknown} action @returns {Outcome} */
function outcomeOf(action) {
  if (typeof action !== 'function') throw invalidType('fn', 'of type function', action);
  try {
    action();
    return undefined;
  } catch (error) {
    return { error };
  }
}

/** @param {any} source @returns {Promise<Outcome>} */
async function settlementOf(source) {
  const promise = typeof source === 'function' ? source() : source;
  if (typeof promise?.then !== 'function') {
    if (promise === source) throw invalidType('promiseFn', 'of type function or an instance of Promise', source);
    const message = `Expected the "promiseFn" function to return a Promise, but it returned ${show(promise)}`;
    throw nodeError(TypeError, 'ERR_INVALID_RETURN_VALUE', message);
  }
  return Promise.resolve(promise).then(
    () => undefined,
    (error) => ({ error }),
  );
}

/** Why an error is not the expected one, or undefined if it is. @param {any} error @param {any} expected */
function mismatchOf(error, expected) {
  if (anyContext.isRegExp(expected)) {
    if (expected.test(String(error))) return undefined;
    return `The input did not match the regular expression ${expected}. Input:\n\n${show(String(error))}\n`;
  }
  if (typeof expected === 'function') {
    if (expected.prototype && error instanceof expected) return undefined;
    const caught = anyContext.isError(error)
      ? `"${error.constructor.name}"\n\nError message:\n\n${error.message}`
      : `"${show(error)}"`;
    if (expected === Error || expected.prototype instanceof Error) {
      return `The error is expected to be an instance of "${expected.name}". Received ${caught}`;
    }
    const verdict = expected.call({}, error);
    if (verdict === true) return undefined;
    const problem = `The validation function is expected to return "true". Received ${show(verdict)}`;
    return `${problem}\n\nCaught error:\n\n${show(error)}`;
  }
  const keys = [...Object.keys(expected), ...(anyContext.isError(expected) ? ['name', 'message'] : [])];
  if (!keys.length) throw require('base/errors').invalidValue('error', expected, 'may not be an empty object');
  if (Object(error) !== error)
    return require('node/internal/assertion-text').explain('deepStrictEqual', error, expected);
  /** @param {string} key */
  const agrees = (key) =>
    typeof error[key] === 'string' && anyContext.isRegExp(expected[key])
      ? expected[key].test(error[key])
      : key in error && deeply('strict')(error[key], expected[key]);
  if (keys.every(agrees)) return undefined;
  const found = Object.fromEntries(keys.filter((key) => key in error).map((key) => [key, error[key]]));
  const wanted = Object.fromEntries(keys.map((key) => [key, (agrees(key) ? error : expected)[key]]));
  return require('node/internal/assertion-text').explain('deepStrictEqual', found, wanted);
}

/** @param {Function} assertion @param {Outcome} outcome @param {any} expected @param {Message} [message] */
function expectError(assertion, outcome, expected, message) {
  if (typeof expected === 'string') return expectError(assertion, outcome, undefined, expected);
  if (expected != null && Object(expected) !== expected) {
    throw invalidType('error', 'of type function or an instance of Error, RegExp, or Object', expected);
  }
  if (!outcome) {
    const missing = `Missing expected ${assertion === rejects ? 'rejection' : 'exception'}`;
    const text = `${missing}${expected?.name ? ` (${expected.name})` : ''}${message ? `: ${message}` : '.'}`;
    raise(assertion, anyContext.isError(message) ? message : text, { expected });
  }
  const explanation = expected == null ? undefined : mismatchOf(outcome.error, expected);
  if (explanation) raise(assertion, message, { actual: outcome.error, expected, explanation });
}

/** @param {Function} assertion @param {Outcome} outcome @param {any} expected @param {Message} [message] */
function expectNoError(assertion, outcome, expected, message) {
  if (!outcome) return;
  if (typeof expected === 'string') return expectNoError(assertion, outcome, undefined, expected);
  if (expected && mismatchOf(outcome.error, expected)) throw outcome.error;
  const event = assertion === doesNotReject ? 'rejection' : 'exception';
  const unwanted = `Got unwanted ${event}${message ? `: ${message}` : '.'}`;
  raise(assertion, `${unwanted}\nActual message: "${outcome.error?.message}"`, { actual: outcome.error, expected });
}

/** @param {unknown} action @param {unknown} [expected] @param {Message} [message] */
function throws(action, expected, message) {
  expectError(throws, outcomeOf(action), expected, message);
}

/** @param {unknown} action @param {unknown} [expected] @param {Message} [message] */
function doesNotThrow(action, expected, message) {
  expectNoError(doesNotThrow, outcomeOf(action), expected, message);
}

/** @param {unknown} source @param {unknown} [expected] @param {Message} [message] */
async function rejects(source, expected, message) {
  expectError(rejects, await settlementOf(source), expected, message);
}

/** @param {unknown} source @param {unknown} [expected] @param {Message} [message] */
async function doesNotReject(source, expected, message) {
  expectNoError(doesNotReject, await settlementOf(source), expected, message);
}

const shared = {
  AssertionError,
  fail,
  ifError,
  match,
  doesNotMatch,
  throws,
  doesNotThrow,
  rejects,
  doesNotReject,
  strictEqual: comparison('strictEqual', Object.is),
  notStrictEqual: comparison('notStrictEqual', not(Object.is)),
  deepStrictEqual: comparison('deepStrictEqual', deeply('strict')),
  notDeepStrictEqual: comparison('notDeepStrictEqual', not(deeply('strict'))),
  partialDeepStrictEqual: comparison('partialDeepStrictEqual', deeply('partial')),
};

const ok = truthiness('ok');
const strict = Object.assign(truthiness('strict'), shared, {
  ok,
  equal: shared.strictEqual,
  notEqual: shared.notStrictEqual,
  deepEqual: shared.deepStrictEqual,
  notDeepEqual: shared.notDeepStrictEqual,
});

module.exports = Object.assign(ok, shared, {
  ok,
  strict: Object.assign(strict, { strict }),
  equal: comparison('equal', loosely, '=='),
  notEqual: comparison('notEqual', not(loosely), '!='),
  deepEqual: comparison('deepEqual', deeply('loose')),
  notDeepEqual: comparison('notDeepEqual', not(deeply('loose'))),
});
