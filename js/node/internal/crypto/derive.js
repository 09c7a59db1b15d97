// pbkdf2, scrypt, hkdf and argon2.

const { queueTask } = require('core/loop');
const { nodeError, outOfRange, checkType, checkInteger, checkObject, checkOneOf } = require('base/errors');
const inputs = require('node/internal/crypto/inputs');

const { hashId, textOrBytes, secretOf, incompatibleOptions, asBuffer, runJob, needCallback } = inputs;
const native = binding('crypto');

const MAX_INT = 2 ** 31 - 1;
const MAX_UINT = 2 ** 32 - 1;
const MAX_HKDF_INFO = 1024;

/** @typedef {(done: NativeCallback<OwnBytes> | undefined) => OwnBytes} Job */

/** @param {any[]} args @returns {Job} */
function pbkdf2Job([password, salt, iterations, length, digest]) {
  checkType(digest, 'string', 'digest');
  const [secret, saltBytes] = [textOrBytes(password, 'password'), textOrBytes(salt, 'salt')];
  checkInteger(iterations, 'iterations', 1, MAX_INT);
  checkInteger(length, 'keylen', 0, MAX_INT);
  const hash = hashId(digest, 'digest');
  return (done) => native.pbkdf2(hash, secret, saltBytes, iterations, length, done);
}

/** @param {Record<string, any>} options @param {string} short @param {string} long @param {number} fallback */
function scryptOption(options, short, long, fallback) {
  const [first, second] = [options[short], options[long]];
  if (first !== undefined && second !== undefined) throw incompatibleOptions(short, long);
  const value = first ?? second ?? 0;
  checkInteger(value, short, 0, MAX_UINT);
  return value || fallback;
}

/** @param {any[]} args @returns {Job} */
function scryptJob([password, salt, length, options]) {
  const [secret, saltBytes] = [textOrBytes(password, 'password'), textOrBytes(salt, 'salt')];
  checkInteger(length, 'keylen', 0, MAX_INT);
  const cost = scryptOption(options ?? {}, 'N', 'cost', 16384);
  const r = scryptOption(options ?? {}, 'r', 'blockSize', 8);
  const p = scryptOption(options ?? {}, 'p', 'parallelization', 1);
  checkInteger(options?.maxmem ?? 0, 'maxmem', 0);
  const maxmem = options?.maxmem || 32 * 2 ** 20;
  const logN = 31 - Math.clz32(cost);
  const memory = 128 * r * (cost + p + 2);
  const fault =
    (cost < 2 || 2 ** logN !== cost ? 'N must be a power of two above 1' : '') ||
    (logN >= 16 * r || r * p >= 2 ** 30 ? 'memory limit exceeded: N or p is too large for r' : '') ||
    (memory > maxmem ? `memory limit exceeded: they need ${memory} bytes, and maxmem is ${maxmem}` : '');
  if (fault) throw nodeError(RangeError, 'ERR_CRYPTO_INVALID_SCRYPT_PARAMS', `Invalid scrypt params: ${fault}`);
  return (done) => binding('openssl').scrypt(secret, saltBytes, cost, r, p, length, done);
}

/** @param {any[]} args @returns {Job} */
function argon2Job([variant, parameters]) {
  checkType(variant, 'string', 'algorithm');
  checkOneOf(variant, 'algorithm', ['argon2d', 'argon2i', 'argon2id']);
  checkObject(parameters, 'parameters');
  const { parallelism, tagLength, memory, passes } = parameters;
  const [message, nonce] = ['message', 'nonce'].map((name) => textOrBytes(parameters[name], `parameters.${name}`));
  const [secret, data] = ['secret', 'associatedData'].map((name) =>
    textOrBytes(parameters[name] === undefined ? '' : parameters[name], `parameters.${name}`),
  );
  checkInteger(nonce.length, 'parameters.nonce.byteLength', 8, MAX_UINT);
  checkInteger(parallelism, 'parameters.parallelism', 1, 2 ** 24 - 1);
  checkInteger(tagLength, 'parameters.tagLength', 4, MAX_UINT);
  checkInteger(memory, 'parameters.memory', 8 * parallelism, MAX_UINT);
  checkInteger(passes, 'parameters.passes', 1, MAX_UINT);
  return (done) =>
    binding('openssl').argon2(variant, message, nonce, secret, data, passes, parallelism, memory, tagLength, done);
}

/** @param {string} digest @param {unknown} key @param {unknown} salt @param {unknown} info @param {number} length */
function hkdfSync(digest, key, salt, info, length) {
  checkType(digest, 'string', 'digest');
  const parts = /** @type {const} */ ([secretOf(key, 'ikm'), textOrBytes(salt, 'salt'), textOrBytes(info, 'info')]);
  checkInteger(length, 'length', 0);
  if (parts[2].length > MAX_HKDF_INFO) throw outOfRange('info', `at most ${MAX_HKDF_INFO} bytes`, parts[2].length);
  return native.hkdf(hashId(digest, 'digest'), ...parts, length).buffer;
}

/** @type {(digest: string, key: unknown, salt: unknown, info: unknown, length: number, callback: unknown) => void} */
function hkdf(digest, key, salt, info, length, callback) {
  const derived = hkdfSync(digest, key, salt, info, length);
  const done = needCallback(callback);
  queueTask(() => done(null, derived));
}

/** @param {(args: any[]) => Job} prepare */
const later =
  (prepare) =>
  (/** @type {any[]} */ ...args) => {
    const callback = typeof args.at(-1) === 'function' ? args.pop() : undefined;
    const job = prepare(args);
    runJob(needCallback(callback), job, asBuffer);
  };

/** @param {(args: any[]) => Job} prepare */
const now =
  (prepare) =>
  (/** @type {any[]} */ ...args) =>
    asBuffer(prepare(args)(undefined));

module.exports = {
  pbkdf2: later(pbkdf2Job),
  pbkdf2Sync: now(pbkdf2Job),
  scrypt: later(scryptJob),
  scryptSync: now(scryptJob),
  argon2: later(argon2Job),
  argon2Sync: now(argon2Job),
  hkdf,
  hkdfSync,
};
