// A recursive `rm` that tries again while something else is using the tree.

const { inSteps } = require('node/internal/fs/forms');

const RETRIED_CODES = ['EBUSY', 'EMFILE', 'ENFILE', 'ENOTEMPTY', 'EPERM'];
const LONGEST_DELAY = 2 ** 31 - 1;

/** @type {import('node/internal/fs/forms').Operation} */
function pause(done, milliseconds) {
  if (done) require('web/timers').setTimeout(done, milliseconds, null);
  else Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, milliseconds);
}

/**
 * @param {FsPath} path @param {boolean} force @param {number} maxRetries @param {number} retryDelay
 * @returns {Parameters<typeof inSteps>[1]}
 */
function* attempts(path, force, maxRetries, retryDelay) {
  for (let retries = 0; ;) {
    try {
      // A tree that another process has removed meanwhile is no failure.
      yield [binding('fs').rm, path, true, force || retries > 0];
      return;
    } catch (/** @type {any} */ error) {
      if (retries === maxRetries || !RETRIED_CODES.includes(error.code)) throw error;
    }
    yield [pause, Math.min(++retries * retryDelay, LONGEST_DELAY)];
  }
}

/** @param {import('node/internal/fs/forms').Done} done @param {Parameters<typeof attempts>} args */
const removeWithRetries = (done, ...args) => inSteps(done, attempts(...args));

module.exports = { removeWithRetries };
