// One compression or decompression in progress, under CompressionStream, node:zlib and HTTP bodies alike.

const native = binding('compression');

/** These numbers are also in Node's `zlib.constants`. */
const MODES = {
  DEFLATE: 1,
  INFLATE: 2,
  GZIP: 3,
  GUNZIP: 4,
  DEFLATERAW: 5,
  INFLATERAW: 6,
  UNZIP: 7,
  BROTLI_DECODE: 8,
  BROTLI_ENCODE: 9,
  ZSTD_COMPRESS: 10,
  ZSTD_DECOMPRESS: 11,
};

/** The modes that compress and that decompress each format. */
const FORMATS = {
  brotli: [MODES.BROTLI_ENCODE, MODES.BROTLI_DECODE],
  deflate: [MODES.DEFLATE, MODES.INFLATE],
  'deflate-raw': [MODES.DEFLATERAW, MODES.INFLATERAW],
  gzip: [MODES.GZIP, MODES.GUNZIP],
  zstd: [MODES.ZSTD_COMPRESS, MODES.ZSTD_DECOMPRESS],
};

/** @typedef {keyof typeof FORMATS} Format */
/** @typedef {Uint8Array<ArrayBuffer> | undefined} Piece */

/** The most that one step of a stream gives, however much its input expands. */
const PIECE_BYTES = 256 * 1024;
/** Input up to these sizes takes less time than is worth a trip to the I/O pool. */
const SMALL_TO_COMPRESS = 16 * 1024;
const SMALL_TO_DECOMPRESS = 64 * 1024;
/** After this much work on its own thread a coder takes one step on the pool, so that the loop gets a turn. */
const INLINE_BYTES = 1024 * 1024;

const ENCODERS = Object.values(FORMATS).map(([encoder]) => encoder);

class Coder {
  /** The last step stopped at its limit: step again, without input. */
  hasMore = false;
  hasEnded = false;
  /** Bytes of input not used. Unless `hasMore`, they lay beyond the end of the compressed data. */
  unread = 0;
  /** The `flush` that says that no input will follow. */
  finish;
  encodes;
  #handle;
  #smallInput;
  #inlineWork = 0;

  /**
   * @param {number} mode
   * @param {boolean} allowsMembers whether one gzip member or zstd frame may follow another
   * @param {number[]} [parameters] keys and values in turn
   * @param {Uint8Array} [dictionary]
   */
  constructor(mode, allowsMembers, parameters = [], dictionary = undefined) {
    this.#handle = native.create(mode, parameters, dictionary, allowsMembers);
    this.encodes = ENCODERS.includes(mode);
    this.finish = mode < MODES.BROTLI_DECODE ? 4 : 2;
    // These save input up, and may then work on all of it for long.
    const isSlow = mode === MODES.BROTLI_ENCODE || (mode === MODES.ZSTD_COMPRESS && parameters.length > 0);
    if (isSlow) this.#smallInput = -1;
    else this.#smallInput = this.encodes ? SMALL_TO_COMPRESS : SMALL_TO_DECOMPRESS;
  }

  /** Works on this thread. @param {Uint8Array | undefined} input @param {number} flush @returns {Piece} */
  step(input, flush, limit = PIECE_BYTES) {
    return this.#note(native.step(this.#handle, input, flush, limit), flush);
  }

  /**
   * Works on this thread if that is quick, and then calls `done` at once. Otherwise works on the I/O pool.
   * @param {Uint8Array | undefined} input
   * @param {number} flush
   * @param {(error: Error | null, piece?: Piece) => void} done
   * @param {number} [limit] for a step on the pool
   */
  advance(input, flush, done, limit = PIECE_BYTES) {
    const size = input === undefined ? this.unread : input.length;
    if (size > this.#smallInput || this.#inlineWork > INLINE_BYTES) {
      this.#inlineWork = 0;
      native.stepOnPool(this.#handle, input, flush, limit, (error, step) => {
        if (error) done(error);
        else if (this.#isCutShort(step, flush)) done(cutShort());
        else done(null, this.#note(step, flush));
      });
      return;
    }
    /** @type {Piece} */
    let piece;
    try {
      piece = this.step(input, flush, Math.min(limit, PIECE_BYTES));
    } catch (error) {
      done(/** @type {Error} */ (error));
      return;
    }
    this.#inlineWork += size + (piece?.length ?? 0);
    done(null, piece);
  }

  /** @param {CompressionStep} step @param {number} flush */
  #isCutShort(step, flush) {
    return flush === this.finish && !this.encodes && !step[1] && !step[2];
  }

  /** @param {CompressionStep} step @param {number} flush */
  #note(step, flush) {
    if (this.#isCutShort(step, flush)) throw cutShort();
    this.hasMore = step[1];
    this.hasEnded = step[2];
    this.unread = step[3];
    return step[0];
  }

  /** For deflate, after a flush. @param {number} level */
  setLevel(level) {
    native.setLevel(this.#handle, level);
  }

  /** Frees its memory without waiting for a collection. */
  close() {
    native.close(this.#handle);
  }
}

const cutShort = () => Object.assign(new Error('unexpected end of file'), { errno: -5, code: 'Z_BUF_ERROR' });

/** The web's form of a coder's error. @param {Error & { code?: string }} cause */
const asTypeError = (cause) =>
  Object.assign(new TypeError(`The compressed data is not valid: ${cause.message}`, { cause }), { code: cause.code });

module.exports = { Coder, FORMATS, MODES, asTypeError };
