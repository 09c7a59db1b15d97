// In a load test, times a ClientRequest for its user's session. Its bytes are counted with those of all sockets.

const { now } = require('core/agent');
const { currentSession, maySendRequests } = require('web/http/session');
const { METER } = require('node/internal/http/client-connection');

/** @typedef {import('node/internal/http/common').Open} Open */

const [BLOCKED, CONNECTING, HANDSHAKING, SENDING, WAITING, RECEIVING] = [0, 1, 2, 3, 4, 5];

class Meter {
  isNodeClient = true;
  /** @type {NetTimings} */
  #timings = [0, 0, 0, 0, 0, 0, 0, 0];
  #phase = BLOCKED;
  #since = now();
  #status = 0;
  #request;
  /** @type {import('web/http/session').RequestObserver | undefined} */
  observer;

  /** @param {Open} request */
  constructor(request) {
    this.#request = request;
  }

  /** @param {number} phase */
  #enter(phase) {
    const time = now();
    /** @type {number[]} */ (this.#timings)[this.#phase] += time - this.#since;
    this.#since = time;
    this.#phase = Math.max(this.#phase, phase);
  }

  /** @param {Open} socket */
  use(socket) {
    if (!socket.connecting) return this.#enter(SENDING);
    socket.once('connect', () => this.#enter(socket.encrypted ? HANDSHAKING : SENDING));
    if (socket.encrypted) socket.once('secureConnect', () => this.#enter(SENDING));
    return this.#enter(CONNECTING);
  }

  sent() {
    this.#enter(WAITING);
  }

  /** @param {number} status */
  answer(status) {
    this.#status = status;
    this.#enter(RECEIVING);
    // A body that nobody reads must not hold up the iteration.
    this.observer?.streaming(() => this.#request.res.readableFlowing === null && this.#request.res.resume());
  }

  #takeObserver() {
    const { observer } = this;
    this.observer = undefined;
    this.#enter(this.#phase);
    return observer;
  }

  /** @param {unknown} error */
  fail(error) {
    this.#takeObserver()?.failed(this.#timings, error);
  }

  close() {
    if (this.#status === 0) this.fail(undefined);
    else this.#takeObserver()?.completed(this.#status, this.#timings);
  }

  /** @param {unknown} reason */
  abort(reason) {
    this.fail(reason);
    this.#request.destroy(reason);
  }
}

/** @param {Open} request @param {string} url @param {() => void} connect */
function measure(request, url, connect) {
  const session = currentSession();
  if (session !== undefined && !maySendRequests()) return;
  connect();
  if (session === undefined) return;
  const meter = (request[METER] = new Meter(request));
  meter.observer = session.hooks.observeRequest(request.method, url, meter);
}

module.exports = { measure };
