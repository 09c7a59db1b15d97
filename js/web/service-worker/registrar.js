// The life cycle of registrations: https://w3c.github.io/ServiceWorker/#algorithms
// It runs in an agent of its own, so that it depends on no client's loop and outlives each of them.

const { spawn } = require('agents/spawn');
const { agent, now } = require('core/agent');
const { hook } = require('core/hooks');
const { queueTask } = require('core/loop');
const { setTimeout, clearTimeout } = require('web/timers');
const { connectionTo } = require('web/service-worker/connection');
const { controllerOf } = require('web/service-worker/state');

/** @typedef {import('web/service-worker/connection').Connection} Connection */
/** @typedef {import('web/service-worker/state').WorkerRecord} WorkerRecord */
/** @typedef {import('web/service-worker/state').RegistrationRecord} Registration */
/** @typedef {{ scriptURL: string, type: 'classic' | 'module', scope: string, updateViaCache: string }} Job */
/**
 * What clients need not know about a worker.
 * @typedef {object} Running
 * @property {Job['type']} type
 * @property {boolean} skipsWaiting
 * @property {Map<string, string | undefined>} files what its scripts held when it started
 * @property {() => void} terminate
 */

/** How long a replaced worker has to finish its events and bodies. */
const DRAIN_MILLISECONDS = 30_000;
const SLOTS = /** @type {const} */ (['installing', 'waiting', 'active']);

/** @type {Registration[]} */
let registrations = [];
let lastRegistration = 0;
/** By agent id. @type {Map<number, Running>} */
const running = new Map();
/** Every agent that has joined, and whether it wants to hear of changes. @type {Map<Connection, boolean>} */
const members = new Map();
/** The last job of each scope. Jobs of one scope run in turn. @type {Map<string, Promise<unknown>>} */
const jobs = new Map();

/** @param {string} text */
const log = (text) => require('base/stdio').write(2, `${text}\n`);

/** @param {string} name @param {unknown[]} args */
function announce(name, ...args) {
  for (const [connection, isListening] of members) if (isListening) connection.tell('container', name, args);
}

function publish() {
  binding('storage').publishRegistrations(JSON.stringify(registrations));
  announce('changed', registrations);
}

/** @param {string} path */
function readScript(path) {
  try {
    return `${hook('fs').readFileSync(path, 'latin1')}`;
  } catch {
    return undefined;
  }
}

/** @param {number} id a worker's */
const registrationOf = (id) => registrations.find((each) => SLOTS.some((slot) => each[slot]?.id === id));

/** @param {Registration} registration */
const newestOf = ({ installing, waiting, active }) => installing ?? waiting ?? active;

/** @param {Registration} registration */
const clientsOf = (registration) =>
  [...members.keys()]
    .map((connection) => connection.peer)
    .filter((peer) => controllerOf(registrations, peer) === registration);

/**
 * Lets a worker that has lost its place finish what it began. Call it after publishing.
 * @param {WorkerRecord | null} worker
 */
function retire(worker) {
  if (worker === null) return;
  const terminate = () => running.get(worker.id)?.terminate();
  const deadline = setTimeout(terminate, DRAIN_MILLISECONDS).unref();
  connectionTo(worker.id)
    .call('inside', 'drain')
    .catch(() => {})
    .then(() => {
      clearTimeout(deadline);
      terminate();
    });
}

/** Takes a worker out of its registration, which goes too if that was its last. @param {number} id */
function drop(id) {
  const registration = registrationOf(id);
  if (registration === undefined) return;
  for (const slot of SLOTS) if (registration[slot]?.id === id) registration[slot] = null;
  registrations = registrations.filter(newestOf);
  publish();
  activateIfPossible(registration);
}

/** @param {Job} job @returns {WorkerRecord} */
function startWorker({ scriptURL, type }) {
  const { id, endpoint, terminate } = spawn(
    { kind: 'service', url: scriptURL, format: type },
    {
      onExit(_, reason) {
        running.delete(id);
        if (reason === 'out of memory') {
          log(`The service worker ${scriptURL} reached its memory limit and is now redundant.`);
        }
        drop(id);
      },
    },
  );
  endpoint.onControl = ({ uncaught }) => log(uncaught.text);
  running.set(id, { type, skipsWaiting: false, files: new Map(), terminate });
  return { id, scriptURL, state: 'parsed', handlesFetch: false };
}

/** @param {Registration} registration @param {Job} job @param {(id: number) => void} resolve */
async function install(registration, job, resolve) {
  const worker = startWorker(job);
  const { files, terminate } = /** @type {Running} */ (running.get(worker.id));
  const connection = connectionTo(worker.id);
  try {
    const evaluated = await connection.call('inside', 'evaluate', registration, worker);
    worker.handlesFetch = evaluated.handlesFetch;
    for (const path of evaluated.files) files.set(path, readScript(path));
  } catch (error) {
    terminate();
    throw new TypeError(`The service worker ${job.scriptURL} did not start: ${/** @type {Error} */ (error).message}`, {
      cause: error,
    });
  }
  if (!registrations.includes(registration)) registrations.push(registration);
  worker.state = 'installing';
  registration.installing = worker;
  publish();
  resolve(registration.id);
  // The answer must go first, so that whoever registered can listen for this event.
  await new Promise((proceed) => queueTask(() => proceed(undefined)));
  announce('updateFound', registration.id);
  const isInstalled = await connection.call('inside', 'install').catch(() => false);
  if (!isInstalled || registration.installing !== worker) {
    terminate();
    return drop(worker.id);
  }
  const overtaken = registration.waiting;
  worker.state = 'installed';
  Object.assign(registration, { installing: null, waiting: worker });
  publish();
  retire(overtaken);
  activateIfPossible(registration);
}

/** @param {Registration} registration */
async function activateIfPossible(registration) {
  const { waiting: worker, active: replaced } = registration;
  if (worker === null || replaced?.state === 'activating') return;
  if (replaced && !running.get(worker.id)?.skipsWaiting && clientsOf(registration).length > 0) return;
  worker.state = 'activating';
  Object.assign(registration, { waiting: null, active: worker });
  registration.controlsFrom ??= agent.timeOrigin + now();
  publish();
  retire(replaced);
  await connectionTo(worker.id)
    .call('inside', 'activate')
    .catch(() => {});
  if (registration.active !== worker) return;
  worker.state = 'activated';
  publish();
  activateIfPossible(registration);
}

/** @template T @param {string} scope @param {(resolve: (result: T) => void) => unknown} job @returns {Promise<T>} */
function schedule(scope, job) {
  return new Promise((resolve, reject) => {
    const turn = Promise.resolve(jobs.get(scope))
      .then(() => job(resolve))
      .catch(reject);
    jobs.set(scope, turn);
    turn.then(() => jobs.get(scope) === turn && jobs.delete(scope));
  });
}

/** @param {Registration} registration @param {Job} job */
function isCurrent(registration, { scriptURL, type }) {
  const newest = newestOf(registration);
  return newest?.scriptURL === scriptURL && running.get(newest.id)?.type === type;
}

const remote = {
  /** @param {Connection} connection @param {boolean} isListening */
  join(connection, isListening) {
    if (!members.has(connection)) {
      connection.onEnd.push(() => {
        members.delete(connection);
        registrations.forEach(activateIfPossible);
      });
    }
    members.set(connection, isListening || Boolean(members.get(connection)));
    if (isListening) connection.tell('container', 'changed', [registrations]);
  },

  /** @param {Connection} connection @param {Job} job */
  register: (connection, job) =>
    schedule(job.scope, (resolve) => {
      const { scope, updateViaCache } = job;
      const registration = registrations.find((each) => each.scope === scope) ?? {
        id: ++lastRegistration,
        scope,
        updateViaCache,
        registrant: connection.peer.url,
        installing: null,
        waiting: null,
        active: null,
        controlsFrom: null,
      };
      registration.updateViaCache = updateViaCache;
      if (!isCurrent(registration, job)) return install(registration, job, resolve);
      publish();
      return resolve(registration.id);
    }),

  /** @param {Connection} _ @param {string} scope */
  update: (_, scope) =>
    schedule(scope, (resolve) => {
      const registration = registrations.find((each) => each.scope === scope);
      const newest = registration && newestOf(registration);
      const details = newest && running.get(newest.id);
      if (!details) throw new TypeError(`No service worker is registered for ${scope}`);
      if ([...details.files].every(([path, text]) => readScript(path) === text)) return resolve(registration.id);
      return install(registration, { ...registration, scriptURL: newest.scriptURL, type: details.type }, resolve);
    }),

  /** @param {Connection} _ @param {string} scope */
  unregister: (_, scope) =>
    schedule(scope, (resolve) => {
      const registration = registrations.find((each) => each.scope === scope);
      if (registration === undefined) return resolve(false);
      registrations = registrations.filter((each) => each !== registration);
      publish();
      for (const slot of SLOTS) {
        retire(registration[slot]);
        registration[slot] = null;
      }
      return resolve(true);
    }),

  /** Its answer shows that all changes so far have been heard. */
  catchUp() {},

  /** @param {Connection} connection */
  skipWaiting({ peer }) {
    const details = running.get(peer.id);
    if (details) details.skipsWaiting = true;
    const registration = registrationOf(peer.id);
    if (registration) activateIfPossible(registration);
  },

  /** @param {Connection} connection */
  claim({ peer }) {
    const registration = registrationOf(peer.id);
    if (registration?.active?.id !== peer.id) {
      throw new (require('base/dom-exception').DOMException)(
        'Only the active service worker can claim clients',
        'InvalidStateError',
      );
    }
    registration.controlsFrom = 0;
    publish();
  },

  /** @param {Connection} connection @param {boolean} includeUncontrolled */
  clients({ peer }, includeUncontrolled) {
    if (includeUncontrolled) {
      return [...members.keys()]
        .map((connection) => connection.peer)
        .filter(({ traits }) => traits.clientType !== undefined);
    }
    const registration = registrationOf(peer.id);
    return registration?.active?.id === peer.id ? clientsOf(registration) : [];
  },
};

/** The registrar has no script. It acts only when it is called. */
function start() {}

module.exports = { start, remote };
