// Turns a browser's recording into the statements of an iteration. Scripts get committed, so secrets stay out.

const { randomUUID } = require('node/crypto');
const { URL } = require('node/url');
const { URLSearchParams } = require('web/url/search-params');

/** Any other header may hold a credential, or is the client's own to set. */
const KEPT_HEADERS = new Set(['accept', 'accept-language', 'content-type', 'x-requested-with']);
const SECRET_NAME =
  /pass(?:w|phrase|code)|pwd|secret|token|auth(?!or(?!i))|credential|session|cookie|signature|csrf|xsrf|jwt|assertion|saml|verifier|(?:api|access|private).?key|card.?n|(?:^|[^a-z])(?:pass|key|code|sig|sid|otp|pin|cv[cv]|ticket)$/i;
const SECRET_VALUE = /\beyJ[\w-]+\.[\w-]+\.|^(?:Bearer|Basic) /;
const SHORTEST_SECRET = 8;
const SHORTEST_PAUSE_MILLISECONDS = 500;
const LONGEST_PAUSE_SECONDS = 30;

/** JSON is JavaScript, whatever the text. @param {unknown} value */
const literal = (value) => JSON.stringify(value);

class Secrets {
  /** The environment variables that the script reads. @type {Set<string>} */
  variables = new Set();
  /** Values of cookies and credentials, which may turn up under any name. @type {Set<string>} */
  #known = new Set();
  /** Encloses a variable's name in a text until that is made into code. It needs no escaping anywhere. */
  #mark = `x${randomUUID().replaceAll('-', '')}x`;

  /** @param {any[]} entries */
  constructor(entries) {
    for (const message of entries.flatMap(({ request, response }) => [request, response ?? {}])) {
      const headers = (message.headers ?? []).filter((/** @type {any} */ { name }) => SECRET_NAME.test(name));
      for (const { value } of [...headers, ...(message.cookies ?? [])]) {
        for (const part of `${value}`.split(/; ?/)) this.#known.add(part.replace(/^[\w.-]+[= ](?=[^=])/, ''));
      }
    }
  }

  /** The value, or what stands for it. @template T @param {string} name @param {T} value */
  hide(name, value) {
    const text = `${value}`;
    const isSecret =
      SECRET_NAME.test(name) || SECRET_VALUE.test(text) || (text.length >= SHORTEST_SECRET && this.#known.has(text));
    if (!isSecret || text === '') return value;
    const variable = `HAR_${name.toUpperCase().replace(/[^A-Z\d]/g, '_')}`;
    this.variables.add(variable);
    return this.#mark + variable + this.#mark;
  }

  /** @param {string} query */
  hideInQuery(query) {
    return query.replace(/[^&]+/g, (pair) => {
      const [[name, value] = ['', '']] = /** @type {any} */ (new URLSearchParams(pair));
      const hidden = this.hide(name, value);
      return hidden === value ? pair : `${pair.split('=', 1)[0]}=${hidden}`;
    });
  }

  /** An expression for the text. @param {string} text @param {string} escape names the function for what is put in */
  toCode(text, escape) {
    const parts = text
      .split(this.#mark)
      .map((part, index) => (index % 2 ? `${escape}(process.env.${part})` : literal(part)));
    return parts.filter((part, index) => index === 0 || part !== '""').join(' + ');
  }
}

/** An expression, or nothing if credentials could not be told from the rest. @param {any} posted @param {Secrets} secrets */
function bodyOf({ mimeType, text, params = [] }, secrets) {
  if (/x-www-form-urlencoded/i.test(mimeType)) {
    const form = text || `${new URLSearchParams(params.map((/** @type {any} */ it) => [it.name, it.value ?? '']))}`;
    return secrets.toCode(secrets.hideInQuery(form), 'encodeURIComponent');
  }
  try {
    /** @type {(name: string, value: any, context?: any) => unknown} */
    const hide = (name, value, { source }) => {
      const isScalar = typeof value === 'string' || typeof value === 'number';
      const hidden =
        isScalar || (value && value !== true && SECRET_NAME.test(name)) ? secrets.hide(name, value) : value;
      // A long id would lose digits as a number.
      return typeof hidden === 'number' ? /** @type {any} */ (JSON).rawJSON(source) : hidden;
    };
    return secrets.toCode(JSON.stringify(JSON.parse(text, hide)), 'inJson');
  } catch {
    return undefined;
  }
}

/** @param {any} entry @param {Secrets} secrets */
function statementsOf({ request, response }, secrets) {
  const { origin, pathname, search } = new URL(request.url);
  const path = pathname.replace(/;[^/=]*=[^/]*/g, '').replace(/[^/]+/g, (segment) => secrets.hide('path', segment));
  const url = origin + path + (search && `?${secrets.hideInQuery(search.slice(1))}`);
  const headers = (request.headers ?? [])
    .map((/** @type {any} */ { name, value }) => [`${name}`.toLowerCase(), `${value}`])
    .filter((/** @type {string[]} */ [name]) => KEPT_HEADERS.has(name));
  const type = request.postData?.mimeType;
  // Without it, fetch would call the body plain text.
  if (type && !headers.some((/** @type {string[]} */ [name]) => name === 'content-type'))
    headers.push(['content-type', `${type}`]);
  const status = Math.trunc(Number(response?.status)) || 0;
  const lines = [];
  const options = request.method === 'GET' ? [] : [`method: ${literal(`${request.method}`)}`];
  if (headers.length > 0) options.push(`headers: ${literal(Object.fromEntries(headers))}`);
  if (request.postData && !['GET', 'HEAD'].includes(request.method)) {
    const body = bodyOf(request.postData, secrets);
    if (body === undefined)
      lines.push('// The body was neither JSON nor a form, and may have held credentials. Add it here.');
    else options.push(`body: ${body}`);
  }
  // The recording has the next hop as a request of its own.
  if (status >= 300 && status < 400) options.push("redirect: 'manual'");
  if (status >= 400) options.push(`responseCallback: expectedStatuses(${status})`);
  const init = options.length === 0 ? '' : `, {\n${options.map((option) => `    ${option},\n`).join('')}  }`;
  lines.push(`response = await fetch(${secrets.toCode(url, 'encodeURIComponent')}${init});`);
  // Without the browser's cache, a 304 is a 200.
  const wanted = status === 304 ? 200 : status;
  if (wanted > 0) lines.push(`check(response, { 'is ${wanted}': (r) => r.status === ${wanted} });`);
  return lines;
}

/** @param {string} text of a HAR file */
function readHar(text) {
  const all = JSON.parse(text)?.log?.entries;
  if (!Array.isArray(all)) throw new Error('it has no log.entries');
  const broken = all.findIndex(
    (entry) => !URL.canParse(entry?.request?.url) || typeof entry.request.method !== 'string',
  );
  if (broken >= 0) throw new Error(`entry ${broken + 1} lacks a valid request.url or request.method`);
  const startOf = (/** @type {any} */ entry) => Date.parse(entry.startedDateTime);
  const entries = all.filter(({ request }) => /^https?:/i.test(request.url)).sort((a, b) => startOf(a) - startOf(b));
  if (entries.length === 0) throw new Error('it has no HTTP requests');
  // Load must not go to the third parties that a page happens to use.
  const hostOf = (/** @type {any} */ entry) => new URL(entry.request.url).hostname;
  const site = `.${hostOf(entries[0]).replace(/^www\./, '')}`;
  const isOwn = (/** @type {any} */ entry) => `.${hostOf(entry)}`.endsWith(site);
  const secrets = new Secrets(all);
  const lines = ['let response;'];
  let lastEnd = NaN;
  for (const entry of entries.filter(isOwn)) {
    const pause = startOf(entry) - lastEnd;
    if (pause >= SHORTEST_PAUSE_MILLISECONDS)
      lines.push(`await sleep(${Math.min(+(pause / 1000).toFixed(1), LONGEST_PAUSE_SECONDS)});`);
    lines.push(...statementsOf(entry, secrets));
    lastEnd = Math.max(lastEnd || 0, startOf(entry) + (+entry.time || 0));
  }
  return {
    lines,
    variables: [...secrets.variables],
    otherHosts: [...new Set(entries.filter((it) => !isOwn(it)).map(hostOf))],
  };
}

module.exports = { readHar };
