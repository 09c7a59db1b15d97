// stream.Readable: the public face of a ReadableState.

const { nextTick } = require('core/loop');
const { Stream, callable, streamError, SET_LATER } = require('node/internal/stream/base');
const lifecycle = require('node/internal/stream/lifecycle');
const { ReadableState } = require('node/internal/stream/readable-state');

/** @typedef {import('node/internal/stream/base').Done} Done */
/** @typedef {import('node/internal/stream/base').Options} Options */
/** @typedef {(...args: any[]) => any} Listener */

const SET_UP_READING = Symbol('setUpReading');

class ReadableMethods extends Stream {
  /** @type {InstanceType<typeof ReadableState>} */
  _readableState = SET_LATER;

  /** @param {Options} options @param {boolean} duplex */
  [SET_UP_READING](options, duplex) {
    this._readableState = new ReadableState(options, this, duplex);
    if (typeof options.read === 'function') this._read = options.read;
  }

  /** @param {any} source @param {Options} [options] @returns {ReadableMethods} */
  static from(source, options) {
    return require('node/internal/stream/from').readableFrom(source, options);
  }

  /** @param {any} stream @param {Options} [options] @returns {ReadableMethods} */
  static fromWeb(stream, options) {
    return require('node/internal/stream/web').readableFromWeb(stream, options);
  }

  /** @param {any} stream @param {Options} [options] @returns {any} */
  static toWeb(stream, options) {
    return require('node/internal/stream/web').readableToWeb(stream, options);
  }

  /** @param {any} old @param {Options} [options] @returns {ReadableMethods} */
  static wrap(old, options) {
    /** @type {(error: unknown, done: Done) => void} */
    const destroy = (error, done) => {
      require('node/internal/stream/status').abandon(old, error);
      done(error);
    };
    return new Readable({ objectMode: old.readableObjectMode ?? old.objectMode ?? true, ...options, destroy }).wrap(
      old,
    );
  }

  /** @param {number} _size @returns {void} */
  _read(_size) {
    throw streamError('ERR_METHOD_NOT_IMPLEMENTED', '_read()');
  }

  /** @param {any} error @param {Done} done @returns {void} */
  _destroy(error, done) {
    done(error);
  }

  /** @param {unknown} chunk @param {string} [encoding] @returns {boolean} */
  push(chunk, encoding) {
    return this._readableState.push(chunk, encoding);
  }

  /** @param {unknown} chunk @param {string} [encoding] @returns {boolean} */
  unshift(chunk, encoding) {
    return this._readableState.unshift(chunk, encoding);
  }

  /** @param {any} [size] @returns {any} */
  read(size) {
    if (size !== undefined && !Number.isInteger(size)) size = Number.parseInt(size, 10);
    return this._readableState.read(Number.isNaN(size) ? undefined : size);
  }

  /** @param {string} encoding @returns {this} */
  setEncoding(encoding) {
    this._readableState.decodeAs(encoding);
    return this;
  }

  /** @returns {this} */
  pause() {
    const state = this._readableState;
    if (state.destroyed) return this;
    if (state.flowing !== false) {
      state.flowing = false;
      this.emit('pause');
    }
    state.paused = true;
    return this;
  }

  /** @returns {this} */
  resume() {
    if (!this._readableState.destroyed) this._readableState.resume();
    return this;
  }

  isPaused() {
    return this._readableState.paused === true || this._readableState.flowing === false;
  }

  /** @param {any} destination @param {{ end?: boolean }} [options] @returns {any} */
  pipe(destination, options) {
    return require('node/internal/stream/pipe').pipe(this, destination, options);
  }

  /** @param {any} [destination] @returns {this} */
  unpipe(destination) {
    const { pipes } = this._readableState;
    const index = pipes.indexOf(destination);
    if (destination && index < 0) return this;
    const removed = destination ? pipes.splice(index, 1) : pipes.splice(0);
    if (removed.length > 0 && pipes.length === 0) this.pause();
    for (const each of removed) each.emit('unpipe', this, { hasUnpiped: false });
    return this;
  }

  /** Feeds this stream from one that only emits `data` and `end`. @param {any} old @returns {this} */
  wrap(old) {
    require('node/internal/stream/pipe').feedFromLegacy(this, old);
    return this;
  }

  /** @param {string | symbol} name @param {Listener} listener @returns {this} */
  on(name, listener) {
    super.on(name, listener);
    const state = this._readableState;
    if (name === 'data') {
      state.readableListening = this._events.readable !== undefined;
      if (state.flowing !== false) this.resume();
    } else if (name === 'readable' && !state.endEmitted && !state.readableListening) {
      state.readableListening = state.needReadable = true;
      state.flowing = state.emittedReadable = false;
      if (state.length > 0) state.announceSoon();
      else if (!state.reading) nextTick(() => this.read(0));
    }
    return this;
  }

  /** @param {string | symbol} name @param {Listener} listener @returns {this} */
  removeListener(name, listener) {
    super.removeListener(name, listener);
    if (name === 'readable') nextTick(ReadableState.reviewListeners, this._readableState);
    return this;
  }

  /** @param {[name?: string | symbol]} args @returns {this} */
  removeAllListeners(...args) {
    super.removeAllListeners(...args);
    if (args[0] === 'readable' || args[0] === undefined) nextTick(ReadableState.reviewListeners, this._readableState);
    return this;
  }

  /** @param {unknown} [error] @param {Done} [callback] @returns {this} */
  destroy(error, callback) {
    lifecycle.destroy(this, error, callback);
    return this;
  }

  /** @param {{ destroyOnReturn?: boolean }} [options] @returns {AsyncIterableIterator<any>} */
  iterator(options = {}) {
    require('base/errors').checkType(options, 'object', 'options');
    return require('node/internal/stream/iterator').iterate(this, options.destroyOnReturn !== false);
  }

  /** @returns {AsyncIterableIterator<any>} */
  [Symbol.asyncIterator]() {
    return require('node/internal/stream/iterator').iterate(this, true);
  }

  /** @returns {Promise<unknown>} */
  [Symbol.asyncDispose]() {
    return lifecycle.dispose(this, this.readableEnded);
  }

  /** @param {unknown} error */
  [Symbol.for('nodejs.rejection')](error) {
    this.destroy(error);
  }

  get readable() {
    const state = this._readableState;
    return !!state && state.readable !== false && !state.destroyed && !state.errorEmitted && !state.endEmitted;
  }

  set readable(value) {
    if (this._readableState) this._readableState.readable = Boolean(value);
  }

  get destroyed() {
    return this._readableState?.destroyed ?? false;
  }

  set destroyed(value) {
    if (this._readableState) this._readableState.destroyed = value;
  }

  get readableFlowing() {
    return this._readableState?.flowing;
  }

  set readableFlowing(value) {
    if (this._readableState) this._readableState.flowing = value;
  }

  get readableAborted() {
    const state = this._readableState;
    return state.readable !== false && Boolean(state.destroyed || state.errored) && !state.endEmitted;
  }

  get closed() {
    return this._readableState?.closed ?? false;
  }
  get errored() {
    return this._readableState?.errored ?? null;
  }
  get readableBuffer() {
    return this._readableState?.buffer;
  }
  get readableDidRead() {
    return this._readableState?.dataEmitted;
  }
  get readableEncoding() {
    return this._readableState?.encoding ?? null;
  }
  get readableEnded() {
    return this._readableState?.endEmitted ?? false;
  }
  get readableHighWaterMark() {
    return this._readableState?.highWaterMark;
  }
  get readableLength() {
    return this._readableState?.length;
  }
  get readableObjectMode() {
    return this._readableState?.objectMode ?? false;
  }
}

const methods = ReadableMethods.prototype;
Object.assign(methods, { addListener: methods.on, off: methods.removeListener });

const OPERATORS = /** @type {const} */ ([
  'compose',
  'drop',
  'every',
  'filter',
  'find',
  'flatMap',
  'forEach',
  'map',
  'reduce',
  'some',
  'take',
  'toArray',
]);

const Readable = callable(ReadableMethods, function Readable(options) {
  if (!(this instanceof Readable)) return Reflect.construct(Readable, [options]);
  Stream.call(this, options);
  methods[SET_UP_READING].call(this, options ?? {}, false);
  return lifecycle.begin(/** @type {any} */ (this), options ?? {});
});
Object.assign(Readable, { ReadableState });

for (const name of OPERATORS) {
  const { [name]: value } = {
    /** @param {unknown[]} args */
    [name](...args) {
      return Reflect.apply(require('node/internal/stream/operators')[name], undefined, [this, ...args]);
    },
  };
  Object.defineProperty(methods, name, { value, writable: true, configurable: true });
}

module.exports = { Readable, SET_UP_READING };
