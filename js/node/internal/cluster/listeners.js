// The sockets that the primary opens for its workers.

const { Queue } = require('base/queue');

/** While this many connections wait for a worker, further ones wait in the kernel's queue. */
const MOST_WAITING = 1024;

/** @typedef {InstanceType<typeof import('node/internal/cluster/link').Link>} Link */

/** Each worker gets the socket itself, and the kernel chooses among them. */
class SharedSocket {
  /** @type {Set<Link>} */
  members = new Set();

  /** @param {any} handle */
  constructor(handle) {
    this.handle = handle;
  }

  /** @param {Link} member @param {any} request @param {object} answer */
  add(member, request, answer) {
    this.members.add(member);
    member.reply(request, answer, this.handle);
  }

  /** @param {Link} member */
  remove(member) {
    if (this.members.delete(member) && this.members.size === 0) this.handle.close();
  }
}

/** The primary accepts, and offers each connection to the worker that has been free for longest. */
class RoundRobin {
  /** @type {Set<Link>} */
  members = new Set();
  /** In the order in which they became free. @type {Set<Link>} */
  #free = new Set();
  /** The connection that each of the others has yet to answer for. @type {Map<Link, any>} */
  #offered = new Map();
  /** @type {InstanceType<typeof Queue<any>>} */
  #waiting = new Queue();
  #key;
  #handle;

  /** @param {any} handle @param {string} key */
  constructor(handle, key) {
    this.#key = key;
    this.#handle = handle;
    handle.onconnection = (/** @type {number} */ errno, /** @type {any} */ connection) => {
      if (errno !== 0) return;
      this.#waiting.push(connection);
      if (this.#waiting.length >= MOST_WAITING) handle.stop();
      this.#distribute();
    };
    handle.start();
  }

  /** @param {Link} member @param {any} request @param {object} answer */
  add(member, request, answer) {
    const sockname = {};
    this.#handle.getsockname(sockname);
    member.reply(request, { ...answer, sockname });
    this.members.add(member);
    this.#free.add(member);
    this.#distribute();
  }

  /** @param {Link} member @param {boolean} [isGone] it will never answer */
  remove(member, isGone) {
    this.#free.delete(member);
    if (this.members.delete(member) && this.members.size === 0) {
      this.#handle.close();
      for (const connection of [...this.#waiting.drain(), ...this.#offered.values()]) connection.close();
      this.#offered.clear();
    }
    if (isGone) this.#settle(member, false);
  }

  #distribute() {
    for (const member of this.#free) {
      if (this.#waiting.length === 0) return;
      if (this.#waiting.length === MOST_WAITING / 2) this.#handle.start();
      const connection = this.#waiting.shift();
      this.#free.delete(member);
      this.#offered.set(member, connection);
      member.ask({ act: 'newconn', key: this.#key }, connection, ({ accepted }) => this.#settle(member, accepted));
    }
  }

  /** @param {Link} member @param {boolean} wasAccepted */
  #settle(member, wasAccepted) {
    const connection = this.#offered.get(member);
    if (!this.#offered.delete(member)) return;
    if (wasAccepted) connection.close();
    else this.#waiting.unshift(connection);
    if (this.members.has(member) && wasAccepted) this.#free.add(member);
    // One that is full rests, or the same connection would go back and forth without pause.
    else if (this.members.has(member))
      require('node/timers')
        .setTimeout(() => this.#wake(member), 10)
        .unref();
    this.#distribute();
  }

  /** @param {Link} member */
  #wake(member) {
    if (this.members.has(member) && !this.#offered.has(member)) this.#free.add(member);
    this.#distribute();
  }
}

module.exports = { RoundRobin, SharedSocket };
