// `import('node:worker_threads')` reads every export, but few threads start threads of their own. This Worker is an
// empty subclass that gets its base, and with it node:events, when something first looks there. That saves nearly
// every thread that is an ES module about 100 KB of heap, and the time to load it.

/** @type {any} */
let Base;

function complete() {
  if (Base === undefined) {
    Base = require('node/internal/threads/worker').Worker;
    Object.setPrototypeOf(Worker, Base);
    Object.setPrototypeOf(Worker.prototype, Base.prototype);
  }
  return Base;
}

/** @param {() => object} real */
const placeholder = (real) =>
  new Proxy(
    {},
    {
      get: (_, key, receiver) => Reflect.get(real(), key, receiver),
      has: (_, key) => key in real(),
      getPrototypeOf: real,
    },
  );

class Worker {
  /** @param {unknown} filename @param {unknown} [options] */
  constructor(filename, options = undefined) {
    return Reflect.construct(complete(), [filename, options], new.target);
  }
}
Object.setPrototypeOf(Worker, placeholder(complete));
Object.setPrototypeOf(
  Worker.prototype,
  placeholder(() => complete().prototype),
);

module.exports = { Worker };
