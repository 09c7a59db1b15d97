// What a worker may say about a task, to the agent that submitted it.

module.exports = {
  /** These four are a task's answer. An error is packed. */
  RESULT: 0,
  ERROR: 1,
  TIMED_OUT: 2,
  HANDED_BACK: 3,
  /** A value that comes before the answer: one that a generator yielded, or the result for a piece of a range. */
  PART: 4,
  /** The end of a portion of a stream. The consumer asks for another when it gets here. */
  MARK: 5,
  /** How many milliseconds each item of the task's batch takes. */
  COST: 6,

  /** A generator pauses while this many portions have not been taken. */
  PORTIONS_AHEAD: 2,
};
