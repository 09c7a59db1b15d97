// EventTarget and dispatch: https://dom.spec.whatwg.org/#interface-eventtarget
// There is no tree, so an event is always at its target.

const { Event, cancel, changeFlags, flagsOf, isEvent, setTarget, typeOf } = require('core/event');
const { CANCELED, DISPATCHING, IN_PASSIVE_LISTENER, STOPPED, STOPPED_AT_ONCE, TRUSTED } = require('core/event');
const { hook } = require('core/hooks');
const { defineInterface, requireArguments } = require('core/interface');
const {
  callFunction,
  defineProperty,
  getOwnPropertyDescriptor,
  globalObject,
  isPrototypeOf,
} = require('core/intrinsics');
const { Listeners, CAPTURE, HANDLER, NODE_STYLE, ONCE, PASSIVE, REMOVED } = require('core/listeners');
const { checkpoint, getAsyncContext, reportException, setAsyncContext } = require('core/loop');

const globalListeners = new Listeners();

/** Also the brand check. A method that is called on nothing is the global object's. @type {(target: any) => Listeners} */
let tableOf;

/** @param {any} options */
const isDictionary = (options) => (typeof options === 'object' && options !== null) || typeof options === 'function';

/** @param {unknown} callback */
function checkListener(callback) {
  if (callback != null && !isDictionary(callback))
    throw new TypeError('The event listener is not a function or an object');
}

class EventTarget {
  /** @type {Listeners | undefined} */
  #listeners;

  static {
    tableOf = (target) =>
      target == null || target === globalObject ? globalListeners : (target.#listeners ??= new Listeners());
  }

  /** @param {string} type @param {any} callback @param {any} [options] */
  addEventListener(type, callback, options = undefined) {
    const table = tableOf(this);
    requireArguments(arguments.length, 2, 'EventTarget.addEventListener');
    type = `${type}`;
    checkListener(callback);
    let flags = options ? CAPTURE : 0;
    let signal;
    if (isDictionary(options)) {
      flags = (options.capture ? CAPTURE : 0) | (options.once ? ONCE : 0) | (options.passive ? PASSIVE : 0);
      signal = options.signal;
      if (signal !== undefined && !hook('abort').isAbortSignal(signal))
        throw new TypeError('signal is not an AbortSignal');
    }
    if (callback == null || signal?.aborted || table.find(type, callback, flags & CAPTURE)) return;
    const listener = table.add(type, callback, flags);
    if (signal) listener.stopWatchingSignal = hook('abort').onAbort(signal, () => table.remove(type, listener));
  }

  /** @param {string} type @param {any} callback @param {any} [options] */
  removeEventListener(type, callback, options = undefined) {
    const table = tableOf(this);
    requireArguments(arguments.length, 2, 'EventTarget.removeEventListener');
    type = `${type}`;
    checkListener(callback);
    const capture = (isDictionary(options) ? options.capture : options) ? CAPTURE : 0;
    if (callback != null) table.remove(type, table.find(type, callback, capture));
  }

  /** @param {Event} event */
  dispatchEvent(event) {
    const table = tableOf(this);
    if (!isEvent(event)) throw new TypeError('EventTarget.dispatchEvent needs an Event');
    if (flagsOf(event) & DISPATCHING) {
      throw new (hook('domException').DOMException)('The event is being dispatched already', 'InvalidStateError');
    }
    changeFlags(event, 0, TRUSTED);
    return dispatch(this ?? globalObject, table, event, false);
  }
}
defineInterface(EventTarget);

/** @param {any} target @param {import('core/listeners').Listener} listener @param {any} event */
function callListener(target, { callback, flags }, event) {
  if (flags & NODE_STYLE) {
    callFunction(callback, target, 'data' in event ? event.data : 'detail' in event ? event.detail : event);
  } else if (typeof callback !== 'function') {
    if ((flags & HANDLER) === 0) callback.handleEvent(event);
  } else if ((flags & HANDLER) === 0) {
    callFunction(callback, target, event);
  } else if (target === globalObject && typeOf(event) === 'error' && 'lineno' in event) {
    // The global onerror has its own form: https://html.spec.whatwg.org/#the-event-handler-processing-algorithm
    if (callFunction(callback, target, event.message, event.filename, event.lineno, event.colno, event.error) === true)
      cancel(event);
  } else if (callFunction(callback, target, event) === false) {
    cancel(event);
  }
}

/**
 * @param {object} target @param {Listeners} table @param {Event} event
 * @param {boolean} isTask whether only the loop is on the stack, so that a checkpoint follows each listener
 */
function dispatch(target, table, event, isTask) {
  const type = typeOf(event);
  const list = table.of(type);
  setTarget(event, target);
  changeFlags(event, DISPATCHING | (isTask ? TRUSTED : 0), 0);
  // A checkpoint clears the async context, which the next listener needs too.
  const context = isTask && list.length > 1 ? getAsyncContext() : undefined;
  let isCapturing = list.length > 0 && (list[0].flags & CAPTURE) !== 0;
  for (let i = 0, count = flagsOf(event) & STOPPED ? 0 : list.length; i < count; i++) {
    const listener = list[i];
    const { flags } = listener;
    if (isCapturing && (flags & CAPTURE) === 0) {
      if (flagsOf(event) & STOPPED) break;
      isCapturing = false;
    }
    if (flags & REMOVED) continue;
    if (flags & ONCE) table.remove(type, listener);
    if (flags & PASSIVE) changeFlags(event, IN_PASSIVE_LISTENER, 0);
    if (context !== undefined) setAsyncContext(context);
    try {
      callListener(target, listener, event);
    } catch (error) {
      reportException(error);
    }
    if (flags & PASSIVE) changeFlags(event, 0, IN_PASSIVE_LISTENER);
    if (isTask && (flags & NODE_STYLE) === 0) checkpoint();
    if (flagsOf(event) & STOPPED_AT_ONCE) break;
  }
  changeFlags(event, 0, DISPATCHING | STOPPED | STOPPED_AT_ONCE);
  return (flagsOf(event) & CANCELED) === 0;
}

/** Dispatches an event of the runtime's own. False if it was cancelled. @param {object} target @param {Event} event */
function fireEvent(target, event) {
  changeFlags(event, TRUSTED, 0);
  return dispatch(target, tableOf(target), event, false);
}

/** @param {object} target @param {string} type */
const listenersOf = (target, type) =>
  tableOf(target)
    .current(type)
    .map((listener) => listener.callback);

/** The descriptor of the attribute `on` + `type`. @param {string} type @param {object} [prototype] for the brand check */
function eventHandler(type, prototype) {
  const name = `on${type}`;
  /** @param {any} target */
  function checkedTable(target) {
    if (prototype && !isPrototypeOf(prototype, target)) throw new TypeError('Illegal invocation');
    return tableOf(target);
  }
  const accessors = {
    /** @returns {unknown} */
    get [name]() {
      return checkedTable(this).find(type, undefined, 0)?.callback ?? null;
    },
    /** @param {unknown} callback */
    set [name](callback) {
      const table = checkedTable(this);
      const listener = table.find(type, undefined, 0);
      if (!isDictionary(callback)) table.remove(type, listener);
      else if (listener) listener.callback = callback;
      else table.add(type, callback, HANDLER);
    },
  };
  return /** @type {PropertyDescriptor} */ (getOwnPropertyDescriptor(accessors, name));
}

/** @param {object} prototype or the global object @param {string[]} types */
function defineEventHandler(prototype, ...types) {
  const brand = prototype === globalObject ? undefined : prototype;
  for (let i = 0; i < types.length; i++) defineProperty(prototype, `on${types[i]}`, eventHandler(types[i], brand));
}

module.exports = { Event, EventTarget, tableOf, dispatch, fireEvent, listenersOf, eventHandler, defineEventHandler };
