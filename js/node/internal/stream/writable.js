// stream.Writable: the public face of a WritableState.

const { nextTick } = require('core/loop');
const { Stream, callable, streamError, checkEncoding, SET_LATER } = require('node/internal/stream/base');
const lifecycle = require('node/internal/stream/lifecycle');
const { WritableState } = require('node/internal/stream/writable-state');

/** @typedef {import('node/internal/stream/base').Done} Done */
/** @typedef {import('node/internal/stream/base').Options} Options */

const SET_UP_WRITING = Symbol('setUpWriting');

class WritableMethods extends Stream {
  /** @type {InstanceType<typeof WritableState>} */
  _writableState = SET_LATER;

  /** @param {Options} options @param {boolean} duplex */
  [SET_UP_WRITING](options, duplex) {
    this._writableState = new WritableState(options, this, duplex);
    if (typeof options.write === 'function') this._write = options.write;
    if (typeof options.writev === 'function') {
      /** @type {((writes: { chunk: any, encoding?: string }[], done: Done) => void) | undefined} */
      this._writev = options.writev;
    }
    if (typeof options.final === 'function') Reflect.set(this, '_final', options.final);
  }

  /** @param {any} stream @param {Options} [options] @returns {WritableMethods} */
  static fromWeb(stream, options) {
    return require('node/internal/stream/web').writableFromWeb(stream, options);
  }

  /** @param {any} stream @returns {any} */
  static toWeb(stream) {
    return require('node/internal/stream/web').writableToWeb(stream);
  }

  /** @param {any} chunk @param {string | undefined} encoding @param {Done} done @returns {void} */
  _write(chunk, encoding, done) {
    if (!this._writev) throw streamError('ERR_METHOD_NOT_IMPLEMENTED', '_write()');
    this._writev([{ chunk, encoding }], done);
  }

  /** @param {any} error @param {Done} done @returns {void} */
  _destroy(error, done) {
    done(error);
  }

  /** @param {unknown} chunk @param {string | Done} [encoding] @param {Done} [callback] @returns {boolean} */
  write(chunk, encoding, callback) {
    if (typeof encoding === 'function') return this._writableState.write(chunk, undefined, encoding) === true;
    return this._writableState.write(chunk, encoding, callback) === true;
  }

  /** @param {unknown} [chunk] @param {string | Done} [encoding] @param {unknown} [callback] @returns {this} */
  end(chunk, encoding, callback) {
    if (typeof chunk === 'function') [chunk, encoding, callback] = [null, undefined, chunk];
    else if (typeof encoding === 'function') [encoding, callback] = [undefined, encoding];
    const state = this._writableState;
    const outcome = chunk != null && state.write(chunk, /** @type {string | undefined} */ (encoding), undefined);
    if (state.corked > 0) {
      state.corked = 1;
      this.uncork();
    }
    state.end(typeof outcome === 'boolean' ? null : outcome, callback);
    return this;
  }

  cork() {
    this._writableState.corked++;
  }

  uncork() {
    const state = this._writableState;
    if (state.corked > 0 && --state.corked === 0) state.dispatch();
  }

  /** @param {string} encoding @returns {this} */
  setDefaultEncoding(encoding) {
    this._writableState.defaultEncoding = checkEncoding(
      typeof encoding === 'string' ? encoding.toLowerCase() : encoding,
    );
    return this;
  }

  /** @returns {any} */
  pipe() {
    lifecycle.fail(this, streamError('ERR_STREAM_CANNOT_PIPE'));
  }

  /** @param {unknown} [error] @param {Done} [callback] @returns {this} */
  destroy(error, callback) {
    const state = this._writableState;
    if (!state.destroyed && state.hasWaiting) nextTick(() => state.rejectWaiting());
    lifecycle.destroy(this, error, callback);
    return this;
  }

  /** @returns {Promise<unknown>} */
  [Symbol.asyncDispose]() {
    return lifecycle.dispose(this, this.writableFinished);
  }

  /** @param {unknown} error */
  [Symbol.for('nodejs.rejection')](error) {
    this.destroy(error);
  }

  get writable() {
    const state = this._writableState;
    return !!state && state.writable !== false && !state.destroyed && !state.errored && !(state.ending || state.ended);
  }

  set writable(value) {
    if (this._writableState) this._writableState.writable = Boolean(value);
  }

  get destroyed() {
    return this._writableState?.destroyed ?? false;
  }

  set destroyed(value) {
    if (this._writableState) this._writableState.destroyed = value;
  }

  get writableAborted() {
    const state = this._writableState;
    return state.writable !== false && Boolean(state.destroyed || state.errored) && !state.finished;
  }

  get writableNeedDrain() {
    const state = this._writableState;
    return !!state && state.needDrain && !state.destroyed && !state.ending;
  }

  get closed() {
    return this._writableState?.closed ?? false;
  }
  get errored() {
    return this._writableState?.errored ?? null;
  }
  get writableBuffer() {
    return this._writableState?.getBuffer();
  }
  get writableCorked() {
    return this._writableState?.corked ?? 0;
  }
  get writableEnded() {
    return this._writableState?.ending ?? false;
  }
  get writableFinished() {
    return this._writableState?.finished ?? false;
  }
  get writableHighWaterMark() {
    return this._writableState?.highWaterMark;
  }
  get writableLength() {
    return this._writableState?.length;
  }
  get writableObjectMode() {
    return this._writableState?.objectMode ?? false;
  }
}

const inherits = Function.prototype[Symbol.hasInstance];

const Writable = callable(WritableMethods, function Writable(options) {
  if (!(this instanceof Writable)) return Reflect.construct(Writable, [options]);
  Stream.call(this, options);
  WritableMethods.prototype[SET_UP_WRITING].call(this, options ?? {}, false);
  return lifecycle.begin(/** @type {any} */ (this), options ?? {});
});
Object.assign(Writable, { WritableState });

// A Duplex inherits from Readable, yet counts as a Writable.
Object.defineProperty(Writable, Symbol.hasInstance, {
  /** @param {any} value */
  value(value) {
    return inherits.call(this, value) || (this === Writable && value?._writableState instanceof WritableState);
  },
});

module.exports = { Writable, SET_UP_WRITING };
