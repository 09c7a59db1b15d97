// What the modules in a pool's worker share: its place in the pool, and the functions that it can run.

const { agent } = require('core/agent');

const worker = {
  /** The native handle. It is `undefined` in an agent that is not a pool's worker. */
  member: /** @type {Resource} */ (/** @type {unknown} */ (undefined)),
  slot: 0,
  size: 0,
  concurrency: 1,
  /** @type {unknown} */
  data: undefined,
  /** The pool's module, if it has one. @type {Record<string, any> | undefined} */
  exported: undefined,
  /** Has it look for tasks again. */
  onRoom() {},
};

/** @param {import('heddle/pool/options').TaskName} name @returns {Function} */
function findTask(name) {
  if (typeof name !== 'string') return require('heddle/pool/functions').compile(name);
  const { exported } = worker;
  let found = exported?.[name];
  // A CommonJS module's names cannot always be seen from outside.
  if (found === undefined && Object.hasOwn(Object(exported?.default), name)) found = exported?.default[name];
  if (typeof found === 'function') return found;
  const message = exported
    ? `${agent.url} exports no function "${name}"`
    : `The pool has no module in which to find "${name}". Give it a module, or pass a function.`;
  throw require('base/errors').nodeError(TypeError, 'ERR_POOL_UNKNOWN_TASK', message);
}

/** @param {any} value @returns {value is PromiseLike<unknown>} */
const isThenable = (value) => typeof value?.then === 'function';

module.exports = { worker, findTask, isThenable };
