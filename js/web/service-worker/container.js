// `navigator.serviceWorker` and what it hands out: https://w3c.github.io/ServiceWorker/#document-context
// These objects mirror the registrar's records, and change only between tasks.

const { agent } = require('core/agent');
const { toTransferList } = require('core/clone');
const { Event, EventTarget, defineEventHandler, fireEvent, tableOf } = require('core/events');
const { queueTask } = require('core/loop');
const { MessageEvent } = require('core/message-event');
const { resolveUrl } = require('web/fetch/request');
const { withoutFragment } = require('web/fetch/response');
const { defineInterface, requireArguments, checkInternal, toDictionary, toEnum, INTERNAL } = require('base/idl');
const { connectionTo, registrarConnection } = require('web/service-worker/connection');
const { published, matchScope, controllerOf } = require('web/service-worker/state');
const { parseHref } = require('web/url');

/** @typedef {import('web/service-worker/connection').Connection} Connection */
/** @typedef {import('web/service-worker/state').WorkerRecord} WorkerRecord */
/** @typedef {import('web/service-worker/state').RegistrationRecord} RegistrationRecord */

/** @type {RegistrationRecord[]} */
let registrations = [];
let hasJoined = false;
/**
 * By id. A worker's record stays, since a script may still compare its object.
 * @type {Map<number, { object: ServiceWorker, record: WorkerRecord }>}
 */
const workers = new Map();
/** @type {Map<number, { object: ServiceWorkerRegistration, record: RegistrationRecord }>} */
const mirrors = new Map();

function joinRegistrar() {
  const connection = registrarConnection();
  if (!hasJoined) {
    hasJoined = true;
    registrations = published();
    connection.tell('registrar', 'join', [true]);
  }
  return connection;
}

/** Until somebody has started the registrar there is nothing to learn from it, and a question must not start it. */
const joinIfRunning = () => (binding('storage').registrar() === undefined ? undefined : joinRegistrar());

/** @param {RegistrationRecord} registration */
const workersOf = ({ installing, waiting, active }) =>
  [installing, waiting, active].filter((worker) => worker !== null);

/** @param {number} id */
const findWorker = (id) => registrations.flatMap(workersOf).find((worker) => worker.id === id);

/** @param {{ id: number, url: string }} peer */
function workerFor({ id, url }) {
  joinRegistrar();
  return mirrorWorker(findWorker(id) ?? { id, scriptURL: url, state: 'parsed', handlesFetch: false });
}

/** @param {WorkerRecord | null | undefined} record */
function mirrorWorker(record) {
  if (!record) return null;
  if (!workers.has(record.id)) workers.set(record.id, { object: new ServiceWorker(INTERNAL, record.id), record });
  return workers.get(record.id)?.object ?? null;
}

/** @param {RegistrationRecord} record as last known */
function registrationFor(record) {
  joinRegistrar();
  const { id } = record;
  const mirror = mirrors.get(id) ?? {
    object: new ServiceWorkerRegistration(INTERNAL, id),
    record: registrations.find((each) => each.id === id) ?? record,
  };
  mirrors.set(id, mirror);
  return mirror.object;
}

class ServiceWorker extends EventTarget {
  #id;

  /** @param {symbol} [key] */
  constructor(key = undefined, id = 0) {
    checkInternal(key);
    super();
    this.#id = id;
  }

  get scriptURL() {
    return workers.get(this.#id)?.record.scriptURL;
  }
  get state() {
    return workers.get(this.#id)?.record.state;
  }

  /** @param {unknown} message @param {unknown} [options] */
  postMessage(message, options = undefined) {
    requireArguments(arguments.length, 1, 'ServiceWorker.postMessage');
    connectionTo(this.#id).tell('inside', 'message', [message], toTransferList(options));
  }
}
for (const type of ['statechange', 'error']) defineEventHandler(ServiceWorker.prototype, type);
defineInterface(ServiceWorker);

class ServiceWorkerRegistration extends EventTarget {
  #id;

  /** @param {symbol} [key] */
  constructor(key = undefined, id = 0) {
    checkInternal(key);
    super();
    this.#id = id;
  }

  get #record() {
    return /** @type {RegistrationRecord} */ (mirrors.get(this.#id)?.record);
  }

  get installing() {
    return mirrorWorker(this.#record.installing);
  }
  get waiting() {
    return mirrorWorker(this.#record.waiting);
  }
  get active() {
    return mirrorWorker(this.#record.active);
  }
  get scope() {
    return this.#record.scope;
  }
  get updateViaCache() {
    return this.#record.updateViaCache;
  }

  async update() {
    const { scope, installing, waiting, active } = this.#record;
    if (agent.traits.globalScope === 'service' && (installing?.id === agent.id || !(waiting ?? active))) {
      throw new (require('base/dom-exception').DOMException)(
        'A service worker cannot update while it installs',
        'InvalidStateError',
      );
    }
    await joinRegistrar().call('registrar', 'update', scope);
    return this;
  }

  /** @returns {Promise<boolean>} */
  async unregister() {
    return joinRegistrar().call('registrar', 'unregister', this.#record.scope);
  }
}
defineEventHandler(ServiceWorkerRegistration.prototype, 'updatefound');
defineInterface(ServiceWorkerRegistration);

/** @type {PromiseWithResolvers<ServiceWorkerRegistration> | undefined} */
let readiness;
/** Messages wait here until there is a listener. @type {MessageEvent[] | undefined} */
let heldMessages = [];

function checkReadiness() {
  const record = matchScope(registrations, agent.url);
  if (record?.active?.state === 'activated') readiness?.resolve(registrationFor(record));
}

function startMessages() {
  for (const event of heldMessages ?? []) queueTask(() => fireEvent(serviceWorker, event));
  heldMessages = undefined;
}

/** @param {string} url @param {string} what */
function toFileUrl(url, what) {
  const href = withoutFragment(resolveUrl(url));
  if (!href.startsWith('file:')) {
    throw new TypeError(`The ${what} of a service worker must be a file: URL, not ${href}`);
  }
  return href;
}

class ServiceWorkerContainer extends EventTarget {
  /** @param {symbol} [key] */
  constructor(key = undefined) {
    checkInternal(key);
    super();
  }

  get controller() {
    joinIfRunning();
    return mirrorWorker(controllerOf(registrations, agent)?.active);
  }

  get ready() {
    readiness ??= Promise.withResolvers();
    joinRegistrar();
    checkReadiness();
    return readiness.promise;
  }

  /** @param {unknown} url @param {unknown} [options] */
  async register(url, options = undefined) {
    requireArguments(arguments.length, 1, 'ServiceWorkerContainer.register');
    const scriptURL = toFileUrl(`${url}`, 'script');
    const { scope, type, updateViaCache = 'imports' } = toDictionary(options, 'The options of register');
    const id = await joinRegistrar().call('registrar', 'register', {
      scriptURL,
      scope: scope === undefined ? parseHref('./', scriptURL) : toFileUrl(`${scope}`, 'scope'),
      type: toEnum(
        type ?? (/\.m?ts$|\.mjs$/.test(scriptURL.split('?')[0]) ? 'module' : 'classic'),
        ['classic', 'module'],
        'type',
      ),
      updateViaCache: toEnum(updateViaCache, ['imports', 'all', 'none'], 'updateViaCache'),
    });
    const record = registrations.find((each) => each.id === id);
    if (!record) throw new TypeError(`The service worker ${scriptURL} ended before it was registered`);
    return registrationFor(record);
  }

  async getRegistration(url = '') {
    const href = resolveUrl(`${url}`);
    await joinIfRunning()?.call('registrar', 'catchUp');
    const record = /^https?:/.test(href) ? undefined : matchScope(registrations, href);
    return record && registrationFor(record);
  }

  async getRegistrations() {
    await joinIfRunning()?.call('registrar', 'catchUp');
    return Object.freeze(registrations.map(registrationFor));
  }

  startMessages() {
    startMessages();
  }
}
for (const type of ['controllerchange', 'message', 'messageerror']) {
  defineEventHandler(ServiceWorkerContainer.prototype, type);
}
defineInterface(ServiceWorkerContainer);

const serviceWorker = new ServiceWorkerContainer(INTERNAL);
tableOf(serviceWorker).onChange = (type) => {
  joinRegistrar();
  if (type === 'message') startMessages();
};

const remote = {
  /** @param {Connection} _ @param {RegistrationRecord[]} latest */
  changed(_, latest) {
    const controller = controllerOf(registrations, agent)?.active?.id;
    registrations = latest;
    for (const [id, mirror] of mirrors) {
      mirror.record = latest.find((each) => each.id === id) ?? {
        ...mirror.record,
        installing: null,
        waiting: null,
        active: null,
      };
    }
    const moved = [];
    for (const [id, mirror] of workers) {
      const { state } = mirror.record;
      mirror.record = findWorker(id) ?? (state === 'parsed' ? mirror.record : { ...mirror.record, state: 'redundant' });
      if (mirror.record.state !== state) moved.push(mirror.object);
    }
    for (const worker of moved) fireEvent(worker, new Event('statechange'));
    if (controllerOf(latest, agent)?.active?.id !== controller) fireEvent(serviceWorker, new Event('controllerchange'));
    checkReadiness();
  },

  /** @param {Connection} _ @param {number} id */
  updateFound(_, id) {
    const registration = mirrors.get(id)?.object;
    if (registration) fireEvent(registration, new Event('updatefound'));
  },

  /** @param {Connection} connection @param {unknown} data */
  message({ peer, ports }, data) {
    const event = new MessageEvent('message', { data, ports, source: workerFor(peer) });
    if (heldMessages) heldMessages.push(event);
    else fireEvent(serviceWorker, event);
  },
};

module.exports = {
  ServiceWorker,
  ServiceWorkerContainer,
  ServiceWorkerRegistration,
  serviceWorker,
  remote,
  workerFor,
  registrationFor,
};
