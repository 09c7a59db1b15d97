// Reads k6's options from the four places that may set them. Each gives an object in the shape of a script's `options`.

const { PlanError, refuse, toObject } = require('heddle/load/option-values');

/** @typedef {import('heddle/load/plan').Flags} Flags */
/** @typedef {Record<string, any>} Options */
/** @typedef {(text: string, name: string) => unknown} Parser */

/** @type {Parser} */
const text = (value) => value;
/** @param {string} value */
const list = (value) => value.split(',').flatMap((item) => item.trim() || []);

/** @type {Parser} */
function flag(value, name) {
  if (!/^(?:true|false|t|f|1|0)$/i.test(value)) throw refuse(name, 'true or false', value);
  return /^[t1]/i.test(value);
}

/** @type {Parser} */
function count(value, name) {
  if (!/^\d+$/.test(value)) throw refuse(name, 'a whole number', value);
  return +value;
}

/** @param {string} separator @returns {(text: string, name: string) => [string, string][]} */
const pairs = (separator) => (value, name) =>
  list(value).map((pair) => {
    const at = pair.indexOf(separator);
    if (at < 0) throw refuse(name, `a list of pairs joined by ${separator}`, value);
    return [pair.slice(0, at), pair.slice(at + 1)];
  });

/** @param {string} separator @returns {Parser} */
const record = (separator) => (value, name) => Object.fromEntries(pairs(separator)(value, name));
/** @type {Parser} */
const stages = (value, name) => pairs(':')(value, name).map(([duration, target]) => ({ duration, target }));

/** @type {Parser} */
function json(value, name) {
  try {
    return JSON.parse(value);
  } catch {
    throw new PlanError(`${name} must be JSON`);
  }
}

/** How to read each option from its variable, which is `K6_` and its name in capitals unless it is given here. */
const VARIABLES = /** @type {[option: string, parse: Parser, variable?: string][]} */ ([
  ['batch', count],
  ['batchPerHost', count],
  ['blacklistIPs', list, 'BLACKLIST_IPS'],
  ['blockHostnames', list],
  ['consoleOutput', text],
  ['discardResponseBodies', flag],
  ['dns', record('=')],
  ['duration', text],
  ['httpDebug', text],
  ['insecureSkipTLSVerify', flag, 'INSECURE_SKIP_TLS_VERIFY'],
  ['iterations', count],
  ['linger', flag],
  ['localIPs', text, 'LOCAL_IPS'],
  ['maxRedirects', count],
  ['metricSamplesBufferSize', count],
  ['minIterationDuration', text],
  ['noConnectionReuse', flag],
  ['noCookiesReset', flag],
  ['noSetup', flag],
  ['noTeardown', flag],
  ['noUsageReport', flag],
  ['noVUConnectionReuse', flag, 'NO_VU_CONNECTION_REUSE'],
  ['out', list],
  ['paused', flag],
  ['rps', count],
  ['setupTimeout', text],
  ['stages', stages],
  ['summaryTimeUnit', text],
  ['summaryTrendStats', list],
  ['systemTags', list],
  ['tags', record(':')],
  ['teardownTimeout', text],
  ['throw', flag],
  ['tlsAuth', json, 'TLSAUTH'],
  ['tlsCipherSuites', list],
  ['userAgent', text],
  ['vus', count],
  ['webDashboard', flag],
]);
/** These are about the process, so neither a script nor a config file sets them. */
const RUNTIME_VARIABLES = /** @type {typeof VARIABLES} */ ([
  ['compatibilityMode', text],
  ['includeSystemEnvVars', flag],
  ['logFormat', text],
  ['logOutput', text],
  ['noColor', (value) => value !== ''],
  ['noSummary', flag],
  ['noThresholds', flag],
  ['secretSource', list],
  ['summaryExport', text],
  ['summaryMode', text],
  ['tracesOutput', text],
  ['type', text],
  ['webDashboardExport', text],
]);

const NOT_IN_SCRIPTS = ['consoleOutput', 'linger', 'localIPs', 'noUsageReport', 'out', 'webDashboard'];
const CONFIG_KEYS = [
  ...VARIABLES.map(([name]) => name),
  ...['cloud', 'collectors', 'executionSegment', 'executionSegmentSequence', 'ext', 'scenarios'],
  ...['hosts', 'thresholds', 'tlsVersion'],
];
const SCRIPT_KEYS = CONFIG_KEYS.filter((name) => !NOT_IN_SCRIPTS.includes(name));

/**
 * As k6 reads an object: its keys match in any case, and null is no value.
 * @param {unknown} value @param {string} name @param {string[]} keys
 * @param {(key: string, value: unknown) => void} [onUnknown]
 * @returns {Options}
 */
function pick(value, name, keys, onUnknown) {
  /** @type {Options} */
  const picked = {};
  for (const [given, member] of Object.entries(toObject(value, name))) {
    const key = keys.find((known) => known.toLowerCase() === given.toLowerCase());
    if (key === undefined) onUnknown?.(given, member);
    else if (member !== null) picked[key] = member;
  }
  return picked;
}

/** @param {string} place @param {string[]} keys @param {string[]} warnings */
const warnOfUnknown = (place, keys, warnings) => (/** @type {string} */ key) => {
  const closest = binding('load').closest(key, keys);
  const hint = closest ? ` Did you mean ${closest}?` : '';
  warnings.push(`${place} has ${JSON.stringify(key)}, which k6 does not know there, so it is ignored.${hint}`);
};

/** @param {unknown} exported @param {string[]} warnings */
function fromScript(exported, warnings) {
  const copy = JSON.parse(JSON.stringify(exported ?? {}) ?? '0');
  return pick(copy, 'options', SCRIPT_KEYS, warnOfUnknown('options', SCRIPT_KEYS, warnings));
}

/** @param {string | undefined} given @param {Record<string, string | undefined>} env @param {string[]} warnings */
function fromConfigFile(given, env, warnings) {
  const named = given ?? (env.K6_CONFIG || undefined);
  const path = named ?? `${env.XDG_CONFIG_HOME || `${env.HOME}/.config`}/k6/config.json`;
  const { existsSync, readFileSync } = /** @type {any} */ (require('node/fs'));
  if (named === undefined && !existsSync(path)) return {};
  let config;
  try {
    config = JSON.parse(new (require('web/encoding').TextDecoder)().decode(readFileSync(path)));
  } catch (/** @type {any} */ error) {
    throw new PlanError(`cannot read the config file ${path}: ${error.message}`);
  }
  return pick(config, path, CONFIG_KEYS, warnOfUnknown(path, CONFIG_KEYS, warnings));
}

/** @param {Record<string, string | undefined>} env @returns {Options} */
function fromVariables(env) {
  /** @type {Options} */
  const options = {};
  for (const [option, parse, suffix] of [...VARIABLES, ...RUNTIME_VARIABLES]) {
    const name = `K6_${suffix ?? option.replace(/[A-Z]/g, '_$&').toUpperCase()}`;
    const value = env[name];
    if (value) options[option] = parse(value, name);
  }
  return options;
}

/** @param {Flags} flags @returns {Options} */
function fromFlags({ vus, duration, iterations, stages: ramp, tags, out, noSummary, k6 }) {
  const all = {
    ...k6,
    dns: k6.dns && record('=')(k6.dns, '--dns'),
    vus,
    duration,
    iterations,
    stages: ramp.length > 0 ? ramp.map(([time, target]) => ({ duration: time, target })) : null,
    tags: tags.length > 0 ? Object.fromEntries(tags) : null,
    out: out.length > 0 ? out : null,
    noSummary: noSummary || null,
  };
  return Object.fromEntries(Object.entries(all).filter(([, value]) => value !== null && value !== undefined));
}

module.exports = { fromConfigFile, fromFlags, fromScript, fromVariables, pick };
