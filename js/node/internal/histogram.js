// Histograms with a fixed relative error, in the layout of HdrHistogram: each doubling has equally many slots.

const { now } = require('core/agent');
const { setInterval, clearInterval } = require('web/timers');
const { invalidType, outOfRange, checkType, checkInteger } = require('base/errors');

/** What Node reports as the minimum of an empty histogram. */
const EMPTY_MIN = 2n ** 63n - 1n;
const COUNTS = Symbol('counts');

class Counts {
  /** Page `n`, made on demand, has slots `2 ** n` units wide. @type {(Float64Array | undefined)[]} */
  pages = [];
  total = 0;
  exceeds = 0;

  /** @param {number} lowest @param {number} highest @param {number} figures */
  constructor(lowest, highest, figures) {
    this.unit = 2 ** Math.floor(Math.log2(lowest));
    this.highest = highest;
    this.slots = 2 ** Math.ceil(Math.log2(2 * 10 ** figures));
  }

  /** @param {number} value @param {number} count */
  add(value, count) {
    if (value > this.highest) return void (this.exceeds += count);
    let page = 0;
    let slot = value / this.unit;
    for (; slot >= this.slots; slot /= 2) page++;
    (this.pages[page] ??= new Float64Array(this.slots))[Math.floor(slot)] += count;
    this.total += count;
  }

  /** The slots in use, in rising order. */
  used() {
    const used = [];
    for (const [page, counts = []] of this.pages.entries()) {
      const width = this.unit * 2 ** page;
      for (let slot = 0; slot < counts.length; slot++) {
        if (counts[slot] === 0) continue;
        const low = slot * width;
        used.push({ low, middle: low + Math.floor(width / 2), high: low + width - 1, count: counts[slot] });
      }
    }
    return used;
  }

  /** @param {(value: number) => number} of */
  average(of) {
    return this.used().reduce((sum, { middle, count }) => sum + of(middle) * count, 0) / this.total;
  }
}

class Histogram {
  /** @param {Counts} counts */
  constructor(counts) {
    this[COUNTS] = counts;
  }

  get count() {
    return this[COUNTS].total;
  }
  get countBigInt() {
    return BigInt(this.count);
  }
  get exceeds() {
    return this[COUNTS].exceeds;
  }
  get exceedsBigInt() {
    return BigInt(this.exceeds);
  }
  get min() {
    return this[COUNTS].used()[0]?.low ?? Number(EMPTY_MIN);
  }
  get minBigInt() {
    return this.count > 0 ? BigInt(this.min) : EMPTY_MIN;
  }
  get max() {
    return this[COUNTS].used().at(-1)?.high ?? 0;
  }
  get maxBigInt() {
    return BigInt(this.max);
  }
  get mean() {
    return this[COUNTS].average((value) => value);
  }

  get stddev() {
    const { mean } = this;
    return Math.sqrt(this[COUNTS].average((value) => (value - mean) ** 2));
  }

  /** @param {number} percent */
  percentile(percent) {
    checkType(percent, 'number', 'percentile');
    if (!(percent > 0 && percent <= 100)) throw outOfRange('percentile', '> 0 && <= 100', percent);
    let left = Math.max(1, Math.round((percent / 100) * this.count));
    return this[COUNTS].used().find(({ count }) => (left -= count) <= 0)?.high ?? 0;
  }

  /** @param {number} percent */
  percentileBigInt(percent) {
    return BigInt(this.percentile(percent));
  }

  /** At 0, 50, 75, 87.5 and so on, until the maximum is reached. */
  get percentiles() {
    const { min, max, count } = this;
    const values = new Map(count > 0 ? [[0, min]] : []);
    for (let rest = 50, value = min; count > 0 && value < max; rest /= 2) {
      values.set(100 - rest, (value = this.percentile(100 - rest)));
    }
    return values.set(100, max);
  }

  get percentilesBigInt() {
    return new Map([...this.percentiles].map(([percent, value]) => [percent, BigInt(value)]));
  }

  reset() {
    Object.assign(this[COUNTS], { pages: [], total: 0, exceeds: 0 });
  }

  toJSON() {
    const { count, min, max, mean, exceeds, stddev } = this;
    return { count, min, max, mean, exceeds, stddev, percentiles: Object.fromEntries(this.percentiles) };
  }

  /** @param {number} _depth @param {object} options @param {(value: unknown, options: object) => string} inspect */
  [Symbol.for('nodejs.util.inspect.custom')](_depth, options, inspect) {
    return `Histogram ${inspect(this.toJSON(), options)}`;
  }
}

/** Gives the nanoseconds since it was last called, or undefined the first time. */
function stopwatch() {
  /** @type {number | undefined} */
  let last;
  return () => {
    const before = last;
    last = now();
    return before === undefined ? undefined : Math.max(1, Math.round((last - before) * 1e6));
  };
}

/** @param {any} value @param {string} name @param {number} min */
function toInteger(value, name, min) {
  if (typeof value !== 'bigint') checkInteger(value, name, min);
  else if (value < min || value > EMPTY_MIN) throw outOfRange(name, `>= ${min} && <= ${EMPTY_MIN}`, value);
  return Number(value);
}

class RecordableHistogram extends Histogram {
  #lap = stopwatch();

  /** @param {number | bigint} value */
  record(value) {
    this[COUNTS].add(toInteger(value, 'val', 1), 1);
  }

  recordDelta() {
    const elapsed = this.#lap();
    if (elapsed !== undefined) this.record(elapsed);
  }

  /** @param {unknown} other */
  add(other) {
    if (!(other instanceof RecordableHistogram))
      throw invalidType('other', 'an instance of RecordableHistogram', other);
    for (const { low, count } of other[COUNTS].used()) this[COUNTS].add(low, count);
  }
}

class IntervalHistogram extends Histogram {
  #resolution;
  /** @type {ReturnType<typeof setInterval> | undefined} */
  #timer;

  /** @param {number} resolution */
  constructor(resolution) {
    super(new Counts(1000, Number.MAX_SAFE_INTEGER, 3));
    this.#resolution = resolution;
  }

  enable() {
    if (this.#timer) return false;
    const lap = stopwatch();
    lap();
    this.#timer = setInterval(() => this[COUNTS].add(Number(lap()), 1), this.#resolution).unref();
    return true;
  }

  disable() {
    if (!this.#timer) return false;
    clearInterval(this.#timer);
    this.#timer = undefined;
    return true;
  }

  [Symbol.dispose]() {
    this.disable();
  }
}

/** @param {{ lowest?: number | bigint, highest?: number | bigint, figures?: number }} [options] */
function createHistogram(options = {}) {
  checkType(options, 'object', 'options');
  const { lowest = 1, highest = Number.MAX_SAFE_INTEGER, figures = 3 } = options;
  const low = toInteger(lowest, 'options.lowest', 1);
  checkInteger(figures, 'options.figures', 1, 5);
  return new RecordableHistogram(new Counts(low, toInteger(highest, 'options.highest', 2 * low), figures));
}

/** @param {{ resolution?: number }} [options] */
function monitorEventLoopDelay(options = {}) {
  checkType(options, 'object', 'options');
  const { resolution = 10 } = options;
  checkInteger(resolution, 'options.resolution', 1);
  return new IntervalHistogram(resolution);
}

module.exports = { createHistogram, monitorEventLoopDelay };
