// Turns a script's options and the command's flags into one checked plan. The names are k6's.

const { inspect } = require('base/inspect');
const { isRecord } = require('heddle/load/record');

/** @typedef {import('heddle/load/schedule').Stage} Stage */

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
 * @property {string} script
 */

/**
 * The whole test, before it is split. Times are in milliseconds.
 * @typedef {object} Load
 * @property {boolean} isOpen whether levels are arrivals a millisecond, rather than users
 * @property {number} level at the start
 * @property {Stage[]} stages
 * @property {number} users the most at once
 * @property {number | undefined} iterations
 * @property {number} duration
 * @property {string} description
 */

/** @typedef {ReturnType<typeof makePlan>} Plan */
/** @typedef {Plan['userSettings']} UserSettings */

const MAX_USERS = 1_000_000;
const DEFAULT_MAX_USERS = 10_000;
const MAX_ITERATIONS = 2_000_000_000;
/** As k6's maxDuration. */
const DEFAULT_ITERATIONS_TIME = 600_000;
const MAX_RATE = 100_000_000;
const MAX_STAGES = 1000;
const DAY = 86_400_000;
const LONGEST_TIME = 365 * DAY;
/** @type {Record<string, number>} */
const UNITS = { d: DAY, h: 3_600_000, m: 60_000, s: 1000, ms: 1 };

const OPTIONS = [
  'vus',
  'duration',
  'iterations',
  'stages',
  'rate',
  'timeUnit',
  'maxVUs',
  'thresholds',
  'tags',
  'gracefulStop',
  'requestTimeout',
  'setupTimeout',
  'teardownTimeout',
  'noCookiesReset',
  'noVUConnectionReuse',
  'insecureSkipTLSVerify',
  'summaryTrendStats',
];
/** What to do about some of k6's other options. */
const ADVICE = new Map([
  ['scenarios', 'A test has one scenario: put vus, stages, rate, timeUnit and maxVUs in the options themselves.'],
  ['startRate', 'With stages, rate is the rate at the start.'],
  ['preAllocatedVUs', 'Users are made as they are needed, up to maxVUs.'],
  ['rps', 'Use rate, which counts iterations.'],
  ['noConnectionReuse', 'noVUConnectionReuse closes connections after each iteration.'],
  ['maxDuration', 'With iterations, duration is the longest that the test may take.'],
]);

class PlanError extends Error {}

/** @param {string} name @param {string} expected @param {unknown} value */
const refuse = (name, expected, value) =>
  new PlanError(`${name} must be ${expected}, not ${inspect(value, { depth: 1 })}`);

/** @param {unknown} value @param {string} name @param {string[]} [keys] all that it may have */
function toObject(value, name, keys) {
  if (!isRecord(value)) throw refuse(name, 'a plain object', value);
  const unknown = keys && Object.keys(value).find((key) => !keys.includes(key));
  if (keys === undefined || unknown === undefined) return /** @type {Record<string, unknown>} */ (value);
  const closest = binding('load').closest(unknown, keys);
  const advice =
    (keys === OPTIONS && ADVICE.get(unknown)) ||
    (closest ? `Did you mean ${closest}?` : `It may have ${keys.join(', ')}.`);
  throw new PlanError(`${name} has an unknown key, ${inspect(unknown)}. ${advice}`);
}

/** @param {unknown} value @param {string} name @returns {unknown[]} */
function toList(value, name) {
  if (!Array.isArray(value)) throw refuse(name, 'an array', value);
  return Array.from(value);
}

/** @param {unknown} value @param {string} name */
function toBoolean(value, name) {
  if (typeof value !== 'boolean') throw refuse(name, 'true or false', value);
  return value;
}

/** @param {unknown} value @param {string} name */
function toText(value, name) {
  if (typeof value !== 'string') throw refuse(name, 'a string', value);
  return value.toWellFormed();
}

/** Digits in a string will do, since they often come from the environment. @param {unknown} value */
const numberIn = (value) =>
  typeof value === 'number' || (typeof value === 'string' && /^[\d.]+$/.test(value)) ? +value : NaN;

/** @param {unknown} value @param {string} name @param {number} least @param {number} most */
function toCount(value, name, least, most) {
  const count = numberIn(value);
  if (!Number.isInteger(count) || count < least || count > most)
    throw refuse(name, `a whole number from ${least} to ${most}`, value);
  return count;
}

/** @param {unknown} value @param {string} name */
function toRate(value, name) {
  const rate = numberIn(value);
  if (!(rate >= 0 && rate <= MAX_RATE)) throw refuse(name, `a number from 0 to ${MAX_RATE}`, value);
  return rate;
}

/** As in k6, a number is milliseconds. In a string it needs its unit. @param {unknown} value @param {string} name */
function toTime(value, name, least = 0) {
  let time = typeof value === 'number' ? value : NaN;
  if (typeof value === 'string' && value !== '') {
    time = 0;
    const rest = value.replace(/(\d+(?:\.\d+)?|\.\d+)(ms|[dhms])|^0$/gy, (_, amount, unit) => {
      time += amount === undefined ? 0 : amount * UNITS[unit];
      return '';
    });
    if (rest !== '') time = NaN;
  }
  if (!(time >= least && time <= LONGEST_TIME))
    throw refuse(name, `a time from ${least}ms to 365d, such as 30s or 1h15m`, value);
  return time;
}

/** @param {number} time */
function showTime(time) {
  if (time < 1000) return `${+time.toFixed(3)}ms`;
  const parts = {
    h: Math.floor(time / UNITS.h),
    m: Math.floor(time / UNITS.m) % 60,
    s: +((time % UNITS.m) / 1000).toFixed(3),
  };
  return Object.entries(parts)
    .map(([unit, amount]) => (amount > 0 ? amount + unit : ''))
    .join('');
}

/** @param {number} count @param {string} noun */
const plural = (count, noun) => `${count} ${noun}${count === 1 ? '' : 's'}`;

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
 * A flag that says how long the test is replaces all options that do.
 * @param {Record<string, unknown>} options
 * @param {Flags} flags
 */
function applyFlags(options, flags) {
  const stages = flags.stages.length > 0 ? flags.stages.map(([duration, target]) => ({ duration, target })) : undefined;
  const length = { duration: flags.duration ?? undefined, iterations: flags.iterations ?? undefined, stages };
  const merged = { ...options };
  if (Object.values(length).some((value) => value !== undefined)) {
    Object.assign(merged, length);
  } else if (flags.rate !== null && options.rate === undefined && options.stages !== undefined) {
    throw new PlanError("the script's stages count users, so --rate needs its own --duration, --iterations or --stage");
  }
  if (flags.vus !== null) Object.assign(merged, { vus: flags.vus, maxVUs: undefined });
  if (flags.maxVUs !== null) merged.maxVUs = flags.maxVUs;
  if (flags.rate !== null) Object.assign(merged, { rate: flags.rate, timeUnit: undefined });
  return merged;
}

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

/** @param {unknown} exported the script's `options` @param {Flags} flags */
function makePlan(exported, flags) {
  const options = applyFlags(toObject(exported ?? {}, 'options', OPTIONS), flags);
  const duration = options.duration === undefined ? undefined : toTime(options.duration, 'duration', 1);
  const iterations =
    options.iterations === undefined ? undefined : toCount(options.iterations, 'iterations', 1, MAX_ITERATIONS);
  if (options.stages !== undefined && (duration ?? iterations) !== undefined) {
    throw new PlanError('stages cannot be combined with duration or iterations');
  }
  const tags = [...Object.entries(toObject(options.tags ?? {}, 'tags')), ...flags.tags];
  const trendStats = options.summaryTrendStats ?? ['avg', 'min', 'med', 'max', 'p(90)', 'p(95)', 'p(99)'];
  return {
    ...(options.rate === undefined ? closedLoad : openLoad)(options, duration, iterations),
    thresholds: toThresholds(options.thresholds ?? {}),
    trendStats: toList(trendStats, 'summaryTrendStats').map((name) => toText(name, 'each of summaryTrendStats')),
    tags: Object.fromEntries(tags.map(([name, value]) => [name, `${value}`])),
    gracefulStop: toTime(options.gracefulStop ?? '30s', 'gracefulStop'),
    setupTimeout: toTime(options.setupTimeout ?? '60s', 'setupTimeout', 1),
    teardownTimeout: toTime(options.teardownTimeout ?? '60s', 'teardownTimeout', 1),
    userSettings: {
      requestTimeout: toTime(options.requestTimeout ?? '60s', 'requestTimeout', 1),
      keepsCookies: toBoolean(options.noCookiesReset ?? true, 'noCookiesReset'),
      keepsConnections: !toBoolean(options.noVUConnectionReuse ?? false, 'noVUConnectionReuse'),
      skipsVerification: toBoolean(options.insecureSkipTLSVerify ?? false, 'insecureSkipTLSVerify'),
    },
    startAt: flags.startAt === null ? undefined : toInstant(flags.startAt),
  };
}

module.exports = { makePlan, toTime, PlanError };
