// blob: URLs. Every agent can read them, and each lasts until it is revoked or its maker ends.

const { blobState } = require('web/blob');
const { parseHref } = require('web/url');

const native = binding('storage');

/** @param {unknown} blob */
function createObjectUrl(blob) {
  const state = blobState(blob);
  if (!state) throw new TypeError('URL.createObjectURL needs a Blob');
  const url = `blob:null/${require('web/crypto').crypto.randomUUID()}`;
  const { buffer, byteOffset, length } = state.whole();
  native.addObjectUrl(url, buffer, byteOffset, length, state.type);
  return url;
}

/** @param {string} url */
function revokeObjectUrl(url) {
  native.revokeObjectUrl(parseHref(url) ?? '');
}

/** The bytes are for reading only. @param {string} url */
function resolveObjectUrl(url) {
  const entry = native.findObjectUrl(url.split('#', 1)[0]);
  return entry && { bytes: new Uint8Array(entry[0], entry[1], entry[2]), type: entry[3] };
}

module.exports = { createObjectUrl, revokeObjectUrl, resolveObjectUrl };
