// An EventEmitter whose listeners run in the async context in which it was made.

const EventEmitter = require('node/events');
const { AsyncResource } = require('node/async_hooks');
const { checkType } = require('base/errors');

class EventEmitterAsyncResource extends EventEmitter {
  #resource;

  /** @param {string | { name?: string, captureRejections?: boolean, triggerAsyncId?: number }} [given] */
  constructor(given) {
    const options = typeof given === 'string' ? { name: given } : given;
    if (new.target === EventEmitterAsyncResource) checkType(options?.name, 'string', 'options.name');
    super(options);
    const resource = new AsyncResource(options?.name || new.target.name || 'EventEmitter', options);
    this.#resource = Object.assign(resource, { eventEmitter: this });
  }

  /** @param {string | symbol} name @param {unknown[]} args @returns {boolean} */
  emit(name, ...args) {
    return this.#resource.runInAsyncScope(super.emit, this, name, ...args);
  }

  emitDestroy() {
    this.#resource.emitDestroy();
  }

  get asyncId() {
    return this.#resource.asyncId();
  }

  get triggerAsyncId() {
    return this.#resource.triggerAsyncId();
  }

  get asyncResource() {
    return this.#resource;
  }
}

module.exports = { EventEmitterAsyncResource };
