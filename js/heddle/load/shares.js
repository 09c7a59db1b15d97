// Deals each scenario out to this shard and its workers.

const { ITERATIONS_LEFT, PACING_WORKERS, idleCellOf, shareOf } = require('heddle/load/schedule');

/**
 * This process's part of a scenario.
 * @typedef {object} Share
 * @property {import('heddle/load/scenarios').Scenario} scenario
 * @property {import('heddle/load/schedule').Partition} shard which users are this process's
 * @property {number | undefined} iterations
 * @property {number} workers how many run it
 * @property {number} firstWorker the others follow it, in a ring
 * @property {Int32Array} cells
 */

/**
 * @param {import('heddle/load/scenarios').Scenario[]} scenarios
 * @param {[index: number, count: number]} shard
 * @param {number} mostWorkers
 */
function dealOut(scenarios, [index, count], mostWorkers) {
  /** @type {Share[]} */
  const shares = [];
  let dealt = 0;
  for (const scenario of scenarios) {
    // With fewer users than shards, the last shards have nothing to do.
    const shard = { first: index, stride: Math.min(count, scenario.users) };
    if (index >= shard.stride) continue;
    const users = shareOf(scenario.users, shard);
    let iterations = scenario.iterations && shareOf(scenario.iterations, shard);
    if (scenario.iterationsPerUser < Infinity) iterations = users * scenario.iterationsPerUser;
    const workers = Math.min(users, mostWorkers);
    const cells = new Int32Array(new SharedArrayBuffer(idleCellOf(workers) * Int32Array.BYTES_PER_ELEMENT));
    if (iterations !== undefined && !scenario.isOpen) cells[ITERATIONS_LEFT] = iterations - users;
    cells[PACING_WORKERS] = workers;
    shares.push({ scenario, shard, iterations, workers, firstWorker: dealt % mostWorkers, cells });
    dealt += users;
  }
  return { shares, workers: Math.min(dealt, mostWorkers) };
}

module.exports = { dealOut };
