// How the bytes of a Blob reach another agent without a copy: through a SharedArrayBuffer on the same memory.
// Blobs themselves keep an ArrayBuffer, since only the size of one prompts the garbage collector.

const { agent } = require('core/agent');

const { twin } = binding('storage');

/** The key names the memory in every agent. @typedef {{ key: string, shared: ArrayBufferLike }} Sharing */
/** @typedef {[key: string, shared: ArrayBufferLike, offset: number, length: number]} SharedChunk */

/** @type {WeakMap<ArrayBufferLike, Sharing>} */
const sharings = new WeakMap();
/** By key, so that memory which arrives twice is counted once. @type {Map<string, WeakRef<ArrayBufferLike>>} */
const buffers = new Map();
let sweepAt = 64;
let lastKey = 0;

/** @param {ArrayBufferLike} buffer @param {Sharing} sharing */
function remember(buffer, sharing) {
  sharings.set(buffer, sharing);
  if (buffers.set(sharing.key, new WeakRef(buffer)).size >= sweepAt) {
    for (const [key, known] of buffers) if (known.deref() === undefined) buffers.delete(key);
    sweepAt = 2 * buffers.size + 64;
  }
  return sharing;
}

/** @param {Uint8Array} chunk @returns {SharedChunk} */
function shareChunk({ buffer, byteOffset, length }) {
  const { key, shared } =
    sharings.get(buffer) ?? remember(buffer, { key: `${agent.id}.${++lastKey}`, shared: twin(buffer) });
  return [key, shared, byteOffset, length];
}

/** @param {SharedChunk} chunk */
function adoptChunk([key, shared, offset, length]) {
  let buffer = buffers.get(key)?.deref();
  if (buffer === undefined) remember((buffer = twin(shared)), { key, shared });
  return new Uint8Array(buffer, offset, length);
}

module.exports = { shareChunk, adoptChunk };
