// Combines the options of a k6 script with its config file, K6_ variables and flags, as k6 does.

const { connectionSettingsOf, requestSettingsOf } = require('heddle/k6/network-settings');
const { fromConfigFile, fromFlags, fromScript, fromVariables, pick } = require('heddle/k6/option-sources');
const { scenariosOf, toStages, withUnit } = require('heddle/k6/scenario-options');
const { PlanError, toChoice, toList, toObject, toText, toTime } = require('heddle/load/option-values');
const { K6_SETTINGS } = require('heddle/load/plan');
const process = require('node/process');

/** @typedef {import('heddle/load/plan').Flags} Flags */
/** @typedef {import('heddle/k6/option-sources').Options} Options */
/** @typedef {ReturnType<typeof settingsOf>} K6Settings */

/** The release whose behaviour heddle follows. cli/src/k6.rs prints it too. */
const K6_VERSION = '1.2.3';
const USER_AGENT = `Grafana k6/${K6_VERSION}`;
const LENGTHS = ['duration', 'iterations', 'stages', 'scenarios'];
const TREND_STATS = ['avg', 'min', 'med', 'max', 'p(90)', 'p(95)'];
const SYSTEM_TAGS = [
  ...['check', 'error', 'error_code', 'expected_response', 'group', 'method', 'name', 'proto', 'scenario', 'service'],
  ...['status', 'subproto', 'tls_version', 'url'],
];
/** k6 sets these only on request, and heddle never does. */
const ABSENT_TAGS = ['vu', 'iter', 'ip', 'ocsp_status'];

/** @type {[isAsked: (options: Options) => unknown, refusal: string][]} */
const REFUSALS = [
  [
    (it) => it.paused,
    "paused needs k6's REST API, which heddle lacks. To start several processes together, use --start-at.",
  ],
  [(it) => it.localIPs, 'localIPs (--local-ips) is not supported. Run a shard on each address.'],
  [(it) => it.secretSource?.length, '--secret-source is not supported. Pass secrets in environment variables.'],
  [(it) => (it.tracesOutput ?? 'none') !== 'none', '--traces-output is not supported: heddle makes no traces.'],
  [(it) => (it.type ?? 'js') !== 'js', '--type takes only js. Unpack an archive, and run its script.'],
];

/** A source that says how long the test is replaces all that the earlier ones say of that. @param {Options[]} sources */
function merge(sources) {
  /** @type {Options} */
  const merged = {};
  for (const { dns = {}, ...source } of sources) {
    if (LENGTHS.some((name) => name in source)) for (const name of LENGTHS) delete merged[name];
    Object.assign(merged, source, { dns: { ...merged.dns, ...pick(dns, 'dns', ['ttl', 'select', 'policy']) } });
  }
  return merged;
}

/** What the script sees in `__ENV`. It is needed before the script has given its options. @param {Flags} flags */
function envOf(flags) {
  const isWhole = flags.k6.includeSystemEnvVars ?? !/^[f0]/i.test(process.env.K6_INCLUDE_SYSTEM_ENV_VARS ?? '');
  return /** @type {Record<string, string>} */ ({ ...(isWhole && process.env), ...Object.fromEntries(flags.env) });
}

/** @param {string} text such as 1/4, 25% or 0.25 */
function toFraction(text) {
  const [, top, percent, bottom = 1] = /^\s*([\d.]+)(?:(%)|\/(\d+))?\s*$/.exec(text) ?? [];
  return +top / (percent ? 100 : +bottom);
}

/** @param {Options} options @returns {[index: number, count: number] | undefined} */
function shardOf({ executionSegment }) {
  if (executionSegment === undefined || executionSegment === '') return undefined;
  const [to, from = 0] = toText(executionSegment, 'executionSegment').split(':').map(toFraction).reverse();
  const [index, count] = [from / (to - from), 1 / (to - from)];
  const isWhole = (/** @type {number} */ number) => Math.abs(number - Math.round(number)) < 1e-6;
  if (!(isWhole(index) && isWhole(count) && from < to && to <= 1 && count <= 10_000))
    throw new PlanError(
      `executionSegment must be one of several equal parts, such as 1/4:2/4, not ${executionSegment}`,
    );
  return [Math.round(index), Math.round(count)];
}

/** @param {unknown} thresholds */
function toThresholds(thresholds) {
  /** @param {unknown} item */
  function toThreshold(item) {
    if (typeof item === 'string') return item;
    const entry = pick(item, 'a threshold', ['threshold', 'abortOnFail', 'delayAbortEval']);
    return { ...entry, delayAbortEval: withUnit(entry.delayAbortEval) };
  }
  const entries = Object.entries(toObject(thresholds, 'thresholds'));
  return Object.fromEntries(entries.map(([key, list]) => [key, [list ?? []].flat().map(toThreshold)]));
}

/** The system tags that samples must not have. @param {Options} options */
function hiddenTagsOf({ systemTags, out = [], thresholds = {} }) {
  const wanted = toList(systemTags, 'systemTags');
  const isUsed = (/** @type {string} */ tag) =>
    out.length > 0 || Object.keys(thresholds).some((key) => new RegExp(`[{,]\\s*${tag}\\s*:`).test(key));
  const absent = ABSENT_TAGS.find((tag) => wanted.includes(tag) && isUsed(tag));
  if (absent !== undefined) throw new PlanError(`systemTags has ${absent}, which heddle does not set. Remove it.`);
  return SYSTEM_TAGS.filter((tag) => !wanted.includes(tag));
}

/** @param {Options} options */
function logOf({ logOutput = 'stderr', logFormat = '', consoleOutput, verbose = false }) {
  const file = /^file=([^,]+)$/.exec(logOutput)?.[1];
  if (file === undefined && !['stderr', 'stdout', 'none'].includes(logOutput))
    throw new PlanError(`--log-output takes stderr, stdout, none or file=PATH, not ${logOutput.split('=')[0]}`);
  const path = consoleOutput || file;
  return {
    to: path ? /** @type {string} */ (require('node/path').resolve(path)) : /** @type {string} */ (logOutput),
    format: toChoice(logFormat || 'text', '--log-format', ['text', 'raw', 'json']),
    isVerbose: /** @type {boolean} */ (verbose),
  };
}

/** Where `console` writes. It is needed before the script has given its options. @param {Flags} flags */
const logSettingsOf = (flags) => logOf({ ...fromVariables(process.env), ...flags.k6 });

/** What only a k6 script can ask for. @param {Options} options @param {string[]} warnings */
function settingsOf(options, warnings) {
  const outs = [options.out ?? []].flat().map((out) => toText(out, 'each of out'));
  const out = outs.filter((it) => !/^(?:web-)?dashboard(?:=|$)/.test(it));
  const dashboard = outs.find((it) => !out.includes(it));
  const hasDashboard = options.webDashboard || dashboard !== undefined;
  const page = /[=&](?:export|report)=([^&]+)/.exec(dashboard ?? '')?.[1] ?? options.webDashboardExport;
  if (hasDashboard)
    warnings.push(`there is no live dashboard. ${page ? `${page} will have` : '--html writes'} heddle's report.`);
  if (options.linger) warnings.push('linger is ignored, since there is no REST API to keep open.');
  toChoice(options.compatibilityMode ?? 'base', '--compatibility-mode', ['base', 'extended', 'experimental_enhanced']);
  const mode = toChoice(options.summaryMode ?? 'full', '--summary-mode', ['compact', 'full', 'legacy', 'disabled']);
  return {
    /** For `exec.test.options`. */
    options,
    warnings,
    out,
    shard: shardOf(options),
    minIterationDuration: toTime(withUnit(options.minIterationDuration ?? 0), 'minIterationDuration'),
    requests: requestSettingsOf({ userAgent: USER_AGENT, ...options }),
    connections: connectionSettingsOf(options),
    log: logOf(options),
    /** `Adjustments` in natives/load/src/publish.rs. */
    reporting: {
      skipSummary: options.noSummary === true || mode === 'disabled',
      skipThresholds: options.noThresholds === true,
      noColor: options.noColor === true,
      summaryExport: /** @type {string | undefined} */ (options.summaryExport),
      html: hasDashboard ? /** @type {string | undefined} */ (page) : undefined,
      hiddenTags: hiddenTagsOf({ ...options, out }),
    },
  };
}

/** The load under heddle's own `--rate`, where users are made as they are needed. @param {Options} options @param {Flags} flags */
function pacedLoadOf({ duration, iterations, stages, scenarios }, flags) {
  if (flags.stages.length === 0 && (stages ?? scenarios) !== undefined)
    throw new PlanError(
      "the script's stages or scenarios have their own load, so --rate needs --duration, --iterations or --stage",
    );
  return { vus: flags.vus ?? undefined, duration: withUnit(duration), iterations, stages: stages && toStages(stages) };
}

/**
 * Gives the options for `makePlan(options, flags)`, and `__ENV`. Throws a PlanError.
 * @param {unknown} scriptOptions @param {Flags} flags
 */
function resolveOptions(scriptOptions, flags) {
  /** @type {string[]} */
  const warnings = [];
  const merged = merge([
    { summaryTrendStats: TREND_STATS, systemTags: SYSTEM_TAGS },
    fromConfigFile(flags.k6.config, process.env, warnings),
    fromScript(scriptOptions, warnings),
    fromVariables(process.env),
    fromFlags(flags),
  ]);
  for (const [isAsked, refusal] of REFUSALS) if (isAsked(merged)) throw new PlanError(refusal);
  const load = flags.rate === null ? { scenarios: scenariosOf(merged, warnings) } : pacedLoadOf(merged, flags);
  const { tags, hosts, tlsAuth, insecureSkipTLSVerify, noVUConnectionReuse, discardResponseBodies } = merged;
  const { summaryTrendStats, summaryTimeUnit, noSetup, noTeardown } = merged;
  const options = {
    ...load,
    ...{ tags, hosts, tlsAuth, insecureSkipTLSVerify, noVUConnectionReuse, discardResponseBodies },
    ...{ summaryTrendStats, summaryTimeUnit, noSetup, noTeardown },
    thresholds: toThresholds(merged.thresholds ?? {}),
    setupTimeout: withUnit(merged.setupTimeout),
    teardownTimeout: withUnit(merged.teardownTimeout),
    noCookiesReset: merged.noCookiesReset ?? false,
    userAgent: merged.userAgent ?? USER_AGENT,
    [K6_SETTINGS]: settingsOf({ ...merged, ...('scenarios' in load && load) }, warnings),
  };
  return { options, env: envOf(flags) };
}

module.exports = { envOf, logSettingsOf, resolveOptions };
