// The tag `error_code`, with k6's numbers: https://grafana.com/docs/k6/latest/javascript-api/error-codes/

const GENERIC = 1000;
const CODES = new Map([
  ['ERR_INVALID_URL', 1020],
  ['TimeoutError', 1050],
  ['EAI_AGAIN', 1100],
  ['EAI_FAIL', 1100],
  ['ENOTFOUND', 1101],
  ['EPIPE', 1201],
  ['EHOSTUNREACH', 1210],
  ['ENETUNREACH', 1210],
  ['EADDRNOTAVAIL', 1210],
  ['ETIMEDOUT', 1211],
  ['ECONNREFUSED', 1212],
  ['ECONNRESET', 1220],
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

/** 0 for a status below 400. @param {number} status 0 for a failure @param {string} error its `error` tag */
function errorCodeOf(status, error) {
  if (status !== 0) return status >= 400 ? GENERIC + status : 0;
  return CODES.get(error) ?? FAMILIES.find(([pattern]) => pattern.test(error))?.[1] ?? GENERIC;
}

module.exports = { errorCodeOf };
