// Sends many requests at once, within the options `batch` and `batchPerHost`.

const { Queue } = require('core/queue');
const { Exchange } = require('heddle/k6/http/exchange');

/** Runs at most so many jobs at once, in order. A limit of 0 is none. */
class Gate {
  /** @type {Queue<() => void>} */
  #waiting = new Queue();
  #free;
  #isAdmitting = false;

  /** @param {number | undefined} limit */
  constructor(limit) {
    this.#free = limit || Infinity;
  }

  /** @param {() => void} job */
  enter(job) {
    this.#waiting.push(job);
    this.#admit();
  }

  leave() {
    this.#free++;
    this.#admit();
  }

  /** A job may end at once, so this loops where it would otherwise recurse. */
  #admit() {
    if (this.#isAdmitting) return;
    this.#isAdmitting = true;
    while (this.#free > 0 && this.#waiting.size > 0) {
      this.#free--;
      this.#waiting.shift()();
    }
    this.#isAdmitting = false;
  }
}

/**
 * @param {import('heddle/k6/http/request').Request[]} requests at least one
 * @param {(exchanges: Exchange[]) => void} done
 */
function sendAll(requests, done) {
  const { batch, batchPerHost } = requests[0].user.settings;
  const all = new Gate(batch);
  /** @type {Map<string, Gate>} */
  const hosts = new Map();
  let left = requests.length;
  const jobs = requests.map((request) => {
    const { host } = request.target;
    const gate = hosts.get(host) ?? new Gate(batchPerHost);
    hosts.set(host, gate);
    const exchange = new Exchange(request, () => {
      gate.leave();
      all.leave();
      if (--left === 0) done(jobs.map((job) => job.exchange));
    });
    return { gate, exchange };
  });
  for (const { gate, exchange } of jobs) all.enter(() => gate.enter(() => exchange.start()));
}

module.exports = { sendAll };
