// The algorithms whose keys come in pairs: RSA, ECDSA, ECDH, EdDSA, X25519 and X448.

const { AsymmetricKey, findCurve } = require('web/crypto/asymmetric-key');
const { toJwk, fromJwk } = require('web/crypto/jwk');
const { domError, checkUsages, checkJwk, fromBase64Url } = require('web/crypto/key');
const { HASHES, INLINE_BYTES, perform, after } = require('web/crypto/operations');

const native = binding('openssl');

/** @typedef {import('web/crypto/key').Key} Key */
/** @typedef {import('web/crypto/normalize').Params} Params */
/** @typedef {import('web/crypto/normalize').Algorithm} Algorithm */
/** @typedef {import('web/crypto/operations').Done} Done */
/** @typedef {InstanceType<typeof AsymmetricKey>} Pair */
/** What a key may be used for, and its `use` as a JSON Web Key. @typedef {{ public: string[], private: string[], use: string }} Purpose */
/**
 * @typedef {object} Family
 * @property {(params: Params) => string} type of an AsymmetricKey
 * @property {(params: Params) => OpenSslParams | undefined} settings for a new key
 * @property {(params: Params, key: Pair) => Key['algorithm']} describe
 * @property {(params: Params) => { kty: string, crv?: string, algs?: string[] }} jwk an exported key has the first `alg`
 */

const SIGNING = { public: ['verify'], private: ['sign'], use: 'sig' };
const ENCRYPTION = { public: ['encrypt', 'wrapKey'], private: ['decrypt', 'unwrapKey'], use: 'enc' };
const AGREEMENT = { public: [], private: ['deriveKey', 'deriveBits'], use: 'enc' };

/** @type {Record<string, string>} */
const ECDSA_ALGS = { 'P-256': 'ES256', 'P-384': 'ES384', 'P-521': 'ES512' };
const [PKCS1_OAEP, PKCS1_PSS] = [4, 6];

/** @param {Key['algorithm']} algorithm */
const hashOf = ({ hash }) => HASHES[/** @type {{ name: string }} */ (hash).name];

/** @param {Params} params */
function curveOf({ namedCurve }) {
  if (!Object.hasOwn(ECDSA_ALGS, namedCurve)) throw domError('NotSupportedError', `Unknown curve: ${namedCurve}`);
  return namedCurve;
}

/** @type {Family} */
const RSA = {
  type: () => 'rsa',
  settings: ({ modulusLength, publicExponent }) => ({ bits: modulusLength, e: [publicExponent] }),
  describe: ({ name, hash }, key) => ({
    name,
    modulusLength: key.integer('bits'),
    publicExponent: key.number('e'),
    hash: { name: hash },
  }),
  jwk({ name, hash }) {
    const bits = /^SHA-(\d+)$/.exec(hash)?.[1];
    const alg =
      name === 'RSA-OAEP' ? `${name}-${bits}`.replace(/-1$/, '') : `${name === 'RSA-PSS' ? 'PS' : 'RS'}${bits}`;
    return { kty: 'RSA', algs: bits ? [alg] : undefined };
  },
};

/** @type {Family} */
const NIST_CURVES = {
  type: (params) => curveOf(params) && 'ec',
  settings: (params) => ({ group: params.namedCurve }),
  describe: ({ name, namedCurve }) => ({ name, namedCurve }),
  jwk: ({ name, namedCurve: crv }) => ({ kty: 'EC', crv, algs: name === 'ECDSA' ? [ECDSA_ALGS[crv]] : undefined }),
};

/** @type {Family} */
const CFRG_CURVES = {
  type: ({ name }) => name.toLowerCase(),
  settings: () => undefined,
  describe: ({ name }) => ({ name }),
  jwk: ({ name }) => ({ kty: 'OKP', crv: name, algs: name.startsWith('Ed') ? [name, 'EdDSA'] : undefined }),
};

/** OpenSSL would ignore trailing bytes, and take other structures for PKCS #8. @param {Uint8Array} der @param {boolean} isPrivate */
function isExactDer(der, isPrivate) {
  const start = 2 + Math.max(der[1] - 0x80, 0);
  const length = start === 2 ? der[1] : der.subarray(2, start).reduce((sum, byte) => sum * 256 + byte, 0);
  return start + length === der.length && (!isPrivate || der[start + 3] === 0x30);
}

/** @param {string} type @param {string | undefined} curve @param {string} format @param {any} data @param {boolean} isPrivate */
function decode(type, curve, format, data, isPrivate) {
  if (format === 'raw') return AsymmetricKey.fromRaw(type, 'public', data, curve);
  if (format === 'jwk') return fromJwk(data, isPrivate, fromBase64Url);
  const key = isExactDer(data, isPrivate) ? AsymmetricKey.fromDer(data, isPrivate) : undefined;
  if (key?.type !== type) return undefined;
  if (!curve) return key;
  // Built anew, it has a whole, uncompressed point, however it came.
  const part = isPrivate ? 'private' : 'public';
  const rebuilt =
    key.curve === findCurve(curve).name ? AsymmetricKey.fromRaw(type, part, key.toRaw(part), curve) : undefined;
  return rebuilt && native.equalKeys(rebuilt.handle, key.handle) ? rebuilt : undefined;
}

/** Generation, import and export. @param {Family} family @param {Purpose} purpose @returns {Algorithm} */
function keyPairs(family, purpose) {
  /** @type {(params: Params, material: Pair, type: 'public' | 'private', extractable: boolean, usages: string[]) => Key} */
  const toKey = (params, material, type, extractable, usages) => ({
    type,
    algorithm: family.describe(params, material),
    extractable,
    usages: usages.filter((usage) => purpose[type].includes(usage)),
    material,
  });

  return {
    generateKey(params, extractable, usages) {
      checkUsages(usages, [...purpose.public, ...purpose.private], params.name);
      const [type, settings] = [family.type(params), family.settings(params)];
      const made = perform(type === 'rsa', (/** @type {NativeCallback<Resource> | undefined} */ done) =>
        native.generateKey(type, undefined, settings, done),
      );
      return after(made, (handle) => {
        const pair = new AsymmetricKey(handle);
        return {
          publicKey: toKey(params, pair, 'public', true, usages),
          privateKey: toKey(params, pair, 'private', extractable, usages),
        };
      });
    },

    importKey(params, format, data, extractable, usages) {
      const type = family.type(params);
      if (type === 'rsa' && format === 'raw') throw domError('NotSupportedError', 'RSA keys have no raw format');
      const half = (format === 'jwk' ? data.d !== undefined : format === 'pkcs8') ? 'private' : 'public';
      checkUsages(usages, purpose[half], params.name);
      if (format === 'jwk') checkJwk(data, { ...family.jwk(params), use: purpose.use }, extractable, usages);
      let material;
      let reason = '';
      try {
        material = decode(type, params.namedCurve, format, data, half === 'private');
      } catch (error) {
        reason = `: ${/** @type {Error} */ (error).message}`;
      }
      if (material) return toKey(params, material, half, extractable, usages);
      throw domError(
        'DataError',
        `The data is not a valid ${params.namedCurve ?? params.name} key in ${format} format${reason}`,
      );
    },

    exportKey(format, { type, algorithm, material }) {
      const isPrivate = type === 'private';
      if (format === 'jwk') {
        const alg =
          family === NIST_CURVES ? undefined : family.jwk({ ...algorithm, hash: algorithm.hash?.name }).algs?.[0];
        return { ...(alg && { alg }), ...toJwk(material, isPrivate) };
      }
      if (family === RSA && format === 'raw') throw domError('NotSupportedError', 'RSA keys have no raw format');
      if (isPrivate !== (format === 'pkcs8'))
        throw domError('InvalidAccessError', `A ${type} key has no ${format} format`);
      return format === 'raw' ? material.toRaw('public') : material.toDer(isPrivate);
    },
  };
}

/** Whether using the key takes long enough to be worth a trip to the pool. @param {Key} key */
function isSlow({ type, algorithm: { name, namedCurve, modulusLength } }) {
  if (modulusLength) return type === 'private' || modulusLength > 4096;
  return namedCurve ? namedCurve !== 'P-256' : name.endsWith('448');
}

/**
 * @param {Family} family
 * @param {(params: Params, key: Key) => { hash?: number, settings?: OpenSslParams, width?: number }} choose
 * @returns {Algorithm}
 */
const signatures = (family, choose) => ({
  ...keyPairs(family, SIGNING),
  sign(params, key, data) {
    const { hash, settings, width } = choose(params, key);
    return perform(isSlow(key) || data.length > INLINE_BYTES, (/** @type {Done} */ done) =>
      native.sign(key.material.handle, hash, false, settings, width, data, done),
    );
  },
  verify(params, key, signature, data) {
    const { hash, settings, width } = choose(params, key);
    return perform(
      isSlow(key) || data.length > INLINE_BYTES,
      (/** @type {NativeCallback<boolean> | undefined} */ done) =>
        native.verify(key.material.handle, hash, false, settings, width, data, signature, done),
    );
  },
});

/** @param {string} operation @returns {Algorithm['encrypt']} */
const oaep =
  (operation) =>
  ({ label }, key, data) => {
    const digest = binding('crypto').hashes[hashOf(key.algorithm).id];
    const settings = { 'pad-mode': PKCS1_OAEP, digest, 'oaep-label': label?.length ? label : undefined };
    return perform(isSlow(key), (/** @type {Done} */ done) =>
      native.applyKey(key.material.handle, operation, settings, data, done),
    );
  };

/** @type {NonNullable<Algorithm['deriveBits']>} */
function deriveBits({ public: peer }, key, bits) {
  const { name, namedCurve } = key.algorithm;
  if (peer.type !== 'public' || peer.algorithm.name !== name || peer.algorithm.namedCurve !== namedCurve)
    throw domError('InvalidAccessError', `The other key is not a public ${namedCurve ?? name} key for ${name}`);
  const derived = perform(isSlow(key), (/** @type {Done} */ done) =>
    native.deriveSecret(key.material.handle, peer.material.handle, undefined, done),
  );
  return after(derived, (secret) => {
    if (bits === null) return secret;
    if (bits > secret.length * 8) throw domError('OperationError', `The secret has only ${secret.length * 8} bits`);
    const start = secret.slice(0, Math.ceil(bits / 8));
    if (bits % 8) start[start.length - 1] &= 0xff << (8 - (bits % 8));
    return start;
  });
}

module.exports = {
  RSASSA_PKCS1: signatures(RSA, (_params, key) => ({ hash: hashOf(key.algorithm).id })),
  RSA_PSS: signatures(RSA, ({ saltLength }, key) => ({
    hash: hashOf(key.algorithm).id,
    settings: { 'pad-mode': PKCS1_PSS, saltlen: saltLength },
  })),
  RSA_OAEP: { ...keyPairs(RSA, ENCRYPTION), encrypt: oaep('encrypt'), decrypt: oaep('decrypt') },
  ECDSA: signatures(NIST_CURVES, ({ hash }, key) => ({ hash: HASHES[hash].id, width: key.material.signatureWidth })),
  EDDSA: signatures(CFRG_CURVES, ({ context }) => ({
    settings: context?.length ? { 'context-string': context } : undefined,
  })),
  ECDH: { ...keyPairs(NIST_CURVES, AGREEMENT), deriveBits },
  XDH: { ...keyPairs(CFRG_CURVES, AGREEMENT), deriveBits },
};
