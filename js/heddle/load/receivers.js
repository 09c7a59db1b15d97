// Where `--out` sends metrics over HTTP, from the flag and from k6's environment variables.

const { PlanError, toTime } = require('heddle/load/plan');
const { Buffer } = require('node/buffer');
const process = require('node/process');
const { URL } = require('web/url');

/**
 * @typedef {object} Receiver
 * @property {URL} url
 * @property {[string, string][]} headers
 * @property {number} interval in milliseconds
 * @property {boolean} skipsVerification
 * @property {object} encoding `Encoding` in natives/load/src/live/out/mod.rs
 * @property {object} [lastEncoding] for a message after the last figures
 */

const SHORTEST_INTERVAL = 100;
const TREND_STAT = /^(count|sum|min|max|avg|med|p\((100|\d\d?(\.\d+)?)\))$/;

/** The variables with one prefix. One that is never read would silently do nothing, so it is refused. */
class Variables {
  #prefix;
  #unread;

  /** @param {string} prefix */
  constructor(prefix) {
    this.#prefix = prefix;
    const names = Object.keys(process.env).filter((name) => name.startsWith(prefix) && process.env[name]);
    this.#unread = new Set(names.map((name) => name.slice(prefix.length)));
  }

  /** @param {string} name */
  text(name) {
    this.#unread.delete(name);
    return process.env[this.#prefix + name] || undefined;
  }

  /** @param {string} name */
  flag(name) {
    const text = this.text(name) ?? 'false';
    if (!/^(true|false|1|0)$/i.test(text)) throw new PlanError(`${this.#prefix}${name} must be true or false`);
    return /^(true|1)$/i.test(text);
  }

  /** @param {string} name @param {string} fallback */
  interval(name, fallback) {
    return toTime(this.text(name) ?? fallback, this.#prefix + name, SHORTEST_INTERVAL);
  }

  /** @param {string} name @param {string} separator @returns {[string, string][]} */
  pairs(name, separator) {
    return (this.text(name)?.split(',') ?? []).map((pair) => {
      const at = pair.indexOf(separator);
      if (at < 1) throw new PlanError(`${this.#prefix}${name} must be a list of name${separator}value`);
      return [pair.slice(0, at).trim(), pair.slice(at + 1).trim()];
    });
  }

  /** The rest of the name, and the value, of each that begins so. @param {string} start @returns {[string, string][]} */
  family(start) {
    const names = [...this.#unread].filter((name) => name.startsWith(start));
    return names.map((name) => [name.slice(start.length), this.text(name) ?? '']);
  }

  refuseUnread() {
    for (const name of this.#unread) throw new PlanError(`${this.#prefix}${name} is not supported`);
  }
}

/** @param {string} user @param {string} password @returns {[string, string]} */
const basic = (user, password) => ['authorization', `Basic ${Buffer.from(`${user}:${password}`).toString('base64')}`];

/** Moves credentials to a header. @param {string} text @param {string} path for a URL without one */
function locate(text, path) {
  const url = URL.parse(text);
  if (url === null || !/^https?:$/.test(url.protocol))
    throw new PlanError("--out needs a receiver's URL to begin with http:// or https://");
  const [user, password] = [url.username, url.password].map((part) => require('node/querystring').unescape(part));
  url.username = url.password = '';
  if (url.pathname === '/') url.pathname = path;
  return { url, credentials: user || password ? [basic(user, password)] : [] };
}

/** @param {string | undefined} where @returns {Receiver} */
function prometheus(where) {
  const variables = new Variables('K6_PROMETHEUS_RW_');
  const configured = variables.text('SERVER_URL');
  const { url, credentials } = locate(where ?? configured ?? 'http://localhost:9090', '/api/v1/write');
  const [user, password, token] = ['USERNAME', 'PASSWORD', 'BEARER_TOKEN'].map((name) => variables.text(name));
  if (user !== undefined) credentials[0] = basic(user, password ?? '');
  if (token !== undefined) credentials[0] = ['authorization', `Bearer ${token}`];
  const trendStats = [...new Set((variables.text('TREND_STATS') ?? 'p(99)').split(',').map((name) => name.trim()))];
  if (!trendStats.every((name) => TREND_STAT.test(name)))
    throw new PlanError('K6_PROMETHEUS_RW_TREND_STATS may list count, sum, min, max, avg, med and p(N)');
  if (variables.flag('TREND_AS_NATIVE_HISTOGRAM'))
    throw new PlanError('native histograms are not supported: use K6_PROMETHEUS_RW_TREND_STATS');
  /** @type {Receiver} */
  const receiver = {
    url,
    headers: [
      ['content-encoding', 'snappy'],
      ['x-prometheus-remote-write-version', '0.1.0'],
      ...credentials,
      ...variables.pairs('HTTP_HEADERS', ':'),
      ...variables.family('HEADERS_'),
    ],
    interval: variables.interval('PUSH_INTERVAL', '5s'),
    skipsVerification: variables.flag('INSECURE_SKIP_TLS_VERIFY'),
    encoding: { prometheus: { trendStats } },
    lastEncoding: variables.flag('STALE_MARKERS') ? { prometheus: { trendStats, isStale: true } } : undefined,
  };
  variables.refuseUnread();
  return receiver;
}

/** @param {string | undefined} where @returns {Receiver} */
function openTelemetry(where) {
  const variables = new Variables('K6_OTEL_');
  if (
    !['EXPORTER_TYPE', 'EXPORTER_PROTOCOL'].every((name) => /^http(\/protobuf)?$/.test(variables.text(name) ?? 'http'))
  )
    throw new PlanError('OpenTelemetry is sent only over HTTP, which collectors take on port 4318');
  const scheme = variables.flag('HTTP_EXPORTER_INSECURE') ? 'http' : 'https';
  const configured = `${scheme}://${variables.text('HTTP_EXPORTER_ENDPOINT') ?? 'localhost:4318'}`;
  const { url, credentials } = locate(where ?? configured, variables.text('HTTP_EXPORTER_URL_PATH') ?? '/v1/metrics');
  const resource = {
    'service.name': variables.text('SERVICE_NAME') ?? 'k6',
    'service.version': variables.text('SERVICE_VERSION') ?? process.versions.heddle,
  };
  // k6 gathers its samples this often. Here they are always gathered.
  variables.text('FLUSH_INTERVAL');
  const receiver = {
    url,
    headers: [...credentials, ...variables.pairs('HEADERS', '=')],
    interval: variables.interval('EXPORT_INTERVAL', '10s'),
    skipsVerification: variables.flag('TLS_INSECURE_SKIP_VERIFY'),
    encoding: { otlp: { prefix: variables.text('METRIC_PREFIX') ?? '', resource, startedAt: Date.now() } },
  };
  variables.refuseUnread();
  return receiver;
}

const RECEIVERS = new Map([
  ['prometheus-rw', prometheus],
  ['experimental-prometheus-rw', prometheus],
  ['opentelemetry', openTelemetry],
  ['experimental-opentelemetry', openTelemetry],
]);

module.exports = { RECEIVERS };
