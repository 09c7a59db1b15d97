// https://html.spec.whatwg.org/multipage/comms.html#the-messageevent-interface

const { times, VISIT_BEGAN } = require('core/cells');
const { Event, DISPATCHING, flagsOf } = require('core/event');
const { dispatch } = require('core/events');
const { hook } = require('core/hooks');
const { INTERNAL, defineInterface, requireArguments } = require('core/interface');
const { NODE_STYLE } = require('core/listeners');
const { callFunction } = require('core/intrinsics');
const { reportException } = require('core/loop');

/** @typedef {import('web/message-port').MessagePort} MessagePort */
/** @typedef {{ ports: readonly MessagePort[], origin: string, lastEventId: string, source: unknown }} Details */

const { freeze } = Object;

/** @param {readonly MessagePort[]} ports @returns {Details} */
const plainDetails = (ports) => ({ ports: freeze(ports), origin: '', lastEventId: '', source: null });

/** @type {(type: string, data: unknown, ports?: MessagePort[]) => MessageEvent} */
let createEvent;

class MessageEvent extends Event {
  /** @type {any} */
  #data;
  /** Most events never need these. @type {Details | undefined} */
  #details;

  /** @param {string} type @param {any} [init] */
  constructor(type, init = undefined) {
    if (init !== INTERNAL) requireArguments(arguments.length, 1, 'MessageEvent');
    super(type, init, times[VISIT_BEGAN]);
    if (init !== INTERNAL)
      ({ data: this.#data, details: this.#details } = hook('eventKinds').readMessageEventInit(init));
  }

  static {
    createEvent = (type, data, ports) => {
      const event = new MessageEvent(type, INTERNAL);
      event.#data = data;
      if (ports !== undefined) event.#details = plainDetails(ports);
      return event;
    };
  }

  get data() {
    return this.#data;
  }
  get origin() {
    return this.#details?.origin ?? '';
  }
  get lastEventId() {
    return this.#details?.lastEventId ?? '';
  }
  get source() {
    return this.#details?.source ?? null;
  }
  get ports() {
    return (this.#details ??= plainDetails([])).ports;
  }

  /** @param {string} type @param {unknown} data @param {unknown} source @param {Iterable<MessagePort>} ports */
  initMessageEvent(
    type,
    bubbles = false,
    cancelable = false,
    data = null,
    origin = '',
    lastEventId = '',
    source = null,
    ports = [],
  ) {
    requireArguments(arguments.length, 1, 'MessageEvent.initMessageEvent');
    const { details } = hook('eventKinds').readMessageEventInit({ origin, lastEventId, source, ports });
    if (flagsOf(this) & DISPATCHING) return;
    this.initEvent(type, bubbles, cancelable);
    this.#data = data;
    this.#details = details;
  }
}
defineInterface(MessageEvent);

/**
 * Delivers a message as a task of the loop.
 * @param {object} target @param {import('core/listeners').Listeners} table
 * @param {unknown} data @param {MessagePort[] | undefined} ports
 */
function fireMessage(target, table, data, ports) {
  const list = table.message;
  if (list.length !== 1 || list[0].flags !== NODE_STYLE) {
    dispatch(target, table, createEvent('message', data, ports), true);
    return;
  }
  try {
    callFunction(list[0].callback, target, data);
  } catch (error) {
    reportException(error);
  }
}

/** @param {object} target @param {import('core/listeners').Listeners} table @param {unknown} error */
function fireMessageError(target, table, error) {
  // Node's listeners get the error, where HTML has null.
  const data = table.of('messageerror').some((listener) => listener.flags & NODE_STYLE) ? error : null;
  dispatch(target, table, createEvent('messageerror', data), true);
}

module.exports = { MessageEvent, fireMessage, fireMessageError };
