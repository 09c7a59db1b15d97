// Questions about any stream: ours, a package's own copy of these classes, a legacy emitter or a web stream.

const { nextTick } = require('core/loop');

const web = () => require('web/streams/internal');

/** @param {any} value */
const isWebReadable = (value) => typeof value?.getReader === 'function' && web().isReadableStream(value);
/** @param {any} value */
const isWebWritable = (value) => typeof value?.getWriter === 'function' && web().isWritableStream(value);
/** @param {any} value */
const isWebPair = (value) => isWebReadable(value?.readable) && isWebWritable(value.writable);
/** @param {any} value */
const isWebStream = (value) => isWebReadable(value) || isWebWritable(value);

/** @param {any} value @returns {boolean} */
const hasReadSide = (value) =>
  typeof value?.pipe === 'function' &&
  typeof value.on === 'function' &&
  (value._readableState ? value._readableState.readable !== false : !value._writableState);

/** @param {any} value @returns {boolean} */
const hasWriteSide = (value) =>
  typeof value?.write === 'function' && typeof value.on === 'function' && value._writableState?.writable !== false;

/** @param {any} value */
const isNodeStream = (value) =>
  Boolean(value?._readableState || value?._writableState) || hasReadSide(value) || hasWriteSide(value);

/** @param {any} value */
const isIterable = (value) =>
  typeof value?.[Symbol.asyncIterator] === 'function' || typeof value?.[Symbol.iterator] === 'function';

/** @param {any} stream @returns {boolean | null} */
const isDestroyed = (stream) =>
  isNodeStream(stream)
    ? Boolean(stream.destroyed || (stream._writableState ?? stream._readableState)?.destroyed)
    : null;

/** @param {any} stream @returns {unknown} */
const errorOf = (stream) => stream._writableState?.errored || stream._readableState?.errored;

/** @param {any} stream */
const isErrored = (stream) => (isWebStream(stream) ? web().isErrored(stream) : Boolean(stream && errorOf(stream)));

/** @param {any} stream @returns {boolean | null} */
function isReadable(stream) {
  if (isWebReadable(stream)) return web().stateOf(stream) === 'readable';
  if (typeof stream?.readable !== 'boolean') return null;
  return stream.readable && hasReadSide(stream) && !isDestroyed(stream) && !stream._readableState?.endEmitted;
}

/** @param {any} stream @returns {boolean | null} */
function isWritable(stream) {
  if (isWebWritable(stream)) return web().stateOf(stream) === 'writable';
  if (typeof stream?.writable !== 'boolean') return null;
  return stream.writable && hasWriteSide(stream) && !isDestroyed(stream) && !stream.writableEnded;
}

/** @param {any} stream */
const isDisturbed = (stream) =>
  Boolean(isWebReadable(stream) ? web().isDisturbed(stream) : stream?.readableDidRead || stream?.readableAborted);

/**
 * Destroys a stream of any age. Without an error, one that is unfinished gets an AbortError.
 * @type {(stream: any, error?: unknown) => void}
 */
function abandon(stream, error) {
  if (!stream || isDestroyed(stream)) return;
  if (!error && (isReadable(stream) || isWritable(stream))) error = require('base/errors').abortError();
  // A server's request gives up its socket, on which the response can still be sent.
  if (typeof stream._dumped === 'boolean' && stream.method) stream.socket = null;
  if (typeof stream.destroy === 'function') stream.destroy(error);
  else if (typeof stream.close === 'function') stream.close();
  else {
    stream.destroyed = true;
    if (error) nextTick(() => stream.emit('error', error));
    nextTick(() => stream.emit('close'));
  }
}

module.exports = {
  isWebReadable,
  isWebWritable,
  isWebPair,
  isWebStream,
  hasReadSide,
  hasWriteSide,
  isNodeStream,
  isIterable,
  isDestroyed,
  errorOf,
  isErrored,
  isReadable,
  isWritable,
  isDisturbed,
  abandon,
};
