// `fs.Utf8Stream`: a writer for logs, which gathers small writes into large ones.

const anyContext = require('base/any-context');
const { nextTick } = require('core/loop');
const { checkInteger, checkType, invalidType, invalidValue, nodeError } = require('base/errors');
const { Queue } = require('base/queue');
const { Buffer } = require('node/buffer');
const EventEmitter = require('node/events');
const { toFd, toSwitch } = require('node/internal/fs/arguments');
const { inSteps } = require('node/internal/fs/forms');
const { clearInterval, setInterval, setTimeout } = require('web/timers');

/**
 * @typedef {import('node/internal/fs/forms').Operation} Operation
 * @typedef {Generator<[Operation, ...unknown[]], void, any>} Steps
 * @typedef {{ parts: any[], size: number, rest?: Uint8Array }} Batch `rest` is what a short or failed write left
 */

const BATCH_SIZE = 16384;
const RETRY_MILLISECONDS = 100;
const FUNCTIONS = 'open close write fsync mkdir openSync writeSync fsyncSync mkdirSync'.split(' ');

/** @param {string} message */
const invalidState = (message) => nodeError(Error, 'ERR_INVALID_STATE', `Invalid state: ${message}`);

/** @type {Operation} */
const pause = (done) =>
  done
    ? setTimeout(done, RETRY_MILLISECONDS)
    : Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, RETRY_MILLISECONDS);

/** @param {any} options */
function toSettings(options) {
  checkType(options, 'object', 'options');
  const { contentMode = 'utf8', mode, retryEAGAIN = () => true, fs: own = {} } = options;
  if (contentMode !== 'utf8' && contentMode !== 'buffer') throw invalidValue('options.contentMode', contentMode);
  checkType(retryEAGAIN, 'function', 'options.retryEAGAIN');
  checkType(own, 'object', 'options.fs');
  for (const name of FUNCTIONS) if (own[name] !== undefined) checkType(own[name], 'function', `options.fs.${name}`);
  const [minLength, maxLength, maxWrite, periodicFlush] = ['minLength', 'maxLength', 'maxWrite', 'periodicFlush'].map(
    (name) => (checkInteger(options[name] ?? 0, `options.${name}`, 0, 2 ** 32 - 1), Number(options[name] ?? 0)),
  );
  const batchSize = maxWrite || BATCH_SIZE;
  if (minLength >= batchSize) {
    const message = `The argument 'minLength' should be smaller than maxWrite (${batchSize}). Received ${minLength}`;
    throw nodeError(RangeError, 'ERR_INVALID_ARG_VALUE', message);
  }
  const [sync, fsync, mkdir] = ['sync', 'fsync', 'mkdir'].map((name) => toSwitch(options, name));
  const append = toSwitch(options, 'append', true);
  const sizes = { minLength, maxLength, batchSize, periodicFlush };
  return { ...sizes, append, contentMode, fsync, mkdir, mode, own, retryEAGAIN, sync };
}

class Utf8Stream extends EventEmitter {
  #settings;
  #fd = -1;
  /** @type {string | undefined} */
  #file;
  /** @type {InstanceType<typeof Queue<Batch>>} */
  #batches = new Queue();
  /** The last batch, while it can grow. @type {Batch | undefined} */
  #gathering;
  /** In bytes, of all that waits. */
  #length = 0;
  /** Opening, writing, flushing and closing take turns. @type {(() => Steps)[]} */
  #jobs = [];
  #isBusy = false;
  #isWriteQueued = false;
  #isDrainQueued = false;
  #isEnding = false;
  #isDestroyed = false;
  #timer;

  /** @param {any} [options] */
  constructor(options = {}) {
    super();
    const { periodicFlush } = (this.#settings = toSettings(options));
    const target = options.fd ?? options.dest;
    if (typeof target === 'number') {
      this.#fd = toFd(target);
      nextTick(() => this.emit('ready'));
    } else if (typeof target !== 'string') {
      throw invalidType('fd', 'one of type number or string', target);
    } else if (this.#settings.sync) {
      inSteps(undefined, this.#open(target));
    } else {
      this.#file = target;
      this.#queue(() => this.#open(target));
    }
    if (periodicFlush) this.#timer = setInterval(() => this.flush(), periodicFlush).unref();
  }

  static {
    const names = /** @type {const} */ (['append', 'contentMode', 'fsync', 'maxLength', 'minLength', 'mkdir', 'mode']);
    for (const name of /** @type {const} */ ([...names, 'periodicFlush', 'sync'])) {
      Object.defineProperty(this.prototype, name, {
        configurable: true,
        /** @this {Utf8Stream} */
        get() {
          return this.#settings[name];
        },
      });
    }
  }

  get fd() {
    return this.#fd;
  }

  get file() {
    return this.#file;
  }

  get writing() {
    return this.#isBusy;
  }

  /** A function of node:fs, or the script's own, in the form that the step needs. @type {Operation} */
  #call = (done, name, ...args) => {
    const key = done || name === 'close' ? name : `${name}Sync`;
    const call = this.#settings.own[key] ?? require('node/fs')[key];
    if (done) return call(...args, done);
    return name === 'close'
      ? call(...args, (/** @type {any} */ error) => error && this.emit('error', error))
      : call(...args);
  };

  /** @param {() => Steps} job */
  #queue(job) {
    this.#jobs.push(job);
    this.#runJobs();
  }

  #runJobs() {
    const job = this.#isBusy ? undefined : this.#jobs.shift();
    if (job === undefined) return;
    this.#isBusy = true;
    /** @param {unknown} [error] */
    const finish = (error) => {
      this.#isBusy = false;
      if (error) this.emit('error', error);
      this.#runJobs();
    };
    if (!this.#settings.sync) return void inSteps(finish, job());
    try {
      inSteps(undefined, job());
    } catch (error) {
      return finish(error);
    }
    finish();
  }

  /** @param {string} file @returns {Steps} */
  *#open(file) {
    const { append, mkdir, mode, sync } = this.#settings;
    if (mkdir) yield [this.#call, 'mkdir', require('node/path').dirname(file), { recursive: true }];
    const previous = this.#fd;
    this.#fd = yield [this.#call, 'open', file, append ? 'a' : 'w', mode];
    this.#file = file;
    if (previous > 2) yield [this.#call, 'close', previous];
    if (sync) nextTick(() => this.emit('ready'));
    else this.emit('ready');
  }

  /** Writes batches until `keep` bytes or fewer are left. What fails stays for the next try. @param {number} keep @returns {Steps} */
  *#writeDownTo(keep) {
    const { contentMode, fsync, retryEAGAIN } = this.#settings;
    const batches = this.#batches;
    while (this.#fd >= 0 && !this.#isDestroyed && batches.length > 0 && (this.#length > keep || batches.peek().rest)) {
      const batch = batches.shift();
      if (batch === this.#gathering) this.#gathering = undefined;
      const bytes =
        batch.rest ?? (contentMode === 'utf8' ? Buffer.from(batch.parts.join('')) : Buffer.concat(batch.parts));
      // Halves of a surrogate pair in two writes were counted apart.
      this.#length -= batch.size - bytes.length;
      /** @param {Uint8Array} rest */
      const putBack = (rest) => batches.unshift({ parts: [], size: rest.length, rest });
      let count;
      try {
        count = (yield [this.#call, 'write', this.#fd, bytes]) ?? bytes.length;
      } catch (error) {
        putBack(bytes);
        const isBlocked = ['EAGAIN', 'EBUSY'].includes(/** @type {SystemError} */ (error).code);
        if (!isBlocked || !retryEAGAIN(error, bytes.length, this.#length - bytes.length)) throw error;
        yield [pause];
        continue;
      }
      this.#length -= count;
      if (count < bytes.length) putBack(bytes.subarray(count));
      this.emit('write', count);
      if (fsync) yield* this.#saveToDisk();
    }
  }

  /** @returns {Steps} */
  *#saveToDisk() {
    try {
      if (this.#fd >= 0) yield [this.#call, 'fsync', this.#fd];
    } catch (error) {
      // A pipe or a terminal has no disk.
      if (/** @type {SystemError} */ (error).code !== 'EINVAL') throw error;
    }
  }

  /** @returns {Steps} */
  *#writeGathered() {
    try {
      yield* this.#writeDownTo(Math.max(this.#settings.minLength - 1, 0));
    } finally {
      this.#isWriteQueued = false;
    }
    this.#announceDrain();
  }

  #announceDrain() {
    if (this.#isDrainQueued) return;
    this.#isDrainQueued = true;
    // After the job has given up its turn, so that a listener may call `flushSync`.
    nextTick(nextTick, () => {
      this.#isDrainQueued = false;
      if (!this.#isEnding) this.emit('drain');
    });
  }

  #checkOpen() {
    if (this.#isDestroyed) throw invalidState('Utf8Stream is destroyed');
  }

  /** @param {any} data */
  write(data) {
    this.#checkOpen();
    const { batchSize, contentMode, maxLength, minLength } = this.#settings;
    if (contentMode === 'utf8') checkType(data, 'string', 'data');
    else if (!anyContext.isUint8Array(data)) throw invalidType('data', 'an instance of Buffer', data);
    const size = Buffer.byteLength(data);
    if (maxLength && this.#length + size > maxLength) this.emit('drop', data);
    else {
      if (!this.#gathering || this.#gathering.size + size > batchSize) {
        this.#batches.push((this.#gathering = { parts: [], size: 0 }));
      }
      this.#gathering.parts.push(data);
      this.#gathering.size += size;
      this.#length += size;
      if (this.#length >= minLength && !this.#isWriteQueued) {
        this.#isWriteQueued = true;
        this.#queue(() => this.#writeGathered());
      }
    }
    return this.#length < Math.max(minLength, batchSize);
  }

  /** @param {((error?: unknown) => void) | undefined} callback @returns {Steps} */
  *#flush(callback) {
    try {
      yield* this.#writeDownTo(0);
      if (callback && !this.#settings.fsync) yield* this.#saveToDisk();
    } catch (error) {
      if (!callback) throw error;
      return nextTick(callback, error);
    }
    if (callback) nextTick(callback);
    return this.#announceDrain();
  }

  /** @param {(error?: unknown) => void} [callback] */
  flush(callback) {
    if (callback != null) checkType(callback, 'function', 'cb');
    if (this.#isDestroyed && callback) return callback(invalidState('Utf8Stream is destroyed'));
    this.#checkOpen();
    return this.#queue(() => this.#flush(callback));
  }

  /** A write that is under way cannot be waited for, so this writes only what comes after it. */
  flushSync() {
    this.#checkOpen();
    if (this.#fd < 0) throw invalidState('Invalid file descriptor');
    inSteps(undefined, this.#writeDownTo(0));
    inSteps(undefined, this.#saveToDisk());
  }

  /** @param {string} [file] */
  reopen(file = this.#file) {
    this.#checkOpen();
    if (this.#isEnding) return;
    if (this.#file === undefined || file === undefined) {
      throw nodeError(Error, 'ERR_OPERATION_FAILED', 'Unable to reopen a file descriptor: give the stream a file');
    }
    this.#queue(() => this.#open(file));
  }

  /** @returns {Steps} */
  *#close() {
    this.#isDestroyed = true;
    clearInterval(this.#timer);
    if (this.#fd < 0) return;
    try {
      yield* this.#saveToDisk();
    } finally {
      if (this.#fd > 2) yield [this.#call, 'close', this.#fd];
    }
  }

  /** @param {boolean} writesAll @returns {Steps} */
  *#finish(writesAll) {
    try {
      if (writesAll) yield* this.#writeDownTo(0);
    } finally {
      yield* this.#close();
    }
    nextTick(() => {
      if (writesAll && this.#length === 0) this.emit('finish');
      this.emit('close');
    });
  }

  end() {
    this.#checkOpen();
    if (this.#isEnding) return;
    this.#isEnding = true;
    this.#queue(() => this.#finish(true));
  }

  /** Drops what has not been written. */
  destroy() {
    this.#isDestroyed = true;
    if (this.#isEnding) return;
    this.#isEnding = true;
    this.#queue(() => this.#finish(false));
  }

  [Symbol.dispose]() {
    this.destroy();
  }
}

module.exports = { Utf8Stream };
