// The tag `error_code`, with k6's numbers: https://grafana.com/docs/k6/latest/javascript-api/error-codes/

const GENERIC = 1000;
const CODES = new Map([
  ['ERR_INVALID_URL', 1020],
  ['TimeoutError', 1050],
  ['EAI_AGAIN', 1100],
  ['EAI_FAIL', 1100],
  ['ENOTFOUND', 1101],
  ['ERR_BLOCKED_ADDRESS', 1110],
  ['ERR_BLOCKED_HOSTNAME', 1111],
  ['EPIPE', 1201],
  ['EHOSTUNREACH', 1210],
  ['ENETUNREACH', 1210],
  ['EADDRNOTAVAIL', 1210],
  ['ETIMEDOUT', 1211],
  ['ECONNREFUSED', 1212],
  ['ECONNRESET', 1220],
  ['CERT_HAS_EXPIRED', GENERIC],
  ['CERT_NOT_YET_VALID', GENERIC],
  ['DEPTH_ZERO_SELF_SIGNED_CERT', 1310],
  ['SELF_SIGNED_CERT_IN_CHAIN', 1310],
  ['UNABLE_TO_GET_ISSUER_CERT_LOCALLY', 1310],
  ['UNABLE_TO_VERIFY_LEAF_SIGNATURE', 1310],
  ['ERR_TLS_CERT_ALTNAME_INVALID', 1311],
  ['ERR_HTTP2_STREAM_ERROR', 1630],
]);
/** @type {[RegExp, number][]} */
const FAMILIES = [
  [/^ERR_(SSL|TLS)_|CERT/, 1300],
  [/^ERR_HTTP2_/, 1600],
  [/^Z_|BROTLI|ZSTD/, 1701],
];

/** By OpenSSL's words: the peer answered in plain text, or refused the handshake. @type {[RegExp, number][]} */
const TLS_REASONS = [
  [/wrong version number|packet length too long/, 1301],
  [/\b(?:tls|ssl)\S* alert /, 1010],
];

/** @param {[RegExp, number][]} table @param {string} text */
const firstMatch = (table, text) => table.find(([pattern]) => pattern.test(text))?.[1];

/** @param {number} status from 400 */
const errorCodeOfStatus = (status) => GENERIC + status;

/** @param {string} code the `error` tag @param {any} error */
function errorCodeOfFailure(code, error) {
  const source = error?.code === code ? error : error?.cause;
  // Node's code also stands for a connection that the peer closed in good order, but too early.
  if (code === 'ECONNRESET' && source?.errno === undefined) return GENERIC;
  const message = typeof source?.message === 'string' ? source.message : '';
  return CODES.get(code) ?? firstMatch(TLS_REASONS, message) ?? firstMatch(FAMILIES, code) ?? GENERIC;
}

/** A failure whose client has words of its own for the tag `error`. */
class LabelledFailure {
  /** @param {string} label @param {number} errorCode */
  constructor(label, errorCode) {
    this.label = label;
    this.errorCode = errorCode;
  }
}

module.exports = { LabelledFailure, errorCodeOfFailure, errorCodeOfStatus };
