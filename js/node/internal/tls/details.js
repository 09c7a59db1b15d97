// The methods of TLSSocket that describe its connection.

const { checkInteger, checkType, nodeError } = require('base/errors');
const { Buffer } = require('node/buffer');
const { asBuffer, checkView } = require('node/internal/tls/bytes');
const { kHandshake } = require('node/internal/tls/handshake');

const native = binding('tls');
const x509 = () => require('node/internal/crypto/x509');

/** By the numbers in openssl/x509_vfy.h, from 2. */
const VERDICTS = (
  'UNABLE_TO_GET_ISSUER_CERT UNABLE_TO_GET_CRL UNABLE_TO_DECRYPT_CERT_SIGNATURE UNABLE_TO_DECRYPT_CRL_SIGNATURE ' +
  'UNABLE_TO_DECODE_ISSUER_PUBLIC_KEY CERT_SIGNATURE_FAILURE CRL_SIGNATURE_FAILURE CERT_NOT_YET_VALID ' +
  'CERT_HAS_EXPIRED CRL_NOT_YET_VALID CRL_HAS_EXPIRED ERROR_IN_CERT_NOT_BEFORE_FIELD ERROR_IN_CERT_NOT_AFTER_FIELD ' +
  'ERROR_IN_CRL_LAST_UPDATE_FIELD ERROR_IN_CRL_NEXT_UPDATE_FIELD OUT_OF_MEM DEPTH_ZERO_SELF_SIGNED_CERT ' +
  'SELF_SIGNED_CERT_IN_CHAIN UNABLE_TO_GET_ISSUER_CERT_LOCALLY UNABLE_TO_VERIFY_LEAF_SIGNATURE CERT_CHAIN_TOO_LONG ' +
  'CERT_REVOKED INVALID_CA PATH_LENGTH_EXCEEDED INVALID_PURPOSE CERT_UNTRUSTED CERT_REJECTED'
).split(' ');
const INVALID_CA = 79;
// OpenSSL's numbers for kinds of keys.
const [DH, EC, X25519, X448] = [28, 408, 1034, 1035];
/** @type {Record<string, string>} */
const SIGNATURE_NAMES = {
  rsaEncryption: 'RSA',
  'RSASSA-PSS': 'RSA-PSS',
  'id-ecPublicKey': 'ECDSA',
  ED25519: 'Ed25519',
  ED448: 'Ed448',
};

/** @param {[number, string] | undefined} verdict */
function verificationError(verdict) {
  if (!verdict) return null;
  const [number, message] = verdict;
  return Object.assign(new Error(message), {
    code: number === INVALID_CA ? 'INVALID_CA' : (VERDICTS[number - 2] ?? 'UNSPECIFIED'),
  });
}

/** Null once the socket has been closed. @param {any} socket @param {string} topic @param {(value: any) => unknown} shape */
const describe = (socket, topic, shape) => (socket._handle ? shape(socket[kHandshake].detail(topic)) : null);

/** @param {Uint8Array | undefined} bytes */
const maybeBuffer = (bytes) => bytes && asBuffer(bytes);

/** @param {Resource | undefined} handle @returns {any} */
const legacyObject = (handle) => (handle ? x509().legacyObject(handle) : {});

/** @param {[Resource[], boolean] | undefined} found */
function linkChain([handles, isComplete] = [[], false]) {
  const chain = handles.map(legacyObject);
  for (const [index, certificate] of chain.entries()) {
    const issuer = chain[index + 1] ?? (isComplete && certificate);
    if (issuer) certificate.issuerCertificate = issuer;
  }
  return chain[0] ?? {};
}

/** @param {[[number, number] | undefined, string | undefined] | undefined} exchange */
function describeExchange([key, name] = [undefined, undefined]) {
  const [kind = 0, size] = key ?? [];
  if (kind === DH) return { type: 'DH', size };
  if (kind === EC) return { type: 'ECDH', name, size };
  if (kind === X25519 || kind === X448) return { type: 'ECDH', name: kind === X448 ? 'X448' : 'X25519', size };
  return name ? { type: 'TLSGroup', name } : {};
}

/** @type {ThisType<any> & Record<string, (...values: any[]) => unknown>} */
const detailMethods = {
  getPeerCertificate(detailed) {
    return detailed ? describe(this, 'fullChain', linkChain) : describe(this, 'peerCertificate', legacyObject);
  },
  getCertificate() {
    return describe(this, 'certificate', legacyObject);
  },
  getPeerX509Certificate() {
    /** @type {Resource[]} */
    const chain = this[kHandshake].detail('sentChain') ?? [];
    return chain.reduceRight((/** @type {any} */ issuer, handle) => x509().wrapCertificate(handle, issuer), undefined);
  },
  getX509Certificate() {
    const handle = this[kHandshake].detail('certificate');
    return handle && x509().wrapCertificate(handle);
  },
  getCipher() {
    return describe(this, 'cipher', (found) => found && { name: found[0], standardName: found[1], version: found[2] });
  },
  getProtocol() {
    return describe(this, 'protocol', (name) => name ?? 'unknown');
  },
  getSharedSigalgs() {
    const name = (/** @type {string[]} */ [kind, hash]) => `${SIGNATURE_NAMES[kind] ?? kind}+${hash}`;
    return describe(this, 'signatures', (pairs = []) => pairs.map(name));
  },
  getEphemeralKeyInfo() {
    return this._tlsOptions.isServer ? null : describe(this, 'keyExchange', describeExchange);
  },
  getFinished() {
    return describe(this, 'finished', maybeBuffer);
  },
  getPeerFinished() {
    return describe(this, 'peerFinished', maybeBuffer);
  },
  getTLSTicket() {
    return maybeBuffer(this[kHandshake].announced?.ticket) ?? describe(this, 'ticket', maybeBuffer);
  },
  getSession() {
    const handshake = this[kHandshake];
    if (handshake.announced) return handshake.announced.session;
    return describe(this, 'session', (session) => (session ? handshake.labelSession(session) : handshake.session));
  },
  isSessionReused() {
    return describe(this, 'isReused', Boolean);
  },
  exportKeyingMaterial(length, label, context) {
    checkInteger(length, 'length', 1, 2 ** 32 - 1);
    checkType(label, 'string', 'label');
    const [bytes, { target }] = [context === undefined ? undefined : checkView(context, 'context'), this[kHandshake]];
    if (!this._secureEstablished || target === undefined) {
      throw nodeError(Error, 'ERR_TLS_INVALID_STATE', 'TLS socket connection must be securely established');
    }
    const output = Buffer.alloc(length);
    native.exportKeys(target, label, bytes, output);
    return output;
  },
};

module.exports = { detailMethods, verificationError };
