// Headers and bodies on their way between scripts and sockets, for the client and the server alike.

const native = binding('net');

/** @typedef {import('web/fetch/body').BodyFeed} BodyFeed */

/** @param {import('web/fetch/header-list').RawHeaders} headers */
function toHeaderBlock(headers) {
  if (typeof headers === 'string') return headers;
  let block = '';
  for (let at = 0; at < headers.length; at += 2) block += `${headers[at]}:${headers[at + 1]}\n`;
  return block;
}

/** @template T @param {string | Uint8Array | T} body @returns {body is string | Uint8Array} */
const isWhole = (body) => typeof body === 'string' || ArrayBuffer.isView(body);

/** @param {Error} cause @param {string} [message] */
const networkError = (cause, message = 'fetch failed') => new TypeError(message, { cause });

/** A body that is still arriving. @implements {BodyFeed} */
class SocketFeed {
  /** Null once it is over. @type {Resource | null} */
  #reader;
  /** @type {{ reason: unknown } | null} */
  #failure = null;
  /** @type {((reason: unknown) => void) | null} */
  #rejectRead = null;
  /** Called once, with the cause if the network failed. @type {((cause?: Error) => void) | undefined} */
  onEnd;
  /** @type {((byteCount: number) => void) | undefined} */
  onData;

  /** @param {Resource} reader */
  constructor(reader) {
    this.#reader = reader;
  }

  async read() {
    const bytes = await this.#read(false);
    return bytes.length === 0 ? null : bytes;
  }

  readAll() {
    return this.#read(true);
  }

  /** @param {boolean} whole @returns {Promise<Uint8Array>} */
  #read(whole) {
    if (this.#failure !== null) return Promise.reject(this.#failure.reason);
    const reader = this.#reader;
    if (reader === null) return Promise.resolve(new Uint8Array());
    return new Promise((resolve, reject) => {
      this.#rejectRead = reject;
      native.read(reader, whole, (cause, bytes, isLast) => {
        if (cause !== undefined) return this.cancel(networkError(cause, 'terminated'), cause);
        this.#rejectRead = null;
        this.onData?.(bytes.length);
        if (isLast) this.#end();
        resolve(bytes);
      });
    });
  }

  /** This read and all later ones fail with `reason`. @param {unknown} reason @param {Error} [cause] */
  cancel(reason, cause) {
    if (this.#reader === null) return;
    native.cancelRead(this.#reader);
    this.#failure = { reason };
    this.#rejectRead?.(reason);
    this.#end(cause);
  }

  /** @param {Error} [cause] */
  #end(cause) {
    if (this.#reader === null) return;
    this.#reader = null;
    this.onEnd?.(cause);
  }
}

/** Nobody is left to hear that cancelling failed. @param {BodyFeed} feed @param {unknown} [reason] */
function discard(feed, reason) {
  Promise.try(() => feed.cancel(reason)).catch(() => {});
}

/**
 * A pipe that is filled from `feed` as fast as it is emptied.
 * @param {BodyFeed} feed
 * @param {(error: unknown) => void} onFailure the feed has failed, so the message is cut off
 * @param {() => unknown} onUnwanted the peer takes no more; returns the reason to cancel the feed with
 */
function pipeFrom(feed, onFailure, onUnwanted) {
  let isOpen = true;
  /** @type {((value?: unknown) => void) | undefined} */
  let resume;
  const pipe = native.createPipe((stillOpen) => {
    isOpen = stillOpen;
    if (!isOpen) discard(feed, onUnwanted());
    resume?.();
  });
  async function fill() {
    while (isOpen) {
      const chunk = await feed.read();
      if (chunk === null) return native.endPipe(pipe, true);
      if (isOpen && !native.writePipe(pipe, chunk)) await new Promise((resolve) => (resume = resolve));
    }
  }
  fill().catch((error) => {
    native.endPipe(pipe, false);
    if (isOpen) onFailure(error);
  });
  return pipe;
}

module.exports = { toHeaderBlock, isWhole, networkError, SocketFeed, discard, pipeFrom };
