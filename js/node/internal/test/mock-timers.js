// `mock.timers`: timers and `Date` on a clock that the test moves.

const { abortError, checkType, invalidValue, nodeError } = require('base/errors');

const APIS = ['setTimeout', 'setInterval', 'setImmediate', 'Date', 'scheduler.wait'];
const MAX_DELAY = 2 ** 31 - 1;
const RealDate = Date;
let isAnyEnabled = false;

/** @param {string} message */
const invalidState = (message) => nodeError(Error, 'ERR_INVALID_STATE', `Invalid state: ${message}`);

/** @param {any} time */
function checkTime(time) {
  checkType(time, 'number', 'time');
  if (!(time >= 0)) throw invalidValue('time', time, 'must be a positive integer');
}

class MockTimers {
  #now = 0;
  #lastId = 0;
  /** @type {Map<number, { at: number, every?: number, run(): void }>} */
  #pending = new Map();
  /** Present while it is enabled. @type {(() => void)[] | undefined} */
  #restorers;

  /** @param {Function} callback @param {number} delay @param {unknown[]} args @param {boolean} [repeats] */
  #schedule(callback, delay, args, repeats) {
    const id = ++this.#lastId;
    let isReferenced = true;
    const every = repeats ? Math.max(delay, 1) : undefined;
    const timer = {
      ref: () => ((isReferenced = true), timer),
      unref: () => ((isReferenced = false), timer),
      hasRef: () => isReferenced,
      refresh: () => (this.#pending.set(id, { at: this.#now + delay, every, run: () => callback(...args) }), timer),
      close: () => (this.#pending.delete(id), timer),
      [Symbol.dispose]: () => void timer.close(),
      [Symbol.toPrimitive]: () => id,
    };
    return timer.refresh();
  }

  /** @param {number} delay @param {unknown} [value] @param {{ signal?: import('web/abort').AbortSignal }} [options] */
  #sleep(delay, value, { signal } = {}) {
    return new Promise((resolve, reject) => {
      if (signal?.aborted) return reject(abortError(signal));
      const abort = () => (timer.close(), reject(abortError(signal)));
      const timer = this.#schedule(() => (signal?.removeEventListener('abort', abort), resolve(value)), delay, []);
      signal?.addEventListener('abort', abort, { once: true });
    });
  }

  /** @param {number} delay @param {unknown} value @param {{ signal?: import('web/abort').AbortSignal }} [options] */
  async *#repeat(delay, value, options) {
    for (let due = this.#now + delay; ; due += delay)
      yield due <= this.#now && !options?.signal?.aborted ? value : await this.#sleep(due - this.#now, value, options);
  }

  /** @param {any} object @param {string} key @param {unknown} value */
  #replace(object, key, value) {
    const original = object[key];
    object[key] = value;
    this.#restorers?.push(() => (object[key] = original));
  }

  /** @param {{ apis?: string[], now?: number | Date }} [options] */
  enable({ apis = APIS, now = 0 } = {}) {
    if (isAnyEnabled) throw invalidState('MockTimers is already enabled!');
    for (const name of apis) if (!APIS.includes(name)) throw invalidValue('options.apis', name, 'is not supported');
    checkTime(now instanceof RealDate ? +now : now);
    this.#now = +now;
    this.#restorers = [];
    isAnyEnabled = true;
    const [timers, promises] = [require('node/timers'), require('node/timers/promises')];
    const toDelay = (/** @type {any} */ delay) => (delay > MAX_DELAY ? 1 : Math.max(Number(delay) || 0, 0));
    /** @type {Record<string, [(...args: any[]) => unknown, (...args: any[]) => unknown]>} */
    const kinds = {
      Timeout: [
        (fn, delay, ...args) => this.#schedule(fn, toDelay(delay), args),
        (delay, value, options) => this.#sleep(toDelay(delay), value, options),
      ],
      Interval: [
        (fn, delay, ...args) => this.#schedule(fn, toDelay(delay), args, true),
        (delay, value, options) => this.#repeat(toDelay(delay) || 1, value, options),
      ],
      // Due already, so that it goes before every timer.
      Immediate: [(fn, ...args) => this.#schedule(fn, -1, args), (value, options) => this.#sleep(-1, value, options)],
    };
    for (const [kind, [set, promised]] of Object.entries(kinds)) {
      if (!apis.includes(`set${kind}`)) continue;
      Object.defineProperty(set, Symbol.for('nodejs.util.promisify.custom'), { value: promised });
      for (const holder of [globalThis, timers]) {
        this.#replace(holder, `set${kind}`, set);
        this.#replace(holder, `clear${kind}`, (/** @type {any} */ timer) => void this.#pending.delete(Number(timer)));
      }
      this.#replace(promises, `set${kind}`, promised);
    }
    if (apis.includes('scheduler.wait'))
      this.#replace(promises.scheduler, 'wait', (/** @type {any[]} */ ...[delay, options]) =>
        this.#sleep(toDelay(delay), undefined, options),
      );
    if (!apis.includes('Date')) return;
    const MockDate = new Proxy(RealDate, {
      apply: () => new RealDate(this.#now).toString(),
      construct: (target, args, newTarget) =>
        Reflect.construct(target, args.length > 0 ? args : [this.#now], newTarget),
      get: (target, key) => (key === 'now' ? () => this.#now : key === 'isMock' || Reflect.get(target, key)),
    });
    this.#replace(globalThis, 'Date', MockDate);
  }

  #checkEnabled() {
    if (!this.#restorers) throw invalidState('You should enable MockTimers first by calling the .enable function');
  }

  tick(time = 1) {
    this.#checkEnabled();
    checkTime(time);
    this.#now += time;
    for (;;) {
      let first;
      for (const entry of this.#pending)
        if (entry[1].at <= this.#now && !(first && first[1].at <= entry[1].at)) first = entry;
      if (!first) return;
      const [id, timer] = first;
      if (timer.every === undefined) this.#pending.delete(id);
      else timer.at += timer.every;
      timer.run();
    }
  }

  runAll() {
    this.tick([...this.#pending.values()].reduce((most, { at }) => Math.max(most, at - this.#now), 0));
  }

  setTime(time = 0) {
    this.#checkEnabled();
    checkTime(time);
    this.#now = time;
  }

  reset() {
    if (!this.#restorers) return;
    for (const restore of this.#restorers.toReversed()) restore();
    this.#restorers = undefined;
    this.#pending.clear();
    isAnyEnabled = false;
  }

  [Symbol.dispose]() {
    this.reset();
  }
}

module.exports = { MockTimers };
