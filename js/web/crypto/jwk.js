// Asymmetric keys as JSON Web Keys: RFC 7518, RFC 8037, and the AKP type of post-quantum keys.

const { nodeError } = require('base/errors');
const { AsymmetricKey, POST_QUANTUM_TYPES, findCurve, secretPartOf } = require('web/crypto/asymmetric-key');
const { toBase64Url } = require('web/crypto/key');

const { equal } = binding('crypto');

/** @typedef {Record<string, any>} Jwk */

/** From OpenSSL's names. @type {Record<string, string | undefined>} */
const EC_CURVES = { prime256v1: 'P-256', secp384r1: 'P-384', secp521r1: 'P-521', secp256k1: 'secp256k1' };
const OKP_CURVES = ['Ed25519', 'Ed448', 'X25519', 'X448'];
/** Each member and OpenSSL's name for it. The first two are public. */
const RSA_MEMBERS = Object.entries({
  n: 'n',
  e: 'e',
  d: 'd',
  p: 'rsa-factor1',
  q: 'rsa-factor2',
  dp: 'rsa-exponent1',
  dq: 'rsa-exponent2',
  qi: 'rsa-coefficient1',
});
const UNCOMPRESSED = 4;

/** @param {string} type */
const algOf = (type) => type.toUpperCase().replace(/[FS]$/, (speed) => speed.toLowerCase());

/** @param {string} message */
const invalid = (message) => nodeError(TypeError, 'ERR_CRYPTO_INVALID_JWK', message);

/** @param {InstanceType<typeof AsymmetricKey>} key @param {boolean} isPrivate @returns {Jwk} */
function toJwk(key, isPrivate) {
  const { type } = key;
  /** @param {string} member */
  const secretAs = (member) => isPrivate && { [member]: toBase64Url(key.toRaw(secretPartOf(type))) };
  if (type === 'rsa') {
    const members = RSA_MEMBERS.slice(0, isPrivate ? undefined : 2);
    const encoded = members.map(([member, name]) => [member, toBase64Url(key.number(name) ?? new Uint8Array())]);
    return { kty: 'RSA', ...Object.fromEntries(encoded) };
  }
  if (type === 'ec') {
    const crv = EC_CURVES[key.curve];
    if (!crv) throw nodeError(Error, 'ERR_CRYPTO_JWK_UNSUPPORTED_CURVE', `Unsupported JWK EC curve: ${key.curve}.`);
    const point = key.toRaw('public');
    const middle = (point.length + 1) / 2;
    const [x, y] = [point.subarray(1, middle), point.subarray(middle)].map(toBase64Url);
    return { kty: 'EC', x, y, crv, ...secretAs('d') };
  }
  const crv = OKP_CURVES.find((name) => name.toLowerCase() === type);
  if (crv) return { crv, ...secretAs('d'), x: toBase64Url(key.toRaw('public')), kty: 'OKP' };
  if (POST_QUANTUM_TYPES.includes(type))
    return { ...secretAs('priv'), kty: 'AKP', alg: algOf(type), pub: toBase64Url(key.toRaw('public')) };
  throw nodeError(Error, 'ERR_CRYPTO_JWK_UNSUPPORTED_KEY_TYPE', 'Unsupported JWK Key Type.');
}

/** Some encoders drop a number's leading zeros, and some add one. @param {Uint8Array} bytes @param {number} width */
function toWidth(bytes, width) {
  while (bytes.length > width && bytes[0] === 0) bytes = bytes.subarray(1);
  if (bytes.length > width) throw invalid('Invalid JWK EC key');
  const padded = new Uint8Array(width);
  padded.set(bytes, width - bytes.length);
  return padded;
}

/**
 * The private half, if there is one, must fit the public half.
 * @param {string} type @param {Uint8Array} pub @param {Uint8Array | false} secret @param {string} [curve]
 */
function fromHalves(type, pub, secret, curve) {
  if (!secret) return AsymmetricKey.fromRaw(type, 'public', pub, curve);
  const key = AsymmetricKey.fromRaw(type, secretPartOf(type), secret, curve);
  return key && equal(key.toRaw('public'), pub) ? key : undefined;
}

/** @param {Jwk} jwk @param {boolean} isPrivate @param {(member: string) => Uint8Array} read */
function decode({ kty, crv, alg }, isPrivate, read) {
  if (kty === 'RSA') {
    const members = RSA_MEMBERS.slice(0, isPrivate ? undefined : 2);
    const params = Object.fromEntries(
      members.map(([member, name]) => [name, /** @type {[Uint8Array]} */ ([read(member)])]),
    );
    return AsymmetricKey.build('rsa', isPrivate, params);
  }
  if (kty === 'EC' && typeof crv === 'string') {
    const { width } = findCurve(crv);
    const point = Uint8Array.of(UNCOMPRESSED, ...toWidth(read('x'), width), ...toWidth(read('y'), width));
    return fromHalves('ec', point, isPrivate && toWidth(read('d'), width), crv);
  }
  if (kty === 'OKP' && OKP_CURVES.includes(crv))
    return fromHalves(crv.toLowerCase(), read('x'), isPrivate && read('d'));
  const type = kty === 'AKP' && POST_QUANTUM_TYPES.find((name) => algOf(name) === alg);
  return type ? fromHalves(type, read('pub'), isPrivate && read('priv')) : undefined;
}

/** @param {Jwk} jwk @param {boolean} isPrivate @param {(text: string) => Uint8Array} fromBase64 */
function fromJwk(jwk, isPrivate, fromBase64) {
  if (isPrivate && (jwk.kty === 'AKP' ? jwk.priv : jwk.d) === undefined)
    throw invalid('JWK does not contain private key material');
  const key = decode(jwk, isPrivate, (member) => {
    const text = jwk[member];
    if (typeof text === 'string' && text !== '') return fromBase64(text);
    throw invalid(`Invalid JWK ${jwk.kty} key: "${member}" is missing`);
  });
  if (!key) throw invalid(`Invalid JWK ${jwk.kty} key`);
  return key;
}

module.exports = { toJwk, fromJwk };
