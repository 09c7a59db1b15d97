// A server still counts the connections that it has sent to other processes, and its `close` waits for them.
// The messages are Node's, and name a server by its key.

/** @typedef {InstanceType<typeof import('node/internal/child-process/channel').Channel>} Channel */

/** Another process that holds some of one server's connections. */
class Holder {
  /** By the command that answers them. @type {Map<string, ((count: number) => void)[]>} */
  #questions = new Map();

  /** @param {Channel} channel @param {any} server */
  constructor(channel, server) {
    this.channel = channel;
    this.key = server._connectionKey;
    (server._holders ??= new Set()).add(this);
    channel.whenClosed(() => {
      server._holders.delete(this);
      for (const callback of [...this.#questions.values()].flat()) callback(0);
      this.#questions.clear();
    });
  }

  /** @param {string} cmd @param {string} answer @param {(count: number) => void} callback */
  #ask(cmd, answer, callback) {
    this.#questions.set(answer, [...(this.#questions.get(answer) ?? []), callback]);
    this.channel.sendQuietly({ cmd, key: this.key });
  }

  /** @param {(count: number) => void} callback */
  count(callback) {
    this.#ask('NODE_SOCKET_GET_COUNT', 'NODE_SOCKET_COUNT', callback);
  }

  /** @param {() => void} callback */
  whenAllClosed(callback) {
    this.#ask('NODE_SOCKET_NOTIFY_CLOSE', 'NODE_SOCKET_ALL_CLOSED', callback);
  }

  /** @param {{ cmd: string, count: number }} message */
  hear({ cmd, count }) {
    this.#questions.get(cmd)?.shift()?.(count);
  }
}

/** @typedef {{ count: number, notices: number }} Received `notices` are owed once the count is 0 */
/** @type {WeakMap<Channel, { holders: Map<string, Holder>, received: Map<string, Received> }>} */
const books = new WeakMap();

/** @param {Channel} channel */
function bookOf(channel) {
  const book = books.get(channel) ?? { holders: new Map(), received: new Map() };
  books.set(channel, book);
  return book;
}

/** @param {Channel} channel @param {any} server */
function noteSent(channel, server) {
  const { holders } = bookOf(channel);
  if (!server._holders?.has(holders.get(server._connectionKey)))
    holders.set(server._connectionKey, new Holder(channel, server));
}

/** @param {Channel} channel @param {string} key @param {Received} received */
function notifyIfEmpty(channel, key, received) {
  for (; received.count === 0 && received.notices > 0; received.notices--)
    channel.sendQuietly({ cmd: 'NODE_SOCKET_ALL_CLOSED', key });
}

/** @param {Channel} channel @param {string} key @param {any} socket */
function noteReceived(channel, key, socket) {
  const book = bookOf(channel);
  const received = book.received.get(key) ?? { count: 0, notices: 0 };
  book.received.set(key, received);
  received.count++;
  socket.once('close', () => {
    received.count--;
    notifyIfEmpty(channel, key, received);
  });
}

/** @param {Channel} channel @param {any} message */
function hear(channel, message) {
  const { cmd, key } = message;
  const book = bookOf(channel);
  const received = book.received.get(key) ?? { count: 0, notices: 0 };
  if (cmd === 'NODE_SOCKET_GET_COUNT') channel.sendQuietly({ cmd: 'NODE_SOCKET_COUNT', key, count: received.count });
  else if (cmd === 'NODE_SOCKET_NOTIFY_CLOSE') {
    received.notices++;
    notifyIfEmpty(channel, key, received);
  } else book.holders.get(key)?.hear(message);
}

module.exports = { hear, noteReceived, noteSent };
