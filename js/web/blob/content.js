// The bytes of a Blob. Scripts never see these buffers, so blobs, bodies and agents can share them.

const { encodeUtf8, NO_BYTES } = require('web/encoding');

const text = binding('text');
const sharing = () => require('web/blob/sharing');

/** A buffer of their own for all the bytes. @param {readonly Uint8Array[]} chunks */
function concatBytes(chunks) {
  let length = 0;
  for (const chunk of chunks) length += chunk.length;
  const bytes = new Uint8Array(text.allocate(length));
  let offset = 0;
  for (const chunk of chunks) {
    if (chunk.length > 0) bytes.set(chunk, offset);
    offset += chunk.length;
  }
  return bytes;
}

/** Below this length, copying a text is cheaper than sharing its bytes. */
const SHORT_TEXT = 4096;

/** Neighbouring chunks are joined up to this length, so that a blob made of many small ones has few. */
const SHORT_CHUNK = 4096;

/** The chunks of nested blobs, in order. They may nest to any depth. @param {(Uint8Array | BlobState)[]} parts */
function flatten(parts) {
  /** @type {Uint8Array[]} */
  const chunks = [];
  /** @type {Uint8Array[]} */
  let run = [];
  let runLength = 0;
  function endRun() {
    if (run.length > 0) chunks.push(run.length === 1 ? run[0] : concatBytes(run));
    run = [];
    runLength = 0;
  }
  const stack = parts.toReversed();
  for (let part; (part = stack.pop()) !== undefined;) {
    if (part instanceof BlobState) {
      const inner = typeof part.content === 'string' ? part.chunks() : part.content;
      for (let i = inner.length - 1; i >= 0; i--) stack.push(inner[i]);
    } else {
      if (runLength + part.length > SHORT_CHUNK) endRun();
      run.push(part);
      runLength += part.length;
    }
  }
  endRun();
  return chunks;
}

class BlobState {
  #size;
  /** Whether the content has other blobs in it. They are flattened on first use, so appending takes constant time. */
  #isNested = false;

  /**
   * @param {string | (Uint8Array | BlobState)[]} content a text is encoded only when its bytes are needed
   * @param {string} type @param {number} [size] of a text, if it is known
   */
  constructor(content, type, size = -1) {
    this.#size = size;
    this.content = content;
    this.type = type;
    if (typeof content === 'string') return;
    this.#size = 0;
    for (const part of content) {
      this.#isNested ||= part instanceof BlobState;
      this.#size += part instanceof BlobState ? part.size : part.length;
    }
  }

  get size() {
    if (this.#size < 0) this.#size = text.utf8Length(/** @type {string} */ (this.content));
    return this.#size;
  }

  chunks() {
    if (typeof this.content === 'string') {
      const bytes = encodeUtf8(this.content);
      this.content = [bytes];
      this.#size = bytes.length;
    } else if (this.#isNested) this.content = flatten(this.content);
    this.#isNested = false;
    return /** @type {Uint8Array[]} */ (this.content);
  }

  /** All the bytes, for reading only. */
  whole() {
    const chunks = this.chunks();
    return chunks.length === 1 ? chunks[0] : chunks.length === 0 ? NO_BYTES : concatBytes(chunks);
  }

  /** All the bytes, for a script to keep. */
  copy() {
    return typeof this.content === 'string' ? encodeUtf8(this.content) : concatBytes(this.chunks());
  }

  /** @param {number} start @param {number} end */
  slice(start, end) {
    const chunks = [];
    let offset = 0;
    for (const chunk of this.chunks()) {
      if (offset >= end) break;
      if (offset + chunk.length > start) chunks.push(chunk.subarray(Math.max(start - offset, 0), end - offset));
      offset += chunk.length;
    }
    return chunks;
  }

  /** The content in a form that structured clone does not copy. */
  share() {
    const { content } = this;
    return typeof content === 'string' && content.length < SHORT_TEXT
      ? content
      : this.chunks().map(sharing().shareChunk);
  }

  /** @param {string | import('web/blob/sharing').SharedChunk[]} shared @param {string} type */
  static adopt(shared, type) {
    return new BlobState(typeof shared === 'string' ? shared : shared.map(sharing().adoptChunk), type);
  }
}

module.exports = { BlobState, concatBytes };
