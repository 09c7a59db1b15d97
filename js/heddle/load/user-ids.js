// Which users each scenario has. Those of a k6 script go back into one pool when their scenario's time is over.

/** Runs of users, counted from 0. @typedef {[first: number, count: number][]} Ranges */

/**
 * @typedef {object} Demand
 * @property {number} from
 * @property {number} until when others may have its users
 * @property {number} planned how many it has from its start
 * @property {number} users the most that it may have
 */

/** The lowest users from `first` on that are not taken. @param {number} count @param {number} first @param {Ranges} taken */
function findFree(count, first, taken) {
  /** @type {Ranges} */
  const found = [];
  for (const [start, length] of [...taken.toSorted(([a], [b]) => a - b), [Infinity, 0]]) {
    const free = Math.min(count, start - first);
    if (free > 0) {
      found.push([first, free]);
      count -= free;
    }
    first = Math.max(first, start + length);
  }
  return found;
}

/**
 * Needs no more users than the scenarios have at one time. Those that may never be made come after all the planned ones.
 * @param {Demand[]} demands
 */
function assignUsers(demands) {
  const entries = demands.map((demand) => ({ ...demand, ranges: /** @type {Ranges} */ ([]) }));
  const inOrder = entries.toSorted((a, b) => a.from - b.from);
  for (const isPlanned of [true, false]) {
    const first = countUsers(entries.map(({ ranges }) => [ranges, Infinity]));
    for (const { from, planned, users, ranges } of inOrder) {
      const taken = inOrder.flatMap((other) => (other.until > from ? other.ranges : []));
      ranges.push(...findFree(isPlanned ? planned : users - planned, first, taken));
    }
  }
  return entries.map(({ ranges }) => ranges);
}

/** From 1. @param {Ranges} ranges @param {number} number from 0, among them */
function idAt(ranges, number) {
  for (const [first, count] of ranges) {
    if (number < count) return 1 + first + number;
    number -= count;
  }
  throw new RangeError('The scenario has no more users');
}

/** How many different users there are among the first so many of each. @param {[Ranges, number][]} parts */
function countUsers(parts) {
  const used = parts.flatMap(([ranges, left]) =>
    ranges.map(([first, count]) => [first, first + Math.max(0, Math.min(count, (left -= count) + count))]),
  );
  let [total, end] = [0, 0];
  for (const [first, after] of used.sort(([a], [b]) => a - b)) {
    total += Math.max(0, after - Math.max(first, end));
    end = Math.max(end, after);
  }
  return total;
}

/**
 * @param {import('heddle/load/scenarios').Scenario} scenario
 * @param {(total: number) => number} [partOf] a shard's part of so many users
 * @returns {Demand}
 */
function demandOf({ reusesUsers, startTime, duration, gracefulStop, plannedUsers, users }, partOf = (total) => total) {
  const [from, until] = reusesUsers ? [startTime, startTime + duration + gracefulStop] : [0, Infinity];
  return { from, until, planned: partOf(plannedUsers), users: partOf(users) };
}

module.exports = { assignUsers, countUsers, demandOf, idAt };
