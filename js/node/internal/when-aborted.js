// Reacting to a `signal` option, which Node lets be anything shaped like an AbortSignal.

/**
 * Calls `react` when `signal`, not yet aborted, is. Returns a function that cancels this.
 * @param {any} signal
 * @param {() => void} react
 * @returns {() => void}
 */
function whenAborted(signal, react) {
  const { isAbortSignal, onAbort } = require('web/abort');
  if (isAbortSignal(signal)) return onAbort(signal, react);
  signal.addEventListener('abort', react, { once: true });
  return () => signal.removeEventListener('abort', react);
}

module.exports = { whenAborted };
