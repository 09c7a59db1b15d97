// WritableStream, its writer and its controller.

const { INTERNAL, checkInternal, defineInterface, isObject } = require('base/idl');
const { invalidState, rejected, wrongReceiver } = require('web/streams/promises');
const { markOf, optionalCallback, toStrategy, toUnderlying } = require('web/streams/strategies');
const { Writable, Writer } = require('web/streams/writable');

/** The state of a WritableStream; undefined for anything else. @type {(value: unknown) => Writable | undefined} */
let writableOf;

/** @param {Writable} stream */
const wrapWritable = (stream) => new WritableStream(INTERNAL, stream);

/** @param {unknown} sink @param {unknown} strategyInit */
function openSink(sink, strategyInit) {
  const members = toUnderlying(sink, 'The underlying sink');
  const strategy = toStrategy(strategyInit);
  const abort = optionalCallback(members.abort, 'sink.abort');
  const close = optionalCallback(members.close, 'sink.close');
  const start = optionalCallback(members.start, 'sink.start');
  const { type } = members;
  const write = optionalCallback(members.write, 'sink.write');
  if (type !== undefined) throw new RangeError('An underlying sink cannot have a type');
  const stream = new Writable(markOf(strategy, 1), strategy.size);
  stream.controller = new WritableStreamDefaultController(INTERNAL, stream);
  return stream.open({ receiver: sink, write, close, abort }, start);
}

const rejectLocked = () => rejected(invalidState('The WritableStream is locked'));

class WritableStream {
  /** @type {Writable} */
  #stream;

  /** @param {unknown} [sink] @param {unknown} [strategy] */
  constructor(sink = undefined, strategy = undefined) {
    this.#stream = sink === INTERNAL ? /** @type {Writable} */ (strategy) : openSink(sink, strategy);
  }

  static {
    writableOf = (value) => (isObject(value) && #stream in value ? value.#stream : undefined);
  }

  get locked() {
    return this.#stream.lock !== undefined;
  }

  /** @param {unknown} [reason] */
  abort(reason = undefined) {
    const stream = writableOf(this);
    if (!stream) return wrongReceiver('WritableStream');
    return stream.lock ? rejectLocked() : stream.abort(reason);
  }

  close() {
    const stream = writableOf(this);
    if (!stream) return wrongReceiver('WritableStream');
    return stream.lock ? rejectLocked() : stream.close();
  }

  getWriter() {
    return new WritableStreamDefaultWriter(this);
  }
}

class WritableStreamDefaultWriter {
  #writer;

  /** @param {unknown} stream */
  constructor(stream) {
    const state = writableOf(stream);
    if (!state) throw new TypeError('Expected a WritableStream');
    this.#writer = new Writer(state);
  }

  /** @param {unknown} value */
  static #of(value) {
    return isObject(value) && #writer in value ? value.#writer : undefined;
  }

  /** @returns {Promise<void>} */
  get closed() {
    return WritableStreamDefaultWriter.#of(this)?.closed.promise ?? wrongReceiver('writer');
  }

  get desiredSize() {
    return this.#writer.desiredSize;
  }

  /** @returns {Promise<void>} */
  get ready() {
    return WritableStreamDefaultWriter.#of(this)?.ready.promise ?? wrongReceiver('writer');
  }

  /** @param {unknown} [reason] @returns {Promise<void>} */
  abort(reason = undefined) {
    return WritableStreamDefaultWriter.#of(this)?.abort(reason) ?? wrongReceiver('writer');
  }

  /** @returns {Promise<void>} */
  close() {
    return WritableStreamDefaultWriter.#of(this)?.close() ?? wrongReceiver('writer');
  }

  releaseLock() {
    this.#writer.release();
  }

  /** @param {unknown} [chunk] @returns {Promise<void>} */
  write(chunk = undefined) {
    return WritableStreamDefaultWriter.#of(this)?.write(chunk) ?? wrongReceiver('writer');
  }
}

class WritableStreamDefaultController {
  #stream;

  /** @param {[key: unknown, stream: Writable]} internal */
  constructor(...internal) {
    checkInternal(internal[0]);
    this.#stream = internal[1];
  }

  get signal() {
    return this.#stream.signal;
  }

  /** @param {unknown} [reason] */
  error(reason = undefined) {
    this.#stream.error(reason);
  }
}

defineInterface(WritableStream, {
  clone: {
    module: 'web/streams',
    canTransfer: (stream) => writableOf(stream)?.lock === undefined,
    transfer: (stream) => [require('web/streams/transfer').sendWritable(stream)],
    receive: ([port]) => require('web/streams/transfer').receiveWritable(port),
  },
});
defineInterface(WritableStreamDefaultWriter);
defineInterface(WritableStreamDefaultController);

module.exports = {
  WritableStream,
  WritableStreamDefaultWriter,
  WritableStreamDefaultController,
  writableOf,
  wrapWritable,
};
