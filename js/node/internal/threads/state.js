// What a `node:` thread was given by its parent.

const thread = {
  /** @type {import('web/message-port').MessagePort | null} */
  parentPort: null,
  /** @type {unknown} */
  workerData: null,
  /** @type {import('agents/spawn').ResourceLimits} */
  resourceLimits: {},
  /** @type {Map<unknown, unknown> | undefined} */
  environmentData: undefined,
  /** Whether what `fs.open` gives outlives the thread: `trackUnmanagedFds: false`. */
  keepsDescriptors: false,
};

module.exports = { thread, SHARE_ENV: Symbol.for('nodejs.worker_threads.SHARE_ENV') };
