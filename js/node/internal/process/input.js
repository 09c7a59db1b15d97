// `process.stdin`.

const { agent } = require('core/agent');
const { hold, release } = require('core/loop');
const { Readable } = require('node/internal/stream/readable');

const native = binding('terminal');

/** What a pipe holds. */
const CHUNK_SIZE = 65536;

/** Reads a descriptor: a pipe or terminal when the loop finds it ready, a file through the I/O pool. */
class InputStream extends Readable {
  #isWatching = false;
  #isReferenced = true;
  /** Paused by a script, as opposed to not yet started: it then lets the agent end. */
  #isStopped = false;
  #wantsData = false;
  /** @type {Uint8Array | undefined} */
  #spare;

  /** @param {number} fd @param {object} [options] */
  constructor(fd, options) {
    super(options);
    this.fd = fd;
    this.on('pause', () => this.#stop(true));
    this.on('resume', () => this.#stop(false));
  }

  _read() {
    this.#wantsData = true;
    if (this.#isWatching || (this.#isStopped && this.listenerCount('readable') === 0)) return;
    this.#isWatching = native.watchInput(this.fd, () => this.#readReady());
    if (this.#isWatching) {
      if (this.#isReferenced) hold();
      return;
    }
    this.#wantsData = false;
    binding('fs').read((error, count) => this.#deliver(error, count), this.fd, -1, this.#buffer(), 0, CHUNK_SIZE);
  }

  /** @param {any} error @param {(error: any) => void} callback */
  _destroy(error, callback) {
    this.#unwatch();
    callback(error);
  }

  ref() {
    if (this.#isWatching && !this.#isReferenced) hold();
    this.#isReferenced = true;
    return this;
  }

  unref() {
    if (this.#isWatching && this.#isReferenced) release();
    this.#isReferenced = false;
    return this;
  }

  /** @param {boolean} isStopped */
  #stop(isStopped) {
    this.#isStopped = isStopped;
    if (isStopped) this.#unwatch();
    else if (this.#wantsData && !this.destroyed) this._read();
  }

  #unwatch() {
    if (!this.#isWatching) return;
    this.#isWatching = false;
    native.unwatchInput(this.fd);
    if (this.#isReferenced) release();
  }

  #buffer() {
    return (this.#spare ??= require('node/buffer').Buffer.allocUnsafeSlow(CHUNK_SIZE));
  }

  #readReady() {
    if (!this.#wantsData) return this.#unwatch();
    let count;
    try {
      count = binding('fs').read(undefined, this.fd, -1, this.#buffer(), 0, CHUNK_SIZE);
    } catch (error) {
      if (/** @type {SystemError} */ (error).code !== 'EAGAIN') this.#deliver(error, 0);
      return;
    }
    this.#wantsData = false;
    this.#deliver(null, count);
  }

  /** @param {any} error @param {number} count */
  #deliver(error, count) {
    if (error) return void this.destroy(error);
    if (count === 0) {
      this.#unwatch();
      return void this.push(null);
    }
    const chunk = this.#buffer().subarray(0, count);
    // A small chunk is copied, so that it does not keep a whole buffer alive.
    const isSmall = count < CHUNK_SIZE / 2;
    if (!isSmall) this.#spare = undefined;
    this.push(isSmall ? require('node/buffer').Buffer.from(chunk) : chunk);
  }
}

function openInput() {
  if (!agent.traits.ownsProcess) return agent.input?.() ?? Readable.from([], { objectMode: false });
  return native.isTerminal(0) ? new (require('node/tty').ReadStream)(0) : new InputStream(0);
}

module.exports = { InputStream, openInput };
