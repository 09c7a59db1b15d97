// respondWithFile and respondWithFD.

const { Buffer } = require('node/buffer');
const { CODE, INNER } = require('node/internal/http2/constants');
const { http2Error } = require('node/internal/http2/errors');

/** @typedef {import('node/internal/http2/headers').Headers} Headers */
/** @typedef {Record<string, any>} Options */

/** @type {any} */
const fs = require('node/fs');

const PIECE = 64 * 1024;

/**
 * Responds, and copies the file as fast as the peer takes it.
 * @param {any} stream @param {number} fd @param {Headers} headers @param {Options} options
 * @param {number | null} position null for a file that cannot seek @param {number} left @param {() => void} done
 */
function send(stream, fd, headers, options, position, left, done) {
  /** @type {import('node/internal/http2/stream-state').StreamState} */
  const state = stream[INNER];
  try {
    stream.respond(headers, { waitForTrailers: options.waitForTrailers, sendDate: false });
  } catch (error) {
    done();
    return void stream.destroy(error);
  }
  if (state.isHead) return done();
  state.isSendingFile = true;
  stream.end();
  const buffer = Buffer.allocUnsafe(Math.min(PIECE, left));
  const readNext = () => {
    if (state.closed) return done();
    if (left === 0) return onRead(null, 0);
    try {
      fs.read(fd, buffer, 0, Math.min(PIECE, left), position, onRead);
    } catch (error) {
      onRead(error, 0);
    }
  };
  /** @param {unknown} error @param {number} count */
  const onRead = (error, count) => {
    if (error || count === 0) {
      done();
      return error ? state.close(CODE.INTERNAL_ERROR) : state.end();
    }
    left -= count;
    if (position !== null) position += count;
    state.write(buffer.subarray(0, count), readNext);
  };
  readNext();
}

/** @param {Options} options */
const rangeOf = ({ offset = 0, length = -1 }) => ({ offset, length });

/** @param {any} stream @param {number} fd @param {Headers} headers @param {Options} options */
function sendDescriptor(stream, fd, headers, options) {
  const range = rangeOf(options);
  const { offset, length } = range;
  const start = () =>
    send(stream, fd, headers, options, offset < 0 ? null : offset, length < 0 ? Infinity : length, () => {});
  if (options.statCheck === undefined) return start();
  fs.fstat(fd, (/** @type {unknown} */ error, /** @type {unknown} */ stat) => {
    if (error) return void stream.destroy(error);
    if (stream.closed) return;
    if (options.statCheck.call(stream, stat, headers, range) !== false && !stream.headersSent) start();
  });
}

/** @param {any} stream @param {unknown} path @param {Headers} headers @param {Options} options */
function sendPath(stream, path, headers, options) {
  /** @param {unknown} error */
  const fail = (error) => (options.onError ? options.onError(error) : stream.destroy(error));
  fs.open(path, 'r', (/** @type {unknown} */ openError, /** @type {number} */ fd) => {
    if (openError) return fail(openError);
    const close = () => fs.close(fd, () => {});
    fs.fstat(fd, (/** @type {unknown} */ error, /** @type {any} */ stat) => {
      const range = rangeOf(options);
      const { offset, length } = range;
      if (!error && stat.isDirectory()) error = http2Error('SEND_FILE');
      else if (!error && !stat.isFile() && (offset !== 0 || length >= 0)) error = http2Error('SEND_FILE_NOSEEK');
      let isWanted = false;
      try {
        if (error) fail(error);
        else if (!stream.closed)
          isWanted = options.statCheck?.call(stream, stat, headers, range) !== false && !stream.headersSent;
      } finally {
        if (!isWanted) close();
      }
      if (!isWanted) return;
      if (!stat.isFile()) return send(stream, fd, headers, options, null, Infinity, close);
      const start = Math.max(offset, 0);
      const size = Math.max(0, Math.min(stat.size - start, length < 0 ? Infinity : length));
      for (const name in headers) if (name.toLowerCase() === 'content-length') delete headers[name];
      headers['content-length'] = size;
      send(stream, fd, headers, options, start, size, close);
    });
  });
}

module.exports = { sendDescriptor, sendPath };
