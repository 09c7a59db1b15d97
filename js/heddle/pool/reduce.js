// pool.reduce: hands out items as `map` does, but each worker keeps its total (folds.js). The totals are then joined in a
// tree, so that joins run side by side and each total that need not move stays where it is.

const { structuredClone } = require('core/clone');
const { nodeError } = require('base/errors');
const { AbortController } = require('web/abort');
const { Call } = require('heddle/pool/call');
const { Copies } = require('heddle/pool/copies');
const { Mapping } = require('heddle/pool/map');
const { checkCancellation, checkKeys, toTaskName } = require('heddle/pool/options');

const native = binding('pool');

/** @typedef {import('heddle/pool/options').Cancellation & { initial?: unknown, merge: unknown }} ReduceOptions */

/**
 * @param {import('heddle/pool/dispatcher').Dispatcher} dispatcher @param {object | undefined} sentinel
 * @param {import('heddle/pool/options').TaskName} name @param {unknown} items @param {ReduceOptions} options
 */
function reduce(dispatcher, sentinel, name, items, options) {
  checkKeys(options, ['initial', 'merge', 'signal', 'timeout']);
  const { initial, signal, timeout } = options;
  const merge = toTaskName(options.merge, 'options.merge');
  if (!('initial' in options))
    throw nodeError(
      TypeError,
      'ERR_MISSING_OPTION',
      'options.initial is required: each worker starts from a copy of it',
    );
  checkCancellation({ signal, timeout });
  const id = dispatcher.admit();
  const job = native.createJob({ name, merge, initial });
  const steps = new AbortController();
  /** How many items each slot's worker has folded. @type {number[]} */
  const counts = Array(dispatcher.size).fill(0);
  const stepOptions = { ordered: true, signal: steps.signal, timeout };
  const mapping = new Mapping(dispatcher, sentinel, job, items, stepOptions, (slot) => counts[slot]++);

  /** The first of these joins the totals of the rest to its own. @param {number[]} slots @returns {Promise<unknown>} */
  async function join(slots) {
    const branches = [];
    while (slots.length > 1) branches.push(join(slots.splice(Math.ceil(slots.length / 2))));
    const args = await Promise.all(branches);
    const message = { name: merge, args, fold: { job: native.jobNumber(job), count: counts[slots[0]] } };
    const step = new Copies(dispatcher, dispatcher.admitStep(), timeout, message, slots);
    dispatcher.trackUntilAborted(step, sentinel, steps.signal);
    return (await step.results)[0];
  }

  async function fold() {
    await mapping.results().next();
    const slots = [...counts.keys()].filter((slot) => counts[slot] > 0);
    return slots.length > 0 ? join(slots) : structuredClone(initial);
  }

  // It is pending from first to last, so that a pool which is closing waits for all of it.
  return new Promise((resolve, reject) => {
    const whole = new Call(id, timeout, undefined, resolve, (error) => {
      steps.abort();
      native.endJob(job);
      reject(error);
    });
    dispatcher.trackUntilAborted(whole, sentinel, signal);
    fold().then(
      (total) => dispatcher.answer(id, true, total),
      (error) => dispatcher.answer(id, false, error),
    );
  });
}

module.exports = { reduce };
