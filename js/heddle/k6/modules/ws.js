// k6/ws, whose `connect` blocks its user and runs the socket's handlers until it has closed.

const { now } = require('core/agent');
const { Queue } = require('core/queue');
const { isArrayBuffer } = require('base/any-context');
const { GoError } = require('heddle/k6/errors');
const { parseBlock } = require('heddle/k6/http/headers');
const { Connection, GOING_AWAY } = require('heddle/k6/socket');
const { block, currentK6User } = require('heddle/k6/user');
const { setAlarm } = require('web/alarm');
const { decodeUtf8 } = require('web/encoding');

/** What an `error` handler gets. */
class SocketError {
  #message;

  /** @param {string} message */
  constructor(message) {
    this.#message = message;
  }

  error() {
    return this.#message;
  }

  toString() {
    return this.#message;
  }
}

class Loop {
  isClosed = false;
  /** @type {Queue<[happening: string, detail: any]>} */
  #inbox = new Queue();
  /** @type {(() => void) | undefined} */
  #wake;
  /** @type {Map<string, Function[]>} */
  #handlers = new Map();
  /** @type {Set<() => void>} */
  #alarms = new Set();
  #user;

  /** @param {import('heddle/k6/user').K6User} user @param {string} url @param {unknown} params */
  constructor(user, url, params) {
    this.#user = user;
    this.connection = new Connection(user, url, params, [], (happening, detail) => this.#post(happening, detail));
  }

  /** @param {string} happening @param {unknown} detail */
  #post(happening, detail) {
    if (this.isClosed) return;
    this.#inbox.push([happening, detail]);
    const wake = this.#wake;
    this.#wake = undefined;
    wake?.();
  }

  next() {
    if (this.#inbox.size === 0) block((resume) => void (this.#wake = () => resume(undefined)));
    return this.#inbox.shift();
  }

  /** @param {unknown} name @param {unknown} handler */
  on(name, handler) {
    if (typeof handler === 'function')
      this.#handlers.set(`${name}`, [...(this.#handlers.get(`${name}`) ?? []), handler]);
  }

  /** @param {string} name @param {unknown[]} details */
  emit(name, ...details) {
    for (const handler of this.#handlers.get(name) ?? []) handler(...details);
  }

  /** @param {string | Uint8Array | undefined} message none for a ping */
  send(message) {
    if (this.isClosed) this.emit('error', new SocketError('websocket: close sent'));
    else if (message === undefined) this.connection.ping();
    else this.connection.send(message);
  }

  /** @param {string} name @param {any} callback @param {any} given milliseconds */
  setTimer(name, callback, given) {
    const delay = Number(given);
    if (typeof callback !== 'function') throw new TypeError(`${name} needs a function`);
    if (!(delay > 0)) throw new GoError(`${name} requires a >0 timeout parameter, received ${delay.toFixed(2)}`);
    /** @param {number} due */
    const wait = (due) => {
      if (this.isClosed || this.#user.isInterrupted) return;
      const cancel = setAlarm(due, () => this.#post('timer', ring));
      this.#alarms.add(cancel);
      const ring = () => {
        this.#alarms.delete(cancel);
        // Ticks that were missed are dropped.
        if (name === 'setInterval') wait(due + delay * (1 + Math.floor((now() - due) / delay)));
        callback();
      };
    };
    wait(now() + delay);
  }

  /** @param {number} code */
  close(code) {
    if (this.isClosed) return;
    this.isClosed = true;
    for (const cancel of this.#alarms) cancel();
    this.connection.close(code);
    this.emit('close', code);
  }

  run() {
    this.emit('open');
    while (!this.isClosed) {
      const [happening, detail] = this.next();
      if (happening === 'message') {
        this.connection.noteTaken(detail);
        this.connection.countMessage();
        if (typeof detail === 'string') this.emit('message', detail);
        else this.emit('binaryMessage', detail.buffer);
      } else if (happening === 'timer') detail();
      else if (happening !== 'close') {
        this.connection.noteTaken();
        this.emit(happening);
      } else {
        if (detail.error !== undefined) this.emit('error', new SocketError(detail.error));
        this.close(detail.code);
      }
    }
  }
}

/** Its functions need no `this`, so scripts pass them on as callbacks. @param {Loop} loop @returns {Record<string, (first?: any, second?: any) => void>} */
const socketOf = (loop) => ({
  close: (code) => loop.close(code === undefined ? GOING_AWAY : Math.trunc(code) || 0),
  on: (name, handler) => loop.on(name, handler),
  ping: () => loop.send(undefined),
  send: (text) => loop.send(`${text}`),
  sendBinary(data) {
    if (!isArrayBuffer(data))
      throw new GoError(`expected ArrayBuffer as argument, received: ${data?.constructor?.name ?? data}`);
    loop.send(new Uint8Array(data));
  },
  setInterval: (callback, delay) => loop.setTimer('setInterval', callback, delay),
  setTimeout: (callback, delay) => loop.setTimer('setTimeout', callback, delay),
});

/** @param {unknown} given @param {unknown[]} rest any parameters, and then the function that sets the socket up */
function connect(given, ...rest) {
  const user = currentK6User();
  if (user.isInInit) throw new GoError('using websockets in the init context is not supported');
  if (rest.length < 1 || rest.length > 2) throw new GoError('invalid number of arguments to ws.connect');
  const [url, setUp] = [`${given}`, rest.pop()];
  if (typeof setUp !== 'function') throw new GoError('last argument to ws.connect must be a function');
  const response = { url: '', status: 0, headers: {}, body: '', error: '' };
  /** @param {string} error */
  function failed(error) {
    if (user.settings.throw) throw new GoError(error);
    return Object.assign(response, { error: response.status === 0 ? error : '' });
  }
  if (!/^wss?:\/\/[^/@]+(?:[/?#]|$)/i.test(url)) {
    user.observeInvalidRequest(new GoError('malformed ws or wss URL'));
    return failed('malformed ws or wss URL');
  }
  const loop = new Loop(user, url, rest[0]);
  const [happening, error] = loop.next();
  const { status, block: headers, body } = loop.connection;
  Object.assign(response, {
    status,
    headers: parseBlock(headers),
    body: typeof body === 'string' ? body : decodeUtf8(body, true),
  });
  if (happening !== 'open') return failed(error);
  try {
    setUp(socketOf(loop));
    loop.run();
  } finally {
    loop.close(GOING_AWAY);
  }
  return Object.assign(response, { url });
}

module.exports = { connect };
