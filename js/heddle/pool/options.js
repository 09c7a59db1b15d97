// The checks that the options of a pool and of its methods share.

const { abortError, checkType, invalidType, nodeError, outOfRange } = require('base/errors');

/** @typedef {{ signal?: import('web/abort').AbortSignal, timeout?: number }} Cancellation */
/** An export's name, or a function that was given in its place. @typedef {string | import('heddle/pool/functions').FunctionText} TaskName */

/** A misspelt option would silently do nothing. @param {any} options @param {string[]} known @param {string} [name] */
function checkKeys(options, known, name = 'options') {
  checkType(options, 'object', name);
  for (const key in options) {
    if (known.includes(key)) continue;
    throw nodeError(TypeError, 'ERR_INVALID_ARG_VALUE', `${name}.${key} is unknown. Use one of: ${known.join(', ')}`);
  }
}

/** @param {Cancellation} options */
function checkCancellation({ signal, timeout }) {
  if (signal !== undefined && !require('web/abort').isAbortSignal(signal))
    throw invalidType('options.signal', 'an instance of AbortSignal', signal);
  if (timeout !== undefined) {
    checkType(timeout, 'number', 'options.timeout');
    if (!(timeout >= 0 && timeout < 2 ** 31)) throw outOfRange('options.timeout', '>= 0 and < 2 ** 31', timeout);
  }
  if (signal?.aborted) throw abortError(signal);
}

/** @param {unknown} args @param {string} [name] */
function checkArguments(args, name = 'args') {
  if (!Array.isArray(args)) throw invalidType(name, 'an instance of Array', args);
}

/** @param {unknown} task @param {string} [name] @returns {TaskName} */
function toTaskName(task, name = 'name') {
  if (typeof task === 'string') return task;
  if (typeof task === 'function') return require('heddle/pool/functions').describe(task);
  throw invalidType(name, 'the name of an export, or a function', task);
}

module.exports = { checkArguments, checkKeys, checkCancellation, toTaskName };
