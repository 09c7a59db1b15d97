// The frames that concern a whole session: SETTINGS, PING, GOAWAY, ALTSVC and ORIGIN.

const { now } = require('core/agent');
const { getAsyncContext, invoke, nextTick } = require('core/loop');
const { notBuilt } = require('base/errors');
const { Buffer } = require('node/buffer');
const { CODE, FLAG, FRAME, MAX_INT31, MAX_UINT32 } = require('node/internal/http2/constants');
const { http2Error, protocolError } = require('node/internal/http2/errors');
const { getDefaultSettings, getPackedSettings, updated } = require('node/internal/http2/settings');

/** @typedef {import('node/internal/http2/connection').Connection} Connection */
/** @typedef {import('node/internal/http2/settings').Settings} Settings */
/** @typedef {ReturnType<typeof Buffer.alloc>} Bytes */
/** @typedef {{ payload: Bytes, callback: Function | undefined, context: unknown, since: number }} Awaited */

/** h2 sizes its buffers by these when it starts. */
const FIXED_MAXIMA = ['maxFrameSize', 'maxHeaderListSize', 'headerTableSize'];

/** @param {Bytes} payload @param {Function | undefined} callback @returns {Awaited} */
const awaited = (payload, callback) => ({ payload, callback, context: getAsyncContext(), since: now() });

class Control {
  /** @type {Awaited[]} */
  pings = [];
  /** @type {Awaited[]} */
  pendingSettings = [];
  /** What the peer has acknowledged. */
  local = getDefaultSettings();
  /** @type {Settings} */
  remote = Object.assign(getDefaultSettings(), { maxHeaderListSize: MAX_UINT32, maxHeaderSize: MAX_UINT32 });
  /** @type {Set<string> | undefined} */
  #origins;
  #connection;

  /** @param {Connection} connection */
  constructor(connection) {
    this.#connection = connection;
    const payload = getPackedSettings(connection.options.settings);
    this.pendingSettings.push(awaited(payload, undefined));
    this.initial = updated(this.local, payload);
    if (this.initial.customSettings) this.local.customSettings = this.initial.customSettings;
    /** What will hold once the peer has acknowledged everything. */
    this.wanted = this.initial;
  }

  /** @param {Settings} settings @param {Function} [callback] */
  sendSettings(settings, callback) {
    const connection = this.#connection;
    const payload = getPackedSettings(settings);
    const wanted = updated(this.wanted, payload);
    const raised = FIXED_MAXIMA.find((name) => wanted[name] > Math.max(this.initial[name], getDefaultSettings()[name]));
    if (raised) throw notBuilt(`raising ${raised} in an HTTP/2 session that has begun. Give it in options.settings`);
    this.wanted = wanted;
    if (this.pendingSettings.push(awaited(payload, callback)) > (connection.options.maxOutstandingSettings ?? 10)) {
      return connection.whenReady(() => connection.session.destroy(http2Error('MAX_PENDING_SETTINGS_ACK')));
    }
    return connection.sendFrame(FRAME.SETTINGS, 0, payload);
  }

  /** @param {Bytes | undefined} payload @param {Function} callback */
  sendPing(payload, callback) {
    const connection = this.#connection;
    if (connection.link === undefined || connection.closed) return void nextTick(callback, http2Error('PING_CANCEL'));
    if (this.pings.length >= (connection.options.maxOutstandingPings ?? 10)) {
      callback(http2Error('PING_CANCEL'));
      return false;
    }
    if (payload === undefined) (payload = Buffer.alloc(8)).writeDoubleBE(now());
    this.pings.push(awaited(payload, callback));
    connection.sendFrame(FRAME.PING, 0, payload);
    return true;
  }

  cancelPings() {
    for (const { callback } of this.pings.splice(0))
      nextTick(/** @type {Function} */ (callback), http2Error('PING_CANCEL'));
  }

  /** @param {number} code @param {number} lastId @param {Uint8Array} [data] */
  sendGoaway(code, lastId, data) {
    const connection = this.#connection;
    // The last stream may never rise.
    connection.lastAllowedId = Math.min(connection.lastAllowedId, lastId > 0 ? lastId : connection.lastPeerId);
    const head = Buffer.alloc(8);
    head.writeUInt32BE(connection.lastAllowedId);
    head.writeUInt32BE(code >>> 0, 4);
    connection.sendFrame(FRAME.GOAWAY, 0, data === undefined ? head : Buffer.concat([head, data]));
  }

  get origins() {
    if (this.#origins !== undefined) return this.#origins;
    const { servername, remoteAddress, remoteFamily, remotePort } = this.#connection.socket;
    const host = servername || (remoteFamily === 'IPv6' ? `[${remoteAddress}]` : remoteAddress);
    const origin = `https://${host}${remotePort ? `:${remotePort}` : ''}`;
    return (this.#origins = new Set([require('node/url').URL.parse(origin)?.origin ?? origin]));
  }

  /** @param {number} type @param {number} flags @param {number} id @param {Bytes} payload */
  receive(type, flags, id, payload) {
    const connection = this.#connection;
    const isAnswer = (flags & FLAG.ACK) !== 0;
    if (type === FRAME.GOAWAY) this.#onGoaway(payload);
    else if (type === FRAME.SETTINGS && isAnswer) this.#onSettingsAnswer();
    else if (type === FRAME.SETTINGS) this.#onSettings(payload);
    else if (type === FRAME.PING && isAnswer) this.#onPingAnswer(payload);
    else if (type === FRAME.PING) {
      if (connection.countAnswer()) connection.session.emit('ping', payload);
    } else if (connection.isServer) return;
    else if (type === FRAME.ALTSVC) this.#onAltsvc(id, payload);
    else if (id === 0 && connection.encrypted) this.#onOrigin(payload);
  }

  /** @param {Bytes} payload */
  #onSettings(payload) {
    const connection = this.#connection;
    if (!connection.countAnswer()) return;
    const tooMany = payload.length / 6 > (connection.options.maxSettings ?? 32);
    if (tooMany) return connection.session.destroy(protocolError(), CODE.ENHANCE_YOUR_CALM);
    const remote = updated(this.remote, payload, connection.options.remoteCustomSettings ?? []);
    if (this.remote.enableConnectProtocol && !remote.enableConnectProtocol) return connection.fail(CODE.PROTOCOL_ERROR);
    connection.session.emit('remoteSettings', (this.remote = remote));
  }

  #onSettingsAnswer() {
    const sent = this.pendingSettings.shift();
    if (sent === undefined) return;
    const local = (this.local = updated(this.local, sent.payload));
    if (sent.callback) invoke(sent.callback, undefined, [null, local, now() - sent.since], sent.context);
    this.#connection.session.emit('localSettings', local);
  }

  /** @param {Bytes} payload */
  #onPingAnswer(payload) {
    const sent = this.pings.shift();
    if (sent?.callback) invoke(sent.callback, undefined, [null, now() - sent.since, payload], sent.context);
    else this.#connection.fail(CODE.PROTOCOL_ERROR);
  }

  /** @param {Bytes} payload */
  #onGoaway(payload) {
    const connection = this.#connection;
    const { session } = connection;
    const lastId = payload.readUInt32BE(0) & MAX_INT31;
    const code = (connection.goawayCode = payload.readUInt32BE(4));
    connection.goawayLastId = lastId;
    session.emit('goaway', code, lastId, payload.length > 8 ? payload.subarray(8) : undefined);
    if (code !== CODE.NO_ERROR) return session.destroy(http2Error('SESSION_ERROR', code), CODE.NO_ERROR);
    session.close();
    for (const [id, stream] of connection.byId) {
      if (id > lastId && connection.isOurs(id)) stream.onClosed(CODE.REFUSED_STREAM);
    }
  }

  /** A frame that makes no sense is ignored (RFC 7838). @param {number} id @param {Bytes} payload */
  #onAltsvc(id, payload) {
    const end = payload.length < 2 ? Infinity : 2 + payload.readUInt16BE(0);
    if (end >= payload.length || (id === 0) === (end === 2)) return;
    if (id !== 0 && !this.#connection.byId.has(id)) return;
    this.#connection.session.emit('altsvc', payload.toString('latin1', end), payload.toString('latin1', 2, end), id);
  }

  /** @param {Bytes} payload */
  #onOrigin(payload) {
    const { session, options } = this.#connection;
    const origins = [];
    for (let at = 0; at < payload.length;) {
      const end = at + 2 > payload.length ? Infinity : at + 2 + payload.readUInt16BE(at);
      if (end > payload.length) return;
      origins.push(payload.toString('latin1', at + 2, (at = end)));
    }
    const limit = options.maxOriginSetSize ?? 128;
    for (const origin of origins) {
      if (this.origins.size >= limit) return session.destroy(http2Error('TOO_MANY_ORIGINS', limit));
      this.origins.add(origin);
    }
    session.emit('origin', origins);
  }
}

module.exports = { Control };
