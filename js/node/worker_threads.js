// node:worker_threads, on the same agents and ports as web workers.

const { agent } = require('core/agent');
const { markAsUntransferable } = require('core/clone');
const { markUncloneable } = require('core/interface');
const { lazyProperty } = require('core/lazy');
const { MessageChannel, MessagePort, endpointOf, isMessagePort } = require('web/message-port');
const { load } = require('core/require');
const { SHARE_ENV, thread } = require('node/internal/threads/state');

/** @param {unknown} port or a BroadcastChannel */
function receiveMessageOnPort(port) {
  const endpoint = isMessagePort(port) ? endpointOf(port) : require('web/broadcast-channel').endpointOfChannel(port);
  if (endpoint) return endpoint.receive();
  throw require('base/errors').nodeError(
    TypeError,
    'ERR_INVALID_ARG_TYPE',
    'The "port" argument must be a MessagePort instance',
  );
}

/** @param {unknown} key @param {unknown} [value] */
function setEnvironmentData(key, value) {
  if (value === undefined) thread.environmentData?.delete(key);
  else (thread.environmentData ??= new Map()).set(key, value);
}

module.exports = {
  isMainThread: agent.traits.isMainThread,
  isInternalThread: false,
  threadId: agent.traits.globalScope === 'main' ? 0 : agent.id,
  threadName: agent.name,
  parentPort: thread.parentPort,
  workerData: thread.workerData,
  resourceLimits: thread.resourceLimits,
  SHARE_ENV,
  MessageChannel,
  MessagePort,
  receiveMessageOnPort,
  setEnvironmentData,
  getEnvironmentData: (/** @type {unknown} */ key) => thread.environmentData?.get(key),
  markAsUntransferable,
  isMarkedAsUntransferable: (/** @type {any} */ value) =>
    Object(value) === value && binding('ports').isUntransferable(value),
  markAsUncloneable: (/** @type {any} */ value) => void (Object(value) === value && markUncloneable(value)),
  postMessageToThread: (/** @type {unknown[]} */ ...args) =>
    load('node/internal/threads/direct').postMessageToThread(...args),
  moveMessagePortToContext() {
    throw require('base/errors').notBuilt('worker_threads.moveMessagePortToContext');
  },
};
lazyProperty(
  module.exports,
  'Worker',
  () => load(`node/internal/threads/${agent.traits.ownsProcess ? 'worker' : 'stand-in'}`).Worker,
);
lazyProperty(module.exports, 'BroadcastChannel', () => require('web/broadcast-channel').BroadcastChannel);
lazyProperty(module.exports, 'locks', () => require('web/locks').locks);
