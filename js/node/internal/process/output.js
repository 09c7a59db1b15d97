// `process.stdout` and `process.stderr`.

const { agent } = require('core/agent');
const { nextTick } = require('core/loop');
const { streams, writeDirectly } = require('base/stdio');
const { Writable } = require('node/internal/stream/writable');
const { WritableState } = require('node/internal/stream/writable-state');

const OPTIONS = { decodeStrings: false };

/** Writes synchronously to a descriptor, which it never closes. */
class OutputStream extends Writable {
  _isStdio = true;

  /** @param {number} fd */
  constructor(fd) {
    super(OPTIONS);
    this.fd = fd;
  }

  /** Plain text has nothing to wait for, so it skips the stream's bookkeeping. @type {(...args: any[]) => boolean} */
  write(chunk, encoding, callback) {
    const isPlain = typeof chunk === 'string' && encoding === undefined && callback === undefined;
    const { corked, defaultEncoding } = /** @type {InstanceType<typeof WritableState>} */ (this._writableState);
    if (!isPlain || corked > 0 || defaultEncoding !== 'utf8') return super.write(chunk, encoding, callback);
    try {
      writeDirectly(this.fd, chunk);
      return true;
    } catch (error) {
      if (!this.#endIfUnheard(error)) this.destroy(/** @type {Error} */ (error));
      return false;
    }
  }

  /** @param {string | Uint8Array} chunk @param {string} encoding @param {(error?: any) => void} callback */
  _write(chunk, encoding, callback) {
    const isEncoded = typeof chunk === 'string' && encoding !== 'utf8';
    try {
      writeDirectly(this.fd, isEncoded ? require('node/buffer').Buffer.from(chunk, encoding) : chunk);
    } catch (error) {
      this.#endIfUnheard(error);
      return callback(error);
    }
    callback();
  }

  /** `pipe` listens for an error only to emit it again. @type {(name: string | symbol, ...args: any[]) => boolean} */
  emit(name, ...args) {
    return (name === 'error' && this.#endIfUnheard(args[0])) || super.emit(name, ...args);
  }

  /** Ends the program if the reader has gone and nobody listens for that. Returns whether it is so. @param {unknown} error */
  #endIfUnheard(error) {
    const { isBrokenPipe, loseReader } = require('base/failed-output');
    if (!isBrokenPipe(this.fd, error) || this.listenerCount('error') > 0) return false;
    loseReader();
    return true;
  }

  /**
   * The descriptor outlives a pipeline that ends or destroys its stream.
   * @type {(error: any, callback: Function) => void}
   */
  _destroy(error, callback) {
    callback(error);
    nextTick(() => (this._writableState = new WritableState(OPTIONS, this)));
  }
}

/** @param {1 | 2} fd */
function openOutput(fd) {
  const isTerminal = !agent.output?.[fd] && binding('terminal').isTerminal(fd);
  const stream = isTerminal ? new (require('node/tty').WriteStream)(fd) : new OutputStream(fd);
  streams[fd] = { stream, write: stream.write };
  return stream;
}

module.exports = { OutputStream, openOutput };
