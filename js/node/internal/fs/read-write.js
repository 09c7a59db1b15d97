// `read`, `write` and their vectored forms, with the many ways that Node lets their arguments be given.

const { INT32_MAX, bufferClass, toData, toInteger } = require('node/internal/fs/arguments');

const native = binding('fs');
const errors = () => require('base/errors');

/** @typedef {import('node/internal/fs/forms').Done} Done */

/** Wherever the descriptor now is. */
const CURRENT = -1;
const DEFAULT_READ_SIZE = 16384;

/** Callbacks get the buffer back after the count. @param {Done} done @param {unknown} buffer @returns {Done} */
const returning = (done, buffer) => done && ((error, count) => done(error, count ?? 0, buffer));

/** @param {unknown} position @param {number} length */
function toReadPosition(position, length) {
  if (typeof position === 'bigint') {
    const last = 2n ** 63n - 1n - BigInt(length);
    if (position >= -1n && position <= last) return position;
    throw errors().outOfRange('position', `>= -1 && <= ${last}`, position);
  }
  if (position == null) return CURRENT;
  if (typeof position !== 'number') throw errors().invalidType('position', 'of type bigint or integer', position);
  return toInteger(position, 'position', CURRENT, Number.MAX_SAFE_INTEGER);
}

/** Anything that is not a position means the current one. @param {any} position @returns {number | bigint} */
const toLaxPosition = (position) =>
  (Number.isSafeInteger(position) || typeof position === 'bigint') && position >= 0 ? position : CURRENT;

/** @param {ArrayBufferView} buffer @param {number} offset @param {number} length */
function checkLength(buffer, offset, length) {
  if (length < 0) throw errors().outOfRange('length', '>= 0', length);
  if (offset + length > buffer.byteLength)
    throw errors().outOfRange('length', `<= ${buffer.byteLength - offset}`, length);
}

/**
 * @param {Done} done
 * @param {number} fd
 * @param {any} buffer
 * @param {any} offset
 * @param {any} length
 * @param {any} position
 */
function read(done, fd, buffer, offset, length, position) {
  if (
    done &&
    offset === undefined &&
    !ArrayBuffer.isView(buffer) &&
    (buffer === undefined || typeof buffer === 'object')
  ) {
    [buffer, offset] = [buffer?.buffer ?? bufferClass().alloc(DEFAULT_READ_SIZE), buffer];
  }
  if (!ArrayBuffer.isView(buffer)) {
    throw errors().invalidType('buffer', 'an instance of Buffer, TypedArray, or DataView', buffer);
  }
  if (typeof offset === 'object' && offset !== null) ({ offset, length, position } = offset);
  offset = toInteger(offset ?? 0, 'offset', 0, Number.MAX_SAFE_INTEGER);
  length = (length ?? Math.min(buffer.byteLength - offset, INT32_MAX)) | 0;
  if (length !== 0) {
    if (buffer.byteLength === 0) throw errors().invalidValue('buffer', buffer, 'is empty and cannot be written');
    checkLength(buffer, offset, length);
  }
  return native.read(returning(done, buffer), fd, toReadPosition(position, length), buffer, offset, length);
}

/**
 * A string is followed by a position and an encoding, in place of the offset and length.
 * @param {Done} done @param {number} fd @param {unknown} data
 * @param {any} offset @param {any} length @param {any} position
 */
function write(done, fd, data, offset, length, position) {
  if (!ArrayBuffer.isView(data)) {
    const encoded = toData(data, typeof length === 'string' ? length : undefined, 'buffer');
    if (typeof encoded === 'string') return native.writeText(returning(done, data), fd, toLaxPosition(offset), encoded);
    return native.write(returning(done, data), fd, toLaxPosition(offset), [encoded]);
  }
  if (typeof offset === 'object' && offset !== null) ({ offset, length, position } = offset);
  offset = toInteger(offset ?? 0, 'offset', 0, Number.MAX_SAFE_INTEGER);
  if (offset > data.byteLength) throw errors().outOfRange('offset', `<= ${data.byteLength}`, offset);
  if (typeof length !== 'number') length = data.byteLength - offset;
  checkLength(data, offset, length);
  toInteger(length, 'length', 0, INT32_MAX);
  return native.write(returning(done, data), fd, toLaxPosition(position), data, offset, length);
}

/**
 * @param {Done} done
 * @param {typeof native.read} call
 * @param {number} fd
 * @param {unknown} buffers
 * @param {unknown} position
 */
function vectored(done, call, fd, buffers, position) {
  if (!Array.isArray(buffers) || !buffers.every(ArrayBuffer.isView)) {
    throw errors().invalidType('buffers', 'an ArrayBufferView[]', buffers);
  }
  return call(returning(done, buffers), fd, toLaxPosition(position), buffers);
}

module.exports = { read, vectored, write };
