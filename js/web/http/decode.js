// Undoes a response's Content-Encoding, a bounded piece at a time and only as it is read.

const { discard, isWhole, networkError } = require('web/http/wire');
const { concatBytes } = require('web/blob/content');
const { Coder, MODES } = require('web/compression/coder');
const { encodeUtf8 } = require('web/encoding');

/** @typedef {import('web/fetch/body').BodyFeed} BodyFeed */

const MAX_LAYERS = 5;
/** A few kilobytes can decode to more than the machine has. Streaming needs no limit. */
const MAX_WHOLE_BYTES = 256 * 1024 * 1024;

const DECODERS = new Map([
  ['gzip', MODES.GUNZIP],
  ['x-gzip', MODES.GUNZIP],
  ['deflate', MODES.INFLATE],
  ['br', MODES.BROTLI_DECODE],
  ['zstd', MODES.ZSTD_DECOMPRESS],
]);

/** @param {string} code @param {string} message */
const refusal = (code, message) => networkError(Object.assign(new Error(message), { code }), 'terminated');

/** @param {Uint8Array | null} bytes @returns {BodyFeed} */
function feedOnce(bytes) {
  const chunks = [bytes];
  return { read: async () => chunks.pop() ?? null, cancel() {} };
}

/** @implements {BodyFeed} */
class DecodingFeed {
  #source;
  #mode;
  /** Made for the first bytes: an empty body is valid in any encoding. @type {Coder | undefined} */
  #coder;
  #isOver = false;
  /** @type {{ reason: unknown } | undefined} */
  #failure;

  /** @param {BodyFeed} source @param {number} mode */
  constructor(source, mode) {
    this.#source = source;
    this.#mode = mode;
  }

  /** @returns {Promise<Uint8Array | null>} */
  async read() {
    for (;;) {
      const input = this.#isOver || this.#coder?.hasMore ? undefined : await this.#source.read();
      if (this.#failure !== undefined) throw this.#failure.reason;
      if (this.#isOver) return null;
      if (input?.length === 0) continue;
      if (input) this.#coder ??= this.#coderFor(input);
      const piece = this.#coder && (await this.#advance(this.#coder, input));
      if (input === null && !this.#coder?.hasMore) this.#close();
      if (piece) return piece;
    }
  }

  /**
   * Many servers send "deflate" without its zlib wrapper, whose first byte names method 8.
   * @param {Uint8Array} start
   */
  #coderFor(start) {
    return new Coder(this.#mode === MODES.INFLATE && (start[0] & 0x0f) !== 8 ? MODES.INFLATERAW : this.#mode, true);
  }

  /**
   * @param {Coder} coder
   * @param {Uint8Array | null | undefined} input null at the end
   * @returns {Promise<Uint8Array | undefined>}
   */
  #advance(coder, input) {
    return new Promise((resolve) =>
      coder.advance(input ?? undefined, input === null ? coder.finish : 0, (error, piece) => {
        if (error) this.cancel(networkError(error, 'terminated'));
        resolve(piece);
      }),
    );
  }

  async readAll() {
    const pieces = [];
    let length = 0;
    for (let piece = await this.read(); piece !== null; piece = await this.read()) {
      pieces.push(piece);
      length += piece.length;
      if (length > MAX_WHOLE_BYTES) {
        this.cancel(refusal('ERR_BODY_TOO_LARGE', `The decoded body is larger than ${MAX_WHOLE_BYTES} bytes`));
      }
    }
    return pieces.length === 1 ? pieces[0] : concatBytes(pieces);
  }

  #close() {
    this.#isOver = true;
    this.#coder?.close();
  }

  /** This read and all later ones fail with `reason`. @param {unknown} reason */
  cancel(reason) {
    this.#failure ??= { reason };
    this.#close();
    discard(this.#source, reason);
  }
}

/**
 * A body with any encoding that is unknown stays as it is.
 * @param {string | Uint8Array | BodyFeed} body
 * @param {string} header
 */
function decodeBody(body, header) {
  const names = header
    .toLowerCase()
    .split(',')
    .map((name) => name.trim())
    .filter((name) => name !== 'identity' && name !== '');
  const modes = names.flatMap((name) => DECODERS.get(name) ?? []);
  if (modes.length === 0 || modes.length < names.length) return body;
  const source = isWhole(body) ? feedOnce(typeof body === 'string' ? encodeUtf8(body) : body) : body;
  const feed = modes.slice(-MAX_LAYERS).reduceRight((inner, mode) => new DecodingFeed(inner, mode), source);
  if (modes.length > MAX_LAYERS) feed.cancel(refusal('ERR_HTTP_PROTOCOL', `The body has over ${MAX_LAYERS} encodings`));
  return feed;
}

module.exports = { decodeBody };
