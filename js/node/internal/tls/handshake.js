// Drives a TLSSocket's handshakes, and answers what OpenSSL asks during them. Scripts run only between its steps.

const { invalidType, invalidValue, nodeError } = require('base/errors');
const { Buffer } = require('node/buffer');
const { asBuffer, checkView, encodeProtocols } = require('node/internal/tls/bytes');
const { nativeContextOf } = require('node/internal/tls/context');

/** @typedef {ReturnType<typeof asBuffer>} NodeBuffer */

const native = binding('tls');

/** As in natives/net/src/secure/connection.rs. */
const WANTS = { isServer: 1, certificate: 2, insists: 4, hello: 8, keys: 16, sessions: 32, psk: 64, ocsp: 128 };
const MAX_PSK_BYTES = 512;
const MAX_PSK_IDENTITY_BYTES = 256;
/** A client's session is OpenSSL's encoding, this mark, and the host whose identity was checked for it. */
const HOST_MARK = '\0heddle-session-1:';

/** @param {(done: (error?: unknown, value?: any) => void) => void} ask @param {(value: any) => void} use @param {any} socket */
function askOnce(socket, ask, use) {
  let isAnswered = false;
  const done = (/** @type {unknown} */ error, /** @type {unknown} */ value) => {
    if (isAnswered) return socket.destroy(nodeError(Error, 'ERR_MULTIPLE_CALLBACK', 'Callback called multiple times'));
    isAnswered = true;
    if (socket.destroyed) return;
    try {
      if (error) throw error;
      use(value);
    } catch (thrown) {
      socket.destroy(thrown);
    }
  };
  try {
    ask(done);
  } catch (error) {
    socket.destroy(error);
  }
}

class Handshake {
  /** @type {any} The socket or Duplex that was upgraded. */
  below;
  /** @type {any} */
  handle;
  /** @type {Uint8Array | undefined} Input that was read before the upgrade. */
  unread;
  /** @type {string | undefined} The host that a client checks the certificate for. */
  host;
  /** @type {NodeBuffer | undefined} */
  session;
  /** @type {string | undefined} */
  servername;
  /** @type {number | undefined} */
  maxFragment;
  /** @type {{ handle: Resource } | undefined} One that SNI or `setKeyCert` chose. */
  chosenContext;
  /** @type {{ session: NodeBuffer, ticket?: Uint8Array } | undefined} During a 'session' event. OpenSSL may have read a further ticket already. */
  announced;
  /** Whether `session` is known to be of `host`. */
  isSessionChecked = false;
  isEstablished = false;
  isRenegotiating = false;
  forbidsRenegotiation = false;

  #socket;
  #options;
  #context;
  #isWanted = false;
  #isConnected = false;
  #isDone = false;
  #awaitedAnswers = 0;
  #renegotiations = { count: 0, since: 0 };
  /** @type {NodeBuffer[]} Withheld until the server has been accepted. */
  #earlySessions = [];

  /** @param {any} socket @param {any} options @param {{ handle: Resource }} context */
  constructor(socket, options, context) {
    this.#socket = socket;
    this.#options = options;
    this.#context = context;
  }

  /** @returns {TlsTarget | undefined} Absent before the start and after the close. */
  get target() {
    return this.handle.target;
  }

  get isPaused() {
    return this.#awaitedAnswers > 0;
  }

  /** @param {string} topic */
  detail(topic) {
    return this.target === undefined ? undefined : native.detail(this.target, topic);
  }

  /** The handshake starts once both this and `connected` have been called. */
  begin() {
    if (this.#isWanted) return;
    this.#isWanted = true;
    if (this.#isConnected) this.#start();
  }

  connected() {
    if (this.#isConnected) return;
    this.#isConnected = true;
    if (this.#isWanted) this.#start();
  }

  get #certificateWants() {
    const { _requestCert: asks, _rejectUnauthorized: insists } = this.#socket;
    return this.#options.isServer && asks ? WANTS.certificate | (insists ? WANTS.insists : 0) : 0;
  }

  get #wants() {
    const { isServer, server, SNICallback, ALPNCallback, pskCallback, requestOCSP } = this.#options;
    const isHeard = (/** @type {string} */ event) => server?.listenerCount(event) > 0;
    let wants = this.#certificateWants | (pskCallback ? WANTS.psk : 0);
    if (isHeard('keylog') || this.#socket.listenerCount('keylog') > 0) wants |= WANTS.keys;
    if (!isServer) return wants | WANTS.sessions | (requestOCSP ? WANTS.ocsp : 0);
    if (SNICallback || ALPNCallback || isHeard('resumeSession') || isHeard('OCSPRequest')) wants |= WANTS.hello;
    return wants | WANTS.isServer | (isHeard('newSession') ? WANTS.sessions : 0);
  }

  /** A resumed session skips the check of identity, so one of another host is not offered. */
  #sessionToOffer() {
    const mark = this.session?.lastIndexOf(HOST_MARK) ?? -1;
    if (!this.session || mark < 0) return this.session;
    this.isSessionChecked = this.session.toString('utf8', mark + HOST_MARK.length) === this.host;
    return this.isSessionChecked || !this.host ? this.session.subarray(0, mark) : undefined;
  }

  /** @param {Uint8Array} session */
  labelSession(session) {
    const isChecked = this.host && this.#socket.authorized;
    return isChecked ? Buffer.concat([session, Buffer.from(HOST_MARK + this.host)]) : asBuffer(session);
  }

  #start() {
    const [socket, { isServer, pskCallback, pskIdentityHint }] = [this.#socket, this.#options];
    if (socket.destroyed) return;
    const name = (isServer ? pskCallback && pskIdentityHint : this.servername) || undefined;
    try {
      this.handle.startTls((/** @type {number | undefined} */ id) =>
        native.start(
          id,
          this.#context.handle,
          this.#wants,
          socket.ALPNProtocols,
          name,
          this.#sessionToOffer(),
          this.unread,
        ),
      );
    } catch (error) {
      return void socket.destroy(error);
    }
    const target = /** @type {TlsTarget} */ (this.target);
    if (this.maxFragment) native.setMaxFragment(target, this.maxFragment);
    if (this.chosenContext) native.useIdentity(target, this.chosenContext.handle);
    this.unread = undefined;
    this.handle.wake();
  }

  /** Goes on as far as the input and the answers allow. */
  advance() {
    const socket = this.#socket;
    if (this.target === undefined || this.isPaused || this.isEstablished || socket.destroyed) return;
    const outcome = this.#isDone ? 'done' : native.shakeHands(this.target);
    this.#isDone = outcome === 'done';
    this.#dispatch(native.poll(this.target, false));
    this.handle.send();
    if (socket.destroyed || outcome === 'waiting') return;
    if (outcome === 'ended') return socket._disconnectedEarly();
    if (typeof outcome === 'number') return socket.destroy(this.handle.errorFor(outcome, 'read'));
    if (outcome !== 'done') return socket.destroy(outcome);
    if (!this.isPaused) socket._finishInit();
  }

  /** Called once the peer has been accepted. */
  release() {
    if (this.isEstablished || this.target === undefined) return;
    this.isEstablished = true;
    native.release(this.target);
    this.handle.allowData();
  }

  announceEarlySessions() {
    for (const session of this.#earlySessions.splice(0)) this.#announce(session);
  }

  /** @param {NodeBuffer} session @param {Uint8Array} [ticket] */
  #announce(session, ticket) {
    if (this.#socket.listenerCount('session') === 0) return;
    this.announced = { session: this.labelSession(session), ticket };
    this.#socket.emit('session', this.announced.session);
    this.announced = undefined;
  }

  /** Sends what reading has made OpenSSL say, and reports what came between the data. */
  poll(sends = true) {
    for (let events; this.target !== undefined && (events = native.poll(this.target, sends));) this.#dispatch(events);
    this.handle.send();
  }

  renegotiate() {
    native.renegotiate(/** @type {TlsTarget} */ (this.target), this.#certificateWants);
    this.isRenegotiating = true;
    this.handle.wake();
  }

  logKeys() {
    if (this.target !== undefined) native.logKeys(this.target);
  }

  /** @param {{ handle: Resource }} context @param {string} [sessionScope] */
  useContext(context, sessionScope) {
    this.chosenContext = context;
    if (this.target !== undefined) native.useIdentity(this.target, context.handle, sessionScope);
  }

  /** @param {TlsEvent[] | undefined} events */
  #dispatch(events) {
    if (events === undefined) return;
    const socket = this.#socket;
    for (const event of events) {
      if (socket.destroyed) return;
      if (event[0] === 'hello') this.#onHello(event[1], event[2], event[3], event[4]);
      else if (event[0] === 'psk') this.#onPsk(event[1] ?? null);
      else if (event[0] === 'session') this.#onSession(asBuffer(event[1]), asBuffer(event[2]), event[3]);
      else if (event[0] === 'ocsp') socket.emit('OCSPResponse', event[1] ? asBuffer(event[1]) : null);
      else if (event[0] === 'renegotiating') this.#onRenegotiating();
      else if (event[0] === 'keylog') {
        socket.emit('keylog', Buffer.from(event[1]));
        this.#options.server?.emit('keylog', Buffer.from(event[1]), socket);
      } else {
        this.isRenegotiating = false;
        this.handle.wake();
        socket._finishInit();
      }
    }
  }

  #resume() {
    if (--this.#awaitedAnswers === 0) this.handle.wake();
  }

  /** @param {string | undefined} name @param {string[]} protocols @param {Uint8Array | undefined} sessionId @param {boolean} wantsOcsp */
  #onHello(name, protocols, sessionId, wantsOcsp) {
    const [socket, { server, SNICallback }] = [this.#socket, this.#options];
    const isHeard = (/** @type {string} */ event) => server?.listenerCount(event) > 0;
    /** @type {Record<string, NodeBuffer | undefined>} */
    const answers = {};
    /** Each is whether to ask, how, and what to do with the answer. @type {[unknown, (done: any) => void, (value: any) => void][]} */
    const questions = [
      [
        sessionId && isHeard('resumeSession'),
        (done) => server.emit('resumeSession', asBuffer(/** @type {Uint8Array} */ (sessionId)), done),
        (session) => (answers.session = session ? checkView(session, 'session') : undefined),
      ],
      [
        name && SNICallback,
        (done) => SNICallback.call(socket, name, done),
        (chosen) => chosen && this.#useNamedContext(chosen, /** @type {string} */ (name)),
      ],
      [
        wantsOcsp && isHeard('OCSPRequest'),
        (done) => {
          const [own = null, issuer = null] = native
            .identity((this.chosenContext ?? this.#context).handle)
            .map(asBuffer);
          server.emit('OCSPRequest', own, issuer, done);
        },
        (response) => (answers.ocsp = response ? checkView(response, 'response') : undefined),
      ],
    ];
    const askNext = () => {
      const question = questions.shift();
      if (!question) {
        native.answerHello(
          /** @type {TlsTarget} */ (this.target),
          answers.session,
          answers.ocsp,
          this.#chooseProtocol(name, protocols),
        );
        return this.#resume();
      }
      const [applies, ask, use] = question;
      askOnce(socket, applies ? ask : (done) => done(), (value) => (use(value), askNext()));
    };
    socket.servername = name ?? false;
    this.#awaitedAnswers++;
    askNext();
  }

  /** @param {unknown} chosen @param {string} name */
  #useNamedContext(chosen, name) {
    const context = nativeContextOf(chosen);
    if (!context) throw new TypeError('Invalid SNI context');
    // A client that one name's authority has accepted must not resume that session under another name.
    this.useContext(context, `${this.#options.server?.sessionIdContext}:${name.toLowerCase()}`);
  }

  /** @param {string | undefined} servername @param {string[]} protocols */
  #chooseProtocol(servername, protocols) {
    const { ALPNCallback } = this.#options;
    if (!ALPNCallback || protocols.length === 0) return undefined;
    const chosen = ALPNCallback.call(this.#socket, { servername: servername ?? false, protocols: [...protocols] });
    if (chosen === undefined || protocols.includes(chosen)) return encodeProtocols(chosen ? [chosen] : []);
    const message = `ALPN callback returned a value (${chosen}) that did not match any of the client's offered protocols`;
    throw nodeError(TypeError, 'ERR_TLS_ALPN_CALLBACK_INVALID_RESULT', `${message} (${protocols.join(', ')})`);
  }

  /** @param {string | null} clue the client's identity, or the server's hint */
  #onPsk(clue) {
    const [socket, { isServer, pskCallback }] = [this.#socket, this.#options];
    try {
      const answer = isServer ? pskCallback(socket, clue) : pskCallback(clue);
      if (answer == null && this.target !== undefined) native.answerPsk(this.target, '');
      else if (this.target !== undefined) {
        if (typeof answer !== 'object') throw invalidType('ret', 'of type object', answer);
        const key = checkView(ArrayBuffer.isView(answer) && isServer ? answer : answer.psk, 'psk');
        const identity = isServer ? '' : answer.identity;
        if (typeof identity !== 'string') throw invalidType('identity', 'of type string', identity);
        if (key.length > MAX_PSK_BYTES) throw invalidValue('psk', key.length, `exceeds ${MAX_PSK_BYTES} bytes`);
        if (Buffer.byteLength(identity) > MAX_PSK_IDENTITY_BYTES) {
          throw invalidValue('identity', identity, `exceeds ${MAX_PSK_IDENTITY_BYTES} bytes`);
        }
        native.answerPsk(this.target, identity, key);
      }
      this.handle.wake();
    } catch (error) {
      socket.destroy(error);
    }
  }

  /** @param {NodeBuffer} session @param {NodeBuffer} id @param {Uint8Array | undefined} ticket */
  #onSession(session, id, ticket) {
    const { isServer, server } = this.#options;
    if (!isServer) {
      if (this.isEstablished) this.#announce(session, ticket);
      else this.#earlySessions.push(session);
      return;
    }
    // The client must not be able to resume before the session has been stored.
    let isStored = false;
    const stored = () => {
      if (!isStored) this.#resume();
      isStored = true;
    };
    this.#awaitedAnswers++;
    try {
      if (!server.emit('newSession', id, session, stored)) stored();
    } catch (error) {
      stored();
      server.emit('error', error);
    }
  }

  #onRenegotiating() {
    const isOwn = this.isRenegotiating;
    this.isRenegotiating = true;
    if (!this.#options.isServer || isOwn) return;
    const { CLIENT_RENEG_LIMIT, CLIENT_RENEG_WINDOW } = /** @type {any} */ (require('node/tls'));
    const now = Date.now();
    if (now - this.#renegotiations.since >= CLIENT_RENEG_WINDOW * 1000) this.#renegotiations = { count: 0, since: now };
    if (this.forbidsRenegotiation) {
      const message = 'TLS session renegotiation disabled for this socket';
      this.#socket.destroy(nodeError(Error, 'ERR_TLS_RENEGOTIATION_DISABLED', message));
    } else if (++this.#renegotiations.count > CLIENT_RENEG_LIMIT) {
      this.#socket.destroy(nodeError(Error, 'ERR_TLS_SESSION_ATTACK', 'TLS session renegotiation attack detected'));
    }
  }
}

const kHandshake = Symbol('handshake');

module.exports = { Handshake, kHandshake };
