// Shares this agent's one precise timer among its scenarios.

const { now } = require('core/agent');

const native = binding('load');

/** @type {Pacer[]} */
const pacers = [];
let isWaking = false;

function arm() {
  let earliest = Infinity;
  for (const { due } of pacers) earliest = Math.min(earliest, due);
  if (earliest < Infinity) native.wakeAfter(earliest - now());
}

function wake() {
  isWaking = true;
  for (const pacer of pacers) {
    if (pacer.due > now()) continue;
    pacer.due = Infinity;
    pacer.onWake();
  }
  isWaking = false;
  arm();
}

class Pacer {
  due = Infinity;

  /** @param {() => void} onWake */
  constructor(onWake) {
    this.onWake = onWake;
    if (pacers.push(this) === 1) native.startPacer(wake);
  }

  /** @param {number} time */
  wakeAt(time) {
    this.due = time;
    if (!isWaking) arm();
  }
}

module.exports = { Pacer };
