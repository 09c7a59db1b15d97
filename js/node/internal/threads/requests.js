// What a parent sends to the runtime of its thread: standard input, and questions.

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

/** What the parent can ask about. @type {Record<string, () => unknown>} */
const ANSWERS = {
  heapStatistics: () => load('node/v8').getHeapStatistics(),
  heapSnapshot: () => load('node/internal/heap-snapshot').take(),
  cpuUsage: () => load('node/process').threadCpuUsage(),
};

/** @param {string} question */
function reply(question) {
  try {
    const answer = ANSWERS[question]();
    agent.parent?.control({ answer }, answer instanceof ArrayBuffer ? [answer] : undefined);
  } catch (refusal) {
    agent.parent?.control({ refusal });
  }
}

/** @param {{ input?: Uint8Array | null, question?: string }} news */
function hear({ input: chunk, question }) {
  if (question !== undefined) return reply(question);
  stopReadingInput();
  openInput().push(chunk);
}

module.exports = { hear, openInput };
