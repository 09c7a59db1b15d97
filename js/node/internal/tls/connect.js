// tls.connect, and how a client decides whether to trust its server.

const { checkInteger, checkType, nodeError } = require('base/errors');
const { isVerificationOff } = require('web/http/verification');
const { normalizeArgs } = require('node/internal/net/socket');
const { kHandshake } = require('node/internal/tls/handshake');
const { checkServerIdentity } = require('node/internal/tls/identity');
const { TLSSocket, kJudge } = require('node/internal/tls/socket');
const { isIP } = require('node/net');
const process = require('node/process');

const CONNECT_OPTIONS = Symbol('connect-options');

let hasWarnedOfAddress = false;

/** @param {any} socket @param {any} options */
function identityError(socket, options) {
  const handshake = socket[kHandshake];
  const isReused = socket.isSessionReused();
  if (isReused && handshake.isSessionChecked) return undefined;
  const peer = handshake.detail('peerCertificate');
  // A shared key under TLS 1.3.
  if (isReused && !peer) return undefined;
  if (peer && options.checkServerIdentity === checkServerIdentity) {
    // Describing the whole chain costs far more, and is needed only for an error or a common name.
    const subjectaltname = require('node/internal/crypto/x509').wrapCertificate(peer).subjectAltName;
    if (!checkServerIdentity(handshake.host, { subjectaltname })) return undefined;
  }
  return options.checkServerIdentity(handshake.host, socket.getPeerCertificate(true));
}

/** @param {any} socket @param {any} options @param {any} refusal the verdict on the chain */
function judgeServer(socket, options, refusal) {
  const { type, size } = socket.getEphemeralKeyInfo();
  if (type === 'DH' && size < options.minDHSize) {
    const message = `DH parameter size ${size} is less than ${options.minDHSize}`;
    return void socket.destroy(nodeError(Error, 'ERR_TLS_DH_PARAM_SIZE', message));
  }
  try {
    refusal ??= identityError(socket, options);
  } catch (error) {
    return void socket.destroy(error);
  }
  socket.authorized = !refusal;
  if (refusal) socket.authorizationError = refusal.code || refusal.message;
  if (refusal && options.rejectUnauthorized) socket.destroy(refusal);
}

/** @param {any} options */
function disconnection({ path, host, port, localAddress }) {
  const error = new Error('Client network socket disconnected before secure TLS connection was established');
  return Object.assign(error, { code: 'ECONNRESET', path, host, port, localAddress });
}

/** @param {any[]} values */
function connect(...values) {
  const [address, callback] = normalizeArgs(values);
  const extra = values.slice(1, 3).find((value) => value !== null && typeof value === 'object');
  const tls = /** @type {any} */ (require('node/tls'));
  const options = {
    rejectUnauthorized: !isVerificationOff(),
    checkServerIdentity: tls.checkServerIdentity,
    minDHSize: 1024,
    ciphers: tls.DEFAULT_CIPHERS,
    ...address,
    ...extra,
  };
  checkType(options.checkServerIdentity, 'function', 'options.checkServerIdentity');
  checkInteger(options.minDHSize, 'options.minDHSize', 1);
  if (options.servername && !hasWarnedOfAddress && isIP(options.servername)) {
    hasWarnedOfAddress = true;
    const warning =
      'Setting the TLS ServerName to an IP address is not permitted by RFC 6066. This will be ignored in a future version.';
    process.emitWarning(warning, 'DeprecationWarning', 'DEP0123');
  }
  options.rejectUnauthorized = options.rejectUnauthorized !== false;
  const socket = new /** @type {any} */ (TLSSocket)(options.socket, { ...options, isServer: false, server: undefined });
  socket._releaseControl();
  // msw and nock find these by the symbol's description, to make the real connection of a request that they let pass.
  socket[CONNECT_OPTIONS] = options;
  const handshake = socket[kHandshake];
  handshake.host = String(options.servername || options.host || options.socket?._host || 'localhost');
  if (options.servername) socket.setServername(options.servername);
  socket[kJudge] = (/** @type {Error | null} */ refusal) => {
    judgeServer(socket, options, refusal);
    return () => socket.emit('secureConnect');
  };
  socket._disconnectedEarly = () => socket.destroy(disconnection(options));
  if (callback) socket.once('secureConnect', callback);
  if (!options.socket) {
    if (options.timeout) socket.setTimeout(options.timeout);
    socket.connect(options);
  }
  socket._start();
  return socket;
}

module.exports = { connect };
