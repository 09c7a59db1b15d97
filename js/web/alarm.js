// A timer for APIs whose delays may pass setTimeout's limit of 24 days, and must never end early.

const { now } = require('core/agent');
const { setTimeout } = require('web/timers');

const LONGEST_TIMER = 2 ** 31 - 1;

/** Returns the function that cancels it. @param {number} time on the clock of `now` @param {() => void} callback */
function setAlarm(time, callback) {
  const wait = () => setTimeout(wake, Math.min(Math.max(Math.ceil(time - now()), 0), LONGEST_TIMER));
  let timer = wait();
  function wake() {
    if (now() < time) timer = wait();
    else callback();
  }
  return () => void timer.close();
}

module.exports = { setAlarm };
