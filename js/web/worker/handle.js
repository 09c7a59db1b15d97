// Ties a Worker object to its agent.
//
// The handle keeps the object, and so its listeners, alive for as long as the agent could send something. An agent that is
// dormant can only answer. So after each garbage collection, the handles of dormant agents let go, and if the script has
// let go too, the next collection takes the object and the agent is ended.

const { spawn } = require('agents/spawn');
const { tableOf } = require('core/events');
const { SafeMap } = require('core/intrinsics');
const { contextForTask } = require('core/loop');
const { fireMessage } = require('core/message-event');
const { readWorkerArguments } = require('web/worker/scripts');

/** @type {Map<number, WorkerHandle>} */
const handles = new SafeMap();

/** Holds no handle for the object that only marks a collection. @type {FinalizationRegistry<WorkerHandle | undefined>} */
const registry = new FinalizationRegistry((handle) => (handle === undefined ? sweep() : handle.terminate()));
let isWatching = false;

function watchForCollection() {
  if (!isWatching && handles.size > 0) registry.register({}, undefined);
  isWatching = handles.size > 0;
}

function sweep() {
  handles.forEach((handle) => handle.letGoIfDormant());
  isWatching = false;
  watchForCollection();
}

class WorkerHandle {
  #child;
  /** Set once it has let go. @type {WeakRef<object> | undefined} */
  #weakly;

  /** @param {object} worker @param {unknown} url @param {unknown} options */
  constructor(worker, url, options) {
    this.#child = this.#start(readWorkerArguments('dedicated', url, options));
    this.endpoint = this.#child.endpoint;
    this.hold(worker);
    handles.set(this.#child.id, this);
    watchForCollection();
  }

  /** Apart from the constructor, so that these closures cannot see the Worker. @param {ReturnType<typeof readWorkerArguments>} script */
  #start({ record, resourceLimits }) {
    const child = spawn(record, {
      resourceLimits,
      onExit: (_, reason) => {
        handles.delete(child.id);
        const worker = this.#worker();
        if (worker && reason === 'out of memory') require('base/uncaught').reportOutOfMemory(worker, record);
      },
    });
    child.endpoint.context = contextForTask();
    child.endpoint.onControl = (news) => require('base/uncaught').reportFromWorker(this.#worker(), news);
    // In case something other than this agent has woken it.
    child.endpoint.onMessage = (data, ports) => {
      const worker = this.#worker();
      if (worker) fireMessage(worker, tableOf(worker), data, ports);
    };
    return child;
  }

  #worker() {
    return this.endpoint.target ?? this.#weakly?.deref();
  }

  /** @param {object} worker */
  hold(worker) {
    this.endpoint.target = worker;
    this.endpoint.listeners = tableOf(worker);
  }

  letGoIfDormant() {
    const { endpoint } = this;
    if (!endpoint.target || !binding('agents').isDormant(this.#child.id) || binding('ports').unread(endpoint.id) > 0)
      return;
    if (this.#weakly === undefined) registry.register(endpoint.target, this);
    this.#weakly ??= new WeakRef(endpoint.target);
    endpoint.target = endpoint.listeners = undefined;
  }

  terminate() {
    this.#child.terminate();
    this.endpoint.close();
  }
}

module.exports = { WorkerHandle };
