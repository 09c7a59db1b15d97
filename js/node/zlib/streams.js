// node:zlib's Transform streams.

const { lazyProperty } = require('core/lazy');
const { nextTick } = require('core/loop');
const { Buffer } = require('node/buffer');
const { nodeError, notBuilt } = require('base/errors');
const { Transform, finished } = require('node/stream');
const { Handle } = require('node/zlib/handle');
const { KINDS } = require('node/zlib/kinds');
const { configure, named, numberIn, toBuffer, toInput, trailingJunk } = require('node/zlib/options');
const { stepWhole } = require('node/zlib/whole');
const { MODES } = require('web/compression/coder');

/** @typedef {import('node/zlib/options').Options} Options */
/** @typedef {(error?: Error | null) => void} Done */

/** @typedef {{ kind: number, after?: () => void }} Flush */

const DEFAULT_CHUNK = 16384;

/** Empty chunks that stand for a flush, and so keep its place among the writes. @type {WeakMap<object, Flush>} */
const flushes = new WeakMap();

/** Makes a Transform of an object that exists already, so that `Inflate.call(this)` works. @param {object} target */
function initialize(target, /** @type {Options} */ options) {
  Reflect.apply(Transform, target, [options]);
  return target;
}
initialize.prototype = Transform.prototype;

/** @typedef {new (target: object, options: Options) => InstanceType<typeof Transform>} Initializer */

class ZlibStream extends /** @type {Initializer} */ (/** @type {unknown} */ (initialize)) {
  /** How many bytes of input have been used. */
  bytesWritten = 0;
  /** @type {Handle | null} */
  _handle = new Handle(() => this.#settings.coder);
  _chunkSize = DEFAULT_CHUNK;
  _outOffset = 0;
  #mode;
  #settings;
  #options;
  /** Goes on with the current chunk once the reader wants more. @type {(() => void) | undefined} */
  #resume;
  #isFeeding = false;
  /** Data came after the end of the compressed stream, and the rest is dropped. */
  #isPastEnd = false;

  /** @param {object} target becomes the stream @param {number} mode @param {Options} options */
  constructor(target, mode, options) {
    const settings = configure(mode, options);
    super(target, { ...options, flush: undefined, encoding: undefined, objectMode: false, writableObjectMode: false });
    this.#mode = mode;
    this.#settings = settings;
    this.#options = options;
    this._chunkSize = settings.chunkSize ?? DEFAULT_CHUNK;
    lazyProperty(this, '_outBuffer', () => Buffer.alloc(this._chunkSize));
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
    if (this.#isPastEnd) return done();
    this.#isFeeding = true;
    const { coder, chunkSize } = this.#settings;
    const resume = () => coder.advance(undefined, flush, stepped, chunkSize);
    /** @param {Error | null} error @param {Uint8Array} [piece] */
    const deliver = (error, piece) => {
      this.#isFeeding = coder.hasMore;
      if (error || this.destroyed) return done(error && named(error));
      if (coder.hasMore) {
        this.#resume = resume;
        if (!piece || this.push(toBuffer(piece))) this.#continue();
        return undefined;
      }
      this.bytesWritten += (input?.length ?? 0) - coder.unread;
      if (piece) this.push(toBuffer(piece));
      const junk = trailingJunk(this.#settings);
      this.#isPastEnd = coder.unread > 0;
      if (this.#isPastEnd && !junk) this.push(null);
      after?.();
      return done(junk);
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
    this._handle = null;
    done(error);
  }

  /** Not documented by Node, but `tar` compresses with it. @param {unknown} chunk @param {number} flush */
  _processChunk(chunk, flush) {
    const input = toInput(chunk, 'chunk');
    const output = stepWhole(this.#settings, input, flush);
    this.bytesWritten += input.length - this.#settings.coder.unread;
    return output;
  }

  /** @param {number | Done} [kind] @param {Done} [callback] */
  flush(kind, callback) {
    if (typeof kind === 'function') return this.#queueFlush({ kind: this.#fullFlush }, kind);
    return this.#queueFlush({ kind: numberIn(kind, 'kind', 0, this.#settings.lastFlush, this.#fullFlush) }, callback);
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

  /** Starts a new compressed stream. */
  reset() {
    if (this.#isFeeding) {
      throw nodeError(Error, 'ERR_INVALID_STATE', 'Cannot reset zlib stream while a write is in progress');
    }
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
  /** @this {unknown} @param {Options} [options] @returns {ZlibStream} */
  function Kind(options) {
    return new ZlibStream(this instanceof Kind ? this : Object.create(Kind.prototype), mode, options ?? {});
  }
  Object.setPrototypeOf(Kind.prototype, ZlibStream.prototype);
  Object.setPrototypeOf(Kind, Transform);
  return Object.defineProperty(Kind, 'name', { value: name });
}

const classes = Object.fromEntries(KINDS.map(([name, mode]) => [name, defineKind(name, mode)]));

module.exports = { classes };
