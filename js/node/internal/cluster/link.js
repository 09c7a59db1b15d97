// The requests between the primary and one worker. They share the channel with the program's own messages.

const COMMAND = 'NODE_CLUSTER';

/** @typedef {(message: any, handle: any) => void} Listener */

class Link {
  #process;
  #lastNumber = 0;
  /** @type {Map<number, Listener>} */
  #awaited = new Map();

  /** @param {any} process the other end's ChildProcess, or `process` @param {Record<string, Listener>} acts */
  constructor(process, acts) {
    this.#process = process;
    process.on('internalMessage', (/** @type {any} */ message, /** @type {unknown} */ handle) => {
      if (message.cmd !== COMMAND) return;
      const onReply = this.#awaited.get(message.ack);
      if (this.#awaited.delete(message.ack)) onReply?.(message, handle);
      else if (Object.hasOwn(acts, message.act)) acts[message.act](message, handle);
    });
  }

  /** If the other process has gone, its `disconnect` says so. @param {object} message @param {unknown} [handle] */
  tell(message, handle) {
    if (this.#process.connected) this.#process.send({ cmd: COMMAND, ...message }, handle, () => {});
  }

  /** @param {object} message @param {unknown} handle @param {Listener} onReply */
  ask(message, handle, onReply) {
    const seq = ++this.#lastNumber;
    this.#awaited.set(seq, onReply);
    this.tell({ ...message, seq }, handle);
  }

  /** @param {{ seq: number }} request @param {object} [message] @param {unknown} [handle] */
  reply(request, message, handle) {
    this.tell({ ...message, ack: request.seq }, handle);
  }
}

module.exports = { Link };
