// Undoing the Content-Encoding of an HTTP body.

const { Coder, FORMATS, asTypeError } = require('web/compression/coder');
const { acquireReader, createByteStream } = require('web/streams/internal');
const { Deferred } = require('web/streams/promises');

/** @typedef {import('web/streams/readable-stream').ReadableStream} ReadableStream */

/**
 * Unlike a DecompressionStream, it accepts an empty body, several gzip members or zstd frames, and padding.
 * @param {ReadableStream} body of Uint8Arrays; it is locked, and read only on demand
 * @param {import('web/compression/coder').Format} format
 */
function decodeStream(body, format) {
  const reader = acquireReader(body);
  /** Made for the first bytes. @type {Coder | undefined} */
  let coder;

  /** @param {Uint8Array | undefined} input @param {boolean} isLast */
  function advance(input, isLast) {
    const active = coder ??= new Coder(FORMATS[format][1], true);
    /** @type {Deferred<Uint8Array | undefined>} */
    const stepped = new Deferred();
    active.advance(input, isLast ? active.finish : 0, (error, piece) => {
      if (error) stepped.reject(asTypeError(error));
      else stepped.resolve(piece);
    });
    return stepped.promise;
  }

  /** @param {unknown} reason */
  function cancel(reason) {
    coder?.close();
    return reader.stream.state === 'readable' ? reader.cancel(reason) : undefined;
  }

  /** @param {import('web/streams/byte-readable').ByteReadable} output */
  async function pull(output) {
    try {
      while (output.isOpen) {
        const { done, value } = coder?.hasMore ? { done: false, value: undefined } : await reader.read();
        if (value?.length === 0) continue;
        const piece = done && !coder ? undefined : await advance(value, done);
        if (piece) return output.enqueue(piece);
        if (done) output.close();
      }
      return coder?.close();
    } catch (error) {
      output.error(error);
      return cancel(error);
    }
  }

  return createByteStream({ pull, cancel });
}

module.exports = { decodeStream };
