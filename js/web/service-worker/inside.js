// What a registered service worker does for the registrar and for its clients.

const { agent } = require('core/agent');
const { fireEvent } = require('core/events');
const { hook } = require('core/hooks');
const { globalObject } = require('core/intrinsics');
const { abortRequest, responseState, takeBody } = require('web/fetch/internal');
const { reviveRequest, recordResponse } = require('web/fetch/record');
const { sendBody, receiveBody, bodiesEnded } = require('web/service-worker/bodies');
const { ExtendableMessageEvent, Lifetime, logFailure } = require('web/service-worker/events');
const { connections, registrarConnection } = require('web/service-worker/connection');
const scope = require('web/service-worker/scope');

/** @typedef {import('web/service-worker/connection').Connection} Connection */

const container = () => require('web/service-worker/container');

/** @type {import('web/service-worker/state').RegistrationRecord} */
let registration;
/** @type {import('web/service-worker/state').WorkerRecord} */
let worker;
/** Fetch events wait for this, and then it is undefined. @type {PromiseWithResolvers<void> | undefined} */
let activation = Promise.withResolvers();
/** The fetch events that have not been answered. */
const answering = new Lifetime();
/** Their requests, by client and number. @type {Map<string, import('web/fetch/request').Request>} */
const requests = new Map();

/** @param {'install' | 'activate'} type */
const runLifeCycleEvent = (type) =>
  scope.runLifeCycleEvent(type).then(
    () => true,
    (reason) => {
      logFailure(reason);
      return false;
    },
  );

/** @param {Connection} connection @param {string} key @param {import('web/fetch/request').Request} request */
async function answer(connection, key, request) {
  requests.set(key, request);
  try {
    if (activation) await activation.promise;
    const response = responseState(await scope.dispatchFetch(request, `${connection.peer.id}`));
    return response && [recordResponse(response), sendBody(connection, takeBody(response))];
  } finally {
    requests.delete(key);
  }
}

const remote = {
  /** @param {Connection} _ @param {typeof registration} itsRegistration @param {typeof worker} itself */
  async evaluate(_, itsRegistration, itself) {
    [registration, worker] = [itsRegistration, itself];
    const modules = binding('modules');
    try {
      await modules.runEntry(agent.url, { format: agent.format });
    } catch (error) {
      throw new TypeError(require('base/error-report').describeError(error).text, { cause: error });
    }
    const files = new Set([hook('nodeUrl').fileURLToPath(agent.url), ...modules.loadedFiles()]);
    return { handlesFetch: scope.hasFetchListener(), files };
  },

  install: () => runLifeCycleEvent('install'),

  async activate() {
    await runLifeCycleEvent('activate');
    activation?.resolve();
    activation = undefined;
  },

  async drain() {
    const peers = [...connections.values()];
    await Promise.allSettled(peers.map((connection) => connection.call('bodies', 'flush')));
    await answering.settled();
    await Promise.all(peers.map(bodiesEnded));
    await scope.settled();
  },

  /**
   * Gives the response, or nothing if the client should fetch for itself.
   * @param {Connection} connection @param {number} number @param {import('web/fetch/record').RequestRecord} record
   * @param {import('web/service-worker/bodies').SentBody} body
   */
  fetch(connection, number, record, body) {
    const outcome = answer(
      connection,
      `${connection.peer.id} ${number}`,
      reviveRequest(record, receiveBody(connection, body)),
    );
    answering.extend(outcome);
    return outcome;
  },

  /** @param {Connection} connection @param {number} number */
  abort(connection, number) {
    const request = requests.get(`${connection.peer.id} ${number}`);
    if (request) abortRequest(request);
  },

  /** @param {Connection} connection @param {unknown} data */
  message({ peer, ports }, data) {
    const source =
      peer.traits.clientType === undefined
        ? container().workerFor(peer)
        : require('web/service-worker/clients').clientFor(peer);
    fireEvent(globalObject, new ExtendableMessageEvent('message', { data, ports, source }));
  },
};

const ownRegistration = () => container().registrationFor(registration);
const ownWorker = () => container().workerFor({ id: worker.id, url: worker.scriptURL });

/** @param {string} name @param {unknown[]} args */
const askRegistrar = (name, ...args) => registrarConnection().call('registrar', name, ...args);

/** The script runs when the registrar calls `evaluate`. */
function start() {}

module.exports = { start, remote, ownRegistration, ownWorker, askRegistrar };
