// The certificates that are trusted by default.

const { checkType, invalidType, invalidValue } = require('base/errors');
const { asBuffer, textOrView } = require('node/internal/tls/bytes');

const native = binding('tls');

/** @type {Record<string, readonly string[] | undefined>} */
const lists = {};
/** How often this agent has replaced the default roots. */
const roots = { generation: 0 };

/** @param {Uint8Array} der */
const toPem = (der) =>
  `-----BEGIN CERTIFICATE-----\n${asBuffer(der)
    .toString('base64')
    .replace(/.{1,64}/g, '$&\n')}-----END CERTIFICATE-----`;

/** @param {'system' | 'bundled' | 'fallback' | 'extra' | 'chosen'} kind */
const read = (kind, ending = '') =>
  Object.freeze([...new Set(native.listRoots(kind).map((der) => toPem(der) + ending))]);

/** A file that cannot be used is reported once. */
function extraRoots() {
  try {
    return (lists.extra ??= read('extra', '\n'));
  } catch (error) {
    const reason = /** @type {Error} */ (error).message.replace(/^Could not use (.*?): /s, '`$1`, load failed: ');
    require('node/process').emitWarning(`Ignoring extra certs from ${reason}`);
    return (lists.extra = Object.freeze([]));
  }
}

/** @returns {readonly string[]} */
function getCACertificates(type = 'default') {
  checkType(type, 'string', 'type');
  if (type === 'system' || type === 'bundled') return (lists[type] ??= read(type));
  if (type === 'extra') return extraRoots();
  if (type !== 'default') throw invalidValue('type', type);
  if (roots.generation > 0) return (lists.default ??= read('chosen', '\n'));
  return (lists.default ??= Object.freeze([...getCACertificates('system'), ...read('fallback'), ...extraRoots()]));
}

/** @param {unknown} certs */
function setDefaultCACertificates(certs) {
  if (!Array.isArray(certs)) throw invalidType('certs', 'an instance of Array', certs);
  const pems = Array.from(certs, (pem, index) => {
    if (typeof pem === 'string' || ArrayBuffer.isView(pem)) return textOrView(pem, 'certs');
    throw invalidType(`certs[${index}]`, 'of type string or an instance of ArrayBufferView', pem);
  });
  native.chooseRoots(pems);
  roots.generation++;
  lists.default = undefined;
}

module.exports = { roots, extraRoots, getCACertificates, setDefaultCACertificates };
