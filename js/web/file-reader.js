// https://w3c.github.io/FileAPI/#reading-data-section

const { EventTarget, defineEventHandler, dispatch, fireEvent, tableOf } = require('core/events');
const { queueTask } = require('core/loop');
const { blobState } = require('web/blob');
const { DOMException } = require('base/dom-exception');
const { ProgressEvent } = require('web/event-kinds');
const { defineInterface } = require('base/idl');

const text = binding('text');

/** @typedef {import('web/blob/content').BlobState} BlobState */
/** @typedef {(blob: BlobState) => string | ArrayBufferLike} Format */

/** @param {unknown} blob */
function toBlob(blob) {
  const state = blobState(blob);
  if (!state) throw new TypeError('A FileReader needs a Blob to read');
  return state;
}

/** @type {Format} */
const asArrayBuffer = (blob) => blob.copy().buffer;

/** @type {Format} */
const asBinaryString = (blob) => text.decode(blob.whole(), 0, blob.size, text.encodings.indexOf('latin1'));

/** @type {Format} */
const asDataUrl = (blob) => `data:${blob.type || 'application/octet-stream'};base64,${blob.whole().toBase64()}`;

const BYTE_ORDER_MARKS = Object.entries({ efbbbf: 'utf-8', feff: 'utf-16be', fffe: 'utf-16le' });

/** A byte order mark counts first, then the label, then the blob's type. @param {unknown} label @returns {Format} */
function asText(label) {
  const asked = label === undefined ? undefined : text.encodingName(`${label}`);
  return (blob) => {
    const bytes = blob.whole();
    const start = bytes.subarray(0, 3).toHex();
    const marked = BYTE_ORDER_MARKS.find(([mark]) => start.startsWith(mark))?.[1];
    const charset = require('web/fetch/mime').parseMimeType(blob.type)?.parameters.get('charset');
    const encoding = marked ?? asked ?? text.encodingName(charset ?? '') ?? 'utf-8';
    return /** @type {string} */ (text.decodeWhole(encoding, false, bytes, false));
  };
}

/** @param {BlobState} blob @param {Format} format */
function read(blob, format) {
  try {
    return format(blob);
  } catch (error) {
    throw new DOMException(`The blob could not be read: ${/** @type {Error} */ (error).message}`, 'NotReadableError');
  }
}

const EMPTY = 0;
const LOADING = 1;
const DONE = 2;

class FileReader extends EventTarget {
  #readyState = EMPTY;
  /** @type {string | ArrayBufferLike | null} */
  #result = null;
  /** @type {unknown} */
  #error = null;
  /** Counts reads and aborts, so that a queued step can tell that its read is over. */
  #generation = 0;

  /** @param {BlobState} blob @param {Format} format */
  #start(blob, format) {
    if (this.#readyState === LOADING) throw new DOMException('The FileReader is already reading', 'InvalidStateError');
    this.#readyState = LOADING;
    this.#result = this.#error = null;
    const generation = ++this.#generation;
    const total = blob.size;
    /** @param {string} type */
    const fire = (type, loaded = total) =>
      dispatch(this, tableOf(this), new ProgressEvent(type, { lengthComputable: true, loaded, total }), true);
    /** @param {() => unknown} step */
    const queueStep = (step) => queueTask(() => generation === this.#generation && step());
    queueStep(() => fire('loadstart', 0));
    if (total > 0) queueStep(() => fire('progress'));
    queueStep(() => {
      this.#readyState = DONE;
      try {
        this.#result = read(blob, format);
      } catch (error) {
        this.#error = error;
      }
      fire(this.#error ? 'error' : 'load');
      if (this.#readyState !== LOADING) fire('loadend');
    });
  }

  /** @param {unknown} blob */
  readAsArrayBuffer(blob) {
    this.#start(toBlob(blob), asArrayBuffer);
  }

  /** @param {unknown} blob */
  readAsBinaryString(blob) {
    this.#start(toBlob(blob), asBinaryString);
  }

  /** @param {unknown} blob @param {unknown} [encoding] */
  readAsText(blob, encoding = undefined) {
    this.#start(toBlob(blob), asText(encoding));
  }

  /** @param {unknown} blob */
  readAsDataURL(blob) {
    this.#start(toBlob(blob), asDataUrl);
  }

  abort() {
    this.#result = null;
    if (this.#readyState !== LOADING) return;
    this.#readyState = DONE;
    this.#generation++;
    fireEvent(this, new ProgressEvent('abort'));
    if (this.#readyState !== LOADING) fireEvent(this, new ProgressEvent('loadend'));
  }

  get readyState() {
    return this.#readyState;
  }
  get result() {
    return this.#result;
  }
  get error() {
    return this.#error;
  }
}
for (const type of ['loadstart', 'progress', 'load', 'abort', 'error', 'loadend']) {
  defineEventHandler(FileReader.prototype, type);
}
defineInterface(FileReader, { constants: { EMPTY, LOADING, DONE } });

class FileReaderSync {
  /** @param {unknown} blob @param {Format} format */
  #read(blob, format) {
    return read(toBlob(blob), format);
  }

  /** @param {unknown} blob */
  readAsArrayBuffer(blob) {
    return this.#read(blob, asArrayBuffer);
  }

  /** @param {unknown} blob */
  readAsBinaryString(blob) {
    return this.#read(blob, asBinaryString);
  }

  /** @param {unknown} blob @param {unknown} [encoding] */
  readAsText(blob, encoding = undefined) {
    return this.#read(blob, asText(encoding));
  }

  /** @param {unknown} blob */
  readAsDataURL(blob) {
    return this.#read(blob, asDataUrl);
  }
}
defineInterface(FileReaderSync);

module.exports = { FileReader, FileReaderSync };
