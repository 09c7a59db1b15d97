// Turns a script's options and the command's flags into one checked plan. The names are k6's.

const {
  LONGEST_TIME,
  PlanError,
  numberIn,
  refuse,
  toBoolean,
  toChoice,
  toList,
  toObject,
  toText,
  toTime,
} = require('heddle/load/option-values');
const { SHORTCUTS, overviewOf, toScenarios } = require('heddle/load/scenarios');
const { assignUsers, demandOf } = require('heddle/load/user-ids');

/**
 * From cli/src/load.rs.
 * @typedef {object} Flags
 * @property {number | null} vus
 * @property {string | null} duration
 * @property {number | null} iterations
 * @property {[duration: string, target: number][]} stages
 * @property {number | null} rate
 * @property {number | null} maxVUs
 * @property {[index: number, count: number]} shard
 * @property {string | null} startAt
 * @property {number | null} workers
 * @property {[string, string][]} env
 * @property {[string, string][]} tags
 * @property {boolean} quiet
 * @property {boolean} noSummary
 * @property {string[]} out
 * @property {string} script
 * @property {string | null} target the URL that stands for a script
 * @property {boolean} init
 * @property {string | null} har
 * @property {boolean} findCapacity
 * @property {boolean} isCapacityStep
 * @property {boolean} isK6 heddle was started as k6, so the script is k6's whatever it imports
 * @property {string | null} source the script, if it came on standard input
 * @property {Record<string, any>} k6 those of k6's other flags that were given, by the names of their options
 */

/** @typedef {ReturnType<typeof makePlan>} Plan */
/** @typedef {Plan['userSettings']} UserSettings */

const OPTIONS = [
  ...SHORTCUTS,
  'scenarios',
  'thresholds',
  'tags',
  'gracefulStop',
  'requestTimeout',
  'setupTimeout',
  'teardownTimeout',
  'noCookiesReset',
  'noVUConnectionReuse',
  'insecureSkipTLSVerify',
  'hosts',
  'tlsAuth',
  'userAgent',
  'discardResponseBodies',
  'summaryTrendStats',
  'summaryTimeUnit',
  'noSetup',
  'noTeardown',
];
/** The key under which heddle/k6/options adds what only a k6 script can ask for. */
const K6_SETTINGS = Symbol('k6');
/** k6's flags that any script may be given, though it has no such option. */
const COMMON_FLAGS = ['noColor'];
/** What to do about some of k6's other options. */
const ADVICE = new Map([
  ['startRate', 'With stages, rate is the rate at the start.'],
  ['preAllocatedVUs', 'Users are made as they are needed, up to maxVUs.'],
  ['rps', 'Use rate, which counts iterations.'],
  ['noConnectionReuse', 'noVUConnectionReuse closes connections after each iteration.'],
  ['maxDuration', 'With iterations, duration is the longest that the test may take.'],
]);

/**
 * A flag that says how long the test is replaces all options that do.
 * @param {Record<string, unknown>} options
 * @param {Flags} flags
 */
function applyFlags(options, flags) {
  const stages = flags.stages.length > 0 ? flags.stages.map(([duration, target]) => ({ duration, target })) : undefined;
  const length = { duration: flags.duration ?? undefined, iterations: flags.iterations ?? undefined, stages };
  /** @type {Record<string, unknown>} */
  const merged = { ...options };
  for (const [name, value] of Object.entries(flags.k6 ?? {})) {
    if (OPTIONS.includes(name)) merged[name] = value;
    else if (!COMMON_FLAGS.includes(name)) throw new PlanError(`the flag for ${name} applies only to k6 scripts`);
  }
  // The number of users in a closed model must not cap the search.
  if (flags.isCapacityStep && options.rate === undefined) merged.vus = undefined;
  if (Object.values(length).some((value) => value !== undefined)) {
    Object.assign(merged, length, { scenarios: undefined });
  } else if (flags.rate !== null && options.rate === undefined && options.stages !== undefined) {
    throw new PlanError("the script's stages count users, so --rate needs its own --duration, --iterations or --stage");
  }
  if (flags.vus !== null) Object.assign(merged, { vus: flags.vus, maxVUs: undefined });
  if (flags.maxVUs !== null) merged.maxVUs = flags.maxVUs;
  if (flags.rate !== null) Object.assign(merged, { rate: flags.rate, timeUnit: undefined });
  return merged;
}

/** @param {unknown} thresholds @returns {ThresholdSource[]} */
function toThresholds(thresholds) {
  return Object.entries(toObject(thresholds, 'thresholds')).flatMap(([key, list]) => {
    const metric = key.toWellFormed();
    const name = `a threshold on ${metric}`;
    return (Array.isArray(list) ? list : [list]).map((item) => {
      const entry = typeof item === 'string' ? { threshold: item } : item;
      const {
        threshold,
        abortOnFail = false,
        delayAbortEval = 0,
      } = toObject(entry, name, ['threshold', 'abortOnFail', 'delayAbortEval']);
      const delay = toTime(delayAbortEval, 'delayAbortEval');
      return {
        metric,
        threshold: toText(threshold, name),
        abortAfter: toBoolean(abortOnFail, 'abortOnFail') ? delay : undefined,
      };
    });
  });
}

/** In Unix milliseconds. @param {string} text */
function toInstant(text) {
  const isDate = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d/i.test(text);
  const instant = isDate ? Date.parse(text) : numberIn(text) * 1000;
  const expected = 'a time within a year from now, such as 2030-01-31T09:00:00Z or its Unix seconds';
  if (!(Math.abs(instant - Date.now()) < LONGEST_TIME)) throw refuse('--start-at', expected, text);
  return instant;
}

/** @param {import('heddle/load/scenarios').Scenario} scenario @param {import('heddle/k6/options').K6Settings} k6 */
function followK6(scenario, { minIterationDuration, options }) {
  const { name, isOpen, users } = scenario;
  const plannedUsers = isOpen ? Math.min(users, options.scenarios?.[name]?.preAllocatedVUs ?? 0) : users;
  Object.assign(scenario, { minIterationDuration, plannedUsers, reusesUsers: true });
}

/** @param {unknown} exported the script's `options` @param {Flags} flags */
function makePlan(exported, flags) {
  /** @type {import('heddle/k6/options').K6Settings | undefined} */
  const k6 = /** @type {any} */ (exported)?.[K6_SETTINGS];
  // The options of a k6 script already have k6's flags in them.
  if (k6 !== undefined) flags = { ...flags, vus: null, duration: null, iterations: null, stages: [], tags: [], k6: {} };
  const options = applyFlags(toObject(exported ?? {}, 'options', OPTIONS, ADVICE), flags);
  if (k6?.shard !== undefined && flags.shard[1] > 1)
    throw new PlanError('executionSegment cannot be combined with --shard');
  if (flags.isCapacityStep && toThresholds(options.thresholds ?? {}).length === 0)
    throw new PlanError('--find-capacity needs thresholds, which say when the target has had enough');
  const scenarios = toScenarios(options);
  if (k6 !== undefined) for (const scenario of scenarios) followK6(scenario, k6);
  assignUsers(scenarios.map((it) => demandOf(it))).forEach((ids, index) => (scenarios[index].ids = ids));
  const thresholds = toObject(options.thresholds ?? {}, 'thresholds');
  const tags = [...Object.entries(toObject(options.tags ?? {}, 'tags')), ...flags.tags];
  const trendStats = options.summaryTrendStats ?? ['avg', 'min', 'med', 'max', 'p(90)', 'p(95)', 'p(99)'];
  return {
    scenarios,
    target: flags.target ?? undefined,
    hosts: require('heddle/load/network-options').applyNetworkOptions(options, k6?.connections),
    ...overviewOf(scenarios),
    k6,
    /** The agent sets this for a k6 script. */
    k6Launch: /** @type {import('heddle/k6/script').Launch | undefined} */ (undefined),
    thresholds: toThresholds(thresholds),
    /** An empty list of thresholds asks only that the summary show those samples. */
    watched: Object.keys(thresholds).filter((key) => `${thresholds[key]}` === ''),
    timeUnit: options.summaryTimeUnit
      ? toChoice(options.summaryTimeUnit, 'summaryTimeUnit', ['s', 'ms', 'us'])
      : undefined,
    skipsSetup: toBoolean(options.noSetup ?? false, 'noSetup'),
    skipsTeardown: toBoolean(options.noTeardown ?? false, 'noTeardown'),
    trendStats: toList(trendStats, 'summaryTrendStats').map((name) => toText(name, 'each of summaryTrendStats')),
    tags: Object.fromEntries(tags.map(([name, value]) => [name, `${value}`])),
    setupTimeout: toTime(options.setupTimeout ?? '60s', 'setupTimeout', 1),
    teardownTimeout: toTime(options.teardownTimeout ?? '60s', 'teardownTimeout', 1),
    userSettings: {
      ...k6?.requests,
      requestTimeout: toTime(options.requestTimeout ?? '60s', 'requestTimeout', 1),
      discardsBodies: toBoolean(options.discardResponseBodies ?? false, 'discardResponseBodies'),
      keepsCookies: toBoolean(options.noCookiesReset ?? true, 'noCookiesReset'),
      keepsConnections: !toBoolean(options.noVUConnectionReuse ?? false, 'noVUConnectionReuse'),
      skipsVerification: toBoolean(options.insecureSkipTLSVerify ?? false, 'insecureSkipTLSVerify'),
      /** Those that were set, and that Node's clients do not follow. */
      fetchOnlyOptions: [
        ...((k6?.options ?? options).userAgent === undefined ? [] : ['userAgent']),
        ...(Array.isArray(options.tlsAuth) && options.tlsAuth.length > 0 ? ['tlsAuth'] : []),
        ...(options.insecureSkipTLSVerify ? ['insecureSkipTLSVerify'] : []),
      ],
    },
    startAt: flags.startAt === null ? undefined : toInstant(flags.startAt),
  };
}

module.exports = { K6_SETTINGS, OPTIONS, makePlan, toTime, PlanError };
