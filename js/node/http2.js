// node:http2. Packages often import it for its constants alone, so the rest loads on first use.

const { lazyProperty } = require('core/lazy');
const { constants } = require('node/internal/http2/constants');
const { sensitiveHeaders } = require('node/internal/http2/headers');

const http2 = { constants, sensitiveHeaders };

/** @param {() => any} load @param {string[]} names */
function offer(load, ...names) {
  for (const name of names) lazyProperty(http2, name, () => load()[name]);
}

offer(() => require('node/internal/http2/client'), 'connect');
offer(() => require('node/internal/http2/server'), 'createServer', 'createSecureServer', 'performServerHandshake');
offer(() => require('node/internal/http2/settings'), 'getDefaultSettings', 'getPackedSettings', 'getUnpackedSettings');
offer(() => require('node/internal/http2/request'), 'Http2ServerRequest');
offer(() => require('node/internal/http2/response'), 'Http2ServerResponse');

module.exports = http2;
