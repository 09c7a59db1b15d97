// node:diagnostics_channel. heddle itself publishes on no channel.

const { nextTick } = require('core/loop');

/** @typedef {string | symbol} Name */
/** @typedef {(message: any, name: Name) => void} Subscriber */
/** @typedef {{ run(store: unknown, fn: () => unknown): unknown }} Storage */
/** @typedef {{ error?: unknown, result?: unknown }} Trace */

const errors = () => require('base/errors');

/** A subscriber's fault is uncaught, but must not disturb the publisher. @param {unknown} error */
const throwLater = (error) =>
  nextTick(() => {
    throw error;
  });

class Channel {
  /** Replaced, never changed, so that `publish` needs no copy. @type {Subscriber[]} */
  #subscribers = [];
  /** @type {Map<Storage, (message: unknown) => unknown>} */
  #storages = new Map();

  /** @param {Name} name */
  constructor(name) {
    this.name = name;
  }

  get hasSubscribers() {
    return this.#subscribers.length > 0 || this.#storages.size > 0;
  }

  /** @param {Subscriber} subscriber */
  subscribe(subscriber) {
    errors().checkType(subscriber, 'function', 'subscription');
    this.#subscribers = [...this.#subscribers, subscriber];
  }

  /** @param {Subscriber} subscriber */
  unsubscribe(subscriber) {
    const index = this.#subscribers.indexOf(subscriber);
    if (index >= 0) this.#subscribers = this.#subscribers.toSpliced(index, 1);
    return index >= 0;
  }

  /** @param {unknown} message */
  publish(message) {
    for (const subscriber of this.#subscribers) {
      try {
        subscriber(message, this.name);
      } catch (error) {
        throwLater(error);
      }
    }
  }

  /** @param {Storage} storage */
  bindStore(storage, transform = (/** @type {unknown} */ message) => message) {
    this.#storages.set(storage, transform);
  }

  /** @param {Storage} storage */
  unbindStore(storage) {
    return this.#storages.delete(storage);
  }

  /**
   * @param {unknown} message
   * @param {Function} fn
   * @param {unknown} [receiver]
   * @param {unknown[]} args
   * @returns {any}
   */
  runStores(message, fn, receiver, ...args) {
    let run = () => {
      this.publish(message);
      return Reflect.apply(fn, receiver, args);
    };
    for (const [storage, transform] of this.#storages) {
      try {
        const [store, inner] = [transform(message), run];
        run = () => storage.run(store, inner);
      } catch (error) {
        throwLater(error);
      }
    }
    return run();
  }
}

/** @type {Map<Name, Channel>} */
const channels = new Map();

/** @param {Name} name */
function channel(name) {
  if (typeof name !== 'string' && typeof name !== 'symbol')
    throw errors().invalidType('channel', 'a string or symbol', name);
  const found = channels.get(name) ?? new Channel(name);
  channels.set(name, found);
  return found;
}

const PHASES = /** @type {const} */ (['start', 'end', 'asyncStart', 'asyncEnd', 'error']);
/** @typedef {typeof PHASES[number]} Phase */

class TracingChannel {
  /** @param {string | Record<Phase, Channel>} source */
  constructor(source) {
    /** @param {Phase} phase */
    const pick = (phase) => {
      const found = typeof source === 'string' ? channel(`tracing:${source}:${phase}`) : source?.[phase];
      if (found instanceof Channel) return found;
      throw errors().invalidType(`nameOrChannels.${phase}`, 'an instance of Channel', found);
    };
    this.start = pick('start');
    this.end = pick('end');
    this.asyncStart = pick('asyncStart');
    this.asyncEnd = pick('asyncEnd');
    this.error = pick('error');
  }

  get hasSubscribers() {
    return PHASES.some((phase) => this[phase].hasSubscribers);
  }

  /** @param {Partial<Record<Phase, Subscriber>>} subscribers */
  subscribe(subscribers) {
    for (const phase of PHASES) if (subscribers[phase]) this[phase].subscribe(subscribers[phase]);
  }

  /** @param {Partial<Record<Phase, Subscriber>>} subscribers */
  unsubscribe(subscribers) {
    return PHASES.map((phase) => !subscribers[phase] || this[phase].unsubscribe(subscribers[phase])).every(Boolean);
  }

  /** @param {Trace} trace @param {unknown} error */
  #failed(trace, error) {
    trace.error = error;
    this.error.publish(trace);
  }

  /** @param {Trace} trace @param {() => unknown} work */
  #span(trace, work) {
    return this.start.runStores(trace, () => {
      try {
        return work();
      } catch (error) {
        this.#failed(trace, error);
        throw error;
      } finally {
        this.end.publish(trace);
      }
    });
  }

  /** @param {Function} fn @param {Trace} [trace] @param {unknown} [receiver] @param {unknown[]} args */
  traceSync(fn, trace = {}, receiver = undefined, ...args) {
    if (!this.hasSubscribers) return Reflect.apply(fn, receiver, args);
    return this.#span(trace, () => (trace.result = Reflect.apply(fn, receiver, args)));
  }

  /** @param {Function} fn @param {Trace} [trace] @param {unknown} [receiver] @param {unknown[]} args */
  tracePromise(fn, trace = {}, receiver = undefined, ...args) {
    if (!this.hasSubscribers) return Reflect.apply(fn, receiver, args);
    /** @param {unknown} outcome */
    const follow = async (outcome) => {
      try {
        return (trace.result = await outcome);
      } catch (error) {
        this.#failed(trace, error);
        throw error;
      } finally {
        this.asyncStart.publish(trace);
        this.asyncEnd.publish(trace);
      }
    };
    return this.#span(trace, () => follow(Reflect.apply(fn, receiver, args)));
  }

  /** @param {Function} fn @param {Trace} [trace] @param {unknown} [receiver] @param {any[]} args */
  traceCallback(fn, position = -1, trace = {}, receiver = undefined, ...args) {
    if (!this.hasSubscribers) return Reflect.apply(fn, receiver, args);
    const callback = args.at(position);
    errors().checkType(callback, 'function', 'callback');
    /** @param {unknown} callbackReceiver @param {unknown[]} outcome */
    const complete = (callbackReceiver, outcome) => {
      if (outcome[0]) this.#failed(trace, outcome[0]);
      else trace.result = outcome[1];
      return this.asyncStart.runStores(trace, () => {
        try {
          return Reflect.apply(callback, callbackReceiver, outcome);
        } finally {
          this.asyncEnd.publish(trace);
        }
      });
    };
    /** @this {unknown} @param {unknown[]} outcome */
    function traced(...outcome) {
      return complete(this, outcome);
    }
    return this.#span(trace, () => Reflect.apply(fn, receiver, args.with(position, traced)));
  }
}

module.exports = {
  Channel,
  channel,
  /** @param {Name} name */
  hasSubscribers: (name) => channels.get(name)?.hasSubscribers ?? false,
  /** @param {Name} name @param {Subscriber} subscriber */
  subscribe: (name, subscriber) => channel(name).subscribe(subscriber),
  /** @param {Name} name @param {Subscriber} subscriber */
  unsubscribe: (name, subscriber) => channel(name).unsubscribe(subscriber),
  /** @param {string | Record<Phase, Channel>} source */
  tracingChannel: (source) => new TracingChannel(source),
};
