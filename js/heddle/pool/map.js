// pool.map: pulls items only as fast as results are taken, and submits them in batches sized by time and by bytes.
// Each item is copied on its own as it is pulled, and is answered on its own, so a batch changes no result.

const { toTransferList } = require('core/clone');
const { queueTask } = require('core/loop');
const { abortError, checkType, invalidType } = require('base/errors');
const { Queue } = require('base/queue');
const { onAbort } = require('web/abort');
const { setImmediate } = require('web/immediates');
const { checkCancellation, checkKeys } = require('heddle/pool/options');

const OPTIONS = ['ordered', 'onProgress', 'transfer', 'signal', 'timeout'];
const BATCH_MILLISECONDS = 1;
const BATCH_BYTES = 1 << 20;
/** For each worker: the batches under way, and those that may be held while an earlier one is slow. */
const RUNNING_BATCHES = 2;
const HELD_BATCHES = 16;

/** In place of an item's outcome. */
const UNANSWERED = Symbol('unanswered');

const native = binding('pool');

/**
 * @typedef {object} MapOptions
 * @property {boolean} [ordered]
 * @property {(item: any) => object[]} [transfer]
 * @property {import('web/abort').AbortSignal} [signal]
 * @property {number} [timeout] for each item
 * @property {(progress: { completed: number, started: number, total: number | undefined }) => void} [onProgress]
 */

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

  /** @param {Mapping} mapping @param {number} id @param {number} count @param {Resource} settings */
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

  /** @param {unknown} error */
  fail(error) {
    for (let index = 0; this.unanswered > 0; index++) this.answer(index, false, error);
  }

  /** @param {number} cost */
  noteCost(cost) {
    this.cost = Math.max(this.cost, cost);
  }
}

class Mapping {
  /** The outcomes that the consumer may have, in order. @type {Queue<unknown>} */
  #ready = new Queue();
  /** The batches whose outcomes are not all ready, if order matters. @type {Queue<ItemBatch>} */
  #held = new Queue();
  /** @type {Set<ItemBatch>} */
  #running = new Set();
  /** The items that have been pulled, but not submitted yet. */
  #draft = native.createDraft();
  #draftCount = 0;
  #draftBytes = 0;
  #batchSize = 1;
  #started = 0;
  #completed = 0;
  /** No more items will be pulled. */
  #isExhausted = false;
  #isSourceOpen = true;
  #isPulling = false;
  #isFlushDue = false;
  #isWakeDue = false;
  #isWaitingForRoom = false;
  /** Whether the pool has woken this map alone, so that the next in line depends on it. */
  #hasTurn = false;
  /** Why an item could not be pulled or submitted. It is thrown after the results before it. @type {Failure | undefined} */
  #failure;
  /** Resumes the consumer while it waits. @type {((value: unknown) => void) | undefined} */
  #resume;

  /**
   * @param {import('heddle/pool/dispatcher').Dispatcher} dispatcher @param {object} sentinel keeps the pool's workers
   * @param {string} name @param {any} items @param {MapOptions} options
   */
  constructor(dispatcher, sentinel, name, items, options) {
    this.isAsync = typeof items?.[Symbol.asyncIterator] === 'function';
    if (!this.isAsync && typeof items?.[Symbol.iterator] !== 'function') throw invalidType('items', 'iterable', items);
    this.source = items[this.isAsync ? Symbol.asyncIterator : Symbol.iterator]();
    this.total = Array.isArray(items)
      ? items.length
      : items instanceof Set || items instanceof Map
        ? items.size
        : undefined;
    this.dispatcher = dispatcher;
    this.sentinel = sentinel;
    this.name = name;
    this.options = options;
  }

  get #wantsBatch() {
    const { size } = this.dispatcher;
    return (
      this.#running.size < size * RUNNING_BATCHES &&
      this.#held.length < size * HELD_BATCHES &&
      this.#ready.length < size * RUNNING_BATCHES * this.#batchSize &&
      !this.options.signal?.aborted
    );
  }

  get #wantsItem() {
    return !this.#isExhausted && this.#draftCount < this.#batchSize && this.#draftBytes < BATCH_BYTES;
  }

  #pump() {
    while (this.#wantsBatch && this.dispatcher.hasRoom) {
      if (this.#draftCount > 0 && (!this.#wantsItem || this.#isFlushDue)) this.#submit();
      else if (this.#isExhausted || this.#isPulling) return;
      else if (this.isAsync) return void this.#pullAsync();
      else this.#pull();
    }
  }

  /** @param {unknown} error */
  #fail(error) {
    this.#failure = new Failure(error);
    this.#isExhausted = true;
  }

  #pull() {
    try {
      while (this.#wantsItem) {
        // An iterator that throws is not to be closed.
        this.#isSourceOpen = false;
        this.#accept(this.source.next());
      }
    } catch (error) {
      this.#fail(error);
    }
  }

  async #pullAsync() {
    this.#isPulling = true;
    try {
      while (this.#wantsItem) {
        let step;
        try {
          step = await this.source.next();
        } catch (error) {
          this.#isSourceOpen = false;
          throw error;
        }
        this.#accept(step);
        // Items from a slow source do not wait for their batch to fill.
        if (this.#draftCount === 1 && this.#batchSize > 1) setImmediate(() => this.#flush());
      }
    } catch (error) {
      this.#fail(error);
    }
    this.#isPulling = false;
    this.#wake();
  }

  /** @param {IteratorResult<unknown>} step */
  #accept(step) {
    this.#isSourceOpen = !step.done;
    this.#isExhausted ||= !this.#isSourceOpen;
    if (this.#isExhausted) return;
    const { value } = step;
    const { transfer } = this.options;
    const bytes = native.addToDraft(this.#draft, value, transfer && toTransferList(transfer(value)));
    this.#draftBytes += bytes;
    this.#draftCount++;
  }

  #flush() {
    this.#isFlushDue = this.#draftCount > 0;
    this.#wake();
  }

  #submit() {
    const { dispatcher } = this;
    const count = this.#draftCount;
    this.#draftCount = this.#draftBytes = 0;
    this.#isFlushDue = false;
    try {
      const id = dispatcher.admit();
      const settings = native.submitDraft(dispatcher.handle, id, this.options.timeout, this.name, this.#draft);
      const batch = new ItemBatch(this, id, count, settings);
      if (this.options.ordered) this.#held.push(batch);
      this.#running.add(batch);
      this.#started += count;
      dispatcher.track(batch, this.sentinel);
    } catch (error) {
      this.#fail(error);
    }
  }

  /** @param {ItemBatch} batch @param {number} index @param {boolean} isOk */
  onAnswer(batch, index, isOk) {
    if (isOk) this.#completed++;
    else this.#isExhausted = true;
    if (this.options.ordered) this.#passOnInOrder();
    else this.#ready.push(batch.outcomes[index]);
    if (batch.unanswered === 0) {
      this.#running.delete(batch);
      const fitting = Math.floor(BATCH_MILLISECONDS / batch.cost);
      this.#batchSize = Math.max(1, Math.min(fitting, batch.outcomes.length * 2, native.LARGEST_BATCH));
      this.#wake();
    } else if (!this.#isWakeDue) {
      // The answers that have come by then are taken together.
      this.#isWakeDue = true;
      queueTask(this.#wakeAsDue);
    }
  }

  #passOnInOrder() {
    for (; this.#held.length > 0; this.#held.shift()) {
      const batch = this.#held.peek();
      for (const { outcomes } = batch; batch.passed < outcomes.length; batch.passed++) {
        if (outcomes[batch.passed] === UNANSWERED) return;
        this.#ready.push(outcomes[batch.passed]);
      }
    }
  }

  #wake() {
    this.#resume?.(undefined);
  }

  #wakeAsDue = () => {
    this.#isWakeDue = false;
    this.#wake();
  };

  #onRoom = () => {
    this.#isWaitingForRoom = false;
    this.#wake();
    return (this.#hasTurn = this.#resume !== undefined);
  };

  #endTurn() {
    if (!this.#hasTurn) return;
    this.#hasTurn = false;
    this.dispatcher.offerRoom();
  }

  /** @param {unknown} [error] */
  #cancel(error) {
    this.#isExhausted = true;
    for (const batch of this.#running) this.dispatcher.cancel(batch, error);
    this.#wake();
  }

  async *results() {
    const { signal, onProgress } = this.options;
    const ready = this.#ready;
    let stopWatching;
    try {
      checkCancellation(this.options);
      stopWatching = signal && onAbort(signal, () => this.#cancel());
      for (let reported = 0; ;) {
        this.#pump();
        this.#endTurn();
        if (signal?.aborted) throw abortError(signal);
        if (this.#completed > reported)
          onProgress?.({ completed: (reported = this.#completed), started: this.#started, total: this.total });
        if (ready.length > 0) {
          for (let left = Math.min(ready.length, this.#batchSize); left > 0 && !signal?.aborted; left--) {
            const outcome = ready.shift();
            if (outcome instanceof Failure) throw outcome.error;
            yield outcome;
          }
        } else if (this.#isExhausted && this.#running.size === 0 && this.#draftCount === 0) {
          if (this.#failure) throw this.#failure.error;
          if (!signal?.aborted) return;
        } else if (!signal?.aborted) {
          if (!this.dispatcher.hasRoom && !this.#isWaitingForRoom) {
            this.#isWaitingForRoom = true;
            this.dispatcher.waitForRoom(this.#onRoom);
          }
          await new Promise((resolve) => (this.#resume = resolve));
          this.#resume = undefined;
        }
      }
    } finally {
      stopWatching?.();
      this.#cancel();
      // A source that is stuck in `next` would be stuck in `return` too.
      const closing = this.#isSourceOpen ? this.source.return?.() : undefined;
      if (!this.#isPulling) await closing;
    }
  }
}

/**
 * @param {import('heddle/pool/dispatcher').Dispatcher} dispatcher @param {object} sentinel
 * @param {string} name @param {unknown} items @param {MapOptions} options
 */
function map(dispatcher, sentinel, name, items, options) {
  checkType(name, 'string', 'name');
  checkKeys(options, OPTIONS);
  const { ordered = true, onProgress, transfer, signal, timeout } = options;
  if (onProgress !== undefined) checkType(onProgress, 'function', 'options.onProgress');
  if (transfer !== undefined && typeof transfer !== 'function')
    throw invalidType('options.transfer', 'a function that lists what to transfer of an item', transfer);
  return new Mapping(dispatcher, sentinel, name, items, { ordered, onProgress, transfer, signal, timeout }).results();
}

module.exports = { map };
