// Reading a whole stream of bytes.

const anyContext = require('base/any-context');
const { ByteReadable } = require('web/streams/byte-readable');
const { Deferred, soon } = require('web/streams/promises');
const { EMPTY, Reader } = require('web/streams/readable');

/**
 * A read request that asks again until the stream ends.
 * @template T
 * @extends {Deferred<T>}
 */
class Collector extends Deferred {
  /** @type {Uint8Array[]} */
  #chunks = [];
  #reader;
  #convert;

  /** @param {Reader} reader @param {(bytes: Uint8Array<ArrayBuffer>) => T} convert */
  constructor(reader, convert) {
    super();
    this.#reader = reader;
    this.#convert = convert;
  }

  pump = () => {
    for (let chunk = this.#reader.take(); chunk !== EMPTY; chunk = this.#reader.take()) if (!this.#keep(chunk)) return;
    this.#reader.wait(this);
  };

  /** @param {unknown} chunk */
  #keep(chunk) {
    if (!anyContext.isUint8Array(chunk)) {
      this.reject(new TypeError('The stream gave a chunk that is not a Uint8Array'));
      return false;
    }
    // A script's source may write over a chunk once it has been read. A byte stream has taken its chunks away.
    const isOurs = this.#reader.stream instanceof ByteReadable;
    if (chunk.length > 0) this.#chunks.push(isOurs ? chunk : new Uint8Array(chunk));
    return true;
  }

  /** @param {unknown} chunk */
  chunk(chunk) {
    if (this.#keep(chunk)) soon(this.pump);
  }

  close() {
    try {
      this.resolve(this.#convert(join(this.#chunks)));
    } catch (error) {
      this.reject(error);
    }
  }

  /** @param {unknown} reason */
  error(reason) {
    this.reject(reason);
  }
}

/** @param {Uint8Array[]} chunks */
function join(chunks) {
  if (chunks.length === 1 && chunks[0].length === chunks[0].buffer.byteLength) {
    return /** @type {Uint8Array<ArrayBuffer>} */ (chunks[0]);
  }
  const bytes = new Uint8Array(chunks.reduce((total, chunk) => total + chunk.length, 0));
  let offset = 0;
  for (const chunk of chunks) {
    bytes.set(chunk, offset);
    offset += chunk.length;
  }
  return bytes;
}

/**
 * @template T
 * @param {import('web/streams/readable').Readable} stream @param {(bytes: Uint8Array<ArrayBuffer>) => T} convert
 */
function collectBytes(stream, convert) {
  const collector = new Collector(new Reader(stream), convert);
  collector.pump();
  return collector.promise;
}

module.exports = { collectBytes };
