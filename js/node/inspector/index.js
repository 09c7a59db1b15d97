// node:inspector: sessions with this agent's own inspector.

const { counts, LASTING_EFFECTS } = require('core/cells');
const { nextTick } = require('core/loop');
const { checkType, nodeError } = require('base/errors');
const EventEmitter = require('node/events');
const { refusals } = require('node/internal/modules/unbuilt');

const native = binding('inspector');
let lastId = 0;

class Session extends EventEmitter {
  #id = 0;
  /** @type {Map<number, Function>} */
  #callbacks = new Map();

  connect() {
    if (this.#id)
      throw nodeError(Error, 'ERR_INSPECTOR_ALREADY_CONNECTED', 'The inspector session is already connected');
    // An inspector changes how its isolate compiles, so no other agent gets that isolate.
    counts[LASTING_EFFECTS] = 1;
    native.connect((this.#id = ++lastId), (text) => this.#receive(text));
  }

  connectToMainThread() {
    throw require('base/errors').notBuilt('inspector.Session.connectToMainThread');
  }

  /** @param {string} text */
  #receive(text) {
    try {
      const message = JSON.parse(text);
      const { id, error, result, method } = message;
      if (id === undefined) return void (this.emit(method, message), this.emit('inspectorNotification', message));
      const callback = this.#callbacks.get(id);
      this.#callbacks.delete(id);
      if (error)
        callback?.(nodeError(Error, 'ERR_INSPECTOR_COMMAND', `Inspector error ${error.code}: ${error.message}`));
      else callback?.(null, result);
    } catch (error) {
      require('node/process').emitWarning(error instanceof Error ? error : String(error));
    }
  }

  /** @param {string} method @param {any} [params] @param {Function} [callback] @returns {any} */
  post(method, params, callback) {
    checkType(method, 'string', 'method');
    if (!callback && typeof params === 'function') [params, callback] = [undefined, params];
    if (params) checkType(params, 'object', 'params');
    if (callback) checkType(callback, 'function', 'callback');
    if (!this.#id) throw nodeError(Error, 'ERR_INSPECTOR_NOT_CONNECTED', 'Session is not connected');
    if (callback) this.#callbacks.set(lastId + 1, callback);
    native.dispatch(this.#id, JSON.stringify({ id: ++lastId, method, params: params || undefined }));
  }

  disconnect() {
    native.disconnect(this.#id);
    this.#id = 0;
    for (const callback of this.#callbacks.values())
      nextTick(callback, nodeError(Error, 'ERR_INSPECTOR_CLOSED', 'Session was closed'));
    this.#callbacks.clear();
  }
}

module.exports = { Session, url: () => undefined, ...refusals('inspector', 'close open waitForDebugger') };
