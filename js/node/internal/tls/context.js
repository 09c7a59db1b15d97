// SecureContext: from Node's options to a context of OpenSSL.

const { checkInteger, checkType, invalidType, invalidValue, nodeError, notBuilt } = require('base/errors');
const { Buffer } = require('node/buffer');
const { asBuffer, checkView, textOrView } = require('node/internal/tls/bytes');
const { extraRoots, roots } = require('node/internal/tls/roots');

const native = binding('tls');

const VERSIONS = ['TLSv1', 'TLSv1.1', 'TLSv1.2', 'TLSv1.3'];
const CIPHER_SERVER_PREFERENCE = 0x400000n;
/** Every option that a context is made from. */
const CONTEXT_OPTIONS = (
  'allowPartialTrustChain ca cert certificateCompression ciphers clientCertEngine crl dhparam ecdhCurve ' +
  'honorCipherOrder key maxVersion minVersion passphrase pfx privateKeyEngine privateKeyIdentifier secureOptions ' +
  'secureProtocol sessionIdContext sessionTimeout sigalgs ticketKeys'
).split(' ');
const MAX_SHARED_CONTEXTS = 16;

/** Programs assign to the defaults on the module itself. @returns {any} */
const defaults = () => require('node/tls');

/** What `secureContext.context` is. */
class NativeContext {
  /** @param {Resource} handle */
  constructor(handle) {
    this.handle = handle;
  }

  /** @param {unknown} pem */
  addCACert(pem) {
    native.configure(this.handle, 'ca', textOrView(pem, 'ca'));
  }

  getCertificate() {
    return native.identity(this.handle).map(asBuffer)[0] ?? null;
  }

  getIssuer() {
    return native.identity(this.handle).map(asBuffer)[1] ?? null;
  }
}

/** @param {string} bound @param {unknown} name */
function versionNumber(bound, name) {
  const number = VERSIONS.indexOf(/** @type {string} */ (name));
  if (number >= 0) return number;
  const message = `${JSON.stringify(name)} is not a valid ${bound} TLS protocol version`;
  throw nodeError(TypeError, 'ERR_TLS_INVALID_PROTOCOL_VERSION', message);
}

/** @param {any} options */
function versionRange({ secureProtocol, minVersion, maxVersion }) {
  const conflicting = secureProtocol ? (minVersion ?? maxVersion) : undefined;
  if (conflicting != null) {
    const [version, method] = [conflicting, secureProtocol].map((name) => JSON.stringify(name));
    const message = `TLS protocol version ${version} conflicts with secureProtocol ${method}`;
    throw nodeError(TypeError, 'ERR_TLS_PROTOCOL_VERSION_CONFLICT', message);
  }
  const min = versionNumber('minimum', minVersion ?? defaults().DEFAULT_MIN_VERSION);
  const max = versionNumber('maximum', maxVersion ?? defaults().DEFAULT_MAX_VERSION);
  if (!secureProtocol) return [min, max];
  const family = /^(.*?)(?:_client|_server)?_method$/.exec(secureProtocol)?.[1] ?? '';
  const only = ['TLSv1', 'TLSv1_1', 'TLSv1_2'].indexOf(family);
  if (only >= 0) return [only, only];
  if (family === 'TLS') return [0, 3];
  if (family === 'SSLv23') return [min, 2];
  const message = /^SSLv[23]$/.test(family) ? `${family} methods disabled` : `Unknown method: ${secureProtocol}`;
  throw nodeError(TypeError, 'ERR_TLS_INVALID_PROTOCOL_METHOD', message);
}

/** The suites of TLS 1.3, and the ciphers of earlier versions. @param {unknown} ciphers */
function splitCiphers(ciphers) {
  if (ciphers != null) checkType(ciphers, 'string', 'options.ciphers');
  const names = String(ciphers || defaults().DEFAULT_CIPHERS)
    .split(':')
    .filter(Boolean);
  if (names.length === 0) throw invalidValue('options.ciphers', ciphers);
  return [true, false].map((isSuite) => names.filter((name) => /^!?TLS_/.test(name) === isSuite).join(':'));
}

/** @param {any} options */
function refuseUnbuilt({ privateKeyEngine, privateKeyIdentifier, clientCertEngine, certificateCompression }) {
  for (const [name, value] of Object.entries({ privateKeyEngine, privateKeyIdentifier, clientCertEngine })) {
    if (value != null && typeof value !== 'string') {
      throw invalidType(`options.${name}`, 'of type string or one of null or undefined', value);
    }
  }
  if (clientCertEngine || privateKeyEngine || privateKeyIdentifier) {
    throw nodeError(Error, 'ERR_CRYPTO_CUSTOM_ENGINE_NOT_SUPPORTED', 'Custom engines not supported by this OpenSSL');
  }
  if (certificateCompression != null && certificateCompression.length !== 0) throw notBuilt('certificateCompression');
}

/** @param {any} value @returns {any[]} */
const each = (value) => (Array.isArray(value) ? value : value ? [value] : []);

/** @param {Resource} handle @param {any} options */
function useCredentials(handle, options) {
  /** @param {string} name @param {unknown} value @param {any} [passphrase] */
  const use = (name, value, passphrase) => {
    const bytes = textOrView(value, `options.${name}`);
    if (passphrase != null) checkType(passphrase, 'string', 'options.passphrase');
    native.configure(handle, name, bytes, passphrase ?? undefined);
  };
  for (const name of ['ca', 'cert']) for (const pem of each(options[name])) use(name, pem);
  for (const key of each(options.key)) {
    const isPair = Array.isArray(options.key) && key?.pem !== undefined;
    use('key', isPair ? key.pem : key, isPair && key.passphrase !== undefined ? key.passphrase : options.passphrase);
  }
  for (const pem of each(options.crl)) use('crl', pem);
  for (const pfx of each(options.pfx)) use('pfx', pfx?.buf ?? pfx, pfx?.passphrase || options.passphrase);
}

/** @param {Resource} handle @param {any} options */
function useSettings(handle, { sigalgs, ecdhCurve = defaults().DEFAULT_ECDH_CURVE, dhparam, ...options }) {
  /** @param {string} setting @param {any} text @param {string} name */
  const useText = (setting, text, name = setting) => {
    checkType(text, 'string', `options.${name}`);
    native.configure(handle, setting, Buffer.from(text));
  };
  if (sigalgs === '') throw invalidValue('options.sigalgs', sigalgs);
  if (sigalgs != null) useText('sigalgs', sigalgs);
  if (ecdhCurve !== 'auto') useText('curves', ecdhCurve, 'ecdhCurve');
  if (dhparam && (native.configure(handle, 'dhparam', textOrView(dhparam, 'options.dhparam')) ?? Infinity) < 2048) {
    require('node/process').emitWarning('DH parameter is less than 2048 bits', 'SecurityWarning');
  }
  if (options.allowPartialTrustChain) useText('partialChain', '');
  // Without one, OpenSSL fails a client that tries to resume after it has been asked for a certificate.
  useText('sessionIdContext', options.sessionIdContext || 'heddle');
  if (options.ticketKeys != null) {
    const keys = checkView(options.ticketKeys, 'options.ticketKeys');
    if (keys.length !== 48) throw invalidValue('options.ticketKeys', keys.length, 'must be exactly 48 bytes');
    native.configure(handle, 'ticketKeys', keys);
  }
  if (options.sessionTimeout != null) {
    checkInteger(options.sessionTimeout, 'options.sessionTimeout', 0, 2 ** 31 - 1);
    native.setSessionTimeout(handle, options.sessionTimeout);
  }
}

/** @param {any} options */
function newContext(options) {
  const [min, max] = versionRange(options);
  const [suites, ciphers] = splitCiphers(options.ciphers);
  refuseUnbuilt(options);
  const bits = BigInt(options.secureOptions || 0) | (options.honorCipherOrder ? CIPHER_SERVER_PREFERENCE : 0n);
  if (!options.ca) extraRoots();
  const handle = native.createContext(ciphers || max < 3 ? min : 3, max, Number(BigInt.asUintN(53, bits)), !options.ca);
  // These come first, since they can lower the security level that a key must meet.
  if (suites) native.configure(handle, 'suites', Buffer.from(suites));
  native.configure(handle, 'ciphers', Buffer.from(ciphers));
  useCredentials(handle, options);
  useSettings(handle, options);
  return new NativeContext(handle);
}

/** @this {any} @param {string} [secureProtocol] @param {number} [secureOptions] @param {string} [minVersion] @param {string} [maxVersion] */
function SecureContext(secureProtocol, secureOptions, minVersion, maxVersion) {
  const self = this instanceof SecureContext ? this : Object.create(SecureContext.prototype);
  self.context = newContext({ secureProtocol, secureOptions, minVersion, maxVersion, ca: [] });
  return self;
}

/** @param {any} [options] @returns {{ context: NativeContext }} */
function createSecureContext(options) {
  return Object.assign(Object.create(SecureContext.prototype), { context: newContext(contextOptions(options ?? {})) });
}

/** Inherited ones too. @param {any} options */
const contextOptions = (options) => Object.fromEntries(CONTEXT_OPTIONS.map((name) => [name, options[name]]));

/** The most recent first. @type {{ settings: unknown[], context: NativeContext }[]} */
const shared = [];

/** @param {any} value @returns {any} a copy, or for an object a value that equals no other */
function snapshot(value) {
  if (ArrayBuffer.isView(value)) return Buffer.from(asBuffer(value));
  if (Array.isArray(value)) return value.map(snapshot);
  return Object(value) === value ? NaN : value;
}

/** @param {any} kept @param {any} value @returns {boolean} */
function isSame(kept, value) {
  if (Array.isArray(kept)) {
    return Array.isArray(value) && kept.length === value.length && kept.every((item, at) => isSame(item, value[at]));
  }
  return (
    kept === value || (ArrayBuffer.isView(kept) && ArrayBuffer.isView(value) && asBuffer(kept).equals(asBuffer(value)))
  );
}

/** Making a context costs as much as a handshake, so clients with the same options use the same one. @param {any} options */
function sharedContext(options) {
  const { DEFAULT_CIPHERS, DEFAULT_ECDH_CURVE, DEFAULT_MIN_VERSION, DEFAULT_MAX_VERSION } = defaults();
  const settings = CONTEXT_OPTIONS.map((name) => options[name]);
  settings.push(DEFAULT_CIPHERS, DEFAULT_ECDH_CURVE, DEFAULT_MIN_VERSION, DEFAULT_MAX_VERSION, roots.generation);
  const found = shared.find((entry) => isSame(entry.settings, settings));
  if (found) return found.context;
  const { context } = createSecureContext(options);
  if (shared.unshift({ settings: snapshot(settings), context }) > MAX_SHARED_CONTEXTS) shared.pop();
  return context;
}

/** The context of a SecureContext, or the value itself if it is one. @param {any} value */
function nativeContextOf(value) {
  const context = value?.context ?? value;
  return context instanceof NativeContext ? context : undefined;
}

function getCiphers() {
  const suites = 'TLS_AES_256_GCM_SHA384:TLS_CHACHA20_POLY1305_SHA256:TLS_AES_128_GCM_SHA256:TLS_AES_128_CCM_8_SHA256';
  const { handle } = sharedContext({ ciphers: `${suites}:TLS_AES_128_CCM_SHA256:DEFAULT`, ca: [] });
  return [...new Set(native.cipherNames(handle).map((name) => name.toLowerCase()))].sort();
}

module.exports = { SecureContext, createSecureContext, contextOptions, sharedContext, nativeContextOf, getCiphers };
