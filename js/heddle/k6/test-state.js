// What this worker knows of the whole test, for the functions that a script calls.

const test = {
  /** What `__ENV` begins as. @type {Record<string, string>} */
  env: {},
  /** @type {ReturnType<typeof import('heddle/k6/options').logSettingsOf>} */
  log: { to: 'stderr', format: 'text', isVerbose: false },
  /** Empty until the users are made. @type {import('heddle/load/shares').Share[]} */
  shares: [],
  plannedUsers: 0,
  /** In Unix milliseconds, from when the options are known. */
  startedAt: NaN,
};

module.exports = { test };
