// What a thread writes. Captured output goes to the parent alone. Other output goes straight to its descriptor, and
// the parent gets a copy for `worker.stdout`. With the first copy goes a shared cell, in which the parent says whether
// it wants more: a thread that writes in a loop would hear no message.

const { agent } = require('core/agent');

const [UNDECIDED, WANTED, UNWANTED] = [0, 1, 2];
/** How much is copied to a parent that has neither answered, as a blocked one will not, nor asked for the stream. */
const MOST_UNANSWERED_BYTES = 4 << 20;
const BYTES_PER_MESSAGE = 32;

/** By descriptor. @type {Int32Array | undefined} */
let interest;
let unansweredBytes = 0;

/** @param {number} descriptor @param {string | Uint8Array} data @param {Int32Array} [cells] */
function capture(descriptor, data, cells) {
  // A view would take its whole buffer along.
  agent.parent?.control({
    descriptor,
    output: typeof data === 'string' ? data : new Uint8Array(data),
    interest: cells,
  });
}

/** @param {number} descriptor @param {string | Uint8Array} data */
function echo(descriptor, data) {
  binding('stdio').write(descriptor, data);
  if (interest === undefined) return capture(descriptor, data, (interest = new Int32Array(new SharedArrayBuffer(12))));
  const answer = Atomics.load(interest, descriptor);
  if (answer === UNWANTED) return;
  const isPastLimit =
    answer === UNDECIDED && (unansweredBytes += data.length + BYTES_PER_MESSAGE) > MOST_UNANSWERED_BYTES;
  if (isPastLimit && !binding('agents').isOutputRequested(descriptor)) return;
  capture(descriptor, data);
}

/** The parent's answer. @param {Int32Array} cells @param {unknown[]} streams those that it has made, by descriptor */
function answerEcho(cells, streams) {
  for (const descriptor of [1, 2]) Atomics.store(cells, descriptor, streams[descriptor] ? WANTED : UNWANTED);
}

module.exports = { capture, echo, answerEcho };
