// Promises that were rejected with no handler. V8 tells of each; those that have none by the end of the
// checkpoint are reported.

const { counts, JOBS } = require('core/cells');
const { hook, loadedHook } = require('core/hooks');
const { SafeMap } = require('core/intrinsics');

const { getContinuationPreservedEmbedderData: getAsyncContext, setContinuationPreservedEmbedderData: setAsyncContext } =
  engine.extras;

/** @type {Map<Promise<unknown>, unknown>} */
const unhandled = new SafeMap();
/** The async context in which each was rejected, if it had one. @type {Map<Promise<unknown>, unknown>} */
const contexts = new SafeMap();

/**
 * While code with an event loop of its own runs, its rejections go there.
 * @type {{ to: { onUnhandled: typeof onUnhandled, onHandled: typeof onHandled } | undefined }}
 */
const diversion = { to: undefined };

/** @param {Promise<unknown>} promise @param {unknown} reason @returns {void} */
function onUnhandled(promise, reason) {
  if (diversion.to !== undefined) return diversion.to.onUnhandled(promise, reason);
  unhandled.set(promise, reason);
  const context = getAsyncContext();
  if (context !== undefined) contexts.set(promise, context);
  counts[JOBS] = 1;
}

/** @param {Promise<unknown>} promise */
function onHandled(promise) {
  diversion.to?.onHandled(promise);
  if (contexts.size > 0) contexts.delete(promise);
  if (!unhandled.delete(promise)) loadedHook('uncaught')?.reportLateHandler(promise);
}

/** Returns whether there were any, since listeners may then have queued more jobs. */
function reportRejections() {
  if (unhandled.size === 0) return false;
  let left = unhandled.size;
  unhandled.forEach((reason, promise) => {
    // A listener's own rejections may still be handled by the microtasks that follow.
    if (left-- <= 0 || !unhandled.delete(promise)) return;
    setAsyncContext(contexts.get(promise));
    contexts.delete(promise);
    hook('uncaught').reportRejection(promise, reason);
    setAsyncContext(undefined);
  });
  return true;
}

module.exports = { diversion, onUnhandled, onHandled, reportRejections };
