// The work of web/locks, on the process's lock manager, ipc/src/locks.rs. A request holds nothing open.

const { getAsyncContext, queueTask, setAsyncContext } = require('core/loop');
const { INTERNAL, toCallback, toDictionary, toEnum } = require('base/idl');
const { Lock } = require('web/locks');

const native = binding('locks');

/** In the order of `Urgency` in worker/src/locks.rs. */
const [WAIT, IF_AVAILABLE, STEAL] = [0, 1, 2];

/** @param {string} message @param {string} name */
const exception = (message, name) => new (require('base/dom-exception').DOMException)(message, name);

/** This agent's requests that are queued or held. @type {Map<number, { grant(): void, reject(error: unknown): void }>} */
const requests = new Map();

/** @param {number} id */
function release(id) {
  if (requests.delete(id)) native.release(id);
}

/** @param {number} id @param {boolean} wasStolen */
function hear(id, wasStolen) {
  const request = requests.get(id);
  if (request === undefined) return;
  // A grant that needed no wait is queued too, and this must not overtake it.
  if (!wasStolen) return queueTask(request.grant);
  release(id);
  queueTask(() => request.reject(exception('The lock was stolen by another request', 'AbortError')));
}

/** @param {string} name @param {unknown} options */
function readOptions(name, options) {
  const { ifAvailable, mode: wanted = 'exclusive', signal, steal } = toDictionary(options, 'The lock options');
  const mode = toEnum(wanted, ['exclusive', 'shared'], 'mode');
  if (signal !== undefined && !require('web/abort').isAbortSignal(signal))
    throw new TypeError('signal is not an AbortSignal');
  const conflict =
    (name.startsWith('-') && 'Names that begin with "-" are reserved') ||
    (steal && ifAvailable && 'steal and ifAvailable cannot be used together') ||
    (steal && mode === 'shared' && 'Only an exclusive request can steal') ||
    (signal && (steal || ifAvailable) && 'signal cannot be used with steal or ifAvailable');
  if (conflict) throw exception(conflict, 'NotSupportedError');
  signal?.throwIfAborted();
  return { mode, signal, urgency: steal ? STEAL : ifAvailable ? IF_AVAILABLE : WAIT };
}

/**
 * @param {string} name @param {unknown} options @param {unknown} given the callback
 * @param {(value: unknown) => void} resolve @param {(error: unknown) => void} reject
 */
function request(name, options, given, resolve, reject) {
  const callback = toCallback(given, 'The callback');
  const { mode, signal, urgency } = readOptions(name, options);
  const context = getAsyncContext();
  /** @param {InstanceType<typeof Lock> | null} lock */
  const run = (lock) => new Promise((settle) => settle(callback(lock)));
  const claim = native.request(name, mode === 'shared', urgency);
  if (claim === undefined) return queueTask(() => run(null).then(resolve, reject));

  const { 0: id, 1: isGranted } = claim;
  const stopWatching =
    signal &&
    require('web/abort').onAbort(signal, () => {
      release(id);
      reject(signal.reason);
    });
  function grant() {
    if (signal?.aborted) return;
    stopWatching?.();
    setAsyncContext(context);
    /** @param {(outcome: unknown) => void} settle */
    const releaseAnd = (settle) => (/** @type {unknown} */ outcome) => {
      release(id);
      settle(outcome);
    };
    run(new Lock(INTERNAL, name, mode)).then(releaseAnd(resolve), releaseAnd(reject));
  }
  requests.set(id, { grant, reject });
  if (isGranted) queueTask(grant);
}

async function query() {
  /** @type {Record<'held' | 'pending', object[]>} */
  const snapshot = { held: [], pending: [] };
  for (const [name, isShared, client, isHeld] of native.query()) {
    snapshot[isHeld ? 'held' : 'pending'].push({
      name,
      mode: isShared ? 'shared' : 'exclusive',
      clientId: `agent-${client}`,
    });
  }
  await new Promise((resolve) => queueTask(() => resolve(undefined)));
  return snapshot;
}

module.exports = { request, query, hear };
