// Node's warnings about a delay that a timer cannot have.

const { hook } = require('core/hooks');

/** The warnings that are given only once. @type {Set<string>} */
const given = new Set();

/** @param {number} delay */
function warnOfDelay(delay) {
  const [name, fault] =
    delay > 0
      ? ['TimeoutOverflowWarning', 'does not fit into a 32-bit signed integer']
      : delay < 0
        ? ['TimeoutNegativeWarning', 'is a negative number']
        : ['TimeoutNaNWarning', 'is not a number'];
  if (given.has(name)) return;
  if (!(delay > 0)) given.add(name);
  hook('warnings').emitWarning(`${delay} ${fault}.\nThe delay was set to 1 ms.`, name);
}

module.exports = { warnOfDelay };
