// How a stream is constructed, fails and closes. A Duplex has two sides, and all of this happens to both at once.

const { nextTick } = require('core/loop');
const { streamError, checkEncoding } = require('node/internal/stream/base');

/** @typedef {import('node/internal/stream/base').Done} Done */
/** @typedef {import('node/internal/stream/base').Options} Options */
/**
 * @typedef {InstanceType<typeof import('node/events')> & {
 *   _readableState?: Side, _writableState?: Side, _construct?: (done: Done) => void,
 *   _destroy(error: unknown, done: Done): void, destroy(error?: unknown): unknown }} Stream
 */

/** What `_readableState` and `_writableState` share. Packages read these fields, so they have Node's names. */
class Side {
  constructed = true;
  destroyed = false;
  closed = false;
  closeEmitted = false;
  /** @type {unknown} */
  errored = null;
  errorEmitted = false;
  /** Whether `_read` or `_write` is on the stack, so that events must wait for a tick. */
  sync = true;
  length = 0;
  /** A `destroy` that waits for `_construct`. @type {Done | null} */
  deferredDestroy = null;

  /** @param {Options} options */
  constructor(options) {
    this.emitClose = options.emitClose !== false;
    this.autoDestroy = options.autoDestroy !== false;
    const encoding = options.defaultEncoding;
    this.defaultEncoding = encoding == null || encoding === 'utf-8' ? 'utf8' : checkEncoding(encoding);
  }
}

/** @param {Stream} stream */
const eitherSide = (stream) => /** @type {Side} */ (stream._writableState ?? stream._readableState);

/** @template {keyof Side} K @param {Stream} stream @param {K} key @param {Side[K]} value */
function setOnBoth({ _readableState: readable, _writableState: writable }, key, value) {
  if (readable) readable[key] = value;
  if (writable) writable[key] = value;
}

/** @param {Stream} stream */
const isDestroyed = (stream) => stream._readableState?.destroyed || stream._writableState?.destroyed;

/** Keeps the first error. @param {Stream} stream @param {unknown} error */
function noteError({ _readableState: readable, _writableState: writable }, error) {
  if (!error) return;
  if (readable) readable.errored ||= error;
  if (writable) writable.errored ||= error;
}

/** @param {Stream} stream @param {unknown} error */
function emitError(stream, error) {
  if (stream._readableState?.errorEmitted || stream._writableState?.errorEmitted) return;
  setOnBoth(stream, 'errorEmitted', true);
  stream.emit('error', error);
}

/** @param {Stream} stream @param {unknown} error */
function announceClose(stream, error) {
  if (error) emitError(stream, error);
  setOnBoth(stream, 'closeEmitted', true);
  if (stream._readableState?.emitClose || stream._writableState?.emitClose) stream.emit('close');
}

/** @param {Stream} stream @param {unknown} reason @param {Done} [callback] */
function release(stream, reason, callback) {
  let released = false;
  /** @type {Done} */
  const done = (error) => {
    if (released) return;
    released = true;
    noteError(stream, error);
    setOnBoth(stream, 'closed', true);
    if (typeof callback === 'function') callback(error);
    nextTick(announceClose, stream, error);
  };
  try {
    stream._destroy(reason || null, done);
  } catch (error) {
    done(error);
  }
}

/** @param {Stream} stream @param {any} error @param {Done} [callback] */
function destroy(stream, error, callback) {
  if (isDestroyed(stream)) {
    if (typeof callback === 'function') callback();
    return;
  }
  noteError(stream, error);
  setOnBoth(stream, 'destroyed', true);
  const side = eitherSide(stream);
  if (side.constructed) return release(stream, error, callback);
  side.deferredDestroy = (late) => {
    const both = late && error && late !== error;
    const reason = both ? Object.assign(new AggregateError([error, late], error.message), { code: error.code }) : null;
    release(stream, reason ?? (error || late), callback);
  };
}

/** Destroys the stream, or with `autoDestroy: false` only reports. @param {Stream} stream @param {unknown} error */
function fail(stream, error, onNextTick = false) {
  if (isDestroyed(stream)) return;
  if (stream._readableState?.autoDestroy || stream._writableState?.autoDestroy) return void stream.destroy(error);
  if (!error) return;
  noteError(stream, error);
  if (onNextTick) nextTick(emitError, stream, error);
  else emitError(stream, error);
}

/** @param {Stream} stream @param {() => void} start */
function construct(stream, start) {
  let settled = false;
  /** @type {Done} */
  const settle = (error) => {
    if (settled) return fail(stream, error ?? streamError('ERR_MULTIPLE_CALLBACK'));
    settled = true;
    setOnBoth(stream, 'constructed', true);
    const side = eitherSide(stream);
    if (side.destroyed) side.deferredDestroy?.(error);
    else if (error) fail(stream, error, true);
    else start();
  };
  /** @type {Done} */
  const done = (error) => nextTick(settle, error);
  try {
    stream._construct?.(done);
  } catch (error) {
    done(error);
  }
}

/**
 * The last step of each constructor.
 * @param {Stream & { _readableState?: { start(): void }, _writableState?: { start(): void } }} stream
 * @param {Options} options
 */
function begin(stream, options) {
  if (typeof options.destroy === 'function') stream._destroy = options.destroy;
  if (typeof options.construct === 'function') stream._construct = options.construct;
  if (options.signal) require('node/internal/stream/finished').addAbortSignal(options.signal, stream);
  if (typeof stream._construct !== 'function') return;
  setOnBoth(stream, 'constructed', false);
  nextTick(construct, stream, () => {
    stream._readableState?.start();
    stream._writableState?.start();
  });
}

/** Resolves once the stream is closed. @param {Stream} stream @param {boolean} complete */
function dispose(stream, complete) {
  const reason = complete || isDestroyed(stream) ? null : require('base/errors').abortError();
  if (!isDestroyed(stream)) stream.destroy(reason);
  return new Promise((resolve, reject) => {
    require('node/internal/stream/finished').finished(stream, (/** @type {unknown} */ error) => {
      if (error && error !== reason) reject(error);
      else resolve(null);
    });
  });
}

module.exports = { Side, begin, destroy, dispose, fail, noteError };
