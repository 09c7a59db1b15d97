// The registrations as the registrar publishes them, and the rule for which of them controls an agent.

const storage = binding('storage');

/**
 * @typedef {object} WorkerRecord
 * @property {number} id its agent's
 * @property {string} scriptURL
 * @property {'parsed' | 'installing' | 'installed' | 'activating' | 'activated' | 'redundant'} state
 * @property {boolean} handlesFetch
 */
/**
 * @typedef {object} RegistrationRecord
 * @property {number} id
 * @property {string} scope
 * @property {string} registrant the URL of the agent that registered it
 * @property {string} updateViaCache
 * @property {WorkerRecord | null} installing
 * @property {WorkerRecord | null} waiting
 * @property {WorkerRecord | null} active
 * @property {number | null} controlsFrom agents that started at or after this time are controlled; 0 after a claim
 */

const version = new Int32Array(storage.registrationsVersion());
let knownVersion = 0;
/** @type {RegistrationRecord[]} */
let known = [];

function published() {
  const current = Atomics.load(version, 0);
  if (current !== knownVersion) known = JSON.parse(storage.registrations());
  knownVersion = current;
  return known;
}

/**
 * The registration with the longest scope that the URL is in.
 * An agent from a blob: or data: URL is in no scope of its own, and goes with the agent that registered.
 * @template {RegistrationRecord} R
 * @param {readonly R[]} registrations @param {string} url
 */
function matchScope(registrations, url) {
  /** @type {R | undefined} */
  let best;
  for (const each of registrations) {
    const isInScope = (url.startsWith('file:') ? url : each.registrant).startsWith(each.scope);
    if (isInScope && each.scope.length > (best?.scope.length ?? 0)) best = each;
  }
  return best;
}

/**
 * @template {RegistrationRecord} R
 * @param {readonly R[]} registrations @param {import('web/service-worker/connection').Peer} client
 */
function controllerOf(registrations, { traits, url, timeOrigin }) {
  if (traits.clientType === undefined) return undefined;
  return matchScope(
    registrations.filter((each) => each.active && (each.controlsFrom ?? Infinity) <= timeOrigin),
    url,
  );
}

module.exports = { published, matchScope, controllerOf };
