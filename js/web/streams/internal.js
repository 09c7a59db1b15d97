// What other built-in modules do with web streams. Nothing here goes through a method that a script can replace.

const { ByteReadable } = require('web/streams/byte-readable');
const { Reader, ValueReadable } = require('web/streams/readable');
const { readableOf, wrapReadable } = require('web/streams/readable-stream');

/** @typedef {import('web/streams/readable-stream').ReadableStream} ReadableStream */
/** @typedef {import('web/streams/writable-stream').WritableStream} WritableStream */

/**
 * The controller `C` has `enqueue(chunk)`, `close()`, `error(reason)` and `desiredSize`; once the stream has ended
 * they do nothing. A function may return a promise, and what it throws errors the stream.
 * @template C
 * @typedef {object} Source
 * @property {(controller: C) => unknown} [start]
 * @property {(controller: C) => unknown} [pull]
 * @property {(reason: any) => unknown} [cancel]
 * @property {number} [highWaterMark] 0 unless given: then `pull` is called only for a waiting read
 */

const writables = () => require('web/streams/writable-stream');

/** @param {unknown} value @returns {value is ReadableStream} */
const isReadableStream = (value) => readableOf(value) !== undefined;

/** @param {unknown} value @returns {value is WritableStream} */
const isWritableStream = (value) => writables().writableOf(value) !== undefined;

/** @param {unknown} stream */
function readable(stream) {
  const state = readableOf(stream);
  if (!state) throw new TypeError('Expected a ReadableStream');
  return state;
}

/** @param {unknown} stream */
function writable(stream) {
  const state = writables().writableOf(stream);
  if (!state) throw new TypeError('Expected a WritableStream');
  return state;
}

/** @param {unknown} stream */
const either = (stream) => readableOf(stream) ?? writable(stream);

/** @param {ReadableStream} stream */
const isDisturbed = (stream) => readable(stream).disturbed;

/** @param {ReadableStream | WritableStream} stream */
const isLocked = (stream) => either(stream).lock !== undefined;

/** One of readable, writable, erroring, errored and closed. @param {ReadableStream | WritableStream} stream */
const stateOf = (stream) => either(stream).state;

/** @param {ReadableStream | WritableStream} stream */
const isErrored = (stream) => stateOf(stream) === 'errored';

/** Settles when the stream closes or errors, without locking it. @param {ReadableStream | WritableStream} stream */
const whenClosed = (stream) => either(stream).whenClosed();

/** As its controller's `error`. @param {ReadableStream | WritableStream} stream @param {unknown} reason */
const errorStream = (stream, reason) => either(stream).error(reason);

/** @param {Source<ValueReadable>} source */
const createStream = (source) =>
  wrapReadable(new ValueReadable(source.highWaterMark ?? 0).open(source, source.start, source.pull, source.cancel));

/**
 * `enqueue` takes a Uint8Array that the caller gives up: it is neither copied nor detached. An empty one is ignored.
 * @param {Source<ByteReadable>} source
 */
const createByteStream = (source) =>
  wrapReadable(new ByteReadable(source.highWaterMark ?? 0).open(source, source.start, source.pull, source.cancel));

/**
 * Locks the stream, or throws. The reader has `read()` (a promise of `{ done, value }`), the cheaper
 * `request({ chunk(value), close(), error(reason) })` (which may call back at once), `cancel(reason)` and `release()`.
 * @param {ReadableStream} stream
 */
const acquireReader = (stream) => new Reader(readable(stream));

/**
 * Locks the stream, or throws. The writer has `write(chunk)`, `close()`, `abort(reason)`, `release()`, `desiredSize`,
 * `ready.promise` and `closed.promise`.
 * @param {WritableStream} stream
 */
const acquireWriter = (stream) => new (require('web/streams/writable').Writer)(writable(stream));

/**
 * Splits a stream in two. The second gets structured clones of the chunks, as a cloned body must.
 * @param {ReadableStream} stream
 */
const teeCloning = (stream) => require('web/streams/tee').tee(readable(stream), true).map(wrapReadable);

/**
 * Locks the stream for good and joins its chunks, which must be Uint8Arrays, in a buffer of exactly their length.
 * @template [T=Uint8Array<ArrayBuffer>]
 * @param {ReadableStream} stream
 * @param {(bytes: Uint8Array<ArrayBuffer>) => T} [convert] makes the result, before any promise sees the bytes
 */
const readAllBytes = (stream, convert = (bytes) => /** @type {T} */ (bytes)) =>
  require('web/streams/collect').collectBytes(readable(stream), convert);

module.exports = {
  isReadableStream,
  isWritableStream,
  isDisturbed,
  isLocked,
  isErrored,
  stateOf,
  whenClosed,
  errorStream,
  createStream,
  createByteStream,
  acquireReader,
  acquireWriter,
  teeCloning,
  readAllBytes,
};
