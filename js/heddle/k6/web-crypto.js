// The global `crypto` of a k6 script.

const { currentK6User } = require('heddle/k6/user');

/** In k6, a key's attributes are its own properties, so that it can be logged. @param {any} result of any method */
function withVisibleKeys(result) {
  for (const key of [result, result?.publicKey, result?.privateKey]) {
    if (key?.[Symbol.toStringTag] !== 'CryptoKey') continue;
    for (const name of ['type', 'extractable', 'algorithm', 'usages'])
      Object.defineProperty(key, name, { value: key[name], enumerable: true });
  }
  return result;
}

/** k6 takes the curve that a JSON Web Key names, whichever was asked for. @param {any[]} args of `importKey` */
function withCurveOfKey(args) {
  const [format, key, algorithm] = args;
  if (format !== 'jwk' || key?.crv === undefined || algorithm?.namedCurve === undefined) return args;
  return args.with(2, { ...algorithm, namedCurve: key.crv });
}

/** Its promises settle in the user's own event loop, so that what follows them may block. */
function makeCrypto() {
  const { crypto } = /** @type {any} */ (require('web/crypto'));
  const methods = Object.keys(Object.getPrototypeOf(crypto.subtle)).map((name) => [
    name,
    (/** @type {unknown[]} */ ...args) => {
      const result = crypto.subtle[name](...(name === 'importKey' ? withCurveOfKey(args) : args));
      return currentK6User().adopt(result.then(withVisibleKeys));
    },
  ]);
  return {
    getRandomValues: (/** @type {unknown} */ array) => crypto.getRandomValues(array),
    randomUUID: () => crypto.randomUUID(),
    subtle: Object.fromEntries(methods),
  };
}

module.exports = { makeCrypto };
