// What the --test-* flags ask for.

/** @param {AgentFlag[]} flags */
function readSettings(flags) {
  /** @param {string} wanted */
  const all = (wanted) => flags.filter(([name]) => name === `test-${wanted}`).map(([, value]) => value);
  return {
    only: all('only').length > 0,
    forceExit: all('force-exit').length > 0,
    updateSnapshots: all('update-snapshots').length > 0,
    namePatterns: all('name-pattern'),
    skipPatterns: all('skip-pattern'),
    reporters: all('reporter'),
    destinations: all('reporter-destination'),
    timeout: Math.min(Number(all('timeout').at(-1)), 2 ** 31 - 1) || Infinity,
    concurrency: Number(all('concurrency').at(-1)) || undefined,
    isolation: all('isolation').at(-1),
    shard: all('shard').at(-1),
    isUnderRunner: false,
  };
}

/** @typedef {ReturnType<typeof readSettings>} Settings */

module.exports = { readSettings };
