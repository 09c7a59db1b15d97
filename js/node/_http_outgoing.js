// An old name for a part of node:http.

const { parseUniqueHeadersOption, validateHeaderName, validateHeaderValue } = require('node/internal/http/fields');
const { OutgoingMessage } = require('node/internal/http/outgoing');

module.exports = { OutgoingMessage, parseUniqueHeadersOption, validateHeaderName, validateHeaderValue };
