// https://html.spec.whatwg.org/multipage/workers.html#shared-workers-and-the-sharedworker-interface
// Unlike in HTML, any agent can be an owner, since there are no other tabs to be one.
//
// Each connection has a channel of the runtime's own beside the script's: it carries the script's port there, and the
// news of a failure back.

const { checkLimits } = require('agents/spawn');
const { agent } = require('core/agent');
const { Endpoint } = require('core/endpoint');
const { EventTarget, defineEventHandler, tableOf } = require('core/events');
const { defineInterface, requireArguments } = require('core/interface');
const { contextForTask, runTask, setAsyncContext } = require('core/loop');
const { MessageChannel, endpointOf } = require('web/message-port');
const { isObject } = require('base/idl');
const { readWorkerArguments } = require('web/worker/scripts');

/** A shared worker that this agent owns, and whom to tell if it runs out of memory. */
class Ownership {
  /** The objects with an error listener, and their ports' ends. No others are kept. @type {Map<SharedWorker, Endpoint>} */
  #watchers = new Map();
  #sweepAt = 16;
  #record;

  /** @param {import('core/start').StartRecord} record */
  constructor(record) {
    this.#record = record;
  }

  /** Call while the worker runs, so that a closed port is one that a script has closed. @param {SharedWorker} object @param {Endpoint} end */
  add(object, end) {
    if (this.#watchers.size >= this.#sweepAt) {
      for (const [known, { isClosed }] of this.#watchers) if (isClosed) this.#watchers.delete(known);
      this.#sweepAt = 2 * this.#watchers.size + 16;
    }
    const listeners = tableOf(object);
    listeners.onChange = () => {
      if (listeners.of('error').length > 0) this.#watchers.set(object, end);
      else this.#watchers.delete(object);
    };
  }

  reportOutOfMemory() {
    const { reportOutOfMemory } = require('base/uncaught');
    if (this.#watchers.size === 0) reportOutOfMemory(undefined, this.#record);
    for (const [object, { context }] of this.#watchers) {
      setAsyncContext(context);
      runTask(() => reportOutOfMemory(object, this.#record));
    }
  }
}

/** By the worker's id. @type {Map<number, Ownership>} */
const owned = new Map();

/** @param {boolean} isOutOfMemory @param {number} id */
function onEnd(isOutOfMemory, id) {
  const ownership = owned.get(id);
  owned.delete(id);
  if (isOutOfMemory) ownership?.reportOutOfMemory();
}

class SharedWorker extends EventTarget {
  #port;

  /** @param {unknown} url @param {unknown} [options] or just the name */
  constructor(url, options = undefined) {
    requireArguments(arguments.length, 1, 'SharedWorker');
    super();
    const named = options == null || isObject(options) ? options : { name: options };
    const { record, resourceLimits, credentials = 'same-origin' } = readWorkerArguments('shared', url, named);
    const limits = checkLimits(resourceLimits);
    const { port1, port2 } = new MessageChannel();
    this.#port = port1;

    const [connection, far] = Endpoint.pair();
    connection.onControl = (news) => require('base/uncaught').reportFromWorker(this, news);
    connection.context = contextForTask();
    connection.listen();
    const settings = `${record.format} ${credentials}`;
    connection.post({ port: port2, settings }, [port2]);
    const [starter, inside] = Endpoint.pair();
    starter.post({ ...record, argv: agent.argv, execArgv: agent.execArgv, flags: agent.flags, data: settings });
    starter.close();
    const key = JSON.stringify([record.url, record.name]);
    const id = binding('agents').connectShared(key, far.detach(), inside.detach(), limits, onEnd);
    if (!owned.has(id)) owned.set(id, new Ownership(record));
    owned.get(id)?.add(this, endpointOf(port1));
  }

  get port() {
    return this.#port;
  }
}
defineEventHandler(SharedWorker.prototype, 'error');
defineInterface(SharedWorker);

module.exports = { SharedWorker };
