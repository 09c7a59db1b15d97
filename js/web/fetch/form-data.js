// https://xhr.spec.whatwg.org/#interface-formdata

const { defineInterface, requireArguments, isObject, toUSVString } = require('base/idl');
const { definePairIterable, findPair, pairValues, deletePairs, setPair } = require('web/pair-iterable');

/** Names and values in turn. @typedef {(string | import('web/blob').File)[]} Entries */

/** @param {unknown} value @param {unknown} filename @param {number} argumentCount */
function toEntryValue(value, filename, argumentCount) {
  const blob = isObject(value) && require('web/blob').blobState(value);
  if (!blob) {
    if (argumentCount > 2) throw new TypeError('A form entry with a file name must be a Blob');
    return toUSVString(value);
  }
  const { File, isFile } = require('web/blob');
  if (!isFile(value)) return new File([value], filename === undefined ? 'blob' : filename, { type: blob.type });
  return filename === undefined ? value : new File([value], filename, value);
}

/** Undefined for anything but a FormData. @type {(value: object) => Entries | undefined} */
let formEntries;
/** @type {(entries: Entries) => FormData} */
let createFormData;

class FormData {
  /** @type {Entries} */
  #entries = [];

  /** @param {undefined} [form] */
  constructor(form = undefined) {
    if (form !== undefined) throw new TypeError('FormData takes no argument, as there are no form elements');
  }

  /** @param {string} name @param {unknown} value @param {unknown} [filename] */
  append(name, value, filename = undefined) {
    requireArguments(arguments.length, 2, 'FormData.append');
    this.#entries.push(toUSVString(name), toEntryValue(value, filename, arguments.length));
  }

  /** @param {string} name */
  delete(name) {
    requireArguments(arguments.length, 1, 'FormData.delete');
    deletePairs(this.#entries, toUSVString(name));
  }

  /** @param {string} name */
  get(name) {
    requireArguments(arguments.length, 1, 'FormData.get');
    const at = findPair(this.#entries, toUSVString(name));
    return at < 0 ? null : this.#entries[at + 1];
  }

  /** @param {string} name */
  getAll(name) {
    requireArguments(arguments.length, 1, 'FormData.getAll');
    return pairValues(this.#entries, toUSVString(name));
  }

  /** @param {string} name */
  has(name) {
    requireArguments(arguments.length, 1, 'FormData.has');
    return findPair(this.#entries, toUSVString(name)) >= 0;
  }

  /** @param {string} name @param {unknown} value @param {unknown} [filename] */
  set(name, value, filename = undefined) {
    requireArguments(arguments.length, 2, 'FormData.set');
    setPair(this.#entries, toUSVString(name), toEntryValue(value, filename, arguments.length));
  }

  static {
    definePairIterable(FormData, (form) => form.#entries);
    formEntries = (value) => (#entries in value ? value.#entries : undefined);
    createFormData = (entries) => {
      const form = new FormData();
      form.#entries = entries;
      return form;
    };
  }
}
defineInterface(FormData);

/** @param {string | Uint8Array} content @param {import('web/fetch/header-list').HeaderOwner} owner */
function parseFormData(content, owner) {
  const { encodeUtf8, decodeUtf8 } = require('web/encoding');
  const type = require('web/fetch/mime').extractMimeType(owner);
  if (type?.essence === 'application/x-www-form-urlencoded') {
    const text = typeof content === 'string' ? content.toWellFormed() : decodeUtf8(content, true);
    return createFormData(require('web/url/urlencoded').parseUrlencoded(text));
  }
  if (type?.essence !== 'multipart/form-data') {
    throw new TypeError('Form data needs the Content-Type multipart/form-data or application/x-www-form-urlencoded');
  }
  const bytes = typeof content === 'string' ? encodeUtf8(content) : content;
  return createFormData(require('web/fetch/multipart').parseMultipart(bytes, type.parameters.get('boundary')));
}

module.exports = { FormData, formEntries, parseFormData };
