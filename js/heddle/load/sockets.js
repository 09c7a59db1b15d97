// Measures WebSockets, and the bytes of Node's sockets.

const { now } = require('core/agent');
const { loaded } = require('core/require');
const { BUILT_IN } = require('heddle/load/instruments');
const { codeOf } = require('heddle/load/requests');
const { record, stamp } = require('heddle/load/samples');
const { currentTags, testTags } = require('heddle/load/tags');

/** @typedef {import('heddle/load/tags').TagSet} TagSet */

let openSockets = 0;

/** @param {TagSet} tags @param {number} sent @param {number} received */
function recordBytes(tags, sent, received) {
  const route = tags.routeOf(BUILT_IN.data);
  record(route, sent);
  record(route + 1, received);
}

class SocketMeter {
  #began = now();
  #tags;
  #user;
  #url;
  #wasAnswered = false;

  /** @param {import('heddle/load/user').User} user @param {string} url @param {() => void} close */
  constructor(user, url, close, tags = currentTags()) {
    this.#tags = tags;
    this.#user = user;
    this.#url = url;
    user.addSocket(this, close);
    openSockets++;
  }

  /** @param {number} status @param {string | undefined} error */
  #countSession(status, error) {
    const hasFailed = status !== 101 || error !== undefined;
    const tags = this.#tags.named(this.#url, hasFailed).with('status', `${status}`);
    this.#wasAnswered = true;
    this.#tags = error === undefined ? tags : tags.with('error', error);
    const route = this.#tags.routeOf(BUILT_IN.handshake);
    stamp(now());
    record(route, 1);
    record(route + 1, now() - this.#began);
    record(route + 2, +hasFailed);
  }

  /** @param {number} status @param {NetTimings} timings @param {boolean} hasFailed */
  handshake(status, timings, hasFailed) {
    this.#countSession(status, hasFailed && status === 101 ? 'invalid handshake' : undefined);
    recordBytes(this.#tags, timings[6], timings[7]);
  }

  /** Those of its samples. */
  get tags() {
    return this.#tags;
  }

  set tags(tags) {
    this.#tags = tags;
  }

  sent() {
    record(this.#tags.routeOf(BUILT_IN.messageSent), 1);
  }

  received() {
    record(this.#tags.routeOf(BUILT_IN.messageReceived), 1);
  }

  closing() {
    this.#user.removeSocket(this);
  }

  /** @param {Error | undefined} error @param {[number, number]} bytes */
  closed(error, bytes) {
    if (!this.#wasAnswered) this.#countSession(0, codeOf(error));
    recordBytes(this.#tags, ...bytes);
    this.#tags.add(BUILT_IN.socketEnd, now() - this.#began);
    this.closing();
    openSockets--;
  }
}

/** Records what `node:net` and the modules on top of it have moved since the last call. */
function recordSocketTraffic() {
  if (loaded('node/internal/net/handle') === undefined) return;
  const [sent, received] = binding('sockets').takeTraffic();
  if (sent + received === 0) return;
  stamp(now());
  recordBytes(testTags(), sent, received);
}

const hasOpenSockets = () => openSockets > 0;

module.exports = { SocketMeter, hasOpenSockets, recordSocketTraffic };
