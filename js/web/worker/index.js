// https://html.spec.whatwg.org/multipage/workers.html#dedicated-workers-and-the-worker-interface
// Many workers only test whether this class exists, so what starts one is in another module.

const { toTransferList } = require('core/clone');
const { EventTarget, defineEventHandler } = require('core/events');
const { defineInterface, requireArguments } = require('core/interface');

class Worker extends EventTarget {
  #handle;

  /** @param {unknown} url @param {unknown} [options] */
  constructor(url, options = undefined) {
    requireArguments(arguments.length, 1, 'Worker');
    super();
    this.#handle = new (require('web/worker/handle').WorkerHandle)(this, url, options);
  }

  /** @param {unknown} message @param {unknown} [options] */
  postMessage(message, options = undefined) {
    const { endpoint } = this.#handle;
    requireArguments(arguments.length, 1, 'Worker.postMessage');
    if (endpoint.target === undefined) this.#handle.hold(this);
    endpoint.post(message, toTransferList(options));
  }

  terminate() {
    this.#handle.terminate();
  }
}
defineEventHandler(Worker.prototype, 'message', 'messageerror', 'error');
defineInterface(Worker);

module.exports = { Worker };
