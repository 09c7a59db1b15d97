// node:tls

const { encodeProtocols } = require('node/internal/tls/bytes');
const { connect } = require('node/internal/tls/connect');
const { SecureContext, createSecureContext, getCiphers } = require('node/internal/tls/context');
const { checkServerIdentity } = require('node/internal/tls/identity');
const { getCACertificates, setDefaultCACertificates } = require('node/internal/tls/roots');
const { Server } = require('node/internal/tls/server');
const { TLSSocket } = require('node/internal/tls/socket');

module.exports = {
  CLIENT_RENEG_LIMIT: 3,
  CLIENT_RENEG_WINDOW: 600,
  DEFAULT_CIPHERS:
    'TLS_AES_256_GCM_SHA384:TLS_CHACHA20_POLY1305_SHA256:TLS_AES_128_GCM_SHA256:ECDHE-RSA-AES128-GCM-SHA256:' +
    'ECDHE-ECDSA-AES128-GCM-SHA256:ECDHE-RSA-AES256-GCM-SHA384:ECDHE-ECDSA-AES256-GCM-SHA384:' +
    'DHE-RSA-AES128-GCM-SHA256:ECDHE-RSA-AES128-SHA256:DHE-RSA-AES128-SHA256:ECDHE-RSA-AES256-SHA384:' +
    'DHE-RSA-AES256-SHA384:ECDHE-RSA-AES256-SHA256:DHE-RSA-AES256-SHA256:HIGH:!aNULL:!eNULL:!EXPORT:!DES:!RC4:!MD5:' +
    '!PSK:!SRP:!CAMELLIA',
  DEFAULT_ECDH_CURVE: 'auto',
  DEFAULT_MIN_VERSION: 'TLSv1.2',
  DEFAULT_MAX_VERSION: 'TLSv1.3',
  SecureContext,
  Server,
  TLSSocket,
  checkServerIdentity,
  connect,
  /** @param {unknown} protocols @param {any} out */
  convertALPNProtocols(protocols, out) {
    const list = encodeProtocols(protocols);
    if (list) out.ALPNProtocols = list;
  },
  createSecureContext,
  /** @param {unknown} [options] @param {Function} [listener] */
  createServer: (options, listener) => Server(options, listener),
  getCACertificates,
  /** @returns {string[]} */
  getCertificateCompressionAlgorithms: () => [],
  getCiphers,
  get rootCertificates() {
    return getCACertificates('bundled');
  },
  setDefaultCACertificates,
};
