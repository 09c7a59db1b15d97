// https://compression.spec.whatwg.org/

const { Coder, FORMATS, asTypeError } = require('web/compression/coder');
const { defineInterface, requireArguments, toBytes, toEnum } = require('base/idl');
const { Deferred, upon } = require('web/streams/promises');
const { createTransform } = require('web/streams/transform-stream');

/** @typedef {import('web/streams/transform').Transform} Transform */

const FORMAT_NAMES = /** @type {import('web/compression/coder').Format[]} */ (Object.keys(FORMATS));

/**
 * Passes one input through, a piece at a time and each only when the reader wants it.
 * @param {Coder} coder @param {Uint8Array | undefined} input @param {number} flush @param {Transform} stream
 */
function feed(coder, input, flush, stream) {
  const fed = new Deferred();
  /** @param {Error} error */
  function fail(error) {
    coder.close();
    fed.reject(error);
  }
  /** @param {Error | null} error @param {Uint8Array} [piece] */
  function stepped(error, piece) {
    if (!stream.readable.isOpen) return fed.resolve();
    if (error) return fail(asTypeError(error));
    if (piece) stream.enqueue(piece);
    if (coder.hasMore) return void upon(stream.whenWanted(), resume);
    if (coder.unread > 0) return fail(asTypeError(new Error('more data follows its end')));
    if (flush === coder.finish) coder.close();
    return fed.resolve();
  }
  const resume = () => (stream.readable.isOpen ? coder.advance(undefined, flush, stepped) : fed.resolve());
  coder.advance(input, flush, stepped);
  return fed.promise;
}

/** @param {unknown} chunk */
function toInput(chunk) {
  const bytes = toBytes(chunk, 'The chunk');
  if (chunk instanceof SharedArrayBuffer || bytes.buffer instanceof SharedArrayBuffer) {
    throw new TypeError('The chunk is in shared memory');
  }
  return bytes;
}

/** @param {unknown} format @param {0 | 1} direction an index into FORMATS */
function open(format, direction) {
  const coder = new Coder(FORMATS[toEnum(format, FORMAT_NAMES, 'The format')][direction], false);
  return createTransform(
    (chunk, stream) => {
      // Compressing is quicker when the coder is told of the end together with the input.
      const flush = coder.encodes && stream.writable.isAtLastChunk ? coder.finish : 0;
      return feed(coder, toInput(chunk), flush, stream);
    },
    (stream) => (coder.hasEnded ? coder.close() : feed(coder, undefined, coder.finish, stream)),
    () => coder.close(),
  );
}

class CompressionStream {
  #sides;

  /** @param {unknown} format */
  constructor(format) {
    requireArguments(arguments.length, 1, 'CompressionStream');
    this.#sides = open(format, 0);
  }

  get readable() {
    return this.#sides.readable;
  }

  get writable() {
    return this.#sides.writable;
  }
}

class DecompressionStream {
  #sides;

  /** @param {unknown} format */
  constructor(format) {
    requireArguments(arguments.length, 1, 'DecompressionStream');
    this.#sides = open(format, 1);
  }

  get readable() {
    return this.#sides.readable;
  }

  get writable() {
    return this.#sides.writable;
  }
}

defineInterface(CompressionStream);
defineInterface(DecompressionStream);

module.exports = { CompressionStream, DecompressionStream };
