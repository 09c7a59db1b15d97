// The forms in which node:tls takes and gives bytes.

const { invalidType, invalidValue, nodeError } = require('base/errors');
const { Buffer } = require('node/buffer');

/** Shares the view's memory. @param {ArrayBufferView} view */
const asBuffer = (view) => Buffer.from(view.buffer, view.byteOffset, view.byteLength);

/** @param {unknown} value @param {string} name */
function checkView(value, name) {
  if (!ArrayBuffer.isView(value)) throw invalidType(name, 'an instance of Buffer, TypedArray, or DataView', value);
  return asBuffer(value);
}

/** @param {unknown} value @param {string} name */
function textOrView(value, name) {
  if (typeof value === 'string') return Buffer.from(value);
  if (ArrayBuffer.isView(value)) return asBuffer(value);
  throw invalidType(name, 'of type string or an instance of Buffer, TypedArray, or DataView', value);
}

/** @param {string} protocol @param {number} index */
function encodeProtocol(protocol, index) {
  const name = Buffer.from(protocol);
  if (name.length === 0) throw invalidValue(`protocols[${index}]`, protocol, 'must be a non-empty string');
  if (name.length > 255) {
    const limit = `It must be <= 255. Received ${name.length}`;
    const message = `The byte length of the protocol at index ${index} exceeds the maximum length. ${limit}`;
    throw nodeError(RangeError, 'ERR_OUT_OF_RANGE', message);
  }
  return [Buffer.of(name.length), name];
}

/** A list of protocols as ALPN sends it, each after its length. @param {unknown} protocols */
function encodeProtocols(protocols) {
  if (Array.isArray(protocols)) return Buffer.concat(protocols.flatMap(encodeProtocol));
  if (!ArrayBuffer.isView(protocols)) return undefined;
  const list = Buffer.from(asBuffer(protocols));
  let end = 0;
  while (list[end] > 0) end += list[end] + 1;
  if (end !== list.length) throw invalidValue('ALPNProtocols', protocols, 'must have each name after its length');
  return list;
}

module.exports = { asBuffer, checkView, textOrView, encodeProtocols };
