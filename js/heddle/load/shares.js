// Deals each scenario out to this shard and its workers.

const { CREATED_USERS, ITERATIONS_LEFT, PACING_WORKERS, idleCellOf, shareOf } = require('heddle/load/schedule');
const { assignUsers, countUsers, demandOf } = require('heddle/load/user-ids');

/**
 * This process's part of a scenario.
 * @typedef {object} Share
 * @property {import('heddle/load/scenarios').Scenario} scenario
 * @property {import('heddle/load/schedule').Partition} shard which users are this process's
 * @property {import('heddle/load/user-ids').Ranges} localIds those users, as counted in this process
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
  // With fewer users than shards, the last shards have nothing to do.
  const parts = scenarios
    .map((scenario) => ({ scenario, shard: { first: index, stride: Math.min(count, scenario.users) } }))
    .filter(({ shard }) => index < shard.stride);
  const ids = assignUsers(parts.map(({ scenario, shard }) => demandOf(scenario, (total) => shareOf(total, shard))));
  /** @type {Share[]} */
  const shares = parts.map(({ scenario, shard }, number) => {
    const localIds = ids[number];
    const users = shareOf(scenario.users, shard);
    let iterations = scenario.iterations && shareOf(scenario.iterations, shard);
    if (scenario.iterationsPerUser < Infinity) iterations = users * scenario.iterationsPerUser;
    const workers = Math.min(users, mostWorkers);
    const cells = new Int32Array(new SharedArrayBuffer(idleCellOf(workers) * Int32Array.BYTES_PER_ELEMENT));
    if (iterations !== undefined && !scenario.isOpen) cells[ITERATIONS_LEFT] = iterations - users;
    cells[PACING_WORKERS] = workers;
    // So a user that goes on to another scenario stays in the worker that has its variables.
    const firstWorker = localIds[0][0] % mostWorkers;
    return { scenario, shard, localIds, iterations, workers, firstWorker, cells };
  });
  return { shares, workers: Math.min(countUsers(ids.map((ranges) => [ranges, Infinity])), mostWorkers) };
}

/** One that works in several scenarios counts once. @param {Share[]} shares */
const countCreatedUsers = (shares) =>
  countUsers(shares.map(({ localIds, cells }) => [localIds, Atomics.load(cells, CREATED_USERS)]));

module.exports = { countCreatedUsers, dealOut };
