// Learning that a stream is done, well or badly, and ending one from a signal.

const { nextTick, getAsyncContext } = require('core/loop');
const { invalidType, abortError, checkType, checkSignal } = require('base/errors');
const { Subscriptions } = require('node/internal/event-helpers');
const { streamError } = require('node/internal/stream/base');
const status = require('node/internal/stream/status');

/** @typedef {import('node/internal/stream/base').Done} Done */
/** @typedef {{ readable?: boolean, writable?: boolean, error?: boolean, signal?: any }} Options */
/** @typedef {import('node/internal/event-helpers').Subscriptions} Listening */

/** @param {unknown} value */
const notAStream = (value) => invalidType('stream', 'an instance of ReadableStream, WritableStream, or Stream', value);

/** @param {any} stream @param {Options} options @param {Listening} listening @param {Done} report */
function watchNodeStream(stream, options, listening, report) {
  const { _readableState: input, _writableState: output } = stream;
  const side = output ?? input;
  const [reads, writes] = [status.hasReadSide(stream), status.hasWriteSide(stream)];
  const { readable = reads, writable = writes } = options;
  let awaitsEnd = readable && !input?.endEmitted;
  // An outgoing message of node:http has no state object.
  const isMessage = !side && typeof stream._closed === 'boolean';
  let awaitsFinish = writable && !(isMessage ? stream.writableFinished : output?.finished);
  // A stream that closes by itself is done only then, so that its resources are free when the callback runs.
  let awaitsClose =
    side?.autoDestroy && side.emitClose && side.closed === false && readable === reads && writable === writes;
  if (isMessage && stream.req) awaitsClose = true;

  const sideEnded = () => {
    if (stream.destroyed) awaitsClose = false;
    if (!awaitsEnd && !awaitsFinish && !awaitsClose) report();
  };
  const closed = () => {
    const error = status.errorOf(stream);
    if (error && error !== true) return report(error);
    const unread = awaitsEnd && reads && !(input?.ended && input.length === 0);
    const unwritten = awaitsFinish && !(stream.writableFinished || (output?.ended && output.length === 0));
    if (unread || unwritten) report(streamError('ERR_STREAM_PREMATURE_CLOSE'));
    else report();
  };
  const onFinish = () => {
    awaitsFinish = false;
    sideEnded();
  };
  listening.listen(stream, 'end', () => {
    awaitsEnd = false;
    // A legacy stream may show the end of its write side only through `writable`.
    if (!output && !stream.writable) awaitsFinish = false;
    sideEnded();
  });
  if (!output && writable) listening.listen(stream, 'close', () => stream.writable || onFinish());
  listening.listen(stream, 'finish', onFinish).listen(stream, 'close', closed);
  if (options.error !== false) listening.listen(stream, 'error', report);

  const readOver = !readable || !awaitsEnd || status.isReadable(stream) === false;
  const writeOver =
    !writable ||
    !awaitsFinish ||
    (!isMessage && status.isWritable(stream) === false && !output?.pendingcb && !output?.ending);
  const failed = input?.errorEmitted || output?.errorEmitted;
  if (side?.closed ?? (isMessage && stream._closed)) nextTick(closed);
  else if (!awaitsClose && (failed || (readOver && writeOver))) nextTick(closed);
}

/**
 * @param {any} stream
 * @param {Options | Done | null} [optionsOrCallback]
 * @param {Done} [lastArgument]
 * @returns {() => void} removes the listeners, which otherwise stay to swallow late errors
 */
function finished(stream, optionsOrCallback, lastArgument) {
  const options = /** @type {Options} */ ((arguments.length === 2 ? null : optionsOrCallback) ?? {});
  const given = /** @type {Done} */ (arguments.length === 2 ? optionsOrCallback : lastArgument);
  checkType(options, 'object', 'options');
  checkType(given, 'function', 'callback');
  const { signal } = options;
  checkSignal(signal, 'options.signal');
  const callback = getAsyncContext() === undefined ? given : require('node/async_hooks').AsyncResource.bind(given);

  const listening = new Subscriptions();
  const watching = new Subscriptions();
  let due = true;
  /** @param {unknown[]} outcome */
  const report = (...outcome) => {
    if (!due) return;
    due = false;
    watching.cancel();
    Reflect.apply(callback, stream, outcome);
  };
  if (status.isWebStream(stream)) {
    require('web/streams/internal')
      .whenClosed(stream)
      .then(
        () => nextTick(report),
        (error) => nextTick(report, error),
      );
  } else if (status.isNodeStream(stream)) {
    watchNodeStream(stream, options, listening, report);
  } else {
    throw notAStream(stream);
  }
  const aborted = () => {
    listening.cancel();
    report(abortError(signal));
  };
  if (signal?.aborted) nextTick(aborted);
  else if (signal) watching.watch(signal, aborted);
  return () => {
    due = false;
    listening.cancel();
    watching.cancel();
  };
}

/** @template T @param {any} signal @param {T} stream */
function addAbortSignal(signal, stream) {
  checkSignal(signal ?? null, 'signal');
  const target = /** @type {any} */ (stream);
  const isWeb = status.isWebStream(target);
  if (!isWeb && !status.isNodeStream(target)) throw notAStream(target);
  const abort = () =>
    isWeb
      ? require('web/streams/internal').errorStream(target, abortError(signal))
      : target.destroy(abortError(signal));
  if (signal.aborted) abort();
  else finished(target, require('node/internal/when-aborted').whenAborted(signal, abort));
  return stream;
}

module.exports = { finished, addAbortSignal };
