// Lets only so many users start or wake in one turn of the loop. It can send requests faster than it reads answers, so
// after a burst of thousands those would lie unread, and the wait would be measured as the server's latency.

const { Queue } = require('core/queue');
const { setImmediate } = require('web/immediates');

const USERS_PER_TURN = 32;

/** @type {Queue<() => void>} */
const waiting = new Queue();
let passed = 0;

function nextTurn() {
  passed = 0;
  while (waiting.size > 0 && passed < USERS_PER_TURN) letPass(waiting.shift());
}

/** @param {() => void} resume */
function letPass(resume) {
  if (passed++ === 0) setImmediate(nextTurn);
  resume();
}

/** Calls `resume` now or, in order of arrival, in a later turn. @param {() => void} resume */
function pass(resume) {
  if (passed < USERS_PER_TURN) letPass(resume);
  else waiting.push(resume);
}

module.exports = { pass, USERS_PER_TURN };
