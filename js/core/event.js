// https://dom.spec.whatwg.org/#interface-event

const { INTERNAL, defineInterface, requireArguments } = require('core/interface');
const { native } = require('core/require');

const BUBBLES = 1;
const CANCELABLE = 2;
const COMPOSED = 4;
const TRUSTED = 8;
const CANCELED = 16;
const STOPPED = 32;
const STOPPED_AT_ONCE = 64;
const DISPATCHING = 128;
const IN_PASSIVE_LISTENER = 256;

/** @type {(event: Event) => number} */
let flagsOf;
/** @type {(event: Event, add: number, remove: number) => void} */
let changeFlags;
/** @type {(event: Event, target: object) => void} */
let setTarget;
/** @type {(event: Event) => string} */
let typeOf;
/** @type {(value: unknown) => value is Event} */
let isEvent;

class Event {
  #type = '';
  #flags = 0;
  /** @type {object | null} */
  #target = null;
  #timeStamp = NaN;

  /**
   * The runtime passes INTERNAL and a time, which spares it the checks and the clock.
   * @param {string} type @param {any} [init] @param {number} [time]
   */
  constructor(type, init = undefined, time = 0) {
    if (init === INTERNAL) {
      this.#type = type;
      this.#timeStamp = time;
    } else {
      this.#initialize(arguments.length, type, init);
    }
  }

  /** Apart, so that the constructor is small enough to be inlined. @param {number} count @param {string} type @param {any} init */
  #initialize(count, type, init) {
    requireArguments(count, 1, 'Event');
    this.#type = `${type}`;
    this.#timeStamp = native.now();
    if (init == null) return;
    if (typeof init !== 'object' && typeof init !== 'function')
      throw new TypeError('The event options are not an object');
    this.#flags = (init.bubbles ? BUBBLES : 0) | (init.cancelable ? CANCELABLE : 0) | (init.composed ? COMPOSED : 0);
  }

  static {
    flagsOf = (event) => event.#flags;
    changeFlags = (event, add, remove) => void (event.#flags = (event.#flags & ~remove) | add);
    setTarget = (event, target) => void (event.#target = target);
    typeOf = (event) => event.#type;
    isEvent = (value) => typeof value === 'object' && value !== null && #flags in value;
  }

  get type() {
    return this.#type;
  }
  get target() {
    return this.#target;
  }
  get srcElement() {
    return this.#target;
  }
  get currentTarget() {
    return this.#flags & DISPATCHING ? this.#target : null;
  }
  get eventPhase() {
    return this.#flags & DISPATCHING ? 2 : 0;
  }
  get bubbles() {
    return (this.#flags & BUBBLES) !== 0;
  }
  get cancelable() {
    return (this.#flags & CANCELABLE) !== 0;
  }
  get composed() {
    return (this.#flags & COMPOSED) !== 0;
  }
  get isTrusted() {
    return (this.#flags & TRUSTED) !== 0;
  }
  get defaultPrevented() {
    return (this.#flags & CANCELED) !== 0;
  }
  get timeStamp() {
    return this.#timeStamp;
  }
  get returnValue() {
    return (this.#flags & CANCELED) === 0;
  }
  set returnValue(value) {
    if (!value) cancel(this);
  }
  get cancelBubble() {
    return (this.#flags & STOPPED) !== 0;
  }
  set cancelBubble(value) {
    this.#flags |= value ? STOPPED : 0;
  }

  composedPath() {
    return this.#flags & DISPATCHING ? [this.#target] : [];
  }

  stopPropagation() {
    this.#flags |= STOPPED;
  }

  stopImmediatePropagation() {
    this.#flags |= STOPPED | STOPPED_AT_ONCE;
  }

  preventDefault() {
    cancel(this);
  }

  /** @param {string} type */
  initEvent(type, bubbles = false, cancelable = false) {
    requireArguments(arguments.length, 1, 'Event.initEvent');
    if (this.#flags & DISPATCHING) return;
    this.#type = `${type}`;
    this.#target = null;
    this.#flags = (this.#flags & COMPOSED) | (bubbles ? BUBBLES : 0) | (cancelable ? CANCELABLE : 0);
  }
}
defineInterface(Event, { constants: { NONE: 0, CAPTURING_PHASE: 1, AT_TARGET: 2, BUBBLING_PHASE: 3 } });

/** @param {Event} event */
function cancel(event) {
  if ((flagsOf(event) & (CANCELABLE | IN_PASSIVE_LISTENER)) === CANCELABLE) changeFlags(event, CANCELED, 0);
}

module.exports = {
  Event,
  flagsOf,
  changeFlags,
  setTarget,
  typeOf,
  isEvent,
  cancel,
  TRUSTED,
  CANCELED,
  STOPPED,
  STOPPED_AT_ONCE,
  DISPATCHING,
  IN_PASSIVE_LISTENER,
};
