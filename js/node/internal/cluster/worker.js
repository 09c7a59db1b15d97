// cluster.Worker, which stands for a worker process both in the primary and in that process itself.

const EventEmitter = require('node/events');

/** The half of the cluster that this process runs. */
const side = () =>
  require('node/cluster').isPrimary
    ? require('node/internal/cluster/primary')
    : require('node/internal/cluster/member');

/**
 * It can be called without `new`, as in Node.
 * @this {any}
 * @param {{ id?: number, state?: string, process?: any }} [options]
 * @returns {any}
 */
function Worker(options) {
  if (!(this instanceof Worker)) return Reflect.construct(Worker, [options]);
  const worker = /** @type {any} */ (this);
  Reflect.apply(EventEmitter, worker, []);
  worker.exitedAfterDisconnect = undefined;
  worker.state = options?.state || 'none';
  worker.id = options?.id ?? 0;
  if (!options?.process) return worker;
  worker.process = options.process;
  for (const name of ['error', 'message'])
    worker.process.on(name, (/** @type {unknown[]} */ ...args) => worker.emit(name, ...args));
  return worker;
}

Object.setPrototypeOf(Worker, EventEmitter);
Object.setPrototypeOf(Worker.prototype, EventEmitter.prototype);

/** @type {ThisType<any> & Record<string, Function>} */
const methods = {
  /** @param {unknown[]} args */
  send(...args) {
    return this.process.send(...args);
  },
  isDead() {
    return this.process.exitCode != null || this.process.signalCode != null;
  },
  isConnected() {
    return this.process.connected;
  },
  disconnect() {
    side().disconnect(this);
    return this;
  },
  /** @param {string} [signal] */
  destroy(signal) {
    side().destroy(this, signal);
  },
  /** @param {string} [signal] */
  kill(signal) {
    this.destroy(signal);
  },
};
Object.assign(Worker.prototype, methods);

module.exports = { Worker };
