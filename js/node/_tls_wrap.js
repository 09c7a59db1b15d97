// An old name for a part of node:tls.

const { Server, TLSSocket, connect, createServer } = require('node/tls');

module.exports = { Server, TLSSocket, connect, createServer };
