// The `Stream` class that all others extend, and what their constructors share.

const EventEmitter = require('node/events');

/** @typedef {(error?: any) => void} Done */
/** The options of any stream class, which users pass unchecked. @typedef {Record<string, any>} Options */

/**
 * Streams must be callable, as `Readable.call(this)` or `Readable()`, which no class is. So each class only holds
 * methods, and this hands them to the plain function that scripts see.
 * @template {new () => object} C
 * @param {C} Class
 * @param {(this: any, options?: Options) => unknown} construct
 * @returns {{ new (options?: Options): InstanceType<C> } & Function & Omit<C, 'prototype'>
 *   & { prototype: InstanceType<C> }}
 */
function callable(Class, construct) {
  const { prototype } = Class;
  for (const [key, { value }] of Object.entries(Object.getOwnPropertyDescriptors(prototype))) {
    if (value && key !== 'constructor') Object.defineProperty(prototype, key, { enumerable: true });
  }
  for (const key of Object.getOwnPropertyNames(Class)) {
    if (!Object.hasOwn(construct, key)) Reflect.set(construct, key, Reflect.get(Class, key));
  }
  construct.prototype = prototype;
  prototype.constructor = construct;
  return Object.setPrototypeOf(construct, Object.getPrototypeOf(Class));
}

/** The initial value of a field that is only declared in such a class, and that its function sets. */
const SET_LATER = /** @type {never} */ (undefined);

class StreamMethods extends EventEmitter {
  /** For streams that only emit `data` and `end`. @param {any} destination @param {{ end?: boolean }} [options] */
  pipe(destination, options) {
    return require('node/internal/stream/pipe').pipeLegacy(this, destination, options);
  }
}

/** A stream has few event names and emits often. Inheriting from this, not null, keeps its table in V8's fast form. */
const NO_EVENTS = Object.create(null);

/** `init` is the constructor itself, until a package replaces it. @type {unknown} */
const plainInit = EventEmitter;

const Stream = callable(StreamMethods, function Stream(options) {
  if (this._events === undefined) {
    this._events = Object.create(NO_EVENTS);
    this._eventsCount = 0;
    if (EventEmitter.init === plainInit && !EventEmitter.usingDomains && !options?.captureRejections) {
      // This is all that `init` would do, at a fraction of its cost.
      this._maxListeners ||= undefined;
      return;
    }
  }
  EventEmitter.init.call(this, options);
});

const defaultMarks = { bytes: 64 * 1024, objects: 16 };

/** @param {boolean} objectMode */
const getDefaultHighWaterMark = (objectMode) => (objectMode ? defaultMarks.objects : defaultMarks.bytes);

/** @param {boolean} objectMode @param {number} value */
function setDefaultHighWaterMark(objectMode, value) {
  require('base/errors').checkInteger(value, 'value', 0);
  defaultMarks[objectMode ? 'objects' : 'bytes'] = value;
}

/** @param {Options} options @param {boolean} objectMode @param {string} [sideKey] a Duplex's option for one side */
function highWaterMarkOf(options, objectMode, sideKey) {
  const key = options.highWaterMark == null && sideKey ? sideKey : 'highWaterMark';
  const value = options[key];
  if (value == null) return getDefaultHighWaterMark(objectMode);
  if (!Number.isInteger(value) || value < 0) throw require('base/errors').invalidValue(`options.${key}`, value);
  return value;
}

const MESSAGES = {
  ERR_METHOD_NOT_IMPLEMENTED: 'The %s method is not implemented',
  ERR_MISSING_ARGS: 'The "%s" argument must be specified',
  ERR_MULTIPLE_CALLBACK: 'Callback called multiple times',
  ERR_STREAM_ALREADY_FINISHED: 'Cannot call %s after a stream was finished',
  ERR_STREAM_CANNOT_PIPE: 'Cannot pipe, not readable',
  ERR_STREAM_DESTROYED: 'Cannot call %s after a stream was destroyed',
  ERR_STREAM_NULL_VALUES: 'May not write null values to stream',
  ERR_STREAM_PREMATURE_CLOSE: 'Premature close',
  ERR_STREAM_PUSH_AFTER_EOF: 'stream.push() after EOF',
  ERR_STREAM_UNABLE_TO_PIPE: 'Cannot pipe to a closed or destroyed stream',
  ERR_STREAM_UNSHIFT_AFTER_END_EVENT: 'stream.unshift() after end event',
  ERR_STREAM_WRITE_AFTER_END: 'write after end',
  ERR_UNKNOWN_ENCODING: 'Unknown encoding: %s',
};
const TYPE_ERRORS = ['ERR_MISSING_ARGS', 'ERR_STREAM_NULL_VALUES', 'ERR_UNKNOWN_ENCODING'];

/** @param {keyof typeof MESSAGES} code @param {unknown} [subject] */
function streamError(code, subject) {
  const Class = TYPE_ERRORS.includes(code) ? TypeError : Error;
  const shown = () => (typeof subject === 'string' ? subject : require('base/inspect').inspect(subject));
  return require('base/errors').nodeError(Class, code, MESSAGES[code].replace('%s', shown));
}

/** @param {unknown} chunk */
const invalidChunk = (chunk) =>
  require('base/errors').invalidType(
    'chunk',
    'of type string or an instance of Buffer, TypedArray, or DataView',
    chunk,
  );

/** @param {any} encoding @returns {string} */
function checkEncoding(encoding) {
  if (!require('node/buffer').Buffer.isEncoding(encoding)) throw streamError('ERR_UNKNOWN_ENCODING', encoding);
  return encoding;
}

/** A Buffer on the same memory. @param {ArrayBufferView} view @returns {Uint8Array} */
const toBuffer = (view) => require('node/buffer').Buffer.from(view.buffer, view.byteOffset, view.byteLength);

module.exports = {
  Stream,
  callable,
  getDefaultHighWaterMark,
  setDefaultHighWaterMark,
  highWaterMarkOf,
  streamError,
  invalidChunk,
  checkEncoding,
  toBuffer,
  SET_LATER,
};
