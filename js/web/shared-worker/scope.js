// The inside of a shared worker.

const { agent } = require('core/agent');
const { Endpoint } = require('core/endpoint');
const { defineEventHandler, fireEvent, tableOf } = require('core/events');
const { defineInterface } = require('core/interface');
const { globalObject } = require('core/intrinsics');
const { queueTask } = require('core/loop');
const { MessageEvent } = require('core/message-event');
const { Queue } = require('core/queue');
const { runScript } = require('core/start');
const { WorkerGlobalScope, becomeNamedWorker } = require('core/worker-scope');

class SharedWorkerGlobalScope extends WorkerGlobalScope {}
defineInterface(SharedWorkerGlobalScope);

/** Connections that have not been answered yet. @type {Queue<Endpoint>} */
const waiting = new Queue();
/** Whether the script has run or has a listener. */
let isAccepting = false;
/** The type and credentials that the worker was started with. */
let ownSettings = '';
/** @type {import('base/error-report').Report | undefined} */
let loadFailure;

/** @param {string} settings @param {import('core/start').StartRecord} record */
function start(settings, record) {
  ownSettings = settings;
  becomeNamedWorker(SharedWorkerGlobalScope);
  defineEventHandler(globalObject, 'connect');
  tableOf(globalObject).onChange = (type) => type === 'connect' && startAccepting();
  runScript(record, startAccepting);
}

function startAccepting() {
  if (isAccepting) return;
  isAccepting = true;
  for (let left = waiting.size; left > 0; left--) queueTask(answerNext);
}

function answerNext() {
  if (waiting.size === 0) return;
  const connection = waiting.shift();
  const { port, settings } = connection.receive()?.message ?? {};
  const mismatch = `The shared worker ${agent.url} is running with another type or other credentials`;
  const refusal =
    loadFailure ??
    (settings === ownSettings ? undefined : require('base/error-report').plainReport(mismatch, agent.url));
  if (refusal) connection.control({ uncaught: refusal, loadFailed: true });
  connection.close();
  if (refusal) port.close();
  else fireEvent(globalObject, new MessageEvent('connect', { data: '', ports: [port], source: port }));
}

/** Called by worker/src/shared.rs. @param {number} id */
function connect(id) {
  waiting.push(new Endpoint(id));
  if (loadFailure) answerNext();
  else if (isAccepting) queueTask(answerNext);
}

/** Tells everyone who has connected that the script did not load. Whoever comes later starts afresh. @param {import('base/error-report').Report} report */
function refuseConnections(report) {
  loadFailure = report;
  binding('agents').withdrawShared();
  while (waiting.size > 0) answerNext();
}

module.exports = { start, connect, refuseConnections };
