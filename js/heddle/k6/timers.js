// One user's timers. They fire in the order of their times, each as a task of that user's event loop.

const { now } = require('core/agent');
const { setAlarm } = require('web/alarm');

/** @typedef {{ id: number, due: number, callback: Function, args: unknown[], period: number | undefined }} Timer */

class Timers {
  #user;
  /** The next to fire is the first. @type {Timer[]} */
  #waiting = [];
  /** @type {Map<number, Timer>} */
  #byId = new Map();
  #lastId = 0;
  /** Keeps the iteration open while a timer waits. @type {((task: () => void) => void) | undefined} */
  #enqueue;
  /** @type {(() => void) | undefined} */
  #cancelAlarm;

  /** @param {import('heddle/k6/user').K6User} user */
  constructor(user) {
    this.#user = user;
  }

  /** @param {Function} callback @param {number} delay @param {unknown[]} args @param {boolean} repeats */
  add(callback, delay, args, repeats) {
    const timer = { id: ++this.#lastId, due: 0, callback, args, period: repeats ? delay : undefined };
    this.#byId.set(timer.id, timer);
    this.#insert(timer, delay);
    return timer.id;
  }

  /** @param {number} id */
  clear(id) {
    const timer = this.#byId.get(id);
    if (timer === undefined) return;
    this.#byId.delete(id);
    const index = this.#waiting.indexOf(timer);
    if (index >= 0) this.#waiting.splice(index, 1);
    if (index === 0) this.#arm();
  }

  /** The event loop has dropped its callbacks. */
  clearAll() {
    this.#cancelAlarm?.();
    this.#enqueue = this.#cancelAlarm = undefined;
    this.#waiting = [];
    this.#byId.clear();
  }

  /** @param {Timer} timer @param {number} delay */
  #insert(timer, delay) {
    timer.due = now() + delay;
    const index = 1 + this.#waiting.findLastIndex(({ due }) => due <= timer.due);
    this.#waiting.splice(index, 0, timer);
    if (index === 0) this.#arm();
  }

  #arm() {
    this.#cancelAlarm?.();
    if (this.#waiting.length === 0) return this.#release(() => {});
    this.#enqueue ??= this.#user.registerCallback();
    this.#cancelAlarm = setAlarm(this.#waiting[0].due, () => this.#release(() => this.#fire()));
  }

  /** @param {() => void} task */
  #release(task) {
    const enqueue = this.#enqueue;
    this.#enqueue = this.#cancelAlarm = undefined;
    enqueue?.(task);
  }

  #fire() {
    // The timer for which the alarm rang may have been cleared since.
    const timer = this.#waiting[0]?.due <= now() ? this.#waiting.shift() : undefined;
    this.#arm();
    if (timer === undefined) return;
    const { id, callback, args, period } = timer;
    if (period === undefined) this.#byId.delete(id);
    callback(...args);
    if (period !== undefined && this.#byId.has(id)) this.#insert(timer, period);
  }
}

module.exports = { Timers };
