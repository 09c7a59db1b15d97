// https://nodejs.org/api/url.html

const { lazyProperty } = require('core/lazy');
const { URL, parseHref } = require('web/url');

/** @typedef {import('web/url').URL} WebUrl */

const errors = () => require('base/errors');
const legacy = () => require('node/internal/legacy-url');

/** As in Node, another library's URL will do. @param {any} value @returns {value is WebUrl} */
const looksLikeUrl = (value) =>
  Boolean(value?.href && value.protocol && value.auth === undefined && value.path === undefined);

/** @param {unknown} input */
function toFileUrl(input) {
  const url = typeof input === 'string' ? new URL(input) : input;
  if (!looksLikeUrl(url)) throw errors().invalidType('path', 'of type string or an instance of URL', input);
  if (url.protocol !== 'file:') {
    throw errors().nodeError(TypeError, 'ERR_INVALID_URL_SCHEME', 'The URL must be of scheme file');
  }
  return url;
}

/** @param {string} reason */
const badFilePath = (reason) => errors().nodeError(TypeError, 'ERR_INVALID_FILE_URL_PATH', `File URL path ${reason}`);

/** Still percent-encoded. @param {WebUrl} url */
function windowsPathOf({ hostname, pathname }) {
  if (/%2f|%5c/i.test(pathname)) throw badFilePath('must not include encoded \\ or / characters');
  const path = pathname.replaceAll('/', '\\');
  if (hostname !== '') return `\\\\${domainToUnicode(hostname)}${path}`;
  if (!/^\\[a-z]:/i.test(path)) throw badFilePath('must be absolute');
  return path.slice(1);
}

/** Still percent-encoded. @param {WebUrl} url */
function posixPathOf({ hostname, pathname }) {
  if (hostname !== '') {
    throw errors().nodeError(
      TypeError,
      'ERR_INVALID_FILE_URL_HOST',
      'File URL host must be "localhost" or empty on linux',
    );
  }
  if (pathname.includes('%') && /%2f/i.test(pathname)) throw badFilePath('must not include encoded / characters');
  return pathname;
}

/** @typedef {{ windows?: boolean }} PathOptions */

/** @param {unknown} url @param {PathOptions} [options] */
const encodedPathOf = (url, options) => (options?.windows ? windowsPathOf : posixPathOf)(toFileUrl(url));

/** @param {unknown} url @param {PathOptions} [options] */
const fileURLToPath = (url, options) => decodeURIComponent(encodedPathOf(url, options));

/** @param {unknown} url @param {PathOptions} [options] */
const fileURLToPathBuffer = (url, options) => require('node/querystring').unescapeBuffer(encodedPathOf(url, options));

/** What the URL parser would drop or misread, and what Node escapes beyond that. @param {string} path */
const escapePath = (path) =>
  path.replace(/[^!-\uffff]|[#%?[\\\]^|~]/g, (character) =>
    character === '~' ? '%7E' : encodeURIComponent(character),
  );

/** @param {string} path @param {PathOptions} [options] */
function pathToFileURL(path, options) {
  if (typeof path !== 'string') throw errors().invalidType('path', 'of type string', path);
  if (!options?.windows) {
    const absolute = require('node/path').resolve(path);
    return new URL(`file://${escapePath(absolute)}${path.endsWith('/') && absolute !== '/' ? '/' : ''}`);
  }
  const plain = path.replace(/^\\\\\?\\(UNC\\)?/, (_, isShare) => (isShare ? '\\\\' : ''));
  const share = /^\\\\([^\\]*)(.*)/s.exec(plain);
  if (share && (!share[1] || !share[2])) throw errors().invalidValue('path', path, 'lacks the server or the share');
  const absolute = (share?.[2] ?? `/${require('node/path/win32').resolve(plain)}`).replaceAll('\\', '/');
  const slash = /[\\/]$/.test(path) && !absolute.endsWith('/') ? '/' : '';
  return new URL(`file://${share?.[1] ?? ''}${escapePath(absolute)}${slash}`);
}

/** Empty if the domain is invalid. @param {unknown} domain */
function domainToASCII(domain) {
  if (arguments.length === 0) {
    throw errors().nodeError(TypeError, 'ERR_MISSING_ARGS', 'The "domain" argument must be specified');
  }
  const href = /[:@]/.test(`${domain}`.replace(/^\[.*\]$/, '')) ? null : parseHref(`http://${domain}`);
  return href === null ? '' : new URL(href).hostname;
}

/** @param {[domain?: unknown]} args */
const domainToUnicode = (...args) => binding('url').domainToUnicode(Reflect.apply(domainToASCII, undefined, args));

/** @param {WebUrl} url */
function urlToHttpOptions(url) {
  errors().checkType(url, 'object', 'url');
  const { protocol, hostname, hash, search, pathname, href, port, username, password } = url;
  /** @type {Record<string, any>} */
  const options = {
    ...url,
    protocol,
    hostname: hostname?.startsWith('[') ? hostname.slice(1, -1) : hostname,
    hash,
    search,
    pathname,
    path: `${pathname ?? ''}${search ?? ''}`,
    href,
  };
  if (port !== '') options.port = Number(port);
  if (username || password) options.auth = `${decodeURIComponent(username)}:${decodeURIComponent(password)}`;
  // An object that starts with no prototype is in V8's slow form, and each request copies this one.
  return Object.setPrototypeOf(options, null);
}

/**
 * @param {unknown} url
 * @param {{ auth?: unknown, fragment?: unknown, search?: unknown, unicode?: unknown }} [options]
 */
function format(url, options) {
  if (!(url instanceof URL)) return legacy().format(url);
  if (options) errors().checkType(options, 'object', 'options');
  const copy = new URL(url);
  if (!(options?.auth ?? true)) copy.username = copy.password = '';
  if (!(options?.fragment ?? true)) copy.hash = '';
  if (!(options?.search ?? true)) copy.search = '';
  const { href, hostname, host, pathname } = copy;
  if (!options?.unicode || hostname === '') return href;
  const start = href.split(/[?#]/, 1)[0].length - pathname.length - host.length;
  return href.slice(0, start) + binding('url').domainToUnicode(hostname) + href.slice(start + hostname.length);
}

module.exports = {
  URL,
  format,
  domainToASCII,
  domainToUnicode,
  fileURLToPath,
  fileURLToPathBuffer,
  pathToFileURL,
  urlToHttpOptions,
};
lazyProperty(module.exports, 'URLSearchParams', () => require('web/url/search-params').URLSearchParams);
lazyProperty(module.exports, 'URLPattern', () => require('web/url-pattern').URLPattern);
for (const name of /** @type {const} */ (['Url', 'parse', 'resolve', 'resolveObject'])) {
  lazyProperty(module.exports, name, () => legacy()[name]);
}
