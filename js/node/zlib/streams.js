// node:zlib's Transform streams.

const { nextTick } = require('core/loop');
const { Buffer } = require('node/buffer');
const { notBuilt } = require('node/internal/errors');
const { Transform, finished } = require('node/stream');
const { KINDS } = require('node/zlib/kinds');
const { configure, named, numberIn, toBuffer } = require('node/zlib/options');
const { MODES } = require('web/compression/coder');

/** @typedef {import('node/zlib/options').Options} Options */
/** @typedef {(error?: Error | null) => void} Done */

/** @typedef {{ kind: number, after?: () => void }} Flush */

/** Empty chunks that stand for a flush, and so keep its place among the writes. @type {WeakMap<object, Flush>} */
const flushes = new WeakMap();

class ZlibStream extends Transform {
  /** How many bytes of input have been used. */
  bytesWritten = 0;
  #mode;
  #settings;
  #options;
  /** Goes on with the current chunk once the reader wants more. @type {(() => void) | undefined} */
  #resume;

  /** @param {number} mode @param {Options} options */
  constructor(mode, options) {
    const settings = configure(mode, options);
    super({ ...options, flush: undefined, encoding: undefined, objectMode: false, writableObjectMode: false });
    this.#mode = mode;
    this.#settings = settings;
    this.#options = options;
  }

  /** @param {Uint8Array} chunk @param {string} _encoding @param {Done} done */
  _transform(chunk, _encoding, done) {
    const flush = chunk.length === 0 ? flushes.get(chunk) : undefined;
    this.#feed(chunk, flush?.kind ?? this.#settings.flush, done, flush?.after);
  }

  /** @param {Done} done */
  _flush(done) {
    const { coder, finishFlush } = this.#settings;
    // Node takes a stream that was never written to as empty, not as cut short.
    const isEmpty = this.bytesWritten === 0 && !coder.encodes;
    if (isEmpty) done();
    else this.#feed(undefined, finishFlush, done);
  }

  /** @param {Uint8Array | undefined} input @param {number} flush @param {Done} done @param {() => void} [after] */
  #feed(input, flush, done, after) {
    const { coder, chunkSize } = this.#settings;
    const resume = () => coder.advance(undefined, flush, stepped, chunkSize);
    /** @param {Error | null} error @param {Uint8Array} [piece] */
    const deliver = (error, piece) => {
      if (error || this.destroyed) return done(error && named(error));
      if (coder.hasMore) {
        this.#resume = resume;
        if (!piece || this.push(toBuffer(piece))) this.#continue();
        return undefined;
      }
      this.bytesWritten += (input?.length ?? 0) - coder.unread;
      if (piece) this.push(toBuffer(piece));
      if (coder.unread > 0) this.push(null);
      after?.();
      return done();
    };
    /** No output comes during the call of `write`, however quick the step was. @type {typeof deliver} */
    const stepped = (error, piece) => nextTick(deliver, error, piece);
    coder.advance(input, flush, stepped, chunkSize);
  }

  #continue() {
    const resume = this.#resume;
    this.#resume = undefined;
    if (!this.destroyed) resume?.();
  }

  _read() {
    this.#continue();
    super._read();
  }

  /** @param {Error | null} error @param {Done} done */
  _destroy(error, done) {
    this.#settings.coder.close();
    done(error);
  }

  /** @param {number | Done} [kind] @param {Done} [callback] */
  flush(kind, callback) {
    if (typeof kind === 'function') return this.#queueFlush({ kind: this.#fullFlush }, kind);
    return this.#queueFlush({ kind: numberIn(kind, 'kind', 0, 5, this.#fullFlush) }, callback);
  }

  get #fullFlush() {
    return this.#mode < MODES.BROTLI_DECODE ? 3 : 1;
  }

  /** @param {Flush} flush @param {Done} [callback] */
  #queueFlush(flush, callback) {
    if (!this.writableEnded) {
      const marker = Buffer.from(new ArrayBuffer(0));
      flushes.set(marker, flush);
      this.write(marker, callback);
    } else if (callback) {
      if (this.writableFinished) nextTick(callback);
      else this.once('end', callback);
    }
  }

  /** @param {unknown} level @param {unknown} strategy @param {Done} [callback] */
  params(level, strategy, callback) {
    const newLevel = numberIn(level, 'level', -1, 9, -1);
    if (numberIn(strategy, 'strategy', 0, 4, 0) !== 0) throw notBuilt('a change of strategy in zlib.params');
    this.#queueFlush({ kind: 2, after: () => this.#settings.coder.setLevel(newLevel) }, callback);
  }

  /** Starts a new compressed stream. No write may be in progress. */
  reset() {
    this.#settings.coder.close();
    this.#settings = configure(this.#mode, this.#options);
  }

  /** @param {Done} [callback] */
  close(callback) {
    if (callback) finished(this, callback);
    this.destroy();
  }
}

/** As in Node, each can be called without `new`. @param {string} name @param {number} mode */
function defineKind(name, mode) {
  /** @param {Options} [options] @returns {ZlibStream} */
  function Kind(options) {
    return Reflect.construct(ZlibStream, [mode, options ?? {}], new.target ?? Kind);
  }
  Object.setPrototypeOf(Kind.prototype, ZlibStream.prototype);
  Object.setPrototypeOf(Kind, ZlibStream);
  return Object.defineProperty(Kind, 'name', { value: name });
}

const classes = Object.fromEntries(KINDS.map(([name, mode]) => [name, defineKind(name, mode)]));

module.exports = { classes };
