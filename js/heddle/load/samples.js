// This agent's samples. Recording one is two stores into an array, which natives/load/src/live/samples.rs empties.

const { agent, now } = require('core/agent');
const { setInterval } = require('web/timers');

const native = binding('load');

const CAPACITY = 8192;
const CLOCK_ROUTE = 0;
const FLUSH_MILLISECONDS = 100;

/** How many cells are in use, how many requests are pending, and then pairs of a route and a value. */
const cells = new Float64Array(2 + CAPACITY);
native.attach(cells.buffer);

let isBatching = false;

/** For the workers whose end the coordinator waits for. One that the script starts may still run at the report. */
function startBatching() {
  isBatching = true;
  setInterval(() => cells[0] + cells[1] > 0 && native.flush(), FLUSH_MILLISECONDS).unref();
}

function flushUnlessBatching() {
  if (!isBatching) native.flush();
}

/** @param {number} route from a tag set's `routeOf` @param {number} value */
function record(route, value) {
  let used = cells[0] | 0;
  if (used === CAPACITY) {
    native.flush();
    used = 0;
  }
  cells[used + 2] = route;
  cells[used + 3] = value;
  cells[0] = used + 2;
}

/** Those still pending when this agent ends count as failed. @param {number} count */
function setPendingRequests(count) {
  cells[1] = count;
  flushUnlessBatching();
}

/** Says when the samples that follow were taken. @param {number} time on this agent's clock */
const stamp = (time) => record(CLOCK_ROUTE, agent.timeOrigin + time);

const unixNow = () => agent.timeOrigin + now();

module.exports = { record, stamp, setPendingRequests, startBatching, flushUnlessBatching, unixNow };
