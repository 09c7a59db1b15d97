// http2.constants, which name HTTP/2's numbers as the library in Node does.

const { STATUS_CODES } = require('node/internal/http/names');

/** By their codes. */
const ERROR_NAMES = `NO_ERROR PROTOCOL_ERROR INTERNAL_ERROR FLOW_CONTROL_ERROR SETTINGS_TIMEOUT STREAM_CLOSED
  FRAME_SIZE_ERROR REFUSED_STREAM CANCEL COMPRESSION_ERROR CONNECT_ERROR ENHANCE_YOUR_CALM INADEQUATE_SECURITY
  HTTP_1_1_REQUIRED`.split(/\s+/);
const CODE = Object.fromEntries(ERROR_NAMES.map((name, code) => [name, code]));
const FRAME = { HEADERS: 1, SETTINGS: 4, PING: 6, GOAWAY: 7, ALTSVC: 10, ORIGIN: 12 };
const STATE = {
  IDLE: 1,
  OPEN: 2,
  RESERVED_LOCAL: 3,
  RESERVED_REMOTE: 4,
  HALF_CLOSED_LOCAL: 5,
  HALF_CLOSED_REMOTE: 6,
  CLOSED: 7,
};
const FLAG = { NONE: 0, END_STREAM: 1, END_HEADERS: 4, ACK: 1, PADDED: 8, PRIORITY: 32 };
const MAX_INT31 = 2 ** 31 - 1;
const MAX_UINT32 = 2 ** 32 - 1;

const HEADERS = `:status :method :authority :scheme :path :protocol accept accept-charset accept-encoding accept-language
  accept-ranges access-control-allow-credentials access-control-allow-headers access-control-allow-methods
  access-control-allow-origin access-control-expose-headers access-control-max-age access-control-request-headers
  access-control-request-method age allow alt-svc authorization cache-control connection content-disposition
  content-encoding content-language content-length content-location content-md5 content-range content-security-policy
  content-type cookie date dnt early-data etag expect expect-ct expires forwarded from host http2-settings if-match
  if-modified-since if-none-match if-range if-unmodified-since keep-alive last-modified link location max-forwards origin
  prefer priority proxy-authenticate proxy-authorization proxy-connection purpose range referer refresh retry-after
  server set-cookie strict-transport-security te timing-allow-origin tk trailer transfer-encoding upgrade
  upgrade-insecure-requests user-agent vary via warning www-authenticate x-content-type-options x-forwarded-for
  x-frame-options x-xss-protection`;
const METHODS = `ACL BASELINE-CONTROL BIND CHECKIN CHECKOUT CONNECT COPY DELETE GET HEAD LABEL LINK LOCK MERGE MKACTIVITY
  MKCALENDAR MKCOL MKREDIRECTREF MKWORKSPACE MOVE OPTIONS ORDERPATCH PATCH POST PRI PROPFIND PROPPATCH PUT REBIND REPORT
  SEARCH TRACE UNBIND UNCHECKOUT UNLINK UNLOCK UPDATE UPDATEREDIRECTREF VERSION-CONTROL`;

/** @type {Record<string, number | string>} */
const constants = {
  NGHTTP2_ERR_FRAME_SIZE_ERROR: -522,
  NGHTTP2_SESSION_SERVER: 0,
  NGHTTP2_SESSION_CLIENT: 1,
  NGHTTP2_DEFAULT_WEIGHT: 16,
  MIN_MAX_FRAME_SIZE: 2 ** 14,
  MAX_MAX_FRAME_SIZE: 2 ** 24 - 1,
  MAX_INITIAL_WINDOW_SIZE: MAX_INT31,
};

/** @param {string} text */
const toConstantCase = (text) => text.replace(':', '').replace(/[ -]/g, '_').toUpperCase();

/** @param {string} prefix @param {Record<string, number>} group */
function addGroup(prefix, group) {
  for (const name in group) constants[prefix + name] = group[name];
}

addGroup('NGHTTP2_', CODE);
addGroup('NGHTTP2_STREAM_STATE_', STATE);
addGroup('NGHTTP2_FLAG_', FLAG);
addGroup('PADDING_STRATEGY_', { NONE: 0, ALIGNED: 1, MAX: 2, CALLBACK: 1 });
for (const name of HEADERS.split(/\s+/)) constants[`HTTP2_HEADER_${toConstantCase(name)}`] = name;
for (const name of METHODS.split(/\s+/)) constants[`HTTP2_METHOD_${toConstantCase(name)}`] = name;
for (const [status, text] of Object.entries(STATUS_CODES)) {
  constants[`HTTP_STATUS_${status === '418' ? 'TEAPOT' : toConstantCase(text)}`] = Number(status);
}

/** @type {[name: string, id: number, initial: number | boolean, min?: number, max?: number][]} */
const SETTINGS = [
  ['headerTableSize', 1, 4096],
  ['enablePush', 2, true],
  ['maxConcurrentStreams', 3, MAX_UINT32],
  ['initialWindowSize', 4, 65535, 0, MAX_INT31],
  ['maxFrameSize', 5, 2 ** 14, 2 ** 14, 2 ** 24 - 1],
  ['maxHeaderListSize', 6, 65535],
  ['enableConnectProtocol', 8, false],
];
for (const [name, id, initial] of SETTINGS) {
  const suffix = toConstantCase(name.replace(/[A-Z]/g, '_$&'));
  constants[`NGHTTP2_SETTINGS_${suffix}`] = id;
  constants[`DEFAULT_SETTINGS_${suffix}`] = Number(initial);
}

/** The key of a session's Connection, and of a stream's StreamState. */
const INNER = Symbol('http2');

module.exports = { constants, CODE, ERROR_NAMES, FLAG, FRAME, INNER, MAX_INT31, MAX_UINT32, SETTINGS, STATE };
