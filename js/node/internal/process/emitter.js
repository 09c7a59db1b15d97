// Makes `process` an EventEmitter, which hears of the agent's end, its errors, and signals.

const { agent } = require('core/agent');
const { apply } = require('core/intrinsics');
const EventEmitter = require('node/events');
const process = require('node/process');

const prototype = Object.getPrototypeOf(process);
Object.setPrototypeOf(prototype, EventEmitter.prototype);
// Gives the object its name when it is printed.
const { process: constructor } = { process: function () {} };
Object.defineProperty(prototype, 'constructor', { value: constructor, writable: true, configurable: true });
constructor.prototype = prototype;
Reflect.apply(EventEmitter, process, []);
agent.emit = (/** @type {unknown[]} */ ...args) => apply(process.emit, process, args);

/** @param {string | symbol} name */
function signalNumber(name) {
  if (typeof name !== 'string' || !name.startsWith('SIG') || process.listenerCount(name) > 0) return undefined;
  return require('node/internal/process/signals').SIGNALS[name];
}

if (agent.traits.ownsProcess) {
  process.on('newListener', (name) => {
    const number = signalNumber(name);
    if (number) require('node/internal/process/signals').listen(number);
  });
  process.on('removeListener', (name) => {
    const number = signalNumber(name);
    if (number) require('node/internal/process/signals').unlisten(number);
  });
} else if (agent.traits.isCollectable) {
  // With this listener `postMessageToThread` reaches the worker by its id, even if nobody has its Worker object.
  process.on('newListener', (name) => name === 'workerMessage' && binding('agents').preventCollection(true));
  process.on('removeListener', (name) => {
    if (name === 'workerMessage') binding('agents').preventCollection(process.listenerCount(name) > 0);
  });
}

module.exports = { EMITTER: EventEmitter.prototype };
