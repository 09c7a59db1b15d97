// The kinds of event that only carry values.

const { DISPATCHING, flagsOf } = require('core/event');
const { Event } = require('core/events');
const { MessageEvent } = require('core/message-event');
const { isMessagePort } = require('web/message-port');
const {
  defineInterface,
  isObject,
  requireArguments,
  toDictionary,
  toDouble,
  toSequence,
  toUSVString,
} = require('base/idl');

/** @param {any} init */
const members = (init) => toDictionary(init, 'The event options');

/** @template T @param {unknown} value @param {(value: any) => T} convert @param {T} otherwise */
const member = (value, convert, otherwise) => (value === undefined ? otherwise : convert(value));

/** @param {unknown} value */
const text = (value) => `${value}`;

class CustomEvent extends Event {
  #detail;

  /** @param {string} type @param {any} [init] */
  constructor(type, init = undefined) {
    requireArguments(arguments.length, 1, 'CustomEvent');
    super(type, init);
    this.#detail = members(init).detail ?? null;
  }

  get detail() {
    return this.#detail;
  }

  /** @param {string} type @param {unknown} detail */
  initCustomEvent(type, bubbles = false, cancelable = false, detail = null) {
    requireArguments(arguments.length, 1, 'CustomEvent.initCustomEvent');
    if (flagsOf(this) & DISPATCHING) return;
    this.initEvent(type, bubbles, cancelable);
    this.#detail = detail;
  }
}

class ErrorEvent extends Event {
  #values;

  /** @param {string} type @param {any} [init] */
  constructor(type, init = undefined) {
    requireArguments(arguments.length, 1, 'ErrorEvent');
    super(type, init);
    const { colno, error, filename, lineno, message } = members(init);
    this.#values = {
      colno: colno >>> 0,
      error,
      filename: member(filename, toUSVString, ''),
      lineno: lineno >>> 0,
      message: member(message, text, ''),
    };
  }

  get message() {
    return this.#values.message;
  }
  get filename() {
    return this.#values.filename;
  }
  get lineno() {
    return this.#values.lineno;
  }
  get colno() {
    return this.#values.colno;
  }
  get error() {
    return this.#values.error;
  }
}

class PromiseRejectionEvent extends Event {
  #promise;
  #reason;

  /** @param {string} type @param {any} init */
  constructor(type, init) {
    requireArguments(arguments.length, 2, 'PromiseRejectionEvent');
    super(type, init);
    ({ promise: this.#promise, reason: this.#reason } = members(init));
    if (!isObject(this.#promise)) throw new TypeError('PromiseRejectionEvent needs a promise');
  }

  get promise() {
    return this.#promise;
  }
  get reason() {
    return this.#reason;
  }
}

class CloseEvent extends Event {
  #values;

  /** @param {string} type @param {any} [init] */
  constructor(type, init = undefined) {
    requireArguments(arguments.length, 1, 'CloseEvent');
    super(type, init);
    const { code, reason, wasClean } = members(init);
    this.#values = { code: code & 0xffff, reason: member(reason, toUSVString, ''), wasClean: !!wasClean };
  }

  get wasClean() {
    return this.#values.wasClean;
  }
  get code() {
    return this.#values.code;
  }
  get reason() {
    return this.#values.reason;
  }
}

class ProgressEvent extends Event {
  #values;

  /** @param {string} type @param {any} [init] */
  constructor(type, init = undefined) {
    requireArguments(arguments.length, 1, 'ProgressEvent');
    super(type, init);
    const { lengthComputable, loaded = 0, total = 0 } = members(init);
    this.#values = {
      lengthComputable: !!lengthComputable,
      loaded: toDouble(loaded, 'loaded'),
      total: toDouble(total, 'total'),
    };
  }

  get lengthComputable() {
    return this.#values.lengthComputable;
  }
  get loaded() {
    return this.#values.loaded;
  }
  get total() {
    return this.#values.total;
  }
}

defineInterface(CustomEvent);
defineInterface(ErrorEvent);
defineInterface(PromiseRejectionEvent);
defineInterface(CloseEvent);
defineInterface(ProgressEvent);

/** @param {unknown} value */
const show = (value) => require('base/inspect').inspect(value, { depth: 0 });

/** @param {unknown} value @param {string} key */
function toPort(value, key) {
  if (isMessagePort(value)) return value;
  const given = `eventInitDict.${key} ("${show(value)}")`;
  throw new TypeError(`MessageEvent constructor: Expected ${given} to be an instance of MessagePort.`);
}

/** @param {unknown} list */
function toPorts(list) {
  if (!isObject(list))
    throw new TypeError(`MessageEvent constructor: eventInitDict.ports (${show(list)}) is not iterable.`);
  return toSequence(list, (item) => toPort(item, 'ports'), 'eventInitDict.ports');
}

/** @param {any} value */
const toSource = (value) =>
  value === null || value[Symbol.toStringTag] === 'ServiceWorker' ? value : toPort(value, 'source');

/** For the constructor in js/core/, which stays small. @param {unknown} init */
function readMessageEventInit(init) {
  const { data = null, lastEventId, origin, ports, source } = members(init);
  const details = {
    lastEventId: member(lastEventId, text, ''),
    origin: member(origin, toUSVString, ''),
    ports: Object.freeze(member(ports, toPorts, [])),
    source: member(source, toSource, null),
  };
  return { data, details };
}

/** The event for Node's `port.emit(type, value)`. @param {string} type @param {unknown} value */
const eventCarrying = (type, value) =>
  type === 'message' || type === 'messageerror'
    ? new MessageEvent(type, { data: value })
    : new CustomEvent(type, { detail: value });

module.exports = {
  CustomEvent,
  ErrorEvent,
  PromiseRejectionEvent,
  CloseEvent,
  ProgressEvent,
  readMessageEventInit,
  eventCarrying,
};
