// pool.stream: the consumer's side of a generator task. generators.js is the worker's.

const { toTransferList } = require('core/clone');
const { hold, release } = require('core/loop');
const { abortError } = require('base/errors');
const { Queue } = require('base/queue');
const { clearTimeout, setTimeout } = require('web/timers');
const { PORTIONS_AHEAD } = require('heddle/pool/kinds');
const { checkCancellation } = require('heddle/pool/options');

/** How long a generator has to close once the loop is left, before its task is aborted. */
const CLOSING_MILLISECONDS = 1000;
/** Among the values, for the end of a portion. */
const MARK = Symbol('mark');

const native = binding('pool');

/** The batch of one generator task. */
class Flow {
  /** @type {Queue<unknown>} */
  values = new Queue();
  /** @type {{ isOk: boolean, outcome: any } | undefined} */
  ending;
  /** @type {(() => void) | undefined} */
  stopWatching;
  #dispatcher;
  /** The portions that have come and have not been taken. */
  #portions = 0;
  /** The generator waits for the consumer, and so does not keep the process alive. */
  #isPaused = false;
  #isLeft = false;
  /** @type {((value: unknown) => void) | undefined} */
  #resume;

  /**
   * @param {import('heddle/pool/dispatcher').Dispatcher} dispatcher
   * @param {number} id @param {number | undefined} timeout @param {Resource} settings
   */
  constructor(dispatcher, id, timeout, settings) {
    this.#dispatcher = dispatcher;
    this.id = id;
    this.timeout = timeout;
    this.settings = settings;
  }

  /** @param {boolean} isPaused */
  #setPaused(isPaused) {
    if (isPaused !== this.#isPaused) (isPaused ? release : hold)();
    this.#isPaused = isPaused;
  }

  /** @param {unknown} value */
  takePart(value) {
    if (this.#isLeft) return;
    this.values.push(value);
    this.#resume?.(undefined);
  }

  takeMark() {
    if (this.#isLeft) return;
    this.takePart(MARK);
    this.#setPaused(++this.#portions === PORTIONS_AHEAD);
    if (this.#dispatcher.isClosing) this.onClosing();
  }

  /** A consumer that is behind may never come back, so a pool that is closing does not wait for it. */
  onClosing() {
    if (this.#isPaused) this.stop();
  }

  /** @param {number} _index @param {boolean} isOk @param {unknown} outcome */
  answer(_index, isOk, outcome) {
    this.stopWatching?.();
    this.#setPaused(false);
    // The task still runs if one of its values could not be read.
    if (!isOk && this.ending === undefined && !this.#dispatcher.isClosing)
      native.cancel(this.#dispatcher.handle, this.id, this.settings);
    this.ending ??= { isOk, outcome };
    this.#resume?.(undefined);
    return true;
  }

  /** @param {unknown} error */
  fail(error) {
    this.answer(0, false, error);
  }

  async change() {
    await new Promise((resolve) => (this.#resume = resolve));
    this.#resume = undefined;
  }

  askForMore() {
    if (this.ending !== undefined || this.#isLeft) return;
    this.#portions--;
    this.#setPaused(false);
    native.demand(this.#dispatcher.handle, this.id, true);
  }

  /** Has the generator closed. */
  stop() {
    if (this.#isLeft || this.ending !== undefined) return;
    this.#isLeft = true;
    this.#setPaused(false);
    native.demand(this.#dispatcher.handle, this.id, false);
    const timer = setTimeout(() => this.#dispatcher.cancel(this, this.#dispatcher.refusal()), CLOSING_MILLISECONDS);
    const { stopWatching } = this;
    this.stopWatching = () => {
      clearTimeout(timer);
      stopWatching?.();
    };
  }

  async #end() {
    while (this.ending === undefined) await this.change();
    return this.ending;
  }

  /** Of what the generator does from here on, only an error in closing it is the consumer's business. */
  async leave() {
    if (this.ending !== undefined) return;
    this.stop();
    const { isOk, outcome } = await this.#end();
    if (isOk && outcome.error) throw require('agents/errors').unpackError(outcome.error);
  }
}

/** An iterator that is dropped half-way would keep its generator, and its pool, for ever. @type {FinalizationRegistry<{ flow?: Flow }>} */
const dropped = new FinalizationRegistry(({ flow }) => flow?.stop());

/**
 * @param {import('heddle/pool/dispatcher').Dispatcher} dispatcher @param {object | undefined} sentinel
 * @param {import('heddle/pool/options').TaskName} name @param {unknown[]} args
 * @param {import('heddle/pool/scheduler').RunOptions} options
 */
function stream(dispatcher, sentinel, name, args, { signal, timeout, transfer }) {
  /** @type {{ flow?: Flow }} */
  const started = {};
  function start() {
    checkCancellation({ signal, timeout });
    const id = dispatcher.admit();
    const message = { name, args, isStream: true };
    const settings = native.submit(dispatcher.handle, id, timeout, message, toTransferList(transfer), true);
    started.flow = new Flow(dispatcher, id, timeout, /** @type {Resource} */ (settings));
    dispatcher.trackUntilAborted(started.flow, sentinel, signal);
    return started.flow;
  }
  const iterator = iterate(dispatcher, start, signal);
  dropped.register(iterator, started);
  return iterator;
}

/**
 * @param {import('heddle/pool/dispatcher').Dispatcher} dispatcher @param {() => Flow} start
 * @param {import('web/abort').AbortSignal | undefined} signal
 */
async function* iterate(dispatcher, start, signal) {
  const flow = start();
  try {
    for (const { values } = flow; ;) {
      if (signal?.aborted) throw abortError(signal);
      if (values.length > 0) {
        const value = values.shift();
        if (value === MARK) flow.askForMore();
        else yield value;
      } else if (flow.ending === undefined) await flow.change();
      else if (!flow.ending.isOk) throw flow.ending.outcome;
      else if (flow.ending.outcome.isDone) return flow.ending.outcome.value;
      else throw dispatcher.refusal();
    }
  } finally {
    await flow.leave();
  }
}

module.exports = { stream };
