// The options as `exec.test.options` shows them: with all of k6's keys, and null for those that nothing has set.

const { freezeDeeply } = require('heddle/k6/freeze');
const { keysOf } = require('heddle/load/scenarios');

const KEYS =
  `paused scenarios executionSegment executionSegmentSequence noSetup setupTimeout noTeardown teardownTimeout rps
  dns maxRedirects userAgent batch batchPerHost httpDebug insecureSkipTLSVerify tlsCipherSuites tlsVersion tlsAuth throw
  thresholds blacklistIPs blockHostnames hosts noConnectionReuse noVUConnectionReuse minIterationDuration ext
  summaryTrendStats summaryTimeUnit systemTags tags metricSamplesBufferSize noCookiesReset discardResponseBodies
  consoleOutput localIPs`.split(/\s+/);

/** @param {string[]} keys @param {Record<string, unknown>} [given] */
const withNulls = (keys, given) => Object.fromEntries(keys.map((key) => [key, given?.[key] ?? null]));

/** @type {unknown} */
let shown;

/** @param {Record<string, any>} options which never change */
function showOptions(options) {
  if (shown !== undefined) return shown;
  const scenarios = Object.entries(options.scenarios ?? {}).map(([name, it]) => [
    name,
    withNulls(keysOf(it.executor), it),
  ]);
  return (shown = freezeDeeply({
    ...withNulls(KEYS, options),
    ...(options.cloud && { cloud: options.cloud }),
    scenarios: Object.fromEntries(scenarios),
    dns: withNulls(['ttl', 'select', 'policy'], options.dns),
  }));
}

module.exports = { showOptions };
