// An old name for a part of node:tls.

const { SecureContext, createSecureContext } = require('node/tls');

module.exports = { SecureContext, createSecureContext };
