// Why a request or a socket failed, in k6's words.

const { LabelledFailure, errorCodeOfFailure } = require('heddle/load/error-codes');
const { redact } = require('heddle/load/redact');
const { codeOf } = require('heddle/load/requests');

const GENERIC = 1000;
const WORDS = new Map([
  [1050, 'request timeout'],
  [1101, 'lookup: no such host'],
  [1110, 'ip is blacklisted'],
  [1111, 'hostname is blocked'],
  [1201, 'write: broken pipe'],
  [1211, 'dial: i/o timeout'],
  [1212, 'dial: connection refused'],
  [1220, 'read: connection reset by peer'],
  [1301, 'tls: first record does not look like a TLS handshake'],
  [1310, 'x509: unknown authority'],
  [1311, "x509: certificate doesn't match hostname"],
]);

class Failure extends LabelledFailure {
  /** @param {string} message for `response.error` @param {string} detail for a warning or an exception */
  constructor(message, errorCode = GENERIC, detail = message) {
    super(redact(message), errorCode);
    this.message = message;
    this.detail = detail;
  }
}

/** @param {any} error from the transport, a decoder or a time-out */
function failureOf(error) {
  const code = codeOf(error);
  const errorCode = errorCodeOfFailure(code, error);
  const { message, address, port } = error.cause ?? error;
  if (errorCode === GENERIC && code === 'ECONNRESET')
    return new Failure(message.includes('a response') ? 'EOF' : 'unexpected EOF');
  if (errorCode === 1701) return new Failure(`error decompressing response body (${message})`, errorCode);
  const words = WORDS.get(errorCode) ?? message;
  if (errorCode === 1050) return new Failure(words, errorCode);
  const detail = errorCode === 1212 ? `dial tcp ${address}:${port}: connect: connection refused` : message;
  return new Failure(words, errorCode, detail);
}

module.exports = { Failure, failureOf };
