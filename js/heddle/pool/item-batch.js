// A batch of a map's items, and what is left of one whose results were too large for it to be finished.

/** In place of an item's outcome. */
const UNANSWERED = Symbol('unanswered');
const HANDED_BACK = Symbol('handed back');

/** Outcomes, of which the first `passed` have been passed on in order. @typedef {{ outcomes: unknown[], passed: number }} Span */

/** An outcome that is to be thrown. */
class Failure {
  /** @param {unknown} error */
  constructor(error) {
    this.error = error;
  }
}

class ItemBatch {
  /** How many of its outcomes have been passed on in order. */
  passed = 0;
  /** In milliseconds, of an item. */
  cost = 0;
  hasLeftovers = false;

  /**
   * @param {{ options: { timeout?: number }, onAnswer(batch: ItemBatch, index: number, isOk: boolean): void }} mapping
   * @param {number} id @param {number} count @param {Resource} settings
   */
  constructor(mapping, id, count, settings) {
    this.mapping = mapping;
    this.id = id;
    this.settings = settings;
    this.timeout = mapping.options.timeout;
    this.unanswered = count;
    /** @type {unknown[]} */
    this.outcomes = Array(count).fill(UNANSWERED);
  }

  /** @param {number} index @param {boolean} isOk @param {unknown} outcome */
  answer(index, isOk, outcome) {
    if (this.outcomes[index] !== UNANSWERED) return false;
    this.outcomes[index] = isOk ? outcome : new Failure(outcome);
    this.unanswered--;
    this.mapping.onAnswer(this, index, isOk);
    return this.unanswered === 0;
  }

  /** The item has not run, and is to be submitted again. @param {number} index */
  handBack(index) {
    this.hasLeftovers ||= this.outcomes[index] === UNANSWERED;
    return this.answer(index, true, HANDED_BACK);
  }

  /** What has not been passed on, in order: runs of outcomes, and the leftovers between them. */
  split() {
    /** @type {Span[]} */
    const spans = [];
    for (let index = this.passed; index < this.outcomes.length; index++) {
      const outcome = this.outcomes[index];
      const last = spans.at(-1);
      if (outcome === HANDED_BACK) {
        if (last instanceof Leftovers) last.count++;
        else spans.push(new Leftovers(this.settings, this.id + index));
      } else if (last === undefined || last instanceof Leftovers) spans.push({ outcomes: [outcome], passed: 0 });
      else last.outcomes.push(outcome);
    }
    return spans;
  }

  /** @param {unknown} error */
  fail(error) {
    for (let index = 0; this.unanswered > 0; index++) this.answer(index, false, error);
  }

  /** @param {number} cost */
  noteCost(cost) {
    this.cost = Math.max(this.cost, cost);
  }
}

/** Consecutive items that were handed back. Their messages wait in the settings of their batch. */
class Leftovers {
  count = 1;
  passed = 0;
  /** The results after these wait for them. */
  outcomes = [UNANSWERED];

  /** @param {Resource} settings @param {number} id of the first */
  constructor(settings, id) {
    this.settings = settings;
    this.id = id;
  }
}

module.exports = { Failure, ItemBatch, Leftovers, HANDED_BACK, UNANSWERED };
