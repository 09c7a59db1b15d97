// What Rust finds in a context from the snapshot: see runtime/src/agent/realm.rs.

const { memory } = require('core/cells');
const { deliver, portEnded } = require('core/endpoint');
const { hook } = require('core/hooks');
const { checkpoint, runCloses, runFrame, runPending } = require('core/loop');
const { native, load } = require('core/require');
const { prepare, start } = require('core/start');

const runTimers = () => hook('timers').runTimers();
/** @type {(() => void) | undefined} */
let immediatesPhase;
const runImmediates = () => (immediatesPhase ??= hook('immediates').runImmediates)();

module.exports = {
  memory,
  native,
  require: load,
  prepare,
  start,
  checkpoint,
  runTimers,
  runPending,
  runFrame,
  deliver,
  portEnded,
  runImmediates,
  runCloses,
};
