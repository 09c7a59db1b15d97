// The rare cases in which Node's ports do more than HTML's.

const { hook } = require('core/hooks');
const { queueClose } = require('core/loop');
const { fireMessage, fireMessageError } = require('core/message-event');

/**
 * A port that closes inside a Node-style listener still delivers what had arrived.
 * @param {object} port @param {import('core/endpoint').Endpoint} endpoint @param {import('core/listeners').Listeners} table
 */
function deliverRest(port, endpoint, table) {
  for (let left = binding('ports').unread(endpoint.id); left > 0; left--) {
    try {
      const next = endpoint.receive();
      if (next === undefined) return;
      queueClose(() => fireMessage(port, table, next.message, undefined), endpoint.context);
    } catch (error) {
      queueClose(() => fireMessageError(port, table, error), endpoint.context);
    }
  }
}

/** Throws Node's error, which names the kind of object, if the transfer list has one twice. @param {object[]} list */
function refuseDuplicate(list) {
  const seen = new Set();
  const repeated = list.find((object) => seen.size === seen.add(object).size);
  if (repeated === undefined) return;
  require('web/clone-platform').refuse(
    `Transfer list contains duplicate ${Reflect.get(repeated, Symbol.toStringTag) ?? 'object'}`,
  );
}

function warnOfLostChannel() {
  hook('process').emitWarning('The target port was posted to itself, and the communication channel was lost');
}

module.exports = { deliverRest, refuseDuplicate, warnOfLostChannel };
