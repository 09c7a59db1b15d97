// node:stream/consumers: all of a Node stream, web stream or async iterable, as one value.

const anyContext = require('base/any-context');
const { Buffer } = require('node/buffer');

/** @typedef {AsyncIterable<any>} Source */

/** Chunks convert as the parts of a Blob do. @param {Source} source @returns {Promise<Uint8Array<ArrayBuffer>>} */
async function bytes(source) {
  const { toBytes } = require('base/idl');
  const parts = [];
  for await (const chunk of source) {
    const isBinary = ArrayBuffer.isView(chunk) || anyContext.isArrayBuffer(chunk);
    if (isBinary) parts.push(toBytes(chunk, 'A chunk'));
    else parts.push(chunk?.[Symbol.toStringTag] === 'Blob' ? await chunk.bytes() : Buffer.from(`${chunk}`));
  }
  const whole = new Uint8Array(parts.reduce((length, part) => length + part.length, 0));
  let offset = 0;
  for (const part of parts) {
    whole.set(part, offset);
    offset += part.length;
  }
  return whole;
}

/** @param {Source} source */
const arrayBuffer = async (source) => (await bytes(source)).buffer;

/** @param {Source} source */
const buffer = async (source) => Buffer.from(await arrayBuffer(source));

/** @param {Source} source */
const blob = async (source) => new (require('web/blob').Blob)([await bytes(source)]);

/** @param {Source} source */
async function text(source) {
  const decoder = new (require('web/encoding').TextDecoder)();
  let whole = '';
  for await (const chunk of source)
    whole += typeof chunk === 'string' ? chunk : decoder.decode(chunk, { stream: true });
  return whole + decoder.decode();
}

/** @param {Source} source @returns {Promise<unknown>} */
const json = async (source) => JSON.parse(await text(source));

module.exports = { arrayBuffer, blob, buffer, bytes, json, text };
