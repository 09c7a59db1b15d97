// A worker's side of pool.stream: it sends a generator's values in portions, and pauses while the consumer is behind.
// A paused generator gives up its place, so that the consumer can await other tasks of the same pool.

const { now } = require('core/agent');
const { apply } = require('core/intrinsics');
const { nodeError } = require('base/errors');
const { MARK, PART, PORTIONS_AHEAD } = require('heddle/pool/kinds');
const { pack, reply } = require('heddle/pool/replies');
const { findTask, isThenable } = require('heddle/pool/worker');

/** A portion ends at the first of these. */
const PORTION_VALUES = 128;
const PORTION_BYTES = 1 << 20;
const PORTION_MILLISECONDS = 2;

/** @typedef {import('heddle/pool/task').RunningTask} RunningTask */

/** @param {RunningTask} task @param {unknown[]} args */
async function openIterator(task, args) {
  const source = await apply(findTask(task.name), undefined, args);
  const open = source?.[Symbol.asyncIterator] ?? source?.[Symbol.iterator];
  if (typeof open === 'function')
    return { iterator: apply(open, source, []), isAsync: Symbol.asyncIterator in Object(source) };
  throw nodeError(
    TypeError,
    'ERR_INVALID_RETURN_VALUE',
    'The task of a stream must be a generator, or return an iterable',
  );
}

/**
 * Resolves with the value that the generator returned or, if it was closed early, with any error from closing it.
 * @param {RunningTask} task @param {unknown[]} args
 * @returns {Promise<{ isDone: boolean, value?: unknown, error?: import('agents/errors').Packed }>}
 */
async function runGenerator(task, args) {
  let credit = PORTIONS_AHEAD;
  /** @type {((value: unknown) => void) | undefined} */
  let resume;
  task.onDemand = (wantsMore) => {
    if (wantsMore) credit++;
    else task.isUnwanted = true;
    task.updateSignal();
    resume?.(undefined);
  };

  async function pause() {
    task.isPaused = true;
    task.updatePlace();
    await new Promise((resolve) => (resume = resolve));
    task.isPaused = false;
    task.updatePlace();
  }

  const { iterator, isAsync } = await openIterator(task, args);
  for (let count = 0, bytes = 0, began = now(); !task.isUnwanted;) {
    const step = isAsync ? await iterator.next() : iterator.next();
    if (step.done) return { isDone: true, value: step.value };
    try {
      const { value } = step;
      bytes += reply(task, PART, isThenable(value) ? await value : value);
    } catch (error) {
      // As in a loop whose body throws, the first error counts.
      await Promise.try(() => iterator.return?.()).catch(() => {});
      throw error;
    }
    if (++count < PORTION_VALUES && bytes < PORTION_BYTES && now() - began < PORTION_MILLISECONDS) continue;
    reply(task, MARK);
    if (--credit === 0 && !task.isUnwanted) await pause();
    await task.giveWay();
    count = bytes = 0;
    began = now();
  }
  task.takeTransfers();
  try {
    await iterator.return?.();
    return { isDone: false };
  } catch (error) {
    return { isDone: false, error: pack(task, error) };
  }
}

module.exports = { runGenerator };
