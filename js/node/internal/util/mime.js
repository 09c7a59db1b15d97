// `util.MIMEType` and `util.MIMEParams`.

const { nodeError } = require('base/errors');
const { isToken } = require('web/fetch/header-list');
const { parseMimeType, serializeMimeType } = require('web/fetch/mime');

/** @param {string} part @param {string} text */
const invalidSyntax = (part, text) =>
  nodeError(TypeError, 'ERR_INVALID_MIME_SYNTAX', `The MIME syntax for a ${part} in "${text}" is invalid`);

/** @param {unknown} value @param {string} part */
function toToken(value, part) {
  const text = `${value}`;
  if (!isToken(text)) throw invalidSyntax(part, text);
  return text;
}

class MIMEParams {
  /** @type {Map<string, string>} */
  #values = new Map();

  /** @param {string} name */
  get(name) {
    return this.#values.get(`${name}`) ?? null;
  }

  /** @param {string} name */
  has(name) {
    return this.#values.has(`${name}`);
  }

  /** @param {string} name @param {string} value */
  set(name, value) {
    const [key, text] = [toToken(name, 'parameter name'), `${value}`];
    if (/[^\t -~\x80-\xff]/.test(text)) throw invalidSyntax('parameter value', text);
    this.#values.set(key, text);
  }

  /** @param {string} name */
  delete(name) {
    this.#values.delete(`${name}`);
  }

  entries() {
    return this.#values.entries();
  }

  keys() {
    return this.#values.keys();
  }

  values() {
    return this.#values.values();
  }

  [Symbol.iterator]() {
    return this.entries();
  }

  toString() {
    return serializeMimeType({ essence: '', parameters: this.#values }).slice(1);
  }

  toJSON() {
    return this.toString();
  }
}

class MIMEType {
  #type;
  #subtype;
  #params = new MIMEParams();

  /** @param {unknown} input */
  constructor(input) {
    const text = `${input}`;
    const parsed = parseMimeType(text);
    if (parsed === null) throw invalidSyntax('type', text);
    [this.#type, this.#subtype] = parsed.essence.split('/');
    for (const [name, value] of parsed.parameters) this.#params.set(name, value);
  }

  get type() {
    return this.#type;
  }

  set type(value) {
    this.#type = toToken(value, 'type').toLowerCase();
  }

  get subtype() {
    return this.#subtype;
  }

  set subtype(value) {
    this.#subtype = toToken(value, 'subtype').toLowerCase();
  }

  get essence() {
    return `${this.#type}/${this.#subtype}`;
  }

  get params() {
    return this.#params;
  }

  toString() {
    return serializeMimeType({ essence: this.essence, parameters: new Map(this.#params) });
  }

  toJSON() {
    return this.toString();
  }
}

module.exports = { MIMEParams, MIMEType };
