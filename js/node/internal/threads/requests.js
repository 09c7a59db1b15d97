// What a parent sends to the runtime of its thread: standard input, and questions.

const { Transferred, callsOver } = require('agents/calls');
const { agent } = require('core/agent');
const { hold, release } = require('core/loop');
const { load } = require('core/require');

/** @type {any} */
let input;
let isReadingInput = false;

/** Reading it keeps the thread alive until the parent ends it. */
function openInput() {
  const { Readable } = load('node/stream');
  return (input ??= new Readable({
    read() {
      if (!isReadingInput) hold();
      isReadingInput = true;
    },
    /** @param {unknown} error @param {(error: unknown) => void} done */
    destroy(error, done) {
      stopReadingInput();
      done(error);
    },
  }));
}

function stopReadingInput() {
  if (isReadingInput) release();
  isReadingInput = false;
}

const calls = callsOver(/** @type {import('core/endpoint').Endpoint} */ (agent.parent), {
  heapStatistics: () => load('node/v8').getHeapStatistics(),
  heapSnapshot: () => new Transferred(load('node/internal/heap-snapshot').take()),
  cpuUsage: () => load('node/process').threadCpuUsage(),

  /** @param {Uint8Array | null} chunk */
  input(chunk) {
    stopReadingInput();
    openInput().push(chunk);
  },
});

module.exports = { calls, openInput };
