// The error that a failed test reports, whose `cause` is what was thrown.

const CANCELLATIONS = ['cancelledByParent', 'testAborted', 'testTimeoutFailure'];
const made = new WeakSet();

/** @param {string} failureType @param {any} cause @param {string} [message] @returns {Error} */
function failure(failureType, cause, message) {
  if (made.has(cause)) {
    if (message === undefined) return cause;
    cause = cause.cause;
  }
  message ??= typeof cause === 'string' ? cause : cause?.message;
  const error = new Error(typeof message === 'string' ? message : require('base/inspect').inspect(cause), { cause });
  error.stack = `Error [ERR_TEST_FAILURE]: ${error.message}`;
  made.add(error);
  return Object.assign(error, { code: 'ERR_TEST_FAILURE', failureType });
}

/** @param {any} error */
const isCancellation = (error) => CANCELLATIONS.includes(error?.failureType);

module.exports = { failure, isCancellation };
