// postMessageToThread: a message to any agent by its id, over a channel made for that one message and its receipt.

const { agent } = require('core/agent');
const { toTransferList } = require('core/clone');
const { Endpoint } = require('core/endpoint');
const { hold, release } = require('core/loop');
const { clearTimeout, setTimeout } = require('web/timers');
const { checkInteger, nodeError } = require('base/errors');

/** @param {string} code @param {string} message */
const failure = (code, message) => nodeError(Error, `ERR_WORKER_MESSAGING_${code}`, message);

/** @param {number} threadId @param {unknown} value @param {any} [transferList] @param {number} [timeout] */
async function postMessageToThread(threadId, value, transferList, timeout) {
  if (typeof transferList === 'number') [transferList, timeout] = [undefined, transferList];
  checkInteger(threadId, 'threadId', 0);
  if (timeout !== undefined) checkInteger(timeout, 'timeout', 0);
  if (threadId === agent.id) throw failure('SAME_THREAD', 'Cannot send a message to the same thread');

  const [near, far] = Endpoint.pair();
  const { promise, resolve, reject } = Promise.withResolvers();
  const timer =
    timeout && setTimeout(() => reject(failure('TIMEOUT', 'Sending a message to another thread timed out')), timeout);
  near.onControl = (wasHandled) =>
    wasHandled ? resolve(undefined) : reject(failure('ERRORED', 'The destination thread threw an error'));
  near.onEnd = () => reject(failure('FAILED', 'Cannot find the destination thread or listener'));
  near.listen();
  hold();
  try {
    near.post([value, agent.id], toTransferList(transferList));
    binding('agents').connect(threadId, far.detach(), 'node/internal/threads/direct');
    await promise;
  } finally {
    release();
    clearTimeout(timer);
    near.close();
    far.close();
  }
}

/** The receiving side. @param {number} id */
function connect(id) {
  const endpoint = new Endpoint(id);
  const [value, source] = endpoint.receive()?.message ?? [];
  try {
    if (agent.emit('workerMessage', value, source)) endpoint.control(true);
  } catch {
    endpoint.control(false);
  }
  endpoint.close();
}

module.exports = { postMessageToThread, connect };
