// https://w3c.github.io/FileAPI/#blob-section

const anyContext = require('base/any-context');
const { BlobState, concatBytes } = require('web/blob/content');
const { encodeUtf8, decodeUtf8 } = require('web/encoding');
const {
  defineInterface,
  requireArguments,
  isObject,
  toBytes,
  toDictionary,
  toEnum,
  toSequence,
  toUSVString,
  INTERNAL,
} = require('base/idl');

/** @typedef {string | Uint8Array | BlobState} Part */

/** @param {unknown} part @returns {Part} */
function toPart(part) {
  if (ArrayBuffer.isView(part) || anyContext.isArrayBuffer(part)) return toBytes(part, 'A part of a Blob');
  return blobState(part) ?? toUSVString(part);
}

/** A reference to a blob of at most this many bytes would cost more than a copy. */
const TINY_BLOB = 256;

/**
 * Other blobs' bytes are shared, and each run of parts between them is copied into one buffer.
 * @param {Part[]} parts
 */
function toContent(parts) {
  /** @type {(Uint8Array | BlobState)[]} */
  const chunks = [];
  /** @type {Uint8Array[]} */
  let run = [];
  let text = '';
  function endText() {
    if (text !== '') run.push(encodeUtf8(text));
    text = '';
  }
  function endRun() {
    endText();
    if (run.length > 0) chunks.push(concatBytes(run));
    run = [];
  }
  for (const part of parts) {
    if (typeof part === 'string') {
      if (text.length + part.length > binding('text').maxStringLength) endText();
      text += part;
    } else if (part instanceof BlobState && part.size > TINY_BLOB) {
      endRun();
      chunks.push(part);
    } else {
      endText();
      run.push(part instanceof BlobState ? part.whole() : part);
    }
  }
  if (chunks.length === 0 && run.length === 0) return text;
  endRun();
  return chunks;
}

/**
 * Blobs that are still text, and any strings among them, join as V8's strings do: without a copy.
 * @param {Part[]} parts @param {string} type
 */
function joinTexts(parts, type) {
  if (!parts.some((part) => part instanceof BlobState)) return undefined;
  const { maxStringLength, utf8Length } = binding('text');
  let text = '';
  let size = 0;
  for (const part of parts) {
    const content = part instanceof BlobState ? part.content : part;
    if (typeof content !== 'string' || text.length + content.length > maxStringLength) return undefined;
    text += content;
    size += part instanceof BlobState ? part.size : utf8Length(content);
  }
  return new BlobState(text, type, size);
}

/** @param {unknown} value */
function toType(value) {
  const type = `${value}`;
  return type === '' || /[^ -~]/.test(type) ? '' : type.toLowerCase();
}

/** @param {Part[]} parts @param {{ endings?: unknown, type?: unknown }} options */
function buildState(parts, options) {
  const { endings } = options;
  const isNative = endings !== undefined && toEnum(endings, ['transparent', 'native'], 'endings') === 'native';
  const { type = '' } = options;
  const checkedType = toType(type);
  if (isNative) parts = parts.map((part) => (typeof part === 'string' ? part.replace(/\r\n?/g, '\n') : part));
  return joinTexts(parts, checkedType) ?? new BlobState(toContent(parts), checkedType);
}

/** A `[Clamp] long long`, counted from the end if it is negative. @param {any} value @param {number} size */
function toPosition(value, size) {
  const number = +value || 0;
  const rounded = Math.abs(number % 1) === 0.5 ? 2 * Math.round(number / 2) : Math.round(number);
  return rounded < 0 ? Math.max(size + rounded, 0) : Math.min(rounded, size);
}

/** Undefined for anything but a Blob. @type {(value: unknown) => BlobState | undefined} */
let blobState;

/** @param {BlobState} state */
const feedOf = (state) => require('web/fetch/body-streams').feedOfChunks(state.chunks());

class Blob {
  /** @type {BlobState} */
  #state;

  /** @param {unknown} [parts] @param {unknown} [options] after INTERNAL, the state */
  constructor(parts = undefined, options = undefined) {
    if (parts === INTERNAL) {
      this.#state = /** @type {BlobState} */ (options);
    } else {
      const list = parts === undefined ? [] : toSequence(parts, toPart, 'The list of parts');
      this.#state = buildState(list, toDictionary(options, 'The options of a Blob'));
    }
  }

  get size() {
    return this.#state.size;
  }

  get type() {
    return this.#state.type;
  }

  /** @param {unknown} [start] @param {unknown} [end] @param {unknown} [type] */
  slice(start = 0, end = Infinity, type = '') {
    const state = this.#state;
    const from = toPosition(start, state.size);
    const to = toPosition(end, state.size);
    return new Blob(INTERNAL, new BlobState(from < to ? state.slice(from, to) : '', toType(type)));
  }

  stream() {
    return require('web/fetch/body-streams').streamOfFeed(feedOf(this.#state));
  }

  textStream() {
    return require('web/fetch/body-streams').textStreamOf(feedOf(this.#state));
  }

  async text() {
    const { content } = this.#state;
    if (typeof content !== 'string') return decodeUtf8(this.#state.whole());
    return content.charCodeAt(0) === 0xfeff ? content.slice(1) : content;
  }

  async arrayBuffer() {
    return this.#state.copy().buffer;
  }

  async bytes() {
    return this.#state.copy();
  }

  static {
    blobState = (value) => (isObject(value) && #state in value ? value.#state : undefined);
  }
}

/** @param {Blob} blob */
function serializeBlob(blob) {
  const state = /** @type {BlobState} */ (blobState(blob));
  return [state.share(), state.type];
}

defineInterface(Blob, {
  clone: {
    module: 'web/blob',
    serialize: serializeBlob,
    deserialize: ([content, type]) => new Blob(INTERNAL, BlobState.adopt(content, type)),
  },
});

/** @type {(value: unknown) => value is File} */
let isFile;

class File extends Blob {
  #name;
  #lastModified;

  /** @param {unknown} parts @param {unknown} name @param {unknown} [options] */
  constructor(parts, name, options = undefined) {
    requireArguments(arguments.length, 2, 'File');
    const list = toSequence(parts, toPart, 'The list of parts');
    const fileName = toUSVString(name);
    const settings = toDictionary(options, 'The options of a File');
    super(INTERNAL, buildState(list, settings));
    const { lastModified = Date.now() } = settings;
    const time = Math.trunc(+lastModified);
    this.#name = fileName;
    this.#lastModified = Number.isFinite(time) ? time : 0;
  }

  get name() {
    return this.#name;
  }

  get lastModified() {
    return this.#lastModified;
  }

  static {
    isFile = (value) => isObject(value) && #name in value;
    defineInterface(File, {
      clone: {
        module: 'web/blob',
        serialize: (/** @type {File} */ file) => [...serializeBlob(file), file.#name, file.#lastModified],
        deserialize: ([content, type, name, lastModified]) =>
          new File([new Blob(INTERNAL, BlobState.adopt(content, type))], name, { type, lastModified }),
      },
    });
  }
}

/** @param {string | Uint8Array} content bytes are not copied, and must never change @param {string} type */
const createBlob = (content, type) =>
  new Blob(INTERNAL, new BlobState(typeof content === 'string' ? content.toWellFormed() : [content], type));

/** The text behind a blob: URL, or undefined if there is none. @param {string} url */
function objectUrlText(url) {
  const entry = require('web/blob/object-url').resolveObjectUrl(url);
  return entry && decodeUtf8(entry.bytes);
}

module.exports = { Blob, File, blobState, isFile, createBlob, objectUrlText };
