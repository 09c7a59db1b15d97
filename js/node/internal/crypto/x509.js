// X509Certificate, the plain object that node:tls shows for a certificate, and Certificate, which reads SPKAC.

const { defineInterface } = require('core/interface');
const { Buffer } = require('node/buffer');
const { nodeError, invalidType, invalidValue, checkType, checkObject } = require('base/errors');
const { AsymmetricKey } = require('web/crypto/asymmetric-key');
const { hash } = require('node/internal/crypto/hash');
const { textOrBytes, asBuffer, toBigInt, callable } = require('node/internal/crypto/inputs');
const { slotsOf, wrap } = require('node/internal/crypto/key-object');

const native = binding('openssl');
const field = native.certificateField;

/** Each option of `checkHost`, its default, and the `X509_CHECK_FLAG_` for the other value. @type {[string, boolean, number][]} */
const MATCH_OPTIONS = [
  ['wildcards', true, 0x2],
  ['partialWildcards', true, 0x4],
  ['multiLabelWildcards', false, 0x8],
  ['singleLabelSubdomains', false, 0x10],
];
const SUBJECT_FLAGS = new Map([
  ['default', 0],
  ['always', 0x1],
  ['never', 0x20],
]);
const NIST_CURVES = new Map([
  ['prime192v1', 'P-192'],
  ['secp224r1', 'P-224'],
  ['prime256v1', 'P-256'],
  ['secp384r1', 'P-384'],
  ['secp521r1', 'P-521'],
]);

/** A value that could pass for several names is written as a JSON string, with no comma in it. @param {string} name */
function escapeName(name) {
  const start = name.indexOf(':') + 1;
  const value = name.slice(start);
  // Only a directory name is Unicode. In the others, each character stands for a byte.
  const unusual = name.startsWith('DirName:') ? /[^ -~\x80-\uffff]|,/g : /[^ -~]|,/g;
  if (!/["'\\]/.test(value) && value.search(unusual) < 0) return name;
  const escaped = value
    .replace(/["\\]/g, '\\$&')
    .replace(unusual, (found) => `\\u${found.charCodeAt(0).toString(16).padStart(4, '0')}`);
  return `${name.slice(0, start)}"${escaped}"`;
}

/** @param {Resource} handle @returns {string | undefined} */
const altNamesOf = (handle) => field(handle, 'altNames')?.map(escapeName).join(', ');

/** @param {Resource} handle @returns {[method: string, location: string][] | undefined} */
const accessOf = (handle) => field(handle, 'access');

/** @param {Uint8Array} der @param {string} algorithm */
const fingerprintOf = (der, algorithm) => `${hash(algorithm, der)}`.toUpperCase().replace(/..(?!$)/g, '$&:');

/** @param {[string, string][]} entries @param {boolean} isAlwaysList else only a repeated name has one */
function gather(entries, isAlwaysList) {
  const groups = Object.groupBy(entries, ([name]) => name);
  const gathered = Object.create(null);
  for (const [name, group = []] of Object.entries(groups))
    gathered[name] = isAlwaysList || group.length > 1 ? group.map(([, value]) => value) : group[0][1];
  return gathered;
}

/** @param {Resource} handle */
function keyFacts(handle) {
  const key = new AsymmetricKey(field(handle, 'publicKey'));
  const bits = key.integer('bits');
  if (key.type === 'ec' && key.curve) {
    const nistCurve = NIST_CURVES.get(key.curve);
    return { bits, pubkey: asBuffer(key.toRaw('public')), asn1Curve: key.curve, ...(nistCurve && { nistCurve }) };
  }
  if (!key.type.startsWith('rsa')) return undefined;
  const [modulus, exponent] = ['n', 'e'].map((name) => key.number(name) ?? new Uint8Array());
  return {
    modulus: modulus.toHex().toUpperCase(),
    bits,
    exponent: `0x${toBigInt(exponent).toString(16).toUpperCase()}`,
    pubkey: asBuffer(key.toDer(false)),
  };
}

/** What `getPeerCertificate` gives, without `issuerCertificate`. @param {Resource} handle @returns {Record<string, any>} */
function legacyObject(handle) {
  const [raw, subjectaltname, usages] = [asBuffer(field(handle, 'der')), altNamesOf(handle), field(handle, 'usages')];
  const access = accessOf(handle)?.map(([method, location]) => {
    const colon = location.indexOf(':');
    return /** @type {[string, string]} */ ([`${method} - ${location.slice(0, colon)}`, location.slice(colon + 1)]);
  });
  return {
    subject: gather(field(handle, 'subjectAttributes'), false),
    issuer: gather(field(handle, 'issuerAttributes'), false),
    ...(subjectaltname !== undefined && { subjectaltname }),
    ...(access && { infoAccess: gather(access, true) }),
    ca: field(handle, 'isAuthority'),
    ...keyFacts(handle),
    valid_from: field(handle, 'validFrom'),
    valid_to: field(handle, 'validTo'),
    fingerprint: fingerprintOf(raw, 'sha1'),
    fingerprint256: fingerprintOf(raw, 'sha256'),
    fingerprint512: fingerprintOf(raw, 'sha512'),
    ...(usages && { ext_key_usage: usages }),
    serialNumber: field(handle, 'serialNumber'),
    raw,
  };
}

/** @param {Resource} handle @param {'host' | 'email' | 'ip'} kind @param {string} name @param {Record<string, any>} [options] */
function match(handle, kind, name, options = {}) {
  checkType(name, 'string', kind === 'host' ? 'name' : kind);
  checkObject(options);
  const { subject = 'default' } = options;
  checkType(subject, 'string', 'options.subject');
  // By default the subject counts if no alternative name is of this kind. OpenSSL 4.1 no longer does that by itself.
  const prefix = kind === 'host' ? 'DNS:' : 'email:';
  const hasAltName = field(handle, 'altNames')?.some((/** @type {string} */ altName) => altName.startsWith(prefix));
  let flags = SUBJECT_FLAGS.get(subject === 'default' && !hasAltName ? 'always' : subject);
  if (flags === undefined) throw invalidValue('options.subject', subject);
  for (const [option, usual, flag] of MATCH_OPTIONS) {
    if (options[option] !== undefined) checkType(options[option], 'boolean', `options.${option}`);
    if (options[option] === !usual) flags |= flag;
  }
  return native.certificateMatch(handle, kind, name, flags);
}

/** @param {unknown} key @param {string} type @returns {Resource} */
function keyHandle(key, type) {
  const slots = slotsOf(key);
  if (!slots) throw invalidType('pkey', 'an instance of KeyObject', key);
  if (slots.type !== type) throw invalidValue('pkey', key);
  return slots.material.handle;
}

/** OpenSSL's form is "Sep  3 21:40:37 2022 GMT". `Date` would misread a year below 100. @param {string} text */
function toDate(text) {
  const [month, day, time, year] = text.split(/ +/);
  const date = new Date(`${month} ${day} 2000 ${time} GMT`);
  date.setUTCFullYear(Number(year));
  return date;
}

const ADOPT = Symbol('adopt');

class X509Certificate {
  #handle;
  /** @type {X509Certificate | undefined} */
  #issuer;

  /** @param {unknown} buffer @param {[Resource, X509Certificate | undefined]} adopted */
  constructor(buffer, ...adopted) {
    this.#handle = buffer === ADOPT ? adopted[0] : native.parseCertificate(textOrBytes(buffer, 'buffer'));
    if (buffer === ADOPT) this.#issuer = adopted[1];
  }

  /** @param {string} name */
  #field(name) {
    return field(this.#handle, name);
  }

  get subject() {
    return this.#field('subject') || undefined;
  }

  get subjectAltName() {
    return altNamesOf(this.#handle);
  }

  get issuer() {
    return this.#field('issuer') || undefined;
  }

  get issuerCertificate() {
    return this.#issuer;
  }

  get infoAccess() {
    return accessOf(this.#handle)
      ?.map(([method, location]) => `${method} - ${escapeName(location)}`)
      .join('\n');
  }

  get validFrom() {
    return this.#field('validFrom');
  }

  get validTo() {
    return this.#field('validTo');
  }

  get validFromDate() {
    return toDate(this.validFrom ?? '');
  }

  get validToDate() {
    return toDate(this.validTo ?? '');
  }

  get fingerprint() {
    return fingerprintOf(this.raw, 'sha1');
  }

  get fingerprint256() {
    return fingerprintOf(this.raw, 'sha256');
  }

  get fingerprint512() {
    return fingerprintOf(this.raw, 'sha512');
  }

  get keyUsage() {
    return this.#field('usages');
  }

  get serialNumber() {
    return this.#field('serialNumber');
  }

  get signatureAlgorithm() {
    return this.#field('signatureAlgorithm');
  }

  get signatureAlgorithmOid() {
    return this.#field('signatureAlgorithmOid');
  }

  get raw() {
    return asBuffer(this.#field('der'));
  }

  get publicKey() {
    return wrap({ type: 'public', material: new AsymmetricKey(this.#field('publicKey')) });
  }

  get ca() {
    return this.#field('isAuthority');
  }

  toString() {
    return this.#field('pem');
  }

  toJSON() {
    return this.toString();
  }

  toLegacyObject() {
    return legacyObject(this.#handle);
  }

  /** @param {string} name @param {object} [options] */
  checkHost(name, options) {
    return match(this.#handle, 'host', name, options);
  }

  /** @param {string} email @param {object} [options] */
  checkEmail(email, options) {
    return match(this.#handle, 'email', email, options);
  }

  /** @param {string} ip @param {object} [options] */
  checkIP(ip, options) {
    return match(this.#handle, 'ip', ip, options);
  }

  /** @param {any} otherCert */
  checkIssued(otherCert) {
    if (!(#handle in Object(otherCert))) throw invalidType('otherCert', 'an instance of X509Certificate', otherCert);
    return native.certificateIssued(this.#handle, otherCert.#handle);
  }

  /** @param {unknown} key */
  checkPrivateKey(key) {
    return native.equalKeys(this.#field('publicKey'), keyHandle(key, 'private'));
  }

  /** @param {unknown} key */
  verify(key) {
    return native.certificateSigned(this.#handle, keyHandle(key, 'public'));
  }

  /** @param {number} _depth @param {object} options @param {(value: unknown, options: object) => string} inspect */
  [Symbol.for('nodejs.util.inspect.custom')](_depth, options, inspect) {
    const { subject, subjectAltName, issuer, infoAccess, validFrom, validTo, fingerprint256, keyUsage, serialNumber } =
      this;
    const shown = {
      subject,
      subjectAltName,
      issuer,
      infoAccess,
      validFrom,
      validTo,
      fingerprint256,
      keyUsage,
      serialNumber,
    };
    return `X509Certificate ${inspect(shown, options)}`;
  }
}

/** @param {Resource} handle from Rust's `Certificate` @param {X509Certificate} [issuer] */
const wrapCertificate = (handle, issuer) => new X509Certificate(ADOPT, handle, issuer);

defineInterface(X509Certificate, {
  clone: {
    module: 'node/internal/crypto/x509',
    serialize: (certificate) => certificate.raw,
    deserialize: (der) => wrapCertificate(native.parseCertificate(der)),
  },
});

/** @param {unknown} spkac @param {string} [encoding] */
function parseSpkac(spkac, encoding) {
  const bytes = textOrBytes(spkac, 'spkac', encoding);
  if (bytes.length >= 2 ** 31) throw nodeError(RangeError, 'ERR_OUT_OF_RANGE', 'spkac is too large');
  return native.parseSpkac(Buffer.from(asBuffer(bytes).toString('latin1').trim(), 'latin1'));
}

/** @type {Record<string, (spkac: unknown, encoding?: string) => unknown>} */
const SPKAC_METHODS = {
  verifySpkac: (spkac, encoding) => parseSpkac(spkac, encoding)?.[2] ?? false,
  exportPublicKey(spkac, encoding) {
    const parts = parseSpkac(spkac, encoding);
    return parts ? asBuffer(native.encodeKey(parts[0], 'spki', false, true)) : '';
  },
  exportChallenge(spkac, encoding) {
    const parts = parseSpkac(spkac, encoding);
    return parts ? asBuffer(parts[1]) : '';
  },
};

// oxlint-disable-next-line typescript/no-extraneous-class
class Certificate {}
Object.assign(Certificate, SPKAC_METHODS);
Object.assign(Certificate.prototype, SPKAC_METHODS);

module.exports = { X509Certificate, Certificate: callable(Certificate), wrapCertificate, legacyObject };
