// Sockets and servers in a transfer list.

const { brand } = require('core/interface');

/** @param {Function} Class @param {string} module the built-in that exports it */
function makeTransferable(Class, module) {
  const moving = () => require('node/internal/net/moving');
  brand(Class, {
    module,
    canTransfer: (/** @type {any} */ object) => moving().check(object),
    transfer: (/** @type {any} */ object) => [moving().send(object)],
    receive: (/** @type {any[]} */ [port]) => moving().receive(Class, port),
  });
}

module.exports = { makeTransferable };
