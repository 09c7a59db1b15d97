// node:events. Many workers load this, so all but EventEmitter itself is in node/internal/event-helpers.

/** @typedef {((...args: any[]) => any) & { listener?: Listener }} Listener */
/** @typedef {string | symbol} EventName */
/** @typedef {{ captureRejections?: boolean }} EmitterOptions */
/** @typedef {Record<EventName, Listener | (Listener[] & { warned?: boolean }) | undefined>} Table */

const errorMonitor = Symbol('events.errorMonitor');
const CAPTURE = Symbol('captureRejections');
/** @type {Set<EventName>} */
const STREAM_EVENTS = new Set(['close', 'data', 'drain', 'end', 'error', 'finish', 'readable', 'response', 'timeout']);
let defaultMaxListeners = 10;

const errors = () => require('base/errors');
const helpers = () => require('node/internal/event-helpers');

/**
 * Packages read `_events`, so it has Node's form: a listener, or an array of several.
 * An array only ever grows at its end; any other change replaces it. So `emit` needs no copy.
 */
class Emitter {
  /** @type {Table} */
  _events = Object.create(null);
  _eventsCount = 0;
  /** @type {number | undefined} */
  _maxListeners;

  /** Scripts get `construct` below, which is the same but can also be called. @param {EmitterOptions} [options] */
  constructor(options) {
    construct.call(this, options);
  }

  /** @param {EventName} name @param {any[]} args @returns {boolean} */
  emit(name, ...args) {
    const table = this._events;
    if (name === 'error') {
      if (table?.[errorMonitor] !== undefined) this.emit(errorMonitor, ...args);
      if (table?.error === undefined) throw helpers().unhandledError(args[0]);
    }
    const entry = entryOf(table, name);
    if (entry === undefined) return false;
    if (typeof entry === 'function') {
      // V8 makes `apply` slower than `call`.
      const result = args.length === 1 ? entry.call(this, args[0]) : entry.apply(this, args);
      if (result != null && capturing(this)) helpers().catchRejection(this, result, name, args, CAPTURE);
      return true;
    }
    for (let i = 0, count = entry.length; i < count; i++) {
      const result = args.length === 1 ? entry[i].call(this, args[0]) : entry[i].apply(this, args);
      if (result != null && capturing(this)) helpers().catchRejection(this, result, name, args, CAPTURE);
    }
    return true;
  }

  /** @param {EventName} name @param {Listener} listener @returns {this} */
  on(name, listener) {
    add(this, name, listener, false);
    return this;
  }

  /** @param {EventName} name @param {Listener} listener @returns {this} */
  prependListener(name, listener) {
    add(this, name, listener, true);
    return this;
  }

  /** @param {EventName} name @param {Listener} listener @returns {this} */
  once(name, listener) {
    this.on(name, singleUse(this, name, listener));
    return this;
  }

  /** @param {EventName} name @param {Listener} listener @returns {this} */
  prependOnceListener(name, listener) {
    this.prependListener(name, singleUse(this, name, listener));
    return this;
  }

  /** @param {EventName} name @param {Listener} listener @returns {this} */
  removeListener(name, listener) {
    checkListener(listener);
    const entry = this._events?.[name];
    if (entry === undefined) return this;
    if (typeof entry === 'function') {
      if (entry !== listener && entry.listener !== listener) return this;
      forget(this, name);
    } else {
      let index = entry.length - 1;
      while (index >= 0 && entry[index] !== listener && entry[index].listener !== listener) index--;
      if (index < 0) return this;
      this._events[name] = entry.length === 2 ? entry[1 - index] : keepWarned(entry, entry.toSpliced(index, 1));
    }
    if (this._events.removeListener !== undefined) this.emit('removeListener', name, unwrap(listener));
    return this;
  }

  /** @param {EventName} [name] @returns {this} */
  removeAllListeners(name) {
    if (this._events === undefined) return this;
    const watched = this._events.removeListener !== undefined;
    if (arguments.length === 0) {
      if (watched) {
        for (const each of this.eventNames()) if (each !== 'removeListener') this.removeAllListeners(each);
        this.removeAllListeners('removeListener');
      }
      reset(this);
      return this;
    }
    const key = /** @type {EventName} */ (name);
    if (watched) for (const listener of listOf(this, key).reverse()) this.removeListener(key, listener);
    else if (this._events[key] !== undefined) forget(this, key);
    return this;
  }

  addListener = this.on;
  off = this.removeListener;

  /** @param {EventName} name */
  listeners(name) {
    return listOf(this, name).map(unwrap);
  }

  /** @param {EventName} name */
  rawListeners(name) {
    return listOf(this, name);
  }

  /** @param {EventName} name @param {Listener} [only] */
  listenerCount(name, only) {
    const entry = this._events?.[name];
    if (entry === undefined) return 0;
    if (only != null) return listOf(this, name).filter((each) => each === only || each.listener === only).length;
    return typeof entry === 'function' ? 1 : entry.length;
  }

  eventNames() {
    return this._eventsCount > 0
      ? Reflect.ownKeys(this._events).filter((name) => this._events[name] !== undefined)
      : [];
  }

  /** @param {number} count @returns {this} */
  setMaxListeners(count) {
    this._maxListeners = helpers().checkLimit(count, 'setMaxListeners');
    return this;
  }

  getMaxListeners() {
    return this._maxListeners ?? defaultMaxListeners;
  }
}

/** Streams emit most events. A name that is spelled out is found faster than one that varies. @param {Table | undefined} table @param {EventName} name */
function entryOf(table, name) {
  switch (name) {
    case 'data':
      return table?.data;
    case 'end':
      return table?.end;
    case 'prefinish':
      return table?.prefinish;
    case 'finish':
      return table?.finish;
    case 'close':
      return table?.close;
    default:
      return table?.[name];
  }
}

/** @param {any} emitter @returns {boolean} */
const capturing = (emitter) => emitter[CAPTURE];

/** @param {Listener} listener */
const unwrap = (listener) => listener.listener ?? listener;

/** @param {unknown} listener */
function checkListener(listener) {
  if (typeof listener !== 'function') throw errors().invalidType('listener', 'of type function', listener);
}

/** @param {Emitter} emitter @param {EventName} name @returns {Listener[]} */
function listOf(emitter, name) {
  const entry = emitter._events?.[name];
  if (entry === undefined) return [];
  return typeof entry === 'function' ? [entry] : entry.slice();
}

/** @param {Emitter} emitter */
function reset(emitter) {
  emitter._events = Object.create(null);
  emitter._eventsCount = 0;
}

/** @param {Emitter} emitter @param {EventName} name */
function forget(emitter, name) {
  emitter._eventsCount--;
  const table = emitter._events;
  // Only a stream's table has a prototype. It keeps the usual names, as in Node: deleting one makes V8's tables slow.
  if (STREAM_EVENTS.has(name) && Object.getPrototypeOf(table) !== null) table[name] = undefined;
  else delete table[name];
}

/** @param {{ warned?: boolean }} old @param {Listener[]} list */
const keepWarned = (old, list) => (old.warned ? Object.assign(list, { warned: true }) : list);

/** @param {Emitter} emitter @param {EventName} name @param {Listener} listener @param {boolean} first */
function add(emitter, name, listener, first) {
  checkListener(listener);
  if (emitter._events === undefined) reset(emitter);
  else if (emitter._events.newListener !== undefined) emitter.emit('newListener', name, unwrap(listener));
  const table = emitter._events;
  let entry = table[name];
  if (entry === undefined) {
    table[name] = listener;
    emitter._eventsCount++;
    return;
  }
  if (typeof entry === 'function') entry = table[name] = first ? [listener, entry] : [entry, listener];
  else if (first) entry = table[name] = keepWarned(entry, [listener, ...entry]);
  else entry.push(listener);
  const limit = emitter._maxListeners ?? defaultMaxListeners;
  if (limit > 0 && entry.length > limit && !entry.warned) {
    entry.warned = true;
    helpers().warnOfLeak(emitter, name, entry.length, limit);
  }
}

/** @param {Emitter} emitter @param {EventName} name @param {Listener} listener */
function singleUse(emitter, name, listener) {
  checkListener(listener);
  let spent = false;
  /** @type {Listener} */
  const wrapper = (...args) => {
    if (spent) return undefined;
    spent = true;
    emitter.removeListener(name, wrapper);
    return listener.apply(emitter, args);
  };
  wrapper.listener = listener;
  return wrapper;
}

/**
 * A plain function, since old-style subclasses run `EventEmitter.call(this)`.
 * @type {(this: any, options?: EmitterOptions) => void}
 */
const construct = function EventEmitter(options) {
  // A table that is only inherited, after `Sub.prototype = new EventEmitter()`, must not be shared.
  if (this._events === undefined || !Object.hasOwn(this, '_events')) reset(this);
  this._maxListeners ||= undefined;
  if (/** @type {any} */ (construct).usingDomains) helpers().domains.adopt?.(this);
  if (options?.captureRejections) {
    errors().checkType(options.captureRejections, 'boolean', 'options.captureRejections');
    this[CAPTURE] = true;
  }
};

// Copied into a literal because mixins expect the methods to be enumerable.
const methods = Emitter.prototype;
construct.prototype = {
  _events: undefined,
  _eventsCount: 0,
  _maxListeners: undefined,
  emit: methods.emit,
  on: methods.on,
  addListener: methods.on,
  prependListener: methods.prependListener,
  once: methods.once,
  prependOnceListener: methods.prependOnceListener,
  removeListener: methods.removeListener,
  off: methods.removeListener,
  removeAllListeners: methods.removeAllListeners,
  listeners: methods.listeners,
  rawListeners: methods.rawListeners,
  listenerCount: methods.listenerCount,
  eventNames: methods.eventNames,
  setMaxListeners: methods.setMaxListeners,
  getMaxListeners: methods.getMaxListeners,
};
Object.defineProperty(construct.prototype, 'constructor', { value: construct, writable: true, configurable: true });

/** @typedef {typeof Emitter} EmitterClass */

const statics = {
  EventEmitter: /** @type {EmitterClass} */ (/** @type {unknown} */ (construct)),
  init: construct,
  usingDomains: false,
  errorMonitor,
  captureRejectionSymbol: Symbol.for('nodejs.rejection'),
  /** @type {(emitter: any, name: EventName, options?: any) => Promise<any[]>} */
  once: (emitter, name, options) => helpers().once(emitter, name, options),
  /** @type {(emitter: any, name: EventName, options?: any) => AsyncIterableIterator<any[]>} */
  on: (emitter, name, options) => helpers().on(emitter, name, options),
  /** @type {(emitter: any, name: EventName) => Function[]} */
  getEventListeners: (emitter, name) => helpers().getEventListeners(emitter, name),
  /** @type {(emitter: any, name: EventName) => number} */
  listenerCount: (emitter, name) => emitter.listenerCount?.(name) ?? helpers().getEventListeners(emitter, name).length,
  /** @type {(emitter: any) => number} */
  getMaxListeners: (emitter) => helpers().getMaxListeners(emitter),
  /** @type {(count?: number, ...emitters: any[]) => void} */
  setMaxListeners: (count = defaultMaxListeners, ...emitters) => helpers().setMaxListeners(count, emitters),
  /** @type {(signal: any, listener: Listener) => Disposable} */
  addAbortListener: (signal, listener) => helpers().addAbortListener(signal, listener),
};

Object.defineProperties(Object.assign(construct, statics), {
  defaultMaxListeners: {
    enumerable: true,
    get: () => defaultMaxListeners,
    set(count) {
      defaultMaxListeners = helpers().checkLimit(count, 'defaultMaxListeners');
    },
  },
  captureRejections: {
    enumerable: true,
    get: () => capturing(construct.prototype) ?? false,
    set(value) {
      errors().checkType(value, 'boolean', 'EventEmitter.captureRejections');
      construct.prototype[CAPTURE] = value;
    },
  },
  EventEmitterAsyncResource: {
    enumerable: true,
    get: () => require('node/internal/emitter-resource').EventEmitterAsyncResource,
  },
});

/** @type {EmitterClass & typeof statics & { defaultMaxListeners: number }} */
const exported = /** @type {any} */ (construct);
module.exports = exported;
