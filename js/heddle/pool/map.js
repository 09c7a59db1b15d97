// pool.map: pulls items only as fast as results are taken, and sends them in batches sized by how long they take.

const { setImmediate } = require('web/immediates');
const { invalidType } = require('base/errors');
const { AbortController, onAbort } = require('web/abort');

const BATCH_MILLISECONDS = 1;
const LARGEST_BATCH = 1024;
/** For each worker: the batches under way, and those that may be held while an earlier one is slow. */
const RUNNING_BATCHES = 2;
const HELD_BATCHES = 16;

/** @typedef {{ results: unknown[], time: number, error?: import('agents/errors').Packed }} BatchResult */
/** @typedef {{ results?: unknown[], failure?: { error: unknown } }} Batch */

/**
 * @typedef {object} MapOptions
 * @property {boolean} [ordered]
 * @property {(item: any) => object[]} [transfer]
 * @property {import('web/abort').AbortSignal} [signal]
 * @property {number} [timeout] for each item
 * @property {(progress: { completed: number, started: number, total: number | undefined }) => void} [onProgress]
 */

/**
 * What a map needs of its pool.
 * @typedef {object} Access
 * @property {number} size
 * @property {() => void} check
 * @property {() => boolean} hasRoom
 * @property {Set<() => void>} watchers
 * @property {(items: unknown[], options: import('heddle/pool').RunOptions, resolve: (result: BatchResult) => void, reject: (error: unknown) => void) => void} submit
 */

class Mapping {
  /** In the order in which they are to be yielded. Unordered, a batch comes here only when done. @type {Batch[]} */
  #batches = [];
  /** Pulled, but not sent yet. @type {unknown[]} */
  #gathered = [];
  #batchSize = 1;
  #running = 0;
  #started = 0;
  #completed = 0;
  /** No more items will be pulled. */
  #isExhausted = false;
  #isSourceOpen = true;
  #isPulling = false;
  #isFlushDue = false;
  /** What the source threw, to be rethrown after the results before it. @type {{ error: unknown } | undefined} */
  #sourceFailure;
  #stop = new AbortController();
  /** Wakes the consumer. Items are pulled only while it waits. @type {((value: unknown) => void) | undefined} */
  #wake;

  /** @param {any} items @param {MapOptions} options @param {Access} pool */
  constructor(items, options, pool) {
    this.isAsync = typeof items?.[Symbol.asyncIterator] === 'function';
    if (!this.isAsync && typeof items?.[Symbol.iterator] !== 'function') throw invalidType('items', 'iterable', items);
    this.source = items[this.isAsync ? Symbol.asyncIterator : Symbol.iterator]();
    this.total = Array.isArray(items)
      ? items.length
      : items instanceof Set || items instanceof Map
        ? items.size
        : undefined;
    this.options = options;
    this.pool = pool;
  }

  #mayAddBatch() {
    const { size } = this.pool;
    const mostHeld = size * (this.#batches[0]?.results === undefined ? HELD_BATCHES : RUNNING_BATCHES);
    return this.#running < size * RUNNING_BATCHES && this.#batches.length < mostHeld && this.pool.hasRoom();
  }

  #pump() {
    try {
      while (this.#mayAddBatch() && !this.#stop.signal.aborted) {
        const isFull = this.#gathered.length >= this.#batchSize;
        if (this.#gathered.length > 0 && (isFull || this.#isExhausted || this.#isFlushDue)) this.#send();
        else if (this.#isExhausted || this.#isPulling) return;
        else if (this.isAsync) return void this.#pullAsync();
        else this.#accept(this.#fromSource(() => this.source.next()));
      }
    } catch (error) {
      this.#fail(error);
    }
  }

  /** An iterator that has thrown is not to be closed. @template T @param {() => T} pull */
  #fromSource(pull) {
    this.#isSourceOpen = false;
    const step = pull();
    this.#isSourceOpen = true;
    return step;
  }

  /** @param {unknown} error */
  #fail(error) {
    this.#sourceFailure ??= { error };
    this.#isExhausted = true;
    this.#pump();
  }

  /** @param {IteratorResult<unknown>} step */
  #accept(step) {
    if (step.done) [this.#isExhausted, this.#isSourceOpen] = [true, false];
    else this.#gathered.push(step.value);
  }

  async #pullAsync() {
    this.#isPulling = true;
    try {
      while (this.#gathered.length < this.#batchSize && !this.#isExhausted && !this.#stop.signal.aborted) {
        this.#accept(await this.source.next());
        // Items from a slow source do not wait for their batch to fill.
        if (this.#gathered.length === 1 && this.#batchSize > 1) setImmediate(() => this.#flush());
      }
    } catch (error) {
      this.#isSourceOpen = false;
      this.#fail(error);
    }
    this.#isPulling = false;
    this.#wake?.(undefined);
  }

  #flush() {
    this.#isFlushDue = this.#gathered.length > 0;
    this.#wake?.(undefined);
  }

  #send() {
    const { ordered = true, timeout, transfer } = this.options;
    const items = this.#gathered;
    this.#gathered = [];
    this.#isFlushDue = false;
    /** @type {Batch} */
    const batch = {};
    /** @param {unknown[]} results @param {{ error: unknown }} [failure] */
    const finish = (results, failure) => {
      Object.assign(batch, { results, failure });
      if (!ordered) this.#batches.push(batch);
      this.#isExhausted ||= failure !== undefined;
      this.#completed += results.length;
      this.#running--;
      this.#wake?.(undefined);
    };
    this.pool.submit(
      items,
      { signal: this.#stop.signal, timeout, transfer: transfer && items.flatMap((item) => transfer(item)) },
      ({ results, time, error }) => {
        // A timeout is for one item, so those go alone.
        const fitting = timeout === undefined ? Math.floor((BATCH_MILLISECONDS * items.length) / time) : 1;
        this.#batchSize = Math.max(1, Math.min(fitting, items.length * 2, LARGEST_BATCH));
        finish(results, error && { error: require('agents/errors').unpackError(error) });
      },
      (error) => finish([], { error }),
    );
    if (ordered) this.#batches.push(batch);
    this.#started += items.length;
    this.#running++;
  }

  async *results() {
    const { signal, onProgress } = this.options;
    const wake = () => this.#wake?.(undefined);
    const stopWatching = signal && onAbort(signal, () => [this.#stop.abort(signal.reason), wake()]);
    try {
      for (let reported = 0; ;) {
        this.pool.check();
        this.#pump();
        if (this.#completed > reported)
          onProgress?.({ completed: (reported = this.#completed), started: this.#started, total: this.total });
        const { results, failure } = this.#batches[0] ?? {};
        if (results !== undefined) {
          this.#batches.shift();
          for (let i = 0; i < results.length && !signal?.aborted; i++) yield results[i];
          if (failure) throw failure.error;
        } else if (this.#isExhausted && this.#running === 0 && this.#gathered.length === 0) {
          if (this.#sourceFailure) throw this.#sourceFailure.error;
          return;
        } else {
          if (!this.pool.hasRoom()) this.pool.watchers.add(wake);
          await new Promise((resolve) => (this.#wake = resolve));
        }
      }
    } finally {
      this.pool.watchers.delete(wake);
      stopWatching?.();
      this.#stop.abort();
      // A source that is stuck in `next` would be stuck in `return` too.
      const closing = this.#isSourceOpen ? this.source.return?.() : undefined;
      if (!this.#isPulling) await closing;
    }
  }
}

/** @param {unknown} items @param {MapOptions} options @param {Access} pool */
function map(items, options, pool) {
  if (options.transfer !== undefined && typeof options.transfer !== 'function') {
    throw invalidType('options.transfer', 'a function that lists what to transfer of an item', options.transfer);
  }
  return new Mapping(items, options, pool).results();
}

module.exports = { map };
