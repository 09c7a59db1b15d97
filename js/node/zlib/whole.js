// Compressing or decompressing one whole buffer. No stream is involved.

const { queueTask } = require('core/loop');
const { Buffer } = require('node/buffer');
const { checkType, nodeError } = require('base/errors');
const { configure, named, toBuffer, toInput, trailingJunk } = require('node/zlib/options');

/** @typedef {import('node/zlib/options').Options} Options */
/** @typedef {import('node/zlib/options').Settings} Settings */

/** What is wrong with the result so far, if anything. @param {Settings} settings @param {number} length */
function faultOf(settings, length) {
  const limit = settings.maxOutputLength;
  if (length <= limit) return trailingJunk(settings);
  return nodeError(RangeError, 'ERR_BUFFER_TOO_LARGE', `Cannot create a Buffer larger than ${limit} bytes`);
}

/** All the output for one input, made on this thread. @param {Settings} settings @param {Uint8Array} input */
function stepWhole(settings, input, flush = settings.finishFlush) {
  try {
    const buffer = toBuffer(settings.coder.step(input, flush, settings.maxOutputLength + 1));
    const fault = faultOf(settings, buffer.length);
    if (fault) throw fault;
    return buffer;
  } catch (error) {
    throw named(error);
  }
}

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
  const settings = configure(mode, options);
  try {
    return resultOf(stepWhole(settings, input), name, options, input.length - settings.coder.unread);
  } finally {
    settings.coder.close();
  }
}

/**
 * @param {string} name of the stream class @param {number} mode @param {unknown} data @param {Options} options
 * @param {(error: Error | null, result?: unknown) => void} callback
 */
function codeAsync(name, mode, data, options, callback) {
  checkType(callback, 'function', 'callback');
  const input = toInput(data, 'buffer');
  const settings = configure(mode, options);
  const { coder, finishFlush, maxOutputLength } = settings;
  /** @type {Uint8Array[]} */
  const pieces = [];
  let length = 0;

  /** @param {Error | null} error @param {Uint8Array} [piece] */
  function stepped(error, piece) {
    if (piece) pieces.push(piece);
    length += piece?.length ?? 0;
    const failure = error ? named(error) : faultOf(settings, length);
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

module.exports = { codeSync, codeAsync, stepWhole };
