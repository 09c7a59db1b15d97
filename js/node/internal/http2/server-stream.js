// ServerHttp2Stream: responses, files and pushes.

const { nextTick } = require('core/loop');
const { checkType, invalidType, invalidValue } = require('base/errors');
const { INNER } = require('node/internal/http2/constants');
const { checkOptionalObject, http2Error } = require('node/internal/http2/errors');
const { REQUEST_PSEUDO, RESPONSE_PSEUDO, copyHeaders, toBlock } = require('node/internal/http2/headers');
const { Http2Stream } = require('node/internal/http2/stream');

/** @typedef {import('node/internal/http2/headers').Headers} Headers */
/** @typedef {Record<string, any>} Options */

const native = binding('http2');

/** @param {number} status */
const forbidsBody = (status) => status === 204 || status === 205 || status === 304;

let dateSecond = 0;
let dateText = '';

function currentDate() {
  const second = Math.floor(Date.now() / 1000);
  if (second !== dateSecond) dateText = new Date((dateSecond = second) * 1000).toUTCString();
  return dateText;
}

class ServerHttp2Stream extends Http2Stream {
  #request;

  /** @param {import('node/internal/http2/connection').Connection} connection @param {number} id @param {Headers} request */
  constructor(connection, id, request) {
    super(connection);
    this.#request = request;
    this[INNER].open(id);
    this[INNER].hasReceivedHead = true;
    this[INNER].isHead = request[':method'] === 'HEAD';
  }

  get pushAllowed() {
    const { closed, connection } = this[INNER];
    return !closed && !connection.closed && !connection.destroyed && connection.control.remote.enablePush;
  }

  /** @param {unknown} given @param {Options | undefined} options */
  #prepare(given, options) {
    if (this.destroyed || this.closed) throw http2Error('INVALID_STREAM');
    if (this.headersSent) throw http2Error('HEADERS_SENT');
    checkOptionalObject(options, 'options');
    const headers = copyHeaders(given);
    const status = (headers[':status'] = headers[':status'] | 0 || 200);
    if (status < 200 || status > 599) throw http2Error('STATUS_INVALID', status);
    if (
      options?.sendDate !== false &&
      !Object.keys(headers).some((name) => name.length === 4 && name.toLowerCase() === 'date' && headers[name] != null)
    ) {
      headers.date = currentDate();
    }
    return headers;
  }

  /** @param {unknown} [given] @param {Options} [options] */
  respond(given, options) {
    const state = this[INNER];
    const headers = this.#prepare(given, options);
    const block = toBlock(headers, RESPONSE_PSEUDO, state.connection.checksSingles);
    const ends = Boolean(options?.endStream) || forbidsBody(headers[':status']) || state.isHead;
    state.sentHeaders = headers;
    state.headersSent = true;
    state.waitsForTrailers = Boolean(options?.waitForTrailers);
    if (state.sendHeaders(block, ends)) state.beginBody(ends);
    if (ends) this.end();
  }

  /** @param {unknown} given @param {Options | undefined} options */
  #prepareFile(given, options) {
    const headers = this.#prepare(given, options);
    for (const [name, type] of [
      ['offset', 'number'],
      ['length', 'number'],
      ['statCheck', 'function'],
    ]) {
      const value = options?.[name];
      if (value !== undefined && typeof value !== type) throw invalidValue(`options.${name}`, value);
    }
    if (forbidsBody(headers[':status'])) throw http2Error('PAYLOAD_FORBIDDEN', headers[':status']);
    return headers;
  }

  /** @param {any} path @param {unknown} [headers] @param {Options} [options] */
  respondWithFile(path, headers, options) {
    require('node/internal/http2/send-file').sendPath(this, path, this.#prepareFile(headers, options), { ...options });
  }

  /** @param {any} file a descriptor or FileHandle @param {unknown} [given] @param {Options} [options] */
  respondWithFD(file, given, options) {
    const headers = this.#prepareFile(given, options);
    const fd = typeof file === 'number' ? file : file?.fd;
    if (typeof fd !== 'number') throw invalidType('fd', 'of type number or an instance of FileHandle', file);
    require('node/internal/http2/send-file').sendDescriptor(this, fd, headers, { ...options });
  }

  /** @param {object} [given] */
  additionalHeaders(given) {
    const state = this[INNER];
    if (this.destroyed || this.closed) throw http2Error('INVALID_STREAM');
    if (this.headersSent) throw http2Error('HEADERS_AFTER_RESPOND');
    checkOptionalObject(given, 'headers');
    const headers = copyHeaders(given);
    const block = toBlock(headers, RESPONSE_PSEUDO, state.connection.checksSingles);
    const status = (headers[':status'] |= 0);
    if (status === 101) throw http2Error('STATUS_101');
    if (status < 100 || status >= 200) throw http2Error('INVALID_INFO_STATUS', status);
    (state.sentInfoHeaders ??= []).push(headers);
    state.sendHeaders(block, false);
  }

  /** @param {object} given @param {any} options @param {any} [callback] */
  pushStream(given, options, callback) {
    const { connection, id: parent } = this[INNER];
    const { link } = connection;
    if (!this.pushAllowed || link === undefined || parent === undefined) throw http2Error('PUSH_DISABLED');
    if (connection.isOurs(parent)) throw http2Error('NESTED_PUSH');
    if (typeof options === 'function') [options, callback] = [undefined, options];
    checkType(callback, 'function', 'callback');
    checkOptionalObject(options, 'options');
    checkOptionalObject(given, 'headers');
    const headers = copyHeaders(given);
    headers[':method'] ??= 'GET';
    headers[':authority'] ??= headers.host ?? this.#request[':authority'] ?? this.#request.host;
    headers[':scheme'] ??= this.#request[':scheme'];
    headers[':path'] ??= '/';
    const id = native.push(link.handle, parent, toBlock(headers, REQUEST_PSEUDO, connection.checksSingles));
    if (id === 0) {
      const reason = 'A push needs an open stream and a valid GET or HEAD request without a body';
      return nextTick(callback, http2Error('ERROR', reason));
    }
    link.schedule();
    const pushed = new ServerHttp2Stream(connection, id, headers);
    pushed[INNER].sentHeaders = headers;
    pushed[INNER].hasReceivedEnd = true;
    pushed.push(null);
    if (options?.endStream || pushed.headRequest) pushed.end();
    return nextTick(callback, null, pushed, headers, 0);
  }
}

module.exports = { ServerHttp2Stream, forbidsBody };
