// node:http.

const { checkInteger } = require('base/errors');
const { shared } = require('node/internal/http/agent');
const { ClientRequest } = require('node/internal/http/client');
const { DEFAULT_MAX_HEADER_SIZE } = require('node/internal/http/common');
const { validateHeaderName, validateHeaderValue } = require('node/internal/http/fields');
const { METHODS } = require('node/internal/http/head');
const { IncomingMessage } = require('node/internal/http/incoming');
const { OutgoingMessage } = require('node/internal/http/outgoing');
const { Server, ServerResponse, STATUS_CODES, _connectionListener } = require('node/internal/http/server');

const globals = /** @type {any} */ (globalThis);

module.exports = {
  _connectionListener,
  METHODS: METHODS.toSorted(),
  STATUS_CODES,
  Agent: shared.Agent,
  ClientRequest,
  IncomingMessage,
  OutgoingMessage,
  Server,
  ServerResponse,
  validateHeaderName,
  validateHeaderValue,
  maxHeaderSize: DEFAULT_MAX_HEADER_SIZE,
  createServer: (/** @type {any[]} */ ...args) => new Server(...args),
  request: (/** @type {any[]} */ ...args) => new ClientRequest(...args),
  get: (/** @type {any[]} */ ...args) => new ClientRequest(...args).end(),
  /** No parser is kept idle, so every limit holds. @param {number} max */
  setMaxIdleHTTPParsers: (max) => checkInteger(max, 'max', 1),
  get globalAgent() {
    return shared.globalAgent;
  },
  set globalAgent(agent) {
    shared.globalAgent = agent;
  },
  get WebSocket() {
    return globals.WebSocket;
  },
  get CloseEvent() {
    return globals.CloseEvent;
  },
  get MessageEvent() {
    return globals.MessageEvent;
  },
};
