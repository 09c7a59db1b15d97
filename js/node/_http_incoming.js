// An old name for a part of node:http.

const { IncomingMessage } = require('node/internal/http/incoming');

module.exports = { IncomingMessage };
