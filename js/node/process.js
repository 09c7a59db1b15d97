// node:process. Nearly every worker reads `process.env`, so all else waits in node/internal/process until it is used.

const { agent } = require('core/agent');

const { process } = binding('processObject');
// A script may replace `process.env`. While it has not, a child's variables are copied natively.
agent.environment = process.env;

/** @type {() => object} */
const emitter = () => require('node/internal/process/emitter').EMITTER;

// Stands where EventEmitter.prototype belongs, until something looks there.
const placeholder = new Proxy(
  {},
  {
    get: (_, key, receiver) => Reflect.get(emitter(), key, receiver),
    has: (_, key) => key in emitter(),
    getPrototypeOf: emitter,
  },
);
Object.setPrototypeOf(process, { __proto__: placeholder, [Symbol.toStringTag]: 'process' });

Object.defineProperty(process, 'exitCode', {
  enumerable: true,
  get: () => agent.exitCode,
  set(code) {
    agent.exitCode = require('node/internal/process/members').toExitCode(code);
  },
});

if (agent.traits.ownsProcess) {
  Object.defineProperty(process, 'title', {
    get: () => binding('process').title(),
    set(title) {
      binding('process').setTitle(`${title}`);
    },
  });
}

module.exports = /** @type {import('node/internal/process/members').Process} */ (process);
