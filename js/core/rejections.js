// Promises that were rejected with no handler. V8 tells of each; those that have none by the end of the
// checkpoint are reported.

const { counts, JOBS } = require('core/cells');
const { hook, loadedHook } = require('core/hooks');
const { SafeMap } = require('core/intrinsics');

/** @type {Map<Promise<unknown>, unknown>} */
const unhandled = new SafeMap();

/** @param {Promise<unknown>} promise @param {unknown} reason */
function onUnhandled(promise, reason) {
  unhandled.set(promise, reason);
  counts[JOBS] = 1;
}

/** @param {Promise<unknown>} promise */
function onHandled(promise) {
  if (!unhandled.delete(promise)) loadedHook('uncaught')?.reportLateHandler(promise);
}

/** Returns whether there were any, since listeners may then have queued more jobs. */
function reportRejections() {
  if (unhandled.size === 0) return false;
  let left = unhandled.size;
  unhandled.forEach((reason, promise) => {
    // A listener's own rejections may still be handled by the microtasks that follow.
    if (left-- > 0 && unhandled.delete(promise)) hook('uncaught').reportRejection(promise, reason);
  });
  return true;
}

module.exports = { onUnhandled, onHandled, reportRejections };
