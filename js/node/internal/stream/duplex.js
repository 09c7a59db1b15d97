// Streams with both sides: Duplex, Transform and PassThrough.

const { nextTick } = require('core/loop');
const { Stream, callable, streamError } = require('node/internal/stream/base');
const { begin } = require('node/internal/stream/lifecycle');
const { Readable, SET_UP_READING } = require('node/internal/stream/readable');
const { Writable, SET_UP_WRITING } = require('node/internal/stream/writable');

/** @typedef {import('node/internal/stream/base').Done} Done */
/** @typedef {import('node/internal/stream/base').Options} Options */
/** @typedef {(error?: unknown, output?: unknown) => void} Transformed */
/** @typedef {InstanceType<typeof Writable>} WriteSide */

/** Writable's members are copied in below. @type {(new () => InstanceType<typeof Readable> & WriteSide)} */
const BothSides = /** @type {any} */ (Readable);

class DuplexMethods extends BothSides {
  /** @type {boolean | undefined} */
  allowHalfOpen;

  /** @param {unknown} source @returns {DuplexMethods} */
  static from(source) {
    return require('node/internal/stream/compose').duplexFrom(source, 'body');
  }

  /** @param {any} pair @param {Options} [options] @returns {DuplexMethods} */
  static fromWeb(pair, options) {
    return require('node/internal/stream/web').duplexFromWeb(pair, options);
  }

  /** @param {any} stream @param {Options} [options] @returns {any} */
  static toWeb(stream, options) {
    return require('node/internal/stream/web').duplexToWeb(stream, options);
  }
}

for (const [key, member] of Object.entries(Object.getOwnPropertyDescriptors(Writable.prototype))) {
  if (key === 'destroy' || !(key in Readable.prototype)) Object.defineProperty(DuplexMethods.prototype, key, member);
}
Object.defineProperty(DuplexMethods.prototype, 'destroyed', {
  configurable: true,
  get() {
    return Boolean(this._readableState?.destroyed && this._writableState?.destroyed);
  },
  set(value) {
    if (this._readableState && this._writableState)
      this._readableState.destroyed = this._writableState.destroyed = value;
  },
});

const Duplex = callable(DuplexMethods, function Duplex(given) {
  if (!(this instanceof Duplex)) return Reflect.construct(Duplex, [given]);
  const options = given ?? {};
  const stream = /** @type {DuplexMethods} */ (this);
  Stream.call(stream, options);
  Readable.prototype[SET_UP_READING].call(stream, options, true);
  Writable.prototype[SET_UP_WRITING].call(stream, options, true);
  stream.allowHalfOpen = options.allowHalfOpen !== false;
  if (options.readable === false)
    Object.assign(stream._readableState, { readable: false, ended: true, endEmitted: true });
  if (options.writable === false) {
    Object.assign(stream._writableState, { writable: false, ending: true, ended: true, finished: true });
  }
  return begin(stream, options);
});

class TransformMethods extends Duplex {
  /** The callback of a write whose output has filled the read side. @type {Done | null} */
  _heldWrite = null;

  /** @param {any} _chunk @param {string | undefined} _encoding @param {Transformed} _done @returns {void} */
  _transform(_chunk, _encoding, _done) {
    throw streamError('ERR_METHOD_NOT_IMPLEMENTED', '_transform()');
  }

  /** @param {unknown} chunk @param {string | undefined} encoding @param {Done} done */
  _write(chunk, encoding, done) {
    const output = this._readableState;
    const before = output.length;
    this._transform(chunk, encoding, (error, result) => {
      if (error) return done(error);
      if (result != null) this.push(result);
      // After push(null), `end` must get out before more input is taken.
      if (output.ended) nextTick(done);
      else if (this._writableState.ended || output.length === before || output.length < output.highWaterMark) done();
      else this._heldWrite = done;
    });
  }

  _read() {
    const done = this._heldWrite;
    this._heldWrite = null;
    done?.();
  }

  /** @param {Done} done */
  _final(done) {
    flush(this, done);
  }
}

/** @param {TransformMethods & { _flush?: (done: Transformed) => void }} stream @param {Done} done */
function flush(stream, done) {
  /** @type {Transformed} */
  const finish = (error, result) => {
    if (error) return done(error);
    if (result != null) stream.push(result);
    stream.push(null);
    done();
  };
  if (typeof stream._flush === 'function' && !stream.destroyed) stream._flush(finish);
  else finish();
}

/** A subclass with its own `_final` must still be flushed. @this {TransformMethods} */
function flushAfterOwnFinal() {
  if (this._final !== TransformMethods.prototype._final) flush(this, (error) => error && this.destroy(error));
}

const Transform = callable(TransformMethods, function Transform(options) {
  if (!(this instanceof Transform)) return Reflect.construct(Transform, [options]);
  // A read side that buffers nothing asks for no buffering on the write side either.
  const unbuffered = options?.highWaterMark == null && options?.readableHighWaterMark === 0;
  Duplex.call(this, unbuffered ? { ...options, writableHighWaterMark: options?.writableHighWaterMark || 0 } : options);
  const stream = /** @type {TransformMethods & { _flush?: unknown }} */ (this);
  stream._readableState.sync = false;
  stream._heldWrite = null;
  if (typeof options?.transform === 'function') stream._transform = options.transform;
  if (typeof options?.flush === 'function') stream._flush = options.flush;
  return void stream.on('prefinish', flushAfterOwnFinal);
});

class PassThroughMethods extends Transform {
  /** @param {unknown} chunk @param {string | undefined} _encoding @param {Transformed} done */
  _transform(chunk, _encoding, done) {
    done(null, chunk);
  }
}

const PassThrough = callable(PassThroughMethods, function PassThrough(options) {
  if (!(this instanceof PassThrough)) return Reflect.construct(PassThrough, [options]);
  return void Transform.call(this, options);
});

/** Two streams, each of which reads what is written to the other. @param {Options} [options] */
function duplexPair(options) {
  /** For each end, the callback of the write that its peer is waiting on. @type {(Done | null)[]} */
  const held = [null, null];
  /** @type {DuplexMethods[]} */
  const ends = [0, 1].map(
    (own) =>
      new Duplex({
        ...options,
        read() {
          const done = held[own];
          held[own] = null;
          done?.();
        },
        /** @type {WriteSide['_write']} */
        write(chunk, _encoding, done) {
          if (chunk.length === 0) return nextTick(done);
          held[1 - own] = done;
          ends[1 - own].push(chunk);
        },
        /** @param {Done} done */
        final(done) {
          ends[1 - own].on('end', done).push(null);
        },
      }),
  );
  return ends;
}

module.exports = { Duplex, Transform, PassThrough, duplexPair };
