// ReadableStream and its readers.

const { INTERNAL, defineInterface, isObject, toDictionary, toEnforcedInteger, toEnum } = require('base/idl');
const { ByteReadable, classOf } = require('web/streams/byte-readable');
const { ignore, invalidState, rejected, upon, wrongReceiver } = require('web/streams/promises');
const { PromisedRead, Reader, ValueReadable, releasedError } = require('web/streams/readable');
const {
  ReadableByteStreamController,
  ReadableStreamDefaultController,
  toView,
} = require('web/streams/readable-controllers');
const { markOf, optionalCallback, toStrategy, toUnderlying } = require('web/streams/strategies');

/** @typedef {import('web/streams/readable').Readable} Readable */

/** The state of a ReadableStream; undefined for anything else. @type {(value: unknown) => Readable | undefined} */
let readableOf;

/** @param {Readable} stream */
const wrapReadable = (stream) => new ReadableStream(INTERNAL, stream);

/** @param {unknown} source @param {unknown} strategyInit */
function openSource(source, strategyInit) {
  const members = toUnderlying(source, 'The underlying source');
  const strategy = toStrategy(strategyInit);
  const chunkSize = members.autoAllocateChunkSize;
  const autoAllocate = chunkSize === undefined ? undefined : toEnforcedInteger(chunkSize, 'autoAllocateChunkSize');
  const cancel = optionalCallback(members.cancel, 'source.cancel');
  const pull = optionalCallback(members.pull, 'source.pull');
  const start = optionalCallback(members.start, 'source.start');
  const { type } = members;
  if (type === undefined) {
    const stream = new ValueReadable(markOf(strategy, 1), strategy.size);
    stream.controller = new ReadableStreamDefaultController(INTERNAL, stream);
    return stream.open(source, start, pull, cancel);
  }
  toEnum(type, ['bytes'], 'source.type');
  if (strategy.size) throw new RangeError('The strategy of a byte stream cannot have a size function');
  const stream = new ByteReadable(markOf(strategy, 0), autoAllocate);
  if (autoAllocate === 0) throw new TypeError('autoAllocateChunkSize must be more than 0');
  stream.controller = new ReadableByteStreamController(INTERNAL, stream);
  return stream.open(source, start, pull, cancel);
}

/** @param {Readable} source @param {unknown} destination @param {unknown} options */
const pipe = (source, destination, options) => require('web/streams/pipe').pipeTo(source, destination, options);

class ReadableStream {
  /** @type {Readable} */
  #stream;

  /** @param {unknown} [source] @param {unknown} [strategy] */
  constructor(source = undefined, strategy = undefined) {
    this.#stream = source === INTERNAL ? /** @type {Readable} */ (strategy) : openSource(source, strategy);
  }

  static {
    readableOf = (value) => (isObject(value) && #stream in value ? value.#stream : undefined);
  }

  /** @param {unknown} iterable @returns {ReadableStream} */
  static from(iterable) {
    return wrapReadable(require('web/streams/iteration').fromIterable(iterable));
  }

  get locked() {
    return this.#stream.lock !== undefined;
  }

  /** @param {unknown} [reason] */
  cancel(reason = undefined) {
    const stream = readableOf(this);
    if (!stream) return wrongReceiver('ReadableStream');
    return stream.lock ? rejected(invalidState('The ReadableStream is locked')) : stream.cancel(reason);
  }

  /** @param {unknown} [options] */
  getReader(options = undefined) {
    if (!readableOf(this)) throw new TypeError('The receiver is not a ReadableStream');
    const { mode } = toDictionary(options, 'The options');
    if (mode === undefined) return new ReadableStreamDefaultReader(this);
    toEnum(mode, ['byob'], 'options.mode');
    return new ReadableStreamBYOBReader(this);
  }

  /** @param {unknown} transform @param {unknown} [options] @returns {ReadableStream} */
  pipeThrough(transform, options = undefined) {
    const stream = this.#stream;
    const pair = toDictionary(transform, 'The transform');
    const { readable } = pair;
    if (!readableOf(readable)) throw new TypeError('transform.readable is not a ReadableStream');
    upon(pipe(stream, pair.writable, options), undefined, ignore);
    return readable;
  }

  /** @param {unknown} destination @param {unknown} [options] @returns {Promise<void>} */
  pipeTo(destination, options = undefined) {
    try {
      return pipe(this.#stream, destination, options);
    } catch (error) {
      return rejected(error);
    }
  }

  /** @returns {ReadableStream[]} */
  tee() {
    return require('web/streams/tee').tee(this.#stream, false).map(wrapReadable);
  }

  /** @param {unknown} [options] @returns {AsyncIterableIterator<any>} */
  values(options = undefined) {
    const stream = this.#stream;
    const { preventCancel } = toDictionary(options, 'The options');
    return require('web/streams/iteration').iterate(new Reader(stream), Boolean(preventCancel));
  }
}

Object.defineProperty(ReadableStream.prototype, Symbol.asyncIterator, {
  value: ReadableStream.prototype.values,
  writable: true,
  configurable: true,
});

/** @param {Reader} reader @param {unknown} reason */
const cancelThrough = (reader, reason) => (reader.isReleased ? rejected(releasedError()) : reader.cancel(reason));

class ReadableStreamDefaultReader {
  #reader;

  /** @param {unknown} stream */
  constructor(stream) {
    const state = readableOf(stream);
    if (!state) throw new TypeError('The argument is not a ReadableStream');
    this.#reader = new Reader(state);
  }

  /** @param {unknown} value @returns {value is ReadableStreamDefaultReader} */
  static #is(value) {
    return isObject(value) && #reader in value;
  }

  get closed() {
    return ReadableStreamDefaultReader.#is(this) ? this.#reader.closed.promise : wrongReceiver('default reader');
  }

  read() {
    if (!ReadableStreamDefaultReader.#is(this)) return wrongReceiver('default reader');
    return this.#reader.isReleased ? rejected(releasedError()) : this.#reader.read();
  }

  /** @param {unknown} [reason] */
  cancel(reason = undefined) {
    if (!ReadableStreamDefaultReader.#is(this)) return wrongReceiver('default reader');
    return cancelThrough(this.#reader, reason);
  }

  releaseLock() {
    this.#reader.release();
  }
}

class ReadableStreamBYOBReader {
  #reader;

  /** @param {unknown} stream */
  constructor(stream) {
    const state = readableOf(stream);
    if (!(state instanceof ByteReadable)) throw new TypeError('The argument is not a readable byte stream');
    this.#reader = new Reader(state, true);
  }

  /** @param {unknown} value @returns {value is ReadableStreamBYOBReader} */
  static #is(value) {
    return isObject(value) && #reader in value;
  }

  get closed() {
    return ReadableStreamBYOBReader.#is(this) ? this.#reader.closed.promise : wrongReceiver('BYOB reader');
  }

  /** @param {unknown} view @param {unknown} [options] */
  read(view, options = undefined) {
    const request = new PromisedRead();
    try {
      const reader = this.#reader;
      const target = toView(view, 'The view');
      const { min = 1 } = toDictionary(options, 'The options');
      const minimum = toEnforcedInteger(min, 'options.min');
      if (target.byteLength === 0) throw invalidState('The view is empty or detached');
      if (minimum === 0) throw new TypeError('options.min must be more than 0');
      if (minimum > 1 && minimum * (classOf(target).BYTES_PER_ELEMENT ?? 1) > target.byteLength) {
        throw new RangeError('options.min is more than the view holds');
      }
      if (reader.isReleased) throw releasedError();
      /** @type {ByteReadable} */ (reader.stream).readInto(target, minimum, request);
    } catch (error) {
      request.error(error);
    }
    return request.promise;
  }

  /** @param {unknown} [reason] */
  cancel(reason = undefined) {
    return ReadableStreamBYOBReader.#is(this) ? cancelThrough(this.#reader, reason) : wrongReceiver('BYOB reader');
  }

  releaseLock() {
    this.#reader.release();
  }
}

defineInterface(ReadableStream, {
  clone: {
    module: 'web/streams',
    canTransfer: (stream) => readableOf(stream)?.lock === undefined,
    transfer: (stream) => [require('web/streams/transfer').sendReadable(stream)],
    receive: ([port]) => require('web/streams/transfer').receiveReadable(port),
  },
});
defineInterface(ReadableStreamDefaultReader);
defineInterface(ReadableStreamBYOBReader);

module.exports = { ReadableStream, ReadableStreamDefaultReader, ReadableStreamBYOBReader, readableOf, wrapReadable };
