// https://html.spec.whatwg.org/multipage/workers.html#dedicated-workers-and-the-worker-interface
// Many workers only test whether this class exists, so what starts one is in another module.

const { toTransferList } = require('core/clone');
const { EventTarget, defineEventHandler } = require('core/events');
const { defineInterface, requireArguments } = require('core/interface');

class Worker extends EventTarget {
  #link;

  /** @param {unknown} url @param {unknown} [options] */
  constructor(url, options = undefined) {
    requireArguments(arguments.length, 1, 'Worker');
    super();
    this.#link = new (require('web/worker/link').Link)(this, url, options);
  }

  /** @param {unknown} message @param {unknown} [options] */
  postMessage(message, options = undefined) {
    const { endpoint } = this.#link;
    requireArguments(arguments.length, 1, 'Worker.postMessage');
    if (endpoint.target === undefined) this.#link.hold(this);
    endpoint.post(message, toTransferList(options));
  }

  terminate() {
    this.#link.terminate();
  }
}
defineEventHandler(Worker.prototype, 'message', 'messageerror', 'error');
defineInterface(Worker);

module.exports = { Worker };
