// Where errors that nobody caught go: https://html.spec.whatwg.org/#report-an-exception
//
// An error is offered to its own agent, then to its Worker object, then to that one's agent, and so on upward, until
// a listener cancels it. At the top it is printed, and the process exits with 1 unless somebody on the way listened.
// A shared worker has nobody above it: as in HTML its error stops nothing, but the exit status becomes 1.

const { agent, exit } = require('core/agent');
const { Event, dispatch, fireEvent, tableOf } = require('core/events');
const { hook } = require('core/hooks');
const { globalObject } = require('core/intrinsics');
const { queueTask } = require('core/loop');
const { loaded } = require('core/require');
const { describeError, isLoadFailure, plainReport, showPlace } = require('base/error-report');
const { ErrorEvent, PromiseRejectionEvent } = hook('eventKinds');

/** @typedef {import('base/error-report').Report} Report */

const FAILED_HANDLER_STATUS = 7;
const UNSETTLED_AWAIT_STATUS = 13;

/** @param {object} target @param {string} type */
const isHeard = (target, type) => tableOf(target).of(type).length > 0;

/** @param {string} text */
const print = (text) => require('base/stdio').write(2, `${text}\n`);

/** A kind whose errors are fatal or printed has its own ending for them, in this module. */
const entryModule = () => loaded(/** @type {string} */ (agent.traits.entry));

/** An error in a listener for errors must not come back to it. */
let isReporting = false;

/** Returns whether a listener dealt with the error. @param {() => boolean} offer */
function offerOnce(offer, statusIfThrown = 1) {
  if (isReporting) return false;
  isReporting = true;
  try {
    return offer();
  } catch (error) {
    passUp(describeError(error), error, statusIfThrown);
    return true;
  } finally {
    isReporting = false;
  }
}

/** While it is set, it takes the place of the `uncaughtException` event. @type {{ callback: ((error: unknown) => void) | null }} */
const capture = { callback: null };

/** Set by node:domain. Each returns whether a domain took the error. @type {Partial<Record<'takeUncaught' | 'takeRejection', (error: unknown) => boolean>>} */
const domains = {};

/** @param {unknown} error @param {string} origin */
function offerToProcess(error, origin) {
  agent.emit('uncaughtExceptionMonitor', error, origin);
  const { callback } = capture;
  if (domains.takeUncaught?.(error)) return true;
  if (callback === null) return agent.emit('uncaughtException', error, origin);
  callback(error);
  return true;
}

/** @param {object} target @param {Report} report @param {unknown} error */
function offerAsEvent(target, report, error) {
  const { message, filename, lineno, colno } = report;
  report.wasHeard ||= isHeard(target, 'error');
  const event = new ErrorEvent('error', { cancelable: true, message, filename, lineno, colno, error });
  // At a Worker the event is a task of its own, so what its listeners' promises do counts too.
  return !(target === globalObject ? fireEvent(target, event) : dispatch(target, tableOf(target), event, true));
}

/** @type {((error: unknown) => void) | undefined} */
let interceptor;

/** Errors that no listener has dealt with go to `handler` and no further. @param {(error: unknown) => void} handler */
function interceptUncaught(handler) {
  interceptor = handler;
}

/** @param {Report} report @param {unknown} error */
function passUp(report, error, status = 1) {
  if (interceptor !== undefined && error !== null) return interceptor(error);
  const { uncaught } = agent.traits;
  if (uncaught === 'fatal') return entryModule().die(error, report);
  if (uncaught === 'parent') return agent.parent?.control({ uncaught: report });
  print(report.text);
  if (report.wasHeard) return;
  if (uncaught === 'exit') exit(status);
  binding('agents').failProgram();
}

/** In the main agent: a shared worker had an error that nobody listened for. */
function markFailed() {
  agent.exitCode ||= 1;
}

/** @param {unknown} error @param {Place} [place] where it was thrown, if that is known */
function reportException(error, place) {
  if (offerOnce(() => offerToProcess(error, 'uncaughtException'), FAILED_HANDLER_STATUS)) return;
  const report = describeError(error, place);
  if (!offerOnce(() => offerAsEvent(globalObject, report, error))) passUp(report, error);
}

/** The agent's own script could not be loaded, or threw. @param {any} error @param {Place} [place] */
function reportScriptFailure(error, place) {
  if (!agent.traits.followsHtml || !isLoadFailure(error)) return reportException(error, place);
  const report = describeError(error, place);
  if (agent.traits.uncaught === 'print') return entryModule().refuseConnections(report);
  agent.parent?.control({ uncaught: report, loadFailed: true });
  binding('agent').close();
}

/**
 * Carries on with an error from a worker that this agent owns.
 * @param {object | undefined} worker its Worker object, if it has one
 * @param {{ uncaught: Report, loadFailed?: boolean }} news
 * @param {Error | null} cause where the error arose in this agent; HTML lets none cross from the worker
 */
function reportFromWorker(worker, { uncaught: report, loadFailed }, cause = null) {
  if (worker && loadFailed && isHeard(worker, 'error')) {
    // HTML has a plain event here, which goes no further. The message is our addition.
    if (fireEvent(worker, Object.assign(new Event('error', { cancelable: true }), { message: report.message })))
      print(report.text);
    return;
  }
  if (worker && offerAsEvent(worker, report, cause)) return;
  const error = cause ?? Object.assign(new Error(report.message), { stack: report.text });
  if (!offerOnce(() => offerAsEvent(globalObject, report, cause) || offerToProcess(error, 'uncaughtException')))
    passUp(report, error);
}

/** @param {object | undefined} worker @param {import('core/start').StartRecord} record */
function reportOutOfMemory(worker, { name, url }) {
  const error = require('base/errors').outOfMemoryError(`The worker ${name || url}`);
  reportFromWorker(worker, { uncaught: plainReport(`${error.code}: ${error.message}`, url) }, error);
}

/** The reasons of the promises that have been reported. @type {WeakMap<Promise<unknown>, unknown>} */
const reported = new WeakMap();

/** @typedef {(promise: Promise<unknown>, reason: unknown, raise: () => void) => void} RejectionPolicy */
/** @type {RejectionPolicy | undefined} */
let rejectionPolicy;

/** For `--unhandled-rejections`. Its `raise` reports the reason as uncaught. @param {RejectionPolicy} [policy] */
function setRejectionPolicy(policy) {
  rejectionPolicy = policy;
}

/** @param {Promise<unknown>} promise @param {unknown} reason */
function reportRejection(promise, reason) {
  reported.set(promise, reason);
  try {
    if (domains.takeRejection?.(reason)) return;
    if (rejectionPolicy !== undefined) return rejectionPolicy(promise, reason, () => raiseRejection(promise, reason));
    if (agent.emit('unhandledRejection', reason, promise)) return;
  } catch (error) {
    return reportException(error);
  }
  raiseRejection(promise, reason);
}

/** @param {Promise<unknown>} promise @param {unknown} reason */
function raiseRejection(promise, reason) {
  const wasHeard = isHeard(globalObject, 'unhandledrejection');
  if (!fireEvent(globalObject, new PromiseRejectionEvent('unhandledrejection', { cancelable: true, promise, reason })))
    return;
  if (offerOnce(() => offerToProcess(reason, 'unhandledRejection'), FAILED_HANDLER_STATUS)) return;
  passUp({ ...describeError(reason, undefined, 'Uncaught (in promise)'), wasHeard }, reason);
}

/** @param {Promise<unknown>} promise got a handler after it was rejected */
function reportLateHandler(promise) {
  const reason = reported.get(promise);
  if (!reported.delete(promise)) return;
  queueTask(() => {
    agent.emit('rejectionHandled', promise);
    fireEvent(globalObject, new PromiseRejectionEvent('rejectionhandled', { promise, reason }));
  });
}

function reportUnsettledAwait() {
  if (agent.exitCode !== undefined) return;
  agent.exitCode = UNSETTLED_AWAIT_STATUS;
  if (!agent.traits.ownsProcess) return;
  const place = binding('modules').stalledAwait();
  const where = place ? showPlace(place.url, place.line, place.column, place.sourceLine) : '';
  print(`${where}The program ended while a top-level await was waiting for a promise that nothing can settle.`);
}

module.exports = {
  capture,
  domains,
  reportException,
  reportScriptFailure,
  reportFromWorker,
  reportOutOfMemory,
  reportRejection,
  reportLateHandler,
  reportUnsettledAwait,
  interceptUncaught,
  setRejectionPolicy,
  markFailed,
};
