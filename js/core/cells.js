// The memory that the loop's two halves share. runtime/src/event_loop/cells.rs has the same names
// in the same order, which tests/structure/ checks.

const TIMES = 3;
const COUNTS = 10;
const memory = new ArrayBuffer(TIMES * 8 + COUNTS * 4);

module.exports = {
  memory,

  /** In milliseconds on the agent's clock. */
  times: new Float64Array(memory, 0, TIMES).fill(Infinity, 0, 2),
  NEXT_TIMER: 0,
  NEXT_FRAME: 1,
  /** When the loop last began a turn, woke from sleep, or began to deliver a port's messages. */
  VISIT_BEGAN: 2,

  counts: new Int32Array(memory, TIMES * 8, COUNTS),
  /** Pending work. */
  HOLDS: 0,
  /** Not zero while the checkpoint has ticks or rejections to see to. */
  JOBS: 1,
  /** Not zero while the pending phase has something to run. */
  TASKS: 2,
  IMMEDIATES: 3,
  /** Those of the immediates that keep the loop from sleeping. */
  AWAITED_IMMEDIATES: 4,
  CLOSES: 5,
  /** Not zero once the agent has called close(). */
  CLOSING: 6,
  /** The messages of the current batch that have not begun. */
  WAITING: 7,
  /** Not zero once the isolate must not serve another agent. */
  LASTING_EFFECTS: 8,
  /** Not zero while the scheduler has a task that goes ahead of timers. */
  URGENT: 9,
};
