// Compressing or decompressing one whole buffer. No stream is involved.

const { queueTask } = require('core/loop');
const { Buffer } = require('node/buffer');
const { checkType, nodeError } = require('node/internal/errors');
const { configure, named, toBuffer, toInput } = require('node/zlib/options');

/** @typedef {import('node/zlib/options').Options} Options */

/** @param {number} limit */
const tooLarge = (limit) =>
  nodeError(RangeError, 'ERR_BUFFER_TOO_LARGE', `Cannot create a Buffer larger than ${limit} bytes`);

/**
 * With `options.info`, Node also returns the stream that did the work. Here one is made for the purpose.
 * @param {Uint8Array} buffer @param {string} name @param {Options} options @param {number} bytesWritten
 */
function resultOf(buffer, name, options, bytesWritten) {
  if (!options.info) return buffer;
  const engine = require('node/zlib/streams').classes[name](options);
  engine.bytesWritten = bytesWritten;
  engine.close();
  return { buffer, engine };
}

/** @param {string} name of the stream class @param {number} mode @param {unknown} data @param {Options} options */
function codeSync(name, mode, data, options) {
  const input = toInput(data, 'buffer');
  const { coder, finishFlush, maxOutputLength } = configure(mode, options);
  try {
    const buffer = toBuffer(coder.step(input, finishFlush, maxOutputLength + 1));
    if (buffer.length > maxOutputLength) throw tooLarge(maxOutputLength);
    return resultOf(buffer, name, options, input.length - coder.unread);
  } catch (error) {
    throw named(error);
  } finally {
    coder.close();
  }
}

/**
 * @param {string} name of the stream class @param {number} mode @param {unknown} data @param {Options} options
 * @param {(error: Error | null, result?: unknown) => void} callback
 */
function codeAsync(name, mode, data, options, callback) {
  checkType(callback, 'function', 'callback');
  const input = toInput(data, 'buffer');
  const { coder, finishFlush, maxOutputLength } = configure(mode, options);
  /** @type {Uint8Array[]} */
  const pieces = [];
  let length = 0;

  /** @param {Error | null} error @param {Uint8Array} [piece] */
  function stepped(error, piece) {
    if (piece) pieces.push(piece);
    length += piece?.length ?? 0;
    const failure = error ? named(error) : length > maxOutputLength && tooLarge(maxOutputLength);
    if (!failure && coder.hasMore) return coder.advance(undefined, finishFlush, stepped, maxOutputLength + 1 - length);
    coder.close();
    return queueTask(() => {
      if (failure) return callback(failure);
      const buffer = pieces.length > 1 ? Buffer.concat(pieces, length) : toBuffer(pieces[0]);
      return callback(null, resultOf(buffer, name, options, input.length - coder.unread));
    });
  }

  coder.advance(input, finishFlush, stepped, maxOutputLength + 1);
}

module.exports = { codeSync, codeAsync };
