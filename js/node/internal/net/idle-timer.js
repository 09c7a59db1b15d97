// A socket's time-out. Activity only notes the time: the timer looks at that when it rings, and sets itself again.

const { native } = require('core/require');
const { contextForTask, setAsyncContext } = require('core/loop');
const { setTimeout } = require('web/timers');

class IdleTimer {
  /** 0 while it is off. */
  #limit = 0;
  #lastActive = 0;
  /** When the timer rings. */
  #due = Infinity;
  /** @type {{ close(): unknown } | undefined} */
  #timer;
  /** @type {unknown} */
  #context;
  #owner;

  /** @param {{ _onTimeout(): void }} owner */
  constructor(owner) {
    this.#owner = owner;
  }

  /** @param {number} limit */
  set(limit) {
    this.#limit = limit;
    this.#context = limit === 0 ? undefined : contextForTask();
    this.touch();
  }

  touch() {
    if (this.#limit === 0) return;
    this.#lastActive = native.now();
    if (this.#lastActive + this.#limit < this.#due) this.#ringAfter(this.#lastActive, this.#limit);
  }

  stop() {
    this.#limit = 0;
    this.#due = Infinity;
    this.#timer?.close();
  }

  /** @param {number} now @param {number} delay */
  #ringAfter(now, delay) {
    this.#timer?.close();
    this.#due = now + delay;
    this.#timer = setTimeout(IdleTimer.#ring, Math.ceil(delay), this).unref();
  }

  /** @param {IdleTimer} idle */
  static #ring(idle) {
    idle.#due = Infinity;
    idle.#timer = undefined;
    if (idle.#limit === 0) return;
    const now = native.now();
    const left = idle.#lastActive + idle.#limit - now;
    if (left > 0) return idle.#ringAfter(now, left);
    setAsyncContext(idle.#context);
    idle.#owner._onTimeout();
  }
}

module.exports = { IdleTimer };
