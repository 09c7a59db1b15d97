// One request's use of a socket: its response, its failures, and the socket's return to the agent.

const { invoke, getAsyncContext, setAsyncContext, nextTick, reportException } = require('core/loop');
const { channel } = require('node/diagnostics_channel');
const { Connection, closeAfterWrites } = require('node/internal/http/connection');
const { connectionReset } = require('node/internal/http/errors');
const { KEEPS_ALIVE, UPGRADES, fieldCountOf, flagsOf, statusOf, textOf } = require('node/internal/http/head');
const { IncomingMessage, beginMessage } = require('node/internal/http/incoming');
const { abandonOutput, emitClose, onSocketDrain } = require('node/internal/http/outgoing');
const { RESPONSE, EXPECT_BODY, SKIP_BODY, LEAVE_HTTP } = require('node/internal/http/parser');

/** @typedef {import('node/internal/http/common').Open} Open */

/** What measures a request in a load test, if anything. */
const METER = Symbol('meter');
const failed = channel('http.client.request.error');
const answered = channel('http.client.response.finish');

/** @param {Open} request @param {unknown} error */
function emitRequestError(request, error) {
  request[METER]?.fail(error);
  if (failed.hasSubscribers) failed.publish({ request, error });
  request.emit('error', error);
}

/** @param {Open} request */
function closeRequest(request) {
  request[METER]?.close();
  abandonOutput(request);
  emitClose(request);
}

class ClientConnection extends Connection {
  #request;
  #hasFailed = false;
  #isUpgrading = false;
  #isReleased = false;
  /** A pooled socket's events come in the context of its first request. @type {(listener: (value: any) => void) => (value: any) => void} */
  #inContext = (listener) => (value) => {
    const outer = getAsyncContext();
    invoke(listener, this, [value], this.context);
    setAsyncContext(outer);
  };
  /** @type {Record<string, (value: any) => void>} */
  #listeners = {
    error: this.#inContext(this.#fail),
    end: this.#inContext(this.#onEnd),
    close: this.#inContext(this.#onClose),
    drain: () => onSocketDrain(this.#request),
  };

  /** @param {Open} request @param {Open} socket */
  constructor(request, socket) {
    super(socket, RESPONSE, request);
    this.#request = socket._httpMessage = request;
    request.parser = this;
    for (const name in this.#listeners) socket.on(name, this.#listeners[name]);
    this.startReading();
  }

  /** @override @param {string} head */
  onHead(head) {
    const request = this.#request;
    if (request.res) {
      // Nobody asked for this response.
      this.parser.stop();
      this.socket.destroy();
      return SKIP_BODY;
    }
    const [flags, status] = [flagsOf(head), statusOf(head)];
    const response = (this.incoming = new IncomingMessage(this.socket));
    const most = request.maxHeadersCount > 0 ? request.maxHeadersCount : Infinity;
    beginMessage(response, head, Math.min(fieldCountOf(head), most), request.joinDuplicateHeaders);
    response.statusCode = status;
    response.statusMessage = textOf(head);
    response.upgrade = this.#isUpgrading = request.method === 'CONNECT' || (status === 101 && (flags & UPGRADES) !== 0);
    if (status >= 200 || status === 101 || this.#isUpgrading) {
      request.res = response;
      request[METER]?.answer(status);
    }
    if (this.#isUpgrading) return LEAVE_HTTP;
    try {
      if (request.res) this.#deliver(response, (flags & KEEPS_ALIVE) !== 0);
      else this.#inform(response);
    } catch (error) {
      reportException(error);
    }
    return request.method === 'HEAD' ? SKIP_BODY : EXPECT_BODY;
  }

  /** @param {Open} response */
  #inform({ statusCode, statusMessage, httpVersion, httpVersionMajor, httpVersionMinor, headers, rawHeaders }) {
    if (statusCode === 100) this.#request.emit('continue');
    const version = { httpVersion, httpVersionMajor, httpVersionMinor };
    this.#request.emit('information', { statusCode, statusMessage, ...version, headers, rawHeaders });
  }

  /** @param {Open} response @param {boolean} keepsAlive */
  #deliver(response, keepsAlive) {
    const request = (response.req = this.#request);
    request.shouldKeepAlive &&= keepsAlive;
    if (answered.hasSubscribers) answered.publish({ request, response });
    response.on('end', () => this.#releaseIfDone());
    this.socket.on('timeout', (this.#listeners.timeout = () => response.emit('timeout')));
    if (request.aborted || !request.emit('response', response)) response._dump();
  }

  /** @override @param {string | undefined} trailers */
  onComplete(trailers) {
    if (this.#request.res) this.#request[METER]?.close();
    super.onComplete(trailers);
  }

  /** @override */
  onParsed() {
    // Bytes after the response would be taken for the start of the next.
    if (this.#request.res?.complete && this.parser.isInMessage) this.#request.shouldKeepAlive = false;
  }

  /** @override @param {Error} error */
  onParseError(error) {
    this.socket.destroy();
    this.#fail(error);
  }

  /** @override @param {Uint8Array} rest */
  onStop(rest) {
    if (!this.#isUpgrading) return;
    const [request, socket] = [this.#request, this.socket];
    const event = request.method === 'CONNECT' ? 'connect' : 'upgrade';
    if (request.listenerCount(event) === 0) return void socket.destroy();
    request.upgradeOrConnect = true;
    this.#detach();
    this.leaveHttp();
    socket.emit('agentRemove');
    socket._httpMessage = null;
    request.emit(event, request.res, socket, rest);
    closeRequest(request);
  }

  onQueued() {}

  onFinish() {
    this.#request[METER]?.sent();
    if (this.#request.res?.readableEnded) nextTick(() => this.#releaseIfDone());
  }

  #detach() {
    const [request, socket] = [this.#request, this.socket];
    this.stopReading();
    for (const name in this.#listeners) socket.removeListener(name, this.#listeners[name]);
    if (request.timeoutCb) socket.setTimeout?.(0, request.timeoutCb);
    request.parser = request.timeoutCb = null;
  }

  #releaseIfDone() {
    const [request, socket] = [this.#request, this.socket];
    if (this.#isReleased || socket.destroyed) return;
    if (!request.shouldKeepAlive) return void (socket.writable && closeAfterWrites(socket));
    if (!request.writableFinished || request.res.aborted) return;
    this.#isReleased = request.destroyed = true;
    this.#detach();
    request.res.socket = null;
    socket.on('error', ignore);
    nextTick(() => {
      closeRequest(request);
      socket.removeListener('error', ignore);
      socket.emit('free');
    });
  }

  /** @param {unknown} error */
  #fail(error) {
    if (this.#hasFailed) return;
    this.#hasFailed = true;
    this.stopReading();
    emitRequestError(this.#request, error);
  }

  #onEnd() {
    if (this.#request.res) this.parser.finish();
    else this.#fail(connectionReset('socket hang up'));
    // Unlike a socket, a Duplex does not tell its peer that it was destroyed.
    if (!this.socket._handle && this.socket.writable) this.socket.end();
    this.socket.destroy();
  }

  #onClose() {
    const request = this.#request;
    const response = request.res;
    request.destroyed = true;
    this.stopReading();
    request.parser = null;
    if (!response) {
      this.#fail(connectionReset('socket hang up'));
    } else if (!response.complete) {
      const error = connectionReset('aborted');
      if (!response.destroyed) request[METER]?.fail(error);
      response.destroy(error);
    }
    closeRequest(request);
  }
}

function ignore() {}

module.exports = { ClientConnection, METER, closeRequest, emitRequestError };
