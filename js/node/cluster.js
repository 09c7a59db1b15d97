// node:cluster. In a worker process, node/internal/cluster/member.js has changed it before any script runs.

const { nextTick } = require('core/loop');
const EventEmitter = require('node/events');
const process = require('node/process');
const { Worker } = require('node/internal/cluster/worker');

const SCHED_NONE = 1;
const SCHED_RR = 2;

const primary = () => require('node/internal/cluster/primary');

/** @param {object} [options] */
function setupPrimary(options) {
  const defaults = { args: process.argv.slice(2), exec: process.argv[1], execArgv: process.execArgv, silent: false };
  const settings = (cluster.settings = { ...defaults, ...cluster.settings, ...options });
  primary().freezePolicy();
  nextTick(() => cluster.emit('setup', settings));
}

/** @type {InstanceType<typeof EventEmitter> & Record<string, any>} */
const cluster = Object.assign(new EventEmitter(), {
  isWorker: false,
  isMaster: true,
  isPrimary: true,
  Worker,
  worker: undefined,
  workers: {},
  settings: {},
  SCHED_NONE,
  SCHED_RR,
  schedulingPolicy: process.env.NODE_CLUSTER_SCHED_POLICY === 'none' ? SCHED_NONE : SCHED_RR,
  setupPrimary,
  setupMaster: setupPrimary,
  /** @param {object} [env] */
  fork: (env) => primary().fork(env),
  /** @param {() => void} [callback] */
  disconnect: (callback) => primary().disconnectAll(callback),
});

module.exports = cluster;
