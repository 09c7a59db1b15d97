// Sending and receiving signals.

const native = binding('signals');

const { SIGABRT, SIGIO } = native.numbers;
/** @type {Readonly<Record<string, number>>} */
const SIGNALS = Object.freeze(Object.assign(Object.create(null), native.numbers, { SIGIOT: SIGABRT, SIGPOLL: SIGIO }));

/** @param {number} number */
const namesOf = (number) => Object.keys(SIGNALS).filter((name) => SIGNALS[name] === number);

/** @param {number} number */
function deliver(number) {
  for (const name of namesOf(number)) require('node/process').emit(name, name, number);
}

/** @param {number} number */
const listen = (number) => native.listen(number, deliver);

/** @param {number} number */
function unlisten(number) {
  if (namesOf(number).every((name) => require('node/process').listenerCount(name) === 0)) native.unlisten(number);
}

/** @param {number | string} pid @param {string | number} [signal] */
function kill(pid, signal) {
  const { invalidType, nodeError } = require('base/errors');
  const target = typeof pid === 'string' && pid.trim() !== '' ? Number(pid) : pid;
  if (typeof target !== 'number' || target !== (target | 0)) throw invalidType('pid', 'of type number', pid);
  const number = Number.isInteger(signal) ? Number(signal) : SIGNALS[signal || 'SIGTERM'];
  if (number === undefined) throw nodeError(TypeError, 'ERR_UNKNOWN_SIGNAL', `Unknown signal: ${signal}`);
  // A test file's worker must not signal the runner.
  if (number !== 0 && target === require('node/process').pid)
    require('node/internal/process/members').needsProcess('signalled its own process');
  try {
    native.kill(target, number);
  } catch (error) {
    const { errno, code } = /** @type {SystemError} */ (error);
    throw Object.assign(new Error(`kill ${code}`), { errno, code, syscall: 'kill' });
  }
  return true;
}

module.exports = { SIGNALS, listen, unlisten, kill };
