// An old name for a part of node:http.

module.exports = require('node/internal/http/server');
