// Turns `scenarios`, or the options that stand for a single one, into loads. Each executor is a case of two models.

const {
  PlanError,
  plural,
  refuse,
  showTime,
  toCount,
  toList,
  toObject,
  toRate,
  toText,
  toTime,
} = require('heddle/load/option-values');
const { cutOffOf } = require('heddle/load/schedule');

/** @typedef {import('heddle/load/schedule').Stage} Stage */

/**
 * A scenario's load, before it is split. Times are in milliseconds.
 * @typedef {object} Load
 * @property {boolean} isOpen whether levels are arrivals a millisecond, rather than users
 * @property {number} level at the start
 * @property {Stage[]} stages
 * @property {number} users the most at once
 * @property {number | undefined} iterations
 * @property {number} duration
 * @property {string} description
 */

/**
 * @typedef {object} Placement
 * @property {string} name
 * @property {string} executor
 * @property {string} exec the export that is its iteration
 * @property {number} startTime
 * @property {number} gracefulStop
 * @property {number} gracefulRampDown
 * @property {number} iterationsPerUser
 * @property {number} minIterationDuration a user rests for what an iteration leaves of this
 * @property {boolean} awaitsWholeSteps as in k6, a user or arrival comes only once the ramp has reached it
 * @property {number} plannedUsers in a k6 script, those whose init code runs before the test
 * @property {boolean} reusesUsers as in k6, it takes over the users of scenarios whose time is over
 * @property {import('heddle/load/user-ids').Ranges} ids
 * @property {Record<string, string>} env
 * @property {Record<string, string>} tags
 */

/** @typedef {Load & Placement} Scenario */

const MAX_SCENARIOS = 100;
const MAX_STAGES = 1000;
const MAX_USERS = 1_000_000;
const DEFAULT_MAX_USERS = 10_000;
const MAX_ITERATIONS = 2_000_000_000;
/** As k6's maxDuration. */
const DEFAULT_ITERATIONS_TIME = 600_000;
/** @param {unknown} value @param {(target: unknown, name: string) => number} toTarget @returns {Stage[]} */
function toStages(value, toTarget) {
  const list = toList(value, 'stages');
  toCount(list.length, 'the number of stages', 1, MAX_STAGES);
  const stages = list.map((stage, index) => {
    const { duration, target } = toObject(stage, `stages[${index}]`, ['duration', 'target']);
    return {
      duration: toTime(duration, `stages[${index}].duration`),
      target: toTarget(target, `stages[${index}].target`),
    };
  });
  toTime(lengthOf(stages), 'the stages together', 1);
  return stages;
}

/** @param {Stage[]} stages */
const lengthOf = (stages) => stages.reduce((sum, { duration }) => sum + duration, 0);

/** @param {Stage[]} stages */
const inStages = (stages) => `in ${plural(stages.length, 'stage')} over`;

/** @param {number} level @param {Stage[]} stages */
const peakOf = (level, stages) => Math.max(level, ...stages.map(({ target }) => target));

/**
 * @param {Record<string, unknown>} options
 * @param {number | undefined} duration
 * @param {number | undefined} iterations
 * @returns {Load}
 */
function closedLoad(options, duration, iterations) {
  for (const name of ['timeUnit', 'maxVUs'])
    if (options[name] !== undefined) throw new PlanError(`${name} needs a rate`);
  if (options.stages !== undefined) {
    const stages = toStages(options.stages, (target, name) => toCount(target, name, 0, MAX_USERS));
    const level = toCount(options.vus ?? 1, 'vus', 0, MAX_USERS);
    const users = peakOf(level, stages);
    const description = `Up to ${plural(users, 'user')} ${inStages(stages)} ${showTime(lengthOf(stages))}`;
    return { isOpen: false, level, stages, users, iterations, duration: lengthOf(stages), description };
  }
  const users = Math.min(toCount(options.vus ?? 1, 'vus', 1, MAX_USERS), iterations ?? Infinity);
  if (duration === undefined) iterations ??= users;
  const time = duration === undefined ? '' : ` ${iterations === undefined ? 'for' : 'within'} ${showTime(duration)}`;
  const count = iterations === undefined ? '' : `, ${plural(iterations, 'iteration')}`;
  const description = `${plural(users, 'user')}${count}${time}`;
  duration ??= DEFAULT_ITERATIONS_TIME;
  return { isOpen: false, level: users, stages: [], users, iterations, duration, description };
}

/**
 * @param {Record<string, unknown>} options
 * @param {number | undefined} duration
 * @param {number | undefined} iterations
 * @returns {Load}
 */
function openLoad(options, duration, iterations) {
  const unit = toTime(options.timeUnit ?? '1s', 'timeUnit', 1);
  const rate = toRate(options.rate, 'rate');
  const users = toCount(
    options.maxVUs ?? options.vus ?? DEFAULT_MAX_USERS,
    options.maxVUs === undefined ? 'vus' : 'maxVUs',
    1,
    MAX_USERS,
  );
  let stages;
  let pace;
  if (options.stages === undefined) {
    if (rate === 0) throw new PlanError('rate must be above 0, unless stages raise it');
    if ((duration ?? iterations) === undefined) throw new PlanError('rate needs a duration, iterations or stages');
    const length = Math.min(duration ?? Infinity, ((iterations ?? Infinity) * unit) / rate);
    stages = [{ duration: toTime(length, 'the length of the test'), target: rate }];
    pace = `${plural(rate, 'iteration')} every ${showTime(unit)} for`;
  } else {
    stages = toStages(options.stages, toRate);
    pace = `Up to ${plural(peakOf(rate, stages), 'iteration')} every ${showTime(unit)} ${inStages(stages)}`;
  }
  const description = `${pace} ${showTime(lengthOf(stages))}, with at most ${plural(users, 'user')}`;
  for (const stage of stages) stage.target /= unit;
  return { isOpen: true, level: rate / unit, stages, users, iterations, duration: lengthOf(stages), description };
}

/** @param {Record<string, unknown>} options */
function toLoad(options) {
  const duration = options.duration === undefined ? undefined : toTime(options.duration, 'duration', 1);
  const iterations =
    options.iterations === undefined ? undefined : toCount(options.iterations, 'iterations', 1, MAX_ITERATIONS);
  if (options.stages !== undefined && (duration ?? iterations) !== undefined) {
    throw new PlanError('stages cannot be combined with duration or iterations');
  }
  return (options.rate === undefined ? closedLoad : openLoad)(options, duration, iterations);
}

/** @param {Record<string, unknown>} given */
function poolOf({ preAllocatedVUs, maxVUs = preAllocatedVUs, timeUnit }) {
  const least = toCount(preAllocatedVUs, 'preAllocatedVUs', 0, MAX_USERS);
  return { timeUnit, maxVUs: toCount(maxVUs, 'maxVUs', Math.max(1, least), MAX_USERS) };
}

/** @param {unknown} time */
const toLimit = (time) => (time === undefined ? undefined : toTime(time, 'maxDuration', 1));

const COMMON_KEYS = ['executor', 'exec', 'startTime', 'gracefulStop', 'env', 'tags'];
const POOL_KEYS = ['timeUnit', 'preAllocatedVUs', 'maxVUs'];

/** @type {Record<string, { keys: string[], toOptions(given: Record<string, unknown>): Record<string, unknown> }>} */
const EXECUTORS = {
  'shared-iterations': {
    keys: ['vus', 'iterations', 'maxDuration'],
    toOptions: ({ vus, iterations = 1, maxDuration }) => ({ vus, iterations, duration: toLimit(maxDuration) }),
  },
  'per-vu-iterations': {
    keys: ['vus', 'iterations', 'maxDuration'],
    toOptions: ({ vus = 1, iterations = 1, maxDuration }) => ({
      vus,
      iterations: toCount(vus, 'vus', 1, MAX_USERS) * toCount(iterations, 'iterations', 1, MAX_ITERATIONS),
      duration: toLimit(maxDuration),
    }),
  },
  'constant-vus': {
    keys: ['vus', 'duration'],
    toOptions: ({ vus, duration }) => ({ vus, duration: toTime(duration, 'duration', 1) }),
  },
  'ramping-vus': {
    keys: ['startVUs', 'stages', 'gracefulRampDown'],
    toOptions: ({ startVUs = 1, stages }) => ({
      vus: toCount(startVUs, 'startVUs', 0, MAX_USERS),
      stages: toList(stages, 'stages'),
    }),
  },
  'constant-arrival-rate': {
    keys: ['rate', 'duration', ...POOL_KEYS],
    toOptions: (given) => ({
      ...poolOf(given),
      rate: toRate(given.rate, 'rate'),
      duration: toTime(given.duration, 'duration', 1),
    }),
  },
  'ramping-arrival-rate': {
    keys: ['startRate', 'stages', ...POOL_KEYS],
    toOptions: (given) => ({
      ...poolOf(given),
      rate: toRate(given.startRate ?? 0, 'startRate'),
      stages: toList(given.stages, 'stages'),
    }),
  },
};

const SCENARIO_KEYS = [...COMMON_KEYS, ...Object.values(EXECUTORS).flatMap(({ keys }) => keys)];

/** @param {string} executor */
const keysOf = (executor) => [...COMMON_KEYS, ...EXECUTORS[executor].keys];

/** The options that describe a test of one scenario. */
const SHORTCUTS = ['vus', 'duration', 'iterations', 'stages', 'rate', 'timeUnit', 'maxVUs'];

/** @param {unknown} value @param {string} name */
const toTexts = (value, name) =>
  Object.fromEntries(Object.entries(toObject(value ?? {}, name)).map(([key, text]) => [key, `${text}`]));

/** @param {string} name @param {string} executor @param {Load} load @param {Record<string, unknown>} given @returns {Scenario} */
const place = (name, executor, load, given) => ({
  ...load,
  name,
  executor,
  exec: toText(given.exec ?? 'default', 'exec'),
  startTime: toTime(given.startTime ?? 0, 'startTime'),
  gracefulStop: toTime(given.gracefulStop ?? '30s', 'gracefulStop'),
  gracefulRampDown: Infinity,
  iterationsPerUser: executor === 'per-vu-iterations' ? Number(given.iterations ?? 1) : Infinity,
  minIterationDuration: 0,
  awaitsWholeSteps: false,
  plannedUsers: load.users,
  reusesUsers: false,
  ids: [],
  env: toTexts(given.env, 'env'),
  tags: toTexts(given.tags, 'tags'),
});

/** @param {string} name @param {unknown} value @param {unknown} gracefulStop the test's */
function toScenario(name, value, gracefulStop) {
  if (!/^[\w-]+$/.test(name)) throw refuse('its name', 'letters, digits, underscores and dashes', name);
  const { executor } = toObject(value, 'it');
  if (typeof executor !== 'string' || !Object.hasOwn(EXECUTORS, executor))
    throw refuse('executor', `one of ${Object.keys(EXECUTORS).join(', ')}`, executor);
  const { keys, toOptions } = EXECUTORS[executor];
  const given = toObject(value, executor, keysOf(executor));
  return {
    ...place(name, executor, toLoad(toOptions(given)), { gracefulStop, ...given }),
    gracefulRampDown: toTime(given.gracefulRampDown ?? '30s', 'gracefulRampDown'),
    awaitsWholeSteps: keys.includes('stages'),
  };
}

/** @param {Record<string, unknown>} options @returns {Scenario[]} */
function toScenarios(options) {
  const { gracefulStop } = options;
  if (options.scenarios === undefined) {
    const load = toLoad(options);
    const shape = options.stages === undefined ? 'constant' : 'ramping';
    const closed = load.iterations === undefined ? `${shape}-vus` : 'shared-iterations';
    return [place('default', load.isOpen ? `${shape}-arrival-rate` : closed, load, { gracefulStop })];
  }
  const shortcut = SHORTCUTS.find((name) => options[name] !== undefined);
  if (shortcut !== undefined) throw new PlanError(`${shortcut} cannot be combined with scenarios: set it in each`);
  const entries = Object.entries(toObject(options.scenarios, 'scenarios'));
  toCount(entries.length, 'the number of scenarios', 1, MAX_SCENARIOS);
  return entries.map(([name, value]) => {
    try {
      return toScenario(name, value, gracefulStop);
    } catch (error) {
      throw error instanceof PlanError ? new PlanError(`scenario ${name}: ${error.message}`) : error;
    }
  });
}

/** What holds for all of them together. @param {Scenario[]} scenarios */
function overviewOf(scenarios) {
  /** @param {Scenario} scenario */
  const describe = ({ name, description, startTime }) =>
    `${name === 'default' && scenarios.length === 1 ? '' : `${name}: `}${description}${startTime > 0 ? `, after ${showTime(startTime)}` : ''}`;
  return {
    description: scenarios.map(describe).join('; '),
    duration: Math.max(...scenarios.map((it) => it.startTime + it.duration)),
    cutOff: Math.max(...scenarios.map(cutOffOf)),
    /** What belongs to no user is tagged with this. */
    soleScenario: scenarios.length === 1 ? scenarios[0].name : undefined,
    gracefulStop: Math.max(...scenarios.map((it) => it.gracefulStop)),
  };
}

/** For the charts: natives/load/src/timetable.rs. @param {Scenario} scenario */
function timetableOf({ name, isOpen, startTime, level, stages, duration }) {
  return { name, isOpen, startTime, level, stages: stages.length > 0 ? stages : [{ duration, target: level }] };
}

module.exports = { SCENARIO_KEYS, SHORTCUTS, keysOf, timetableOf, overviewOf, toScenarios };
