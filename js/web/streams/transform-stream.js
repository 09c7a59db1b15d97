// TransformStream and its controller.

const { INTERNAL, checkInternal, defineInterface, isObject } = require('base/idl');
const { ValueReadable } = require('web/streams/readable');
const { readableOf, wrapReadable } = require('web/streams/readable-stream');
const { markOf, optionalCallback, toStrategy, toUnderlying } = require('web/streams/strategies');
const { Transform } = require('web/streams/transform');
const { Writable } = require('web/streams/writable');
const { writableOf, wrapWritable } = require('web/streams/writable-stream');

/**
 * @typedef {object} Sides
 * @property {import('web/streams/readable-stream').ReadableStream} readable
 * @property {import('web/streams/writable-stream').WritableStream} writable
 */

/** @param {Transform} stream @returns {Sides} */
const sidesOf = (stream) => ({ readable: wrapReadable(stream.readable), writable: wrapWritable(stream.writable) });

/**
 * The two sides of a built-in transform, such as a TextDecoderStream.
 * @param {(chunk: unknown, controller: Transform) => unknown} transform
 * @param {(controller: Transform) => unknown} flush
 * @param {() => void} [cancel]
 */
const createTransform = (transform, flush, cancel) =>
  sidesOf(new Transform().open({ receiver: undefined, transform, flush, cancel }));

/** @param {unknown} transformer @param {unknown} writableInit @param {unknown} readableInit */
function openTransformer(transformer, writableInit, readableInit) {
  const members = toUnderlying(transformer, 'The transformer');
  const input = toStrategy(writableInit);
  const output = toStrategy(readableInit);
  const cancel = optionalCallback(members.cancel, 'transformer.cancel');
  const flush = optionalCallback(members.flush, 'transformer.flush');
  const { readableType } = members;
  const start = optionalCallback(members.start, 'transformer.start');
  const transform = optionalCallback(members.transform, 'transformer.transform');
  if (members.writableType !== undefined || readableType !== undefined) {
    throw new RangeError('A transformer cannot have a readableType or a writableType');
  }
  const writable = new Writable(markOf(input, 1), input.size);
  const stream = new Transform(writable, new ValueReadable(markOf(output, 0), output.size));
  stream.controller = new TransformStreamDefaultController(INTERNAL, stream);
  return sidesOf(stream.open({ receiver: transformer, transform, flush, cancel }, start));
}

/** @type {(value: unknown) => Sides | undefined} */
let sidesIn;

class TransformStream {
  /** @type {Sides} */
  #sides;

  /** @param {unknown} [transformer] @param {unknown} [writableStrategy] @param {unknown} [readableStrategy] */
  constructor(transformer = undefined, writableStrategy = undefined, readableStrategy = undefined) {
    this.#sides =
      transformer === INTERNAL
        ? /** @type {Sides} */ (writableStrategy)
        : openTransformer(transformer, writableStrategy, readableStrategy);
  }

  static {
    sidesIn = (value) => (isObject(value) && #sides in value ? value.#sides : undefined);
  }

  get readable() {
    return this.#sides.readable;
  }

  get writable() {
    return this.#sides.writable;
  }
}

class TransformStreamDefaultController {
  #stream;

  /** @param {[key: unknown, stream: Transform]} internal */
  constructor(...internal) {
    checkInternal(internal[0]);
    this.#stream = internal[1];
  }

  get desiredSize() {
    return this.#stream.readable.desiredSize;
  }

  /** @param {unknown} [chunk] */
  enqueue(chunk = undefined) {
    this.#stream.enqueue(chunk);
  }

  /** @param {unknown} [reason] */
  error(reason = undefined) {
    this.#stream.error(reason);
  }

  terminate() {
    this.#stream.terminate();
  }
}

defineInterface(TransformStream, {
  clone: {
    module: 'web/streams',
    canTransfer(stream) {
      const sides = sidesIn(stream);
      return !readableOf(sides?.readable)?.lock && !writableOf(sides?.writable)?.lock;
    },
    transfer(stream) {
      const { sendReadable, sendWritable } = require('web/streams/transfer');
      const sides = sidesIn(stream);
      return [sendReadable(sides?.readable), sendWritable(sides?.writable)];
    },
    receive([output, input]) {
      const { receiveReadable, receiveWritable } = require('web/streams/transfer');
      return new TransformStream(INTERNAL, { readable: receiveReadable(output), writable: receiveWritable(input) });
    },
  },
});
defineInterface(TransformStreamDefaultController);

module.exports = { TransformStream, TransformStreamDefaultController, createTransform };
