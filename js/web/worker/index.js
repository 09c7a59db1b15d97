// https://html.spec.whatwg.org/multipage/workers.html#dedicated-workers-and-the-worker-interface

const { spawn } = require('agents/spawn');
const { toTransferList } = require('core/clone');
const { EventTarget, defineEventHandler, tableOf } = require('core/events');
const { defineInterface, requireArguments } = require('core/interface');
const { readWorkerArguments } = require('web/worker/scripts');

class Worker extends EventTarget {
  #child;

  /** @param {unknown} url @param {unknown} [options] */
  constructor(url, options = undefined) {
    requireArguments(arguments.length, 1, 'Worker');
    super();
    const { record, resourceLimits } = readWorkerArguments('dedicated', url, options);
    this.#child = spawn(record, {
      resourceLimits,
      onExit: (_, reason) => reason === 'out of memory' && require('web/uncaught').reportOutOfMemory(this, record),
    });
    const { endpoint } = this.#child;
    endpoint.target = this;
    endpoint.listeners = tableOf(this);
    endpoint.onControl = (news) => require('web/uncaught').reportFromWorker(this, news);
  }

  /** @param {unknown} message @param {unknown} [options] */
  postMessage(message, options = undefined) {
    const { endpoint } = this.#child;
    requireArguments(arguments.length, 1, 'Worker.postMessage');
    endpoint.post(message, toTransferList(options));
  }

  terminate() {
    this.#child.terminate();
    this.#child.endpoint.close();
  }
}
defineEventHandler(Worker.prototype, 'message', 'messageerror', 'error');
defineInterface(Worker);

module.exports = { Worker };
