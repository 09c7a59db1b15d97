// Lets only so many users start or wake in one turn of the loop. It can send requests faster than it reads answers, so
// after a burst of thousands those would lie unread, and the wait would be measured as the server's latency.

const { Queue } = require('core/queue');
const { setImmediate } = require('web/immediates');

const USERS_PER_TURN = 32;

/** @type {Queue<() => void>} */
const waiting = new Queue();
let released = 0;

function nextTurn() {
  released = 0;
  while (waiting.size > 0 && released < USERS_PER_TURN) release(waiting.shift());
}

/** @param {() => void} resume */
function release(resume) {
  if (released++ === 0) setImmediate(nextTurn);
  resume();
}

/** Calls `resume` now or, in order of arrival, in a later turn. @param {() => void} resume */
function throttle(resume) {
  if (released < USERS_PER_TURN) release(resume);
  else waiting.push(resume);
}

module.exports = { throttle, USERS_PER_TURN };
