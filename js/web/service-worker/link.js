// Calls between the agents that take part in service workers: clients, the registrar, and the workers themselves.
// A call names a module of this folder, and a function in that module's `remote` export.

const { agent } = require('core/agent');
const { Endpoint } = require('core/endpoint');
const { hold, release } = require('core/loop');

/** @typedef {'registrar' | 'inside' | 'container' | 'bodies'} Service */
/** @typedef {{ id: number, url: string, kind: import('core/agent').Kind, timeOrigin: number }} Peer */
/** @typedef {import('web/message-port').MessagePort} MessagePort */

const CALL = 0;
const RESULT = 1;
const FAILURE = 2;
const NO_ANSWER = 0;

/** By the id of the other agent. @type {Map<number, Link>} */
const links = new Map();

/** An error that is thrown elsewhere may not be cloneable, but its name and message are. @param {any} error */
const describeFailure = (error) => [`${error?.name ?? 'Error'}`, `${error?.message ?? error}`];

/** @param {string[]} failure */
function reviveFailure([name, message]) {
  const Class = [Error, TypeError, RangeError, SyntaxError, ReferenceError].find((each) => each.name === name);
  return Class ? new Class(message) : new (require('base/dom-exception').DOMException)(message, name);
}

class Link {
  /** Known before the first call from there. @type {Peer} */
  peer = { id: -1, url: '', kind: 'service', timeOrigin: 0 };
  /** Those that came with the call being started. @type {MessagePort[]} */
  ports = [];
  /** @type {(() => void)[]} */
  onEnd = [];
  #endpoint;
  #lastCall = NO_ANSWER;
  /** @type {Map<number, PromiseWithResolvers<any>>} */
  #waiting = new Map();

  /** @param {Endpoint} endpoint */
  constructor(endpoint) {
    this.#endpoint = endpoint;
    endpoint.onControl = (peer) => {
      this.peer = peer;
      if (!links.has(peer.id)) links.set(peer.id, this);
    };
    endpoint.onMessage = (message, ports) => this.#receive(message, ports);
    endpoint.onEnd = () => {
      if (links.get(this.peer.id) === this) links.delete(this.peer.id);
      for (const id of this.#waiting.keys()) this.#finish(id)?.reject(new TypeError('The other agent has ended'));
      for (const listener of this.onEnd) listener();
    };
    endpoint.control({ id: agent.id, url: agent.url, kind: agent.kind, timeOrigin: agent.timeOrigin });
    endpoint.listen();
  }

  /** @param {Service} service @param {string} name @param {unknown[]} args @returns {Promise<any>} */
  async call(service, name, ...args) {
    if (this.#endpoint.isClosed) throw new TypeError('The other agent has ended');
    const call = Promise.withResolvers();
    this.#endpoint.post([CALL, ++this.#lastCall, service, name, args]);
    this.#waiting.set(this.#lastCall, call);
    // Only a thread ends as soon as it is idle. Others last while the agent that owes them an answer is busy.
    if (agent.kind === 'thread') hold();
    return call.promise;
  }

  /**
   * A call that gets no answer.
   * @param {Service} service @param {string} name @param {unknown[]} args @param {object[]} [transfer]
   */
  tell(service, name, args, transfer) {
    this.#endpoint.post([CALL, NO_ANSWER, service, name, args], transfer);
  }

  /** @param {number} id */
  #finish(id) {
    const call = this.#waiting.get(id);
    if (this.#waiting.delete(id) && agent.kind === 'thread') release();
    return call;
  }

  /** @param {any[]} message @param {MessagePort[]} [ports] */
  #receive([kind, id, payload, name, args], ports = []) {
    if (kind === RESULT) return this.#finish(id)?.resolve(payload);
    if (kind === FAILURE) return this.#finish(id)?.reject(reviveFailure(payload));
    const run = SERVICES[/** @type {Service} */ (payload)]()[name];
    this.ports = ports;
    if (id === NO_ANSWER) return void run(this, ...args);
    Promise.try(run, this, ...args)
      .then((result) => this.#endpoint.post([RESULT, id, result]))
      .catch((error) => this.#endpoint.post([FAILURE, id, describeFailure(error)]));
  }
}

/** @type {Record<Service, () => Record<string, (link: Link, ...args: any[]) => unknown>>} */
const SERVICES = {
  registrar: () => require('web/service-worker/registrar').remote,
  inside: () => require('web/service-worker/inside').remote,
  container: () => require('web/service-worker/container').remote,
  bodies: () => require('web/service-worker/bodies').remote,
};

/** @param {number} id an agent's */
function linkTo(id) {
  let link = links.get(id);
  if (link === undefined) {
    const [near, far] = Endpoint.pair();
    links.set(id, (link = new Link(near)));
    link.peer.id = id;
    binding('agents').connect(id, far.detach(), 'web/service-worker/link');
  }
  return link;
}

/** Called by the runtime when another agent links to this one. @param {number} port */
const connect = (port) => void new Link(new Endpoint(port));

/** Starts the registrar if there is none. */
function linkToRegistrar() {
  const storage = binding('storage');
  const running = storage.registrar();
  if (running !== undefined) return linkTo(running);
  const started = require('agents/spawn').spawn(
    { kind: 'dedicated', url: agent.url, name: 'service worker registrar', bootstrap: 'web/service-worker/registrar' },
    { tie: 'process' },
  );
  const chosen = /** @type {number} */ (storage.registrar(started.id));
  if (chosen !== started.id) started.terminate();
  return linkTo(chosen);
}

module.exports = { Link, links, linkTo, linkToRegistrar, connect };
