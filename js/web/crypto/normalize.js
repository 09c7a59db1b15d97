// Which algorithms exist, and the parameters of each operation:
// https://w3c.github.io/webcrypto/#algorithm-normalization

const { isObject, toEnforcedInteger } = require('base/idl');
const { toBytes } = require('web/crypto/bytes');
const { domError, keyOf } = require('web/crypto/key');
const { HASHES } = require('web/crypto/operations');

/** @typedef {import('web/crypto/key').Key} Key */
/** An algorithm's checked members. `hash` is a name. @typedef {{ name: string } & Record<string, any>} Params */
/** @typedef {Uint8Array<ArrayBuffer> | Promise<Uint8Array<ArrayBuffer>>} Output */
/** @typedef {{ publicKey: Key, privateKey: Key }} KeyPair */
/** @typedef {boolean | Promise<boolean>} Verdict */
/**
 * @typedef {object} Algorithm
 * @property {(params: Params, extractable: boolean, usages: string[]) => Key | KeyPair | Promise<KeyPair>} [generateKey]
 * @property {(params: Params, format: string, data: any, extractable: boolean, usages: string[]) => Key} [importKey]
 * @property {(format: string, key: Key) => Uint8Array<ArrayBuffer> | object} [exportKey]
 * @property {(params: Params) => number | null} [keyBits]
 * @property {(params: Params, key: Key, bits: number | null) => Output} [deriveBits]
 * @property {(params: Params, key: Key, data: Uint8Array) => Output} [encrypt]
 * @property {(params: Params, key: Key, data: Uint8Array) => Output} [decrypt]
 * @property {(params: Params, key: Key, data: Uint8Array) => Output} [sign]
 * @property {(params: Params, key: Key, signature: Uint8Array, data: Uint8Array) => Verdict} [verify]
 */
/** @typedef {Record<string, (value: unknown, what: string) => unknown>} Members */

/** @type {(convert: Members[string]) => Members[string]} */
const required = (convert) => (value, what) => {
  if (value === undefined) throw new TypeError(`The algorithm needs a member "${what}"`);
  return convert(value, what);
};
/** @type {(convert: Members[string]) => Members[string]} */
const optional = (convert) => (value, what) => (value === undefined ? undefined : convert(value, what));
/** @type {(max: number) => Members[string]} */
const integer = (max) => (value, what) => toEnforcedInteger(value, what, max);

const hash = required((value) => normalize(value, 'digest').name);
const bytes = required(toBytes);
const hmacKey = { hash, length: optional(integer(2 ** 32 - 1)) };
const aesKey = { length: required(integer(2 ** 16 - 1)) };
const gcm = { additionalData: optional(toBytes), iv: bytes, tagLength: optional(integer(255)) };
const curve = { namedCurve: required(String) };
const rsaKey = { hash, modulusLength: required(integer(2 ** 32 - 1)), publicExponent: bytes };
const rsa = { generateKey: rsaKey, importKey: { hash } };
const pss = { saltLength: required(integer(2 ** 32 - 1)) };
const label = { label: optional(toBytes) };
const context = { context: optional(toBytes) };
const agreement = { deriveBits: { public: required(keyOf) } };
const plainKeys = { generateKey: {}, importKey: {} };
const aesKeys = { generateKey: aesKey, importKey: {}, keyBits: aesKey };

const secretKeys = () => require('web/crypto/secret-keys');
const aes = () => require('web/crypto/aes');
const pairs = () => require('web/crypto/key-pairs');

/** @param {Members} members */
const cipher = (members) => ({ encrypt: members, decrypt: members, wrapKey: members, unwrapKey: members });

/** @type {{ name: string, load?: () => Algorithm, operations: Record<string, Members | undefined> }[]} */
const ALGORITHMS = [
  ...Object.keys(HASHES).map((name) => ({ name, operations: { digest: {} } })),
  {
    name: 'HMAC',
    load: () => secretKeys().HMAC,
    operations: { generateKey: hmacKey, importKey: hmacKey, keyBits: hmacKey, sign: {}, verify: {} },
  },
  { name: 'AES-GCM', load: () => aes().GCM, operations: { ...aesKeys, ...cipher(gcm) } },
  { name: 'AES-CBC', load: () => aes().CBC, operations: { ...aesKeys, ...cipher({ iv: bytes }) } },
  {
    name: 'AES-CTR',
    load: () => aes().CTR,
    operations: { ...aesKeys, ...cipher({ counter: bytes, length: required(integer(255)) }) },
  },
  { name: 'AES-KW', load: () => aes().KW, operations: { ...aesKeys, wrapKey: {}, unwrapKey: {} } },
  {
    name: 'PBKDF2',
    load: () => secretKeys().PBKDF2,
    operations: {
      importKey: {},
      keyBits: {},
      deriveBits: { hash, iterations: required(integer(2 ** 32 - 1)), salt: bytes },
    },
  },
  {
    name: 'HKDF',
    load: () => secretKeys().HKDF,
    operations: { importKey: {}, keyBits: {}, deriveBits: { hash, info: bytes, salt: bytes } },
  },
  {
    name: 'ECDSA',
    load: () => pairs().ECDSA,
    operations: { generateKey: curve, importKey: curve, sign: { hash }, verify: { hash } },
  },
  { name: 'ECDH', load: () => pairs().ECDH, operations: { generateKey: curve, importKey: curve, ...agreement } },
  { name: 'Ed25519', load: () => pairs().EDDSA, operations: { ...plainKeys, sign: {}, verify: {} } },
  { name: 'Ed448', load: () => pairs().EDDSA, operations: { ...plainKeys, sign: context, verify: context } },
  { name: 'X25519', load: () => pairs().XDH, operations: { ...plainKeys, ...agreement } },
  { name: 'X448', load: () => pairs().XDH, operations: { ...plainKeys, ...agreement } },
  { name: 'RSASSA-PKCS1-v1_5', load: () => pairs().RSASSA_PKCS1, operations: { ...rsa, sign: {}, verify: {} } },
  { name: 'RSA-PSS', load: () => pairs().RSA_PSS, operations: { ...rsa, sign: pss, verify: pss } },
  { name: 'RSA-OAEP', load: () => pairs().RSA_OAEP, operations: { ...rsa, ...cipher(label) } },
];

const BY_NAME = new Map(
  ALGORITHMS.flatMap((entry) => [
    [entry.name, entry],
    [entry.name.toUpperCase(), entry],
  ]),
);

/** @param {any} given @param {string} operation @returns {Params} */
function normalize(given, operation) {
  const dictionary = isObject(given) ? /** @type {Record<string, unknown>} */ (given) : undefined;
  const named = dictionary ? dictionary.name : `${given}`;
  if (named === undefined) throw new TypeError('The algorithm needs a member "name"');
  const name = `${named}`;
  const entry = BY_NAME.get(name) ?? BY_NAME.get(name.replace(/[a-z]/g, (letter) => letter.toUpperCase()));
  const members = entry?.operations[operation];
  if (!entry || !members) throw domError('NotSupportedError', `heddle does not implement ${operation} for "${name}"`);
  /** @type {Params} */
  const params = { name: entry.name };
  for (const member in members) params[member] = members[member](dictionary?.[member], member);
  return params;
}

/** `normalize` has already refused the operations that it lacks. @param {string} name */
const algorithmOf = (name) => /** @type {Required<Algorithm>} */ (BY_NAME.get(name)?.load?.());

module.exports = { normalize, algorithmOf };
