// The body of a request or response. It stays a string, bytes or a feed until a script asks for a stream.

const anyContext = require('base/any-context');
const { loaded } = require('core/require');
const { encodeUtf8, decodeUtf8 } = require('web/encoding');
const { toBytes } = require('base/idl');

/**
 * A body that arrives in pieces.
 * @typedef {object} BodyFeed
 * @property {() => Promise<Uint8Array | null>} read the next piece, or null at the end; one call at a time
 * @property {(reason: unknown) => unknown} cancel
 * @property {() => Promise<Uint8Array>} [readAll] all of it, for the caller to keep; called instead of `read`
 * @property {<T>(convert: (bytes: Uint8Array) => T) => Promise<T>} [readAs] the same, but no promise shows the bytes
 * @property {import('web/streams/readable').Reader} [reader] of a stream: its `request` costs no promise, and does not
 *   check the chunks
 */
/** @typedef {string | Uint8Array | BodyFeed} BodySource */
/** @typedef {import('web/streams/readable-stream').ReadableStream} ReadableStream */
/** @typedef {import('web/fetch/header-list').HeaderOwner & { body: Body | null }} BodyOwner */

const bodyStreams = () => require('web/fetch/body-streams');

/** @param {BodySource} source @returns {source is BodyFeed} */
const isFeed = (source) => typeof source !== 'string' && !ArrayBuffer.isView(source);

class Body {
  /** The stream that scripts have seen. @type {ReadableStream | null} */
  stream = null;
  used = false;
  /** Of the fetch that this is the response to. @type {import('web/abort').AbortSignal | null} */
  signal = null;

  /**
   * @param {BodySource | null} source null once it is taken, or where only `stream` has the data
   * @param {boolean} [borrowed] whether others hold the bytes too, so that a script must get a copy
   */
  constructor(source, borrowed = false) {
    this.source = source;
    this.borrowed = borrowed;
  }

  get disturbed() {
    return this.stream === null ? this.used : bodyStreams().isDisturbed(this.stream);
  }

  checkUsable() {
    if (this.disturbed) throw new TypeError('The body has already been read');
    if (this.stream !== null && bodyStreams().isLocked(this.stream)) {
      throw new TypeError('The body is locked to a reader');
    }
  }

  /** Uses the body up. Read `borrowed` afterwards. @returns {BodySource} */
  take() {
    this.checkUsable();
    if (this.signal?.aborted) throw this.signal.reason;
    this.used = true;
    if (this.stream !== null) return bodyStreams().takeStream(this, this.stream);
    const source = /** @type {BodySource} */ (this.source);
    this.source = null;
    return source;
  }

  /** Uses the body up, and returns one with the same content. */
  move() {
    return new Body(this.take(), this.borrowed);
  }

  clone() {
    this.checkUsable();
    const { source } = this;
    let copy;
    if (source === null || isFeed(source)) {
      copy = bodyOfStream(bodyStreams().teeBody(this));
    } else {
      if (this.stream !== null) bodyStreams().takeStream(this, this.stream);
      this.stream = null;
      this.source = source;
      this.borrowed = true;
      copy = new Body(source, true);
    }
    copy.signal = this.signal;
    return copy;
  }

  /** From now on an abort fails this body, which is a new response's. @param {import('web/abort').AbortSignal} signal */
  follow(signal) {
    if (this.signal === signal) return;
    this.signal = signal;
    if (this.source === null || !isFeed(this.source)) return;
    this.source = new (require('web/fetch/abortable-feed').AbortableFeed)(this.source, signal);
  }

  /** Tells whatever produces the body that nobody will read it. @param {unknown} reason */
  discard(reason) {
    const source = this.take();
    if (isFeed(source)) source.cancel(reason);
  }
}

/** @param {ReadableStream} stream */
function bodyOfStream(stream) {
  const body = new Body(null);
  body.stream = stream;
  return body;
}

/** @param {BodyOwner} owner */
const takeBody = ({ body }) => (body === null ? null : body.take());

/** The Content-Type that goes with what `extractBody` last returned. It saves a result object for each body. */
const extracted = { type: '' };

/** https://fetch.spec.whatwg.org/#concept-bodyinit-extract @param {unknown} init not null */
function extractBody(init) {
  if (typeof init === 'object') {
    const body = extractObject(/** @type {object} */ (init));
    if (body !== null) return body;
  }
  const body = new Body(`${init}`);
  extracted.type = 'text/plain;charset=UTF-8';
  return body;
}

/** An object cannot be of a class whose module has not been loaded. @param {object} init */
function extractObject(init) {
  extracted.type = '';
  if (ArrayBuffer.isView(init) || anyContext.isArrayBuffer(init))
    return new Body(new Uint8Array(toBytes(init, 'body')));
  if (loaded('web/streams/readable-stream')?.readableOf(init)) {
    const body = bodyOfStream(/** @type {ReadableStream} */ (init));
    body.checkUsable();
    return body;
  }
  const blob = loaded('web/blob')?.blobState(init);
  if (blob) {
    extracted.type = blob.type;
    return new Body(blob.whole(), true);
  }
  const query = loaded('web/url/search-params')?.serializeSearchParams(init);
  if (query !== undefined) {
    extracted.type = 'application/x-www-form-urlencoded;charset=UTF-8';
    return new Body(query);
  }
  const entries = loaded('web/fetch/form-data')?.formEntries(init);
  if (entries) {
    const { type, bytes } = require('web/fetch/multipart').encodeMultipart(entries);
    extracted.type = type;
    return new Body(bytes);
  }
  return Symbol.asyncIterator in init ? new Body(bodyStreams().feedOfIterable(init)) : null;
}

/** @param {BodyFeed} feed */
async function readPieces(feed) {
  const chunks = [];
  for (let chunk = await feed.read(); chunk !== null; chunk = await feed.read()) chunks.push(chunk);
  return require('web/blob/content').concatBytes(chunks);
}

/** @template T @typedef {(content: string | Uint8Array, borrowed: boolean, owner: BodyOwner) => T} Convert */

/** Reads a whole body. @template T @param {BodyOwner} owner @param {Convert<T>} convert @returns {Promise<T>} */
function consumeBody(owner, convert) {
  const { body } = owner;
  if (body === null) return Promise.try(convert, '', false, owner);
  try {
    const source = body.take();
    if (!isFeed(source)) return Promise.resolve(convert(source, body.borrowed, owner));
    const finish = (/** @type {Uint8Array} */ bytes) => convert(bytes, false, owner);
    return source.readAs?.(finish) ?? (source.readAll?.() ?? readPieces(source)).then(finish);
  } catch (error) {
    return Promise.reject(error);
  }
}

/** From this size a buffer is freed as soon as it has been decoded, so that the next body can use its pages. */
const LARGE_BODY = 128 * 1024;

/** @param {string | Uint8Array} content @param {boolean} borrowed */
function asText(content, borrowed) {
  if (typeof content === 'string') {
    return (content.charCodeAt(0) === 0xfeff ? content.slice(1) : content).toWellFormed();
  }
  const text = decodeUtf8(content);
  if (!borrowed && content.length >= LARGE_BODY && content.length === content.buffer.byteLength) {
    /** @type {ArrayBuffer} */ (content.buffer).transfer(0);
  }
  return text;
}

/** @param {string | Uint8Array} content @param {boolean} borrowed */
const asJson = (content, borrowed) => JSON.parse(asText(content, borrowed));

/** Bytes that fill a buffer of their own. @param {string | Uint8Array} content @param {boolean} borrowed */
function asBytes(content, borrowed) {
  if (typeof content === 'string') return encodeUtf8(content);
  return borrowed || content.length !== content.buffer.byteLength ? new Uint8Array(content) : content;
}

/** @type {Convert<ArrayBufferLike>} */
const asArrayBuffer = (content, borrowed) => asBytes(content, borrowed).buffer;

/** @type {Convert<import('web/blob').Blob>} */
function asBlob(content, _, owner) {
  const { extractMimeType, serializeMimeType } = require('web/fetch/mime');
  const type = extractMimeType(owner);
  return require('web/blob').createBlob(content, type === null ? '' : serializeMimeType(type));
}

/** @type {Convert<import('web/fetch/form-data').FormData>} */
const asFormData = (content, _, owner) => require('web/fetch/form-data').parseFormData(content, owner);

/**
 * Adds the members of the Body mixin. Call it before `defineInterface`.
 * @template O
 * @param {{ prototype: O }} Class
 * @param {(object: O) => BodyOwner} ownerOf throws for an object of another class
 */
function includeBody({ prototype }, ownerOf) {
  /** @template T @param {O} object @param {Convert<T>} convert */
  function consume(object, convert) {
    try {
      return consumeBody(ownerOf(object), convert);
    } catch (error) {
      return Promise.reject(error);
    }
  }
  /** @type {ThisType<O> & Record<string, unknown>} */
  const members = {
    get body() {
      const { body } = ownerOf(this);
      return body === null ? null : bodyStreams().streamOf(body);
    },
    get bodyUsed() {
      return ownerOf(this).body?.disturbed ?? false;
    },
    arrayBuffer() {
      return consume(this, asArrayBuffer);
    },
    blob() {
      return consume(this, asBlob);
    },
    bytes() {
      return consume(this, asBytes);
    },
    formData() {
      return consume(this, asFormData);
    },
    json() {
      return consume(this, asJson);
    },
    text() {
      return consume(this, asText);
    },
    textStream() {
      const owner = ownerOf(this);
      return bodyStreams().textStreamOf(takeBody(owner) ?? '', owner.body?.signal ?? null);
    },
  };
  Object.defineProperties(prototype, Object.getOwnPropertyDescriptors(members));
}

module.exports = { Body, isFeed, takeBody, extractBody, extracted, consumeBody, asBytes, includeBody };
