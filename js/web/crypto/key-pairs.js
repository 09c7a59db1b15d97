// The signature algorithms: ECDSA and Ed25519.

const { domError, checkUsages, checkJwk, jwkBytes, toBase64Url } = require('web/crypto/key');
const { HASHES, INLINE_BYTES, perform } = require('web/crypto/operations');

const native = binding('crypto');

/** @typedef {import('web/crypto/key').Key} Key */
/** @typedef {import('web/crypto/normalize').Params} Params */
/** @typedef {import('web/crypto/operations').Done} Done */

/** The `alg` values that a JSON Web Key may have, by curve. @type {Record<string, string[]>} */
const JWK_ALGS = { 'P-256': ['ES256'], 'P-384': ['ES384'], 'P-521': ['ES512'], Ed25519: ['Ed25519', 'EdDSA'] };
const UNCOMPRESSED = 4;

/** @param {Key['algorithm']} algorithm */
const curveOf = ({ name, namedCurve = name }) => namedCurve;

/** @param {Params} params @returns {Key['algorithm']} */
function describe({ name, namedCurve }) {
  if (name === 'Ed25519') return { name };
  if (!['P-256', 'P-384', 'P-521'].includes(namedCurve))
    throw domError('NotSupportedError', `Unknown curve: ${namedCurve}`);
  return { name, namedCurve };
}

/**
 * @param {Key['algorithm']} algorithm
 * @param {CurveKeys} keys
 * @param {boolean} extractable
 * @param {string[]} usages
 * @returns {Key}
 */
const toKey = (algorithm, [point, secret], extractable, usages) => ({
  type: secret ? 'private' : 'public',
  algorithm,
  extractable,
  usages,
  material: secret ?? point,
  point,
});

/** @param {string} curve @param {Record<string, any>} jwk */
function decodeJwk(curve, jwk) {
  const x = jwkBytes(jwk, 'x');
  const y = curve === 'Ed25519' ? undefined : jwkBytes(jwk, 'y');
  if (y && (y.length !== x.length || x.length > 66)) return undefined;
  const point = y ? Uint8Array.of(UNCOMPRESSED, ...x, ...y) : x;
  if (jwk.d === undefined) return native.decodeKey(curve, 'raw', point);
  const keys = native.decodeKey(curve, 'secret', jwkBytes(jwk, 'd'));
  return keys && native.equal(keys[0], point) ? keys : undefined;
}

/** @param {Key} key */
function encodeJwk({ algorithm, type, material, point = material }) {
  const crv = curveOf(algorithm);
  const d = type === 'private' && { d: toBase64Url(material) };
  if (crv === 'Ed25519') return { alg: crv, kty: 'OKP', crv, x: toBase64Url(point), ...d };
  const middle = (point.length + 1) / 2;
  return { kty: 'EC', crv, x: toBase64Url(point.subarray(1, middle)), y: toBase64Url(point.subarray(middle)), ...d };
}

/**
 * @template T
 * @param {CryptoJob<[string, number, Uint8Array, Uint8Array, Uint8Array], T>} job
 * @param {Params} params @param {Key} key @param {Uint8Array} data @param {Uint8Array} last
 */
function run(job, { hash = 'SHA-512' }, { algorithm, material, point = material }, data, last) {
  const curve = curveOf(algorithm);
  const isQuick = (curve === 'Ed25519' || (curve === 'P-256' && hash === 'SHA-256')) && data.length <= INLINE_BYTES;
  return perform(!isQuick, (/** @type {NativeCallback<T> | undefined} */ done) =>
    job(curve, HASHES[hash].id, point, data, last, done),
  );
}

/** @type {WeakMap<Key, Resource>} */
const expandedSeeds = new WeakMap();

/** @param {Key} key @param {Uint8Array} data */
function signEd25519(key, data) {
  const expanded = expandedSeeds.get(key) ?? native.expandSeed(key.material);
  expandedSeeds.set(key, expanded);
  return perform(data.length > INLINE_BYTES, (/** @type {Done} */ done) => native.signEd25519(expanded, data, done));
}

/** @type {import('web/crypto/normalize').Algorithm} */
const SIGNATURES = {
  generateKey(params, extractable, usages) {
    checkUsages(usages, ['sign', 'verify'], params.name);
    const algorithm = describe(params);
    const keys = native.generateKeyPair(curveOf(algorithm));
    return {
      publicKey: toKey(
        algorithm,
        [keys[0], undefined],
        true,
        usages.filter((usage) => usage === 'verify'),
      ),
      privateKey: toKey(
        algorithm,
        keys,
        extractable,
        usages.filter((usage) => usage === 'sign'),
      ),
    };
  },

  importKey(params, format, data, extractable, usages) {
    const algorithm = describe(params);
    const crv = curveOf(algorithm);
    const isPrivate = format === 'jwk' ? data.d !== undefined : format === 'pkcs8';
    checkUsages(usages, [isPrivate ? 'sign' : 'verify'], params.name);
    const kty = crv === 'Ed25519' ? 'OKP' : 'EC';
    if (format === 'jwk') checkJwk(data, { kty, crv, use: 'sig', algs: JWK_ALGS[crv] }, extractable, usages);
    const keys = format === 'jwk' ? decodeJwk(crv, data) : native.decodeKey(crv, format, data);
    if (!keys) throw domError('DataError', `The data is not a valid ${crv} key in ${format} format`);
    return toKey(algorithm, keys, extractable, usages);
  },

  exportKey(format, key) {
    if (format === 'jwk') return encodeJwk(key);
    const isPrivate = key.type === 'private';
    if (isPrivate !== (format === 'pkcs8'))
      throw domError('InvalidAccessError', `A ${key.type} key has no ${format} format`);
    return format === 'raw'
      ? new Uint8Array(key.material)
      : native.encodeKey(curveOf(key.algorithm), isPrivate, key.material);
  },

  sign: (params, key, data) =>
    params.name === 'Ed25519' ? signEd25519(key, data) : run(native.signEcdsa, params, key, data, key.material),
  verify: (params, key, signature, data) => run(native.verify, params, key, data, signature),
};

module.exports = { SIGNATURES };
