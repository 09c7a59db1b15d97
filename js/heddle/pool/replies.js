// How a pool's worker tells of a task: to the owner through its port or, for a subtask, to the worker that submitted it.
//
// On the port, results and parts are plain messages, and a control message goes first only if the owner would not guess
// whose they are. That is an id, after which results are for consecutive items; a negative id, after which they are for
// consecutive batches; or `{ partsOf }`. All else is a control message `[id, kind, value]`.

const { agent } = require('core/agent');
const { PART, RESULT } = require('heddle/pool/kinds');
const { worker } = require('heddle/pool/worker');

const native = binding('pool');
const { IS_SUBTASK, LARGEST_BATCH } = native;
const parent = /** @type {import('core/endpoint').Endpoint} */ (agent.parent);

/** What the owner takes the next message to be: see `add` in workers.js. */
const expected = { id: 0, step: 1 };

/** Returns how many bytes a result or a part takes. @param {import('heddle/pool/task').RunningTask} task @param {number} kind @param {unknown} [value] */
function reply(task, kind, value) {
  const { id } = task;
  const transfers = kind === RESULT || kind === PART ? task.takeTransfers() : undefined;
  if (task.flags & IS_SUBTASK) return native.reply(worker.member, id, kind, value, transfers);
  if (kind === RESULT) {
    if (id !== expected.id || expected.step === 0) {
      parent.control(task.streak ? id : -id);
      expected.step = task.streak ? 1 : LARGEST_BATCH;
    }
  } else if (kind === PART) {
    if (id !== expected.id || expected.step !== 0) parent.control({ partsOf: id });
    expected.step = 0;
  } else {
    parent.control([id, kind, value]);
    return 0;
  }
  expected.id = id;
  const bytes = parent.postAndMeasure(value, transfers);
  expected.id += expected.step;
  return bytes;
}

/** @param {import('heddle/pool/task').RunningTask} task @param {unknown} error */
function pack({ name }, error) {
  if (typeof name !== 'string') require('heddle/pool/functions').explain(error, name);
  return require('agents/errors').packError(error);
}

module.exports = { reply, pack };
