// The methods that give several workers a copy of one task: pool.broadcast and pool.forRange.

const { checkInteger } = require('base/errors');
const { checkArguments, checkCancellation, checkKeys } = require('heddle/pool/options');

const native = binding('pool');

/** @typedef {import('heddle/pool/dispatcher').Dispatcher} Dispatcher */
/** @typedef {import('heddle/pool/options').Cancellation} Cancellation */
/** @typedef {import('heddle/pool/options').TaskName} TaskName */
/** @typedef {Cancellation & { args?: unknown[] }} RangeOptions */

/** A batch that settles once all its tasks have: with their results, or with the first failure. */
class Copies {
  /** @type {PromiseWithResolvers<any[]>} */
  #settled = Promise.withResolvers();
  #unanswered;
  /** @type {unknown[]} */
  #results;
  /** @type {{ error: unknown } | undefined} */
  #failure;
  results = this.#settled.promise;
  /** @type {(() => void) | undefined} */
  stopWatching;
  /** @type {(() => void) | undefined} */
  onFailure;
  /** @type {((value: any) => void) | undefined} */
  takePart;

  /**
   * Queues the tasks. The caller has the dispatcher track it.
   * @param {Dispatcher} dispatcher @param {number} id @param {number | undefined} timeout @param {object} message
   * @param {(number | undefined)[]} slots the worker for each copy, if it matters
   */
  constructor(dispatcher, id, timeout, message, slots) {
    this.id = id;
    this.timeout = timeout;
    this.settings = native.submitCopies(dispatcher.handle, id, timeout, message, slots);
    this.#unanswered = new Set(slots.keys());
    this.#results = slots.map(() => undefined);
  }

  /** @param {number} index @param {boolean} isOk @param {unknown} outcome */
  answer(index, isOk, outcome) {
    if (!this.#unanswered.delete(index)) return false;
    if (isOk) this.#results[index] = outcome;
    else {
      this.#failure ??= { error: outcome };
      this.onFailure?.();
    }
    if (this.#unanswered.size > 0) return false;
    this.stopWatching?.();
    if (this.#failure) this.#settled.reject(this.#failure.error);
    else this.#settled.resolve(this.#results);
    return true;
  }

  /** @param {unknown} error */
  fail(error) {
    for (const index of this.#unanswered) this.answer(index, false, error);
  }
}

/** @type {(dispatcher: Dispatcher, sentinel: object | undefined, name: TaskName, args: unknown[], options: Cancellation) => Promise<unknown[]>} */
function broadcast(dispatcher, sentinel, name, args, options) {
  checkArguments(args);
  checkKeys(options, ['signal', 'timeout']);
  const { signal, timeout } = options;
  checkCancellation({ signal, timeout });
  const copies = new Copies(dispatcher, dispatcher.admit(), timeout, { name, args }, [
    ...Array(dispatcher.size).keys(),
  ]);
  dispatcher.trackUntilAborted(copies, sentinel, signal);
  return copies.results;
}

/**
 * Each copy claims pieces of the range until none is left: see ranges.js.
 * @param {Dispatcher} dispatcher @param {object | undefined} sentinel @param {TaskName} name
 * @param {number} from @param {number} to @param {RangeOptions} options
 */
async function forRange(dispatcher, sentinel, name, from, to, options) {
  checkInteger(from, 'from', Number.MIN_SAFE_INTEGER, Number.MAX_SAFE_INTEGER);
  checkInteger(to, 'to', Number.MIN_SAFE_INTEGER, Number.MAX_SAFE_INTEGER);
  checkKeys(options, ['args', 'signal', 'timeout']);
  const { args = [], signal, timeout } = options;
  checkArguments(args, 'options.args');
  checkCancellation({ signal, timeout });
  const id = dispatcher.admit();
  if (to <= from) return [];

  const cursor = new BigInt64Array(new SharedArrayBuffer(8));
  cursor[0] = BigInt(from);
  const slots = Array.from({ length: Math.min(dispatcher.size, to - from) }, () => undefined);
  const copies = new Copies(dispatcher, id, timeout, { name, args, range: { from, to, cursor } }, slots);
  /** @type {[start: number, result: unknown][]} */
  const pieces = [];
  copies.takePart = (piece) => pieces.push(piece);
  copies.onFailure = () => Atomics.store(cursor, 0, BigInt(to));
  dispatcher.trackUntilAborted(copies, sentinel, signal);

  // Pieces are claimed in order and each is finished, so this is the error that one loop would have met.
  const [failure] = (await copies.results).filter(Boolean).sort((a, b) => a.start - b.start);
  if (failure) throw require('agents/errors').unpackError(failure.error);
  return pieces.sort((a, b) => a[0] - b[0]).map((piece) => piece[1]);
}

module.exports = { Copies, broadcast, forRange };
