// Answers a challenge of Digest authentication: RFC 7616.

const { randomHex } = require('heddle/k6/http/body');
const { fromWire } = require('heddle/k6/http/headers');

const HASHES = new Map([
  ['MD5', 'md5'],
  ['SHA-256', 'sha256'],
  ['SHA-512-256', 'sha512-256'],
]);
const COUNT = '00000001';

/** @param {string} text */
const quote = (text) => `"${text.replace(/["\\]/g, '\\$&')}"`;

/**
 * The Authorization header, or nothing if no challenge is one that can be answered.
 * @param {string} challenges @param {string} method @param {import('heddle/k6/http/url').Target} target
 */
function answer(challenges, method, { credentials: [user, password] = ['', ''], path }) {
  const [, challenge = ''] = challenges.split(/(?:^|,)\s*digest\s+/i);
  const fields = Array.from(challenge.matchAll(/(?:^|,)\s*([\w-]+)=(?:"((?:[^"\\]|\\.)*)"|([^\s,]*))/g));
  const given = new Map(
    fields.reverse().map(([, key, quoted, bare]) => [key.toLowerCase(), bare ?? quoted.replace(/\\(.)/g, '$1')]),
  );
  const [realm = '', nonce, opaque, algorithm, qop] = ['realm', 'nonce', 'opaque', 'algorithm', 'qop'].map((key) =>
    given.get(key),
  );
  const hash = HASHES.get((algorithm ?? 'MD5').toUpperCase().replace(/-SESS$/, ''));
  if (nonce === undefined || hash === undefined) return undefined;
  const { createHash } = /** @type {any} */ (require('node/crypto'));
  /** @type {(...parts: string[]) => string} */
  const digest = (...parts) => createHash(hash).update(parts.join(':'), 'latin1').digest('hex');
  const ownNonce = randomHex(16);
  let secret = digest(user, realm, password);
  if (/-sess$/i.test(algorithm ?? '')) secret = digest(secret, nonce, ownNonce);
  const response = digest(secret, nonce, ...(qop === undefined ? [] : [COUNT, ownNonce, 'auth']), digest(method, path));
  const quoted = { username: user, realm, nonce, uri: path, response, algorithm, opaque, cnonce: ownNonce };
  const parts = Object.entries(quoted).flatMap(([key, value]) => (value === undefined ? [] : `${key}=${quote(value)}`));
  return fromWire(`Digest ${parts.join(', ')}, nc=${COUNT}${qop === undefined ? '' : ', qop=auth'}`);
}

module.exports = { answer };
