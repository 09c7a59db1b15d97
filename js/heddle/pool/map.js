// pool.map: pulls items only as fast as results are taken, and submits them in batches sized by time and by bytes.
// Each item is copied on its own as it is pulled, and is answered on its own, so a batch changes no result.
// When results outgrow a batch, the workers hand back the rest of its items, and these are submitted again.

const { toTransferList } = require('core/clone');
const { apply } = require('core/intrinsics');
const { queueTask } = require('core/loop');
const { abortError, checkType, invalidType } = require('base/errors');
const { Queue } = require('base/queue');
const { onAbort } = require('web/abort');
const { setImmediate } = require('web/immediates');
const { Failure, ItemBatch, Leftovers, HANDED_BACK, UNANSWERED } = require('heddle/pool/item-batch');
const { checkCancellation, checkKeys } = require('heddle/pool/options');

const OPTIONS = ['ordered', 'onProgress', 'transfer', 'signal', 'timeout'];
const BATCH_MILLISECONDS = 1;
const BATCH_BYTES = 1 << 20;
/** For each task that can run at once: the batches under way, and those that may be held while an earlier one is slow. */
const RUNNING_BATCHES = 2;
const HELD_BATCHES = 16;
/** A sink's results are only numbers. */
const HELD_BATCHES_FOR_SINK = 256;

const native = binding('pool');

/** @param {unknown} span */
const isLeftovers = (span) => span instanceof Leftovers;

/**
 * @typedef {object} MapOptions
 * @property {boolean} [ordered]
 * @property {(item: any) => object[]} [transfer]
 * @property {import('web/abort').AbortSignal} [signal]
 * @property {number} [timeout] for each item
 * @property {(progress: { completed: number, started: number, total: number | undefined }) => void} [onProgress]
 */

class Mapping {
  /** The outcomes that the consumer may have, in order. @type {Queue<unknown>} */
  #ready = new Queue();
  /** In order: the leftovers and, if order matters, all else that is not ready. @type {import('heddle/pool/item-batch').Span[]} */
  #held = [];
  /** How many of those are leftovers. */
  #leftoverCount = 0;
  /** @type {Set<InstanceType<typeof ItemBatch>>} */
  #running = new Set();
  /** The items that have been pulled, but not submitted yet. */
  #draft = native.createDraft();
  #draftCount = 0;
  #draftBytes = 0;
  #batchSize = 1;
  /** How many ready outcomes the consumer gets before more items are pulled. */
  #due = 0;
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
  /** @type {(() => void) | undefined} */
  #stopWatching;

  /**
   * @param {import('heddle/pool/dispatcher').Dispatcher} dispatcher @param {object | undefined} sentinel
   * @param {Resource} job @param {any} items @param {MapOptions} options
   * @param {(result: any) => void} [sink] takes the results, so that only a failure comes out. For a call that the
   *   pool has admitted as a whole.
   */
  constructor(dispatcher, sentinel, job, items, options, sink) {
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
    this.job = job;
    this.sink = sink;
    this.options = options;
  }

  get #hasRoom() {
    return this.sink !== undefined || this.dispatcher.hasRoom;
  }

  get #wantsBatch() {
    const { width } = this.dispatcher;
    return (
      this.#running.size < width * RUNNING_BATCHES &&
      this.#ready.length < width * RUNNING_BATCHES * this.#batchSize &&
      !this.options.signal?.aborted
    );
  }

  get #wantsItem() {
    return !this.#isExhausted && this.#draftCount < this.#batchSize && this.#draftBytes < BATCH_BYTES;
  }

  #pump() {
    while (this.#wantsBatch && this.#hasRoom) {
      // The place of the next batch among those that are held.
      const place = this.#leftoverCount > 0 ? this.#held.findIndex(isLeftovers) : this.#held.length;
      if (place >= this.dispatcher.width * (this.sink ? HELD_BATCHES_FOR_SINK : HELD_BATCHES)) return;
      if (this.#leftoverCount > 0) this.#submitLeftovers(place);
      else if (this.#draftCount > 0 && (!this.#wantsItem || this.#isFlushDue)) this.#submit();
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
    const count = this.#draftCount;
    this.#draftCount = this.#draftBytes = 0;
    this.#isFlushDue = false;
    try {
      this.#start(this.#draft, count, this.#held.length);
      this.#started += count;
    } catch (error) {
      this.#fail(error);
    }
  }

  /** @param {number} place among those that are held */
  #submitLeftovers(place) {
    const leftovers = /** @type {InstanceType<typeof Leftovers>} */ (this.#held[place]);
    const count = Math.min(leftovers.count, this.#batchSize);
    const draft = native.createDraft();
    native.takeBack(draft, leftovers.settings, leftovers.id, count);
    leftovers.id += count;
    if ((leftovers.count -= count) === 0) {
      this.#held.splice(place, 1);
      this.#leftoverCount--;
    }
    try {
      this.#start(draft, count, place);
    } catch (error) {
      this.#isExhausted = true;
      if (this.options.ordered) this.#held.splice(place, 0, { outcomes: [new Failure(error)], passed: 0 });
      else this.#ready.push(new Failure(error));
      this.#passOnInOrder();
    }
  }

  /** @param {Resource} draft @param {number} count @param {number} place among those that are held */
  #start(draft, count, place) {
    const { dispatcher } = this;
    const id = this.sink ? dispatcher.admitStep() : dispatcher.admit();
    const settings = native.submitDraft(dispatcher.handle, id, this.options.timeout, this.job, draft);
    const batch = new ItemBatch(this, id, count, settings);
    if (this.options.ordered) this.#held.splice(place, 0, batch);
    this.#running.add(batch);
    this.#updateWatch();
    dispatcher.track(batch, this.sentinel);
  }

  /** The signal keeps this map only while an abort has something to stop, so that a dropped map can be collected. */
  #updateWatch() {
    const { signal } = this.options;
    if (signal === undefined) return;
    if (this.#running.size > 0 || this.#resume) this.#stopWatching ??= onAbort(signal, () => this.#cancel());
    else this.#stopWatching = void this.#stopWatching?.();
  }

  /** @param {InstanceType<typeof ItemBatch>} batch */
  #keepLeftovers(batch) {
    const spans = batch.split();
    const leftovers = spans.filter(isLeftovers);
    this.#leftoverCount += leftovers.length;
    if (this.options.ordered) this.#held.splice(this.#held.indexOf(batch), 1, ...spans);
    else this.#held.push(...leftovers);
    this.#batchSize = 1;
  }

  /** @param {InstanceType<typeof ItemBatch>} batch @param {number} index @param {boolean} isOk */
  onAnswer(batch, index, isOk) {
    const outcome = batch.outcomes[index];
    if (outcome !== HANDED_BACK) {
      if (isOk) this.#completed++;
      else this.#isExhausted = true;
      if (this.options.ordered) this.#passOnInOrder();
      else this.#ready.push(outcome);
    }
    if (batch.unanswered === 0) {
      this.#running.delete(batch);
      const fitting = Math.floor(BATCH_MILLISECONDS / batch.cost);
      this.#batchSize = Math.max(1, Math.min(fitting, batch.outcomes.length * 2, native.LARGEST_BATCH));
      if (batch.hasLeftovers) this.#keepLeftovers(batch);
      this.#updateWatch();
      this.#wake();
    } else if (!this.#isWakeDue && (this.sink === undefined || this.#ready.length > 0)) {
      // The answers that have come by then are taken together.
      this.#isWakeDue = true;
      queueTask(this.#wakeAsDue);
    }
  }

  #passOnInOrder() {
    for (; this.#held.length > 0; this.#held.shift()) {
      const batch = this.#held[0];
      for (const { outcomes } = batch; batch.passed < outcomes.length; batch.passed++) {
        const outcome = outcomes[batch.passed];
        if (outcome === UNANSWERED || outcome === HANDED_BACK) return;
        if (this.sink === undefined || outcome instanceof Failure) this.#ready.push(outcome);
        else this.sink(outcome);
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

  /** The generator of results, with a short cut for those that are ready: resuming it costs as much as a tiny item. */
  iterate() {
    const generator = this.results();
    const { signal } = this.options;
    const ready = this.#ready;
    /** The calls that the generator has not answered. Later ones must wait their turn. */
    let waiting = 0;
    const onAnswer = () => void waiting--;
    /** @param {Function} method */
    const counted = (method) => (/** @type {unknown} */ value) => {
      const step = apply(method, generator, [value]);
      waiting++;
      return step.finally(onAnswer);
    };
    const resume = counted(generator.next);
    const next = () => {
      if (this.#due === 0 || waiting > 0 || signal?.aborted || ready.peek() instanceof Failure)
        return resume(undefined);
      this.#due--;
      return Promise.resolve({ value: ready.shift(), done: false });
    };
    return Object.assign(generator, { next, return: counted(generator.return), throw: counted(generator.throw) });
  }

  async *results() {
    const { signal, onProgress } = this.options;
    const ready = this.#ready;
    try {
      checkCancellation(this.options);
      for (let reported = 0; ;) {
        this.#pump();
        this.#endTurn();
        if (signal?.aborted) throw abortError(signal);
        if (this.#completed > reported)
          onProgress?.({ completed: (reported = this.#completed), started: this.#started, total: this.total });
        if (ready.length > 0) {
          for (this.#due = Math.min(ready.length, this.#batchSize); this.#due > 0 && !signal?.aborted;) {
            this.#due--;
            const outcome = ready.shift();
            if (outcome instanceof Failure) throw outcome.error;
            yield outcome;
          }
        } else if (this.#isExhausted && this.#running.size + this.#draftCount + this.#leftoverCount === 0) {
          if (this.#failure) throw this.#failure.error;
          if (!signal?.aborted) return;
        } else if (!signal?.aborted) {
          if (!this.#hasRoom && !this.#isWaitingForRoom) {
            this.#isWaitingForRoom = true;
            this.dispatcher.waitForRoom(this.#onRoom);
          }
          const woken = new Promise((resolve) => (this.#resume = resolve));
          this.#updateWatch();
          await woken;
          this.#resume = undefined;
          this.#updateWatch();
        }
      }
    } finally {
      this.#due = 0;
      this.#cancel();
      // A source that is stuck in `next` would be stuck in `return` too.
      const closing = this.#isSourceOpen ? this.source.return?.() : undefined;
      if (!this.#isPulling) await closing;
    }
  }
}

/**
 * @param {import('heddle/pool/dispatcher').Dispatcher} dispatcher @param {object | undefined} sentinel
 * @param {import('heddle/pool/options').TaskName} name @param {unknown} items @param {MapOptions} options
 */
function map(dispatcher, sentinel, name, items, options) {
  checkKeys(options, OPTIONS);
  const { ordered = true, onProgress, transfer, signal, timeout } = options;
  if (onProgress !== undefined) checkType(onProgress, 'function', 'options.onProgress');
  if (transfer !== undefined && typeof transfer !== 'function')
    throw invalidType('options.transfer', 'a function that lists what to transfer of an item', transfer);
  const job = native.createJob({ name });
  return new Mapping(dispatcher, sentinel, job, items, { ordered, onProgress, transfer, signal, timeout }).iterate();
}

module.exports = { Mapping, map };
