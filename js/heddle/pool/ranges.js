// A worker's side of pool.forRange: it claims one piece after another, from a cursor that the workers share.

const { now } = require('core/agent');
const { PART } = require('heddle/pool/kinds');
const { pack, reply } = require('heddle/pool/replies');
const { findTask, worker } = require('heddle/pool/worker');

/** Pieces grow or shrink towards this time, which makes a claim cheap and the last piece short. */
const PIECE_MILLISECONDS = 1;
/** Work may turn slow anywhere, so a piece is at most this fraction of a worker's share of the range, or of the rest. */
const PIECES_OF_WHOLE = 64;
const PIECES_OF_REST = 2;
const SLICE_MILLISECONDS = 2;

/**
 * Resolves with the piece that failed, if one did.
 * @param {import('heddle/pool/task').RunningTask} task
 * @param {{ from: number, to: number, cursor: BigInt64Array }} range @param {unknown[]} args
 */
async function runRange(task, { from, to, cursor }, args) {
  const run = findTask(task.name);
  let sliceBegan = now();
  for (let length = 1; !task.isAborted;) {
    const start = Number(Atomics.add(cursor, 0, BigInt(length)));
    if (start >= to) break;
    const end = Math.min(start + length, to);
    const began = now();
    try {
      const result = await run(start, end, ...args);
      if (result !== undefined) reply(task, PART, [start, result]);
      task.takeTransfers();
    } catch (error) {
      Atomics.store(cursor, 0, BigInt(to));
      task.takeTransfers();
      return { start, error: pack(task, error) };
    }
    const ended = now();
    const fitting = length * Math.min(2, PIECE_MILLISECONDS / (ended - began));
    const fair = Math.min((to - from) / PIECES_OF_WHOLE, (to - end) / PIECES_OF_REST) / worker.size;
    length = Math.max(1, Math.round(Math.min(fitting, fair)));
    if (ended - sliceBegan > SLICE_MILLISECONDS) {
      await task.giveWay();
      sliceBegan = now();
    }
  }
}

module.exports = { runRange };
