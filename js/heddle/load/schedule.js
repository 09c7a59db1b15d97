// The arithmetic of a load: how it changes over time, and how it is dealt out to shards and workers.

/** @typedef {{ duration: number, target: number }} Stage */

/**
 * Of the items 0, 1, 2 and so on, a partition has every `stride`th from `first`.
 * @typedef {{ first: number, stride: number }} Partition
 */

/** How many of the first `total` items are in a partition. @param {number} total @param {Partition} partition */
const shareOf = (total, { first, stride }) => Math.max(0, Math.ceil((total - first) / stride));

/** A level that moves in straight lines from one target to the next. Times are milliseconds from the start. */
class Ramp {
  #parts;

  /** @param {number} level at the start @param {Stage[]} stages */
  constructor(level, stages) {
    let start = 0;
    let area = 0;
    this.#parts = stages.map(({ duration, target }) => {
      const part = { start, end: start + duration, level, slope: (target - level) / duration, before: area, after: 0 };
      part.after = area += ((level + target) / 2) * duration;
      start += duration;
      level = target;
      return part;
    });
    this.area = area;
  }

  /** @param {number} time */
  #partAt(time) {
    return this.#parts.find(({ start, end }) => time < end && start < end);
  }

  /** @param {number} time */
  levelAt(time) {
    const part = this.#partAt(time);
    return part === undefined ? 0 : part.level + part.slope * Math.max(0, time - part.start);
  }

  /** The last whole number that the level has reached. @param {number} time */
  stepAt(time) {
    return ((this.#partAt(time)?.slope ?? 0) < 0 ? Math.ceil : Math.floor)(this.levelAt(time));
  }

  /** When the level next comes to a whole or half number, or its stage ends. @param {number} time */
  nextStepAfter(time) {
    const part = this.#partAt(time);
    if (part === undefined) return Infinity;
    const { start, end, level, slope } = part;
    if (slope === 0) return end;
    const halves = 2 * this.levelAt(time);
    const next = (slope > 0 ? Math.floor(halves) + 1 : Math.ceil(halves) - 1) / 2;
    return Math.min(end, start + (next - level) / slope);
  }

  /** For a rate, how many arrivals have come by then. @param {number} time */
  areaAt(time) {
    const part = this.#partAt(time);
    return part === undefined ? this.area : part.before + ((part.level + this.levelAt(time)) / 2) * (time - part.start);
  }

  /** The inverse of `areaAt`. @param {number} area */
  timeOf(area) {
    const part = this.#parts.find(({ after }) => area < after);
    if (part === undefined) return Infinity;
    const { start, level, slope } = part;
    const rest = area - part.before;
    // This form of the quadratic's root also holds where the slope is 0.
    return rest <= 0 ? start : start + (2 * rest) / (level + Math.sqrt(Math.max(0, level ** 2 + 2 * slope * rest)));
  }
}

/** Even with no `gracefulStop`, an iteration that was due at the very end gets this long. */
const LEAST_GRACE_MILLISECONDS = 100;

/** When a scenario's iterations are cut off. @param {import('heddle/load/scenarios').Scenario} scenario */
const cutOffOf = ({ startTime, duration, gracefulStop }) =>
  startTime + duration + Math.max(gracefulStop, LEAST_GRACE_MILLISECONDS);

/** The cells of each scenario's Int32Array, which the coordinator and the workers of one process share. */
const STOPPING = 0;
const ACTIVE_USERS = 1;
const CREATED_USERS = 2;
/** Beyond each user's first. */
const ITERATIONS_LEFT = 3;
/** The workers that still have arrivals to come. */
const PACING_WORKERS = 4;
const STARTED_ITERATIONS = 5;
const INTERRUPTED_ITERATIONS = 6;
const CELLS_PER_CACHE_LINE = 16;

/** The cell that counts a worker's idle users. After the last worker's, the array ends. @param {number} slot */
const idleCellOf = (slot) => (slot + 1) * CELLS_PER_CACHE_LINE;

module.exports = {
  Ramp,
  cutOffOf,
  STARTED_ITERATIONS,
  INTERRUPTED_ITERATIONS,
  shareOf,
  idleCellOf,
  STOPPING,
  ACTIVE_USERS,
  CREATED_USERS,
  ITERATIONS_LEFT,
  PACING_WORKERS,
};
