// Headers and bodies on their way between scripts and sockets, for the client and the server alike.

const anyContext = require('base/any-context');
const { queueMicrotask } = require('core/loop');
const { setTimeout } = require('web/timers');

const native = binding('net');

/** @typedef {import('web/fetch/body').BodyFeed} BodyFeed */

const INTEREST_MILLISECONDS = 1000;
/** A reason that costs no stack trace unless somebody does read. */
const UNWANTED = Symbol('unwanted');

/** Most messages have only the Content-Type that the last one had, and a string that is already flat crosses faster. */
let lone = { name: '', value: '', block: '' };

/** @param {import('web/fetch/header-list').RawHeaders} headers */
function toHeaderBlock(headers) {
  if (typeof headers === 'string') return headers;
  if (headers.length === 2 && headers[0] === lone.name && headers[1] === lone.value) return lone.block;
  let block = '';
  for (let at = 0; at < headers.length; at += 2) block += `${headers[at]}:${headers[at + 1]}\n`;
  if (headers.length === 2) lone = { name: headers[0], value: headers[1], block };
  return block;
}

/** @param {string} block @returns {string[][]} */
const headerPairs = (block) => Array.from(block.matchAll(/^([^:\n]+):([^\n]*)/gm), (match) => match.slice(1));

/** Bytes from the network, which are taken to be UTF-8, as part of a URL. @param {string} latin1 */
const escapeBytes = (latin1) =>
  latin1.replace(/[\x80-\xff]/g, (byte) => `%${byte.charCodeAt(0).toString(16).toUpperCase()}`);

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
  #readCount = 0;
  /** Called once, with the cause if the network failed. @type {((cause?: Error) => void) | undefined} */
  onEnd;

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
    if (this.#failure?.reason === UNWANTED) {
      return Promise.reject(new TypeError('The body was discarded, because it was unread when the response ended'));
    }
    if (this.#failure !== null) return Promise.reject(this.#failure.reason);
    const reader = this.#reader;
    if (reader === null) return Promise.resolve(new Uint8Array());
    return new Promise((resolve, reject) => {
      this.#rejectRead = reject;
      this.#readCount++;
      native.read(reader, whole, (cause, bytes, isLast) => {
        if (cause !== undefined) return this.cancel(networkError(cause, 'terminated'), cause);
        this.#rejectRead = null;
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

  /** Gives the body up if nobody has begun to read it, or as soon as its reader loses interest. */
  cancelWhenUnwanted(earlierCount = 0) {
    if (this.#reader === null) return;
    const count = this.#readCount;
    if (count === earlierCount && this.#rejectRead === null) this.cancel(UNWANTED);
    else setTimeout(() => this.cancelWhenUnwanted(count), INTEREST_MILLISECONDS).unref();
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

/** The Content-Length in a block, or Infinity if it has none, or NaN if that is no length. @param {string} headers */
function declaredLength(headers) {
  const lines = headers.match(/(?<=^content-length:).*/gm);
  if (lines === null) return Infinity;
  return lines.length === 1 && /^\d{1,15}$/.test(lines[0]) ? Number(lines[0]) : NaN;
}

/** @param {string} problem completes "The body ..." */
const lengthError = (problem) =>
  Object.assign(new TypeError(`The body ${problem}`), { code: 'ERR_HTTP_CONTENT_LENGTH_MISMATCH' });

/** Fills a pipe from a feed as fast as the socket empties it. */
class Piper {
  #feed;
  #onFailure;
  #isOpen = true;
  #wantsChunk = false;
  #isAsking = false;
  #length;
  #byteCount = 0;
  /**
   * The last byte of a declared length waits for the feed's end. With it the peer would take the message for whole.
   * @type {Uint8Array | undefined}
   */
  #lastByte;
  /** Called when it is over, however that came about. @type {(() => void) | undefined} */
  onEnd;

  /**
   * @param {BodyFeed} feed
   * @param {(error: unknown) => void} onFailure the feed has failed, so the message is cut off
   * @param {() => unknown} onUnwanted the peer takes no more; returns the reason to cancel the feed with
   * @param {number} length from `declaredLength`; a feed of any other length fails
   */
  constructor(feed, onFailure, onUnwanted, length) {
    this.#length = length;
    this.#feed = feed;
    this.#onFailure = onFailure;
    this.pipe = native.createPipe((isOpen) => {
      if (isOpen) return this.#ask();
      if (!this.#isOpen) return undefined;
      this.#isOpen = false;
      this.onEnd?.();
      return discard(feed, onUnwanted());
    });
    // Not at once: a failure must find the caller holding the pipe.
    queueMicrotask(() => (length >= 0 ? this.#ask() : this.error(lengthError('has an invalid Content-Length'))));
  }

  /** A stream's reader needs no promise for each chunk. It may answer at once, hence the loop. */
  #ask() {
    this.#wantsChunk = true;
    if (this.#isAsking) return;
    this.#isAsking = true;
    const feed = this.#feed;
    while (this.#wantsChunk && this.#isOpen) {
      this.#wantsChunk = false;
      if (feed.reader !== undefined) feed.reader.request(this);
      else feed.read().then(this.#take, this.#fail);
    }
    this.#isAsking = false;
  }

  #take = (/** @type {Uint8Array | null} */ chunk) => (chunk === null ? this.close() : this.chunk(chunk));
  #fail = (/** @type {unknown} */ error) => this.error(error);

  /** @param {unknown} chunk */
  chunk(chunk) {
    if (!anyContext.isUint8Array(chunk)) return this.error(new TypeError('A chunk of the body is not a Uint8Array'));
    this.#byteCount += chunk.length;
    if (this.#byteCount > this.#length) {
      return this.error(lengthError(`is longer than its Content-Length of ${this.#length}`));
    }
    const isLast = this.#byteCount === this.#length && chunk.length > 0;
    if (isLast) this.#lastByte = Uint8Array.of(chunk[chunk.length - 1]);
    if (this.#isOpen && native.writePipe(this.pipe, isLast ? chunk.subarray(0, -1) : chunk)) this.#ask();
    return undefined;
  }

  close() {
    if (!this.#isOpen) return;
    if (this.#length !== Infinity && this.#byteCount < this.#length) {
      this.error(lengthError(`has ${this.#byteCount} bytes, but a Content-Length of ${this.#length}`));
      return;
    }
    this.#isOpen = false;
    if (this.#lastByte !== undefined) native.writePipe(this.pipe, this.#lastByte);
    native.endPipe(this.pipe, true);
    this.onEnd?.();
  }

  /** @param {unknown} error */
  error(error) {
    if (!this.#isOpen) return;
    this.#isOpen = false;
    native.endPipe(this.pipe, false);
    discard(this.#feed, error);
    this.#onFailure(error);
    this.onEnd?.();
  }
}

module.exports = {
  toHeaderBlock,
  headerPairs,
  escapeBytes,
  isWhole,
  networkError,
  SocketFeed,
  discard,
  declaredLength,
  Piper,
};
