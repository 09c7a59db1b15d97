// url.parse, url.format and url.resolve, which follow RFC 3986 loosely and not the URL standard.

const { checkType, invalidType, nodeError } = require('base/errors');
const querystring = require('node/querystring');

/** Schemes that always have a host, and so "//". */
const SLASHED = /^(?:https?|ftp|gopher|file|wss?):$/;

/** @param {string} text */
const escapeUnsafe = (text) =>
  text.replace(/[\t\n\r "'<>\\^`{|}]/g, (character) => (character === "'" ? '%27' : encodeURIComponent(character)));

/** @param {string} input */
const invalidUrl = (input) => Object.assign(nodeError(TypeError, 'ERR_INVALID_URL', 'Invalid URL'), { input });

/**
 * Fills in the user, host and port, and returns what follows them.
 * @param {Url} url @param {string} rest @param {string} input
 */
function readAuthority(url, rest, input) {
  const end = rest.search(/[/?#]|$/);
  const authority = rest.slice(0, end).replace(/[\t\n\r]/g, '');
  const at = authority.lastIndexOf('@');
  if (at >= 0) url.auth = decodeURIComponent(authority.slice(0, at));
  const hostEnd = at + 1 + authority.slice(at + 1).search(/[ "%';<>\\^`{|}]|$/);
  const host = authority.slice(at + 1, hostEnd);
  const port = /:(\d*)$/.exec(host);
  let hostname = host.slice(0, port?.index).toLowerCase();
  const isAddress = hostname.startsWith('[') && hostname.endsWith(']');
  if (hostname.length > 255) hostname = '';
  if (/[^\0-~]/.test(hostname) && !(hostname = binding('url').domainToAscii(hostname))) throw invalidUrl(input);
  if (isAddress ? /[^\w:.]/.test(hostname.slice(1, -1)) : /[\0- #%/:<>?@[\\\]^|]/.test(hostname)) {
    throw invalidUrl(input);
  }
  url.port = port?.[1] || null;
  url.host = url.port ? `${hostname}:${url.port}` : hostname;
  url.hostname = isAddress ? hostname.slice(1, -1) : hostname;
  const after = authority.slice(hostEnd) + rest.slice(end);
  return isAddress && !after.startsWith('/') ? `/${after}` : after;
}

/** Splits at the first `mark`, which goes with the second half. @param {string} text @param {string} mark */
function splitAt(text, mark) {
  const at = text.indexOf(mark);
  return /** @type {[string, string | null]} */ (at < 0 ? [text, null] : [text.slice(0, at), text.slice(at)]);
}

/** @param {string} text */
function trimControls(text) {
  const isBlank = (/** @type {number} */ code) => code <= 32 || code === 0xa0 || code === 0xfeff;
  let [start, end] = [0, text.length];
  while (start < end && isBlank(text.charCodeAt(start))) start++;
  while (start < end && isBlank(text.charCodeAt(end - 1))) end--;
  return text.slice(start, end);
}

/** RFC 3986, section 5.2.4. A relative path keeps the ".." that it cannot resolve. @param {string} path */
function removeDots(path) {
  const isAbsolute = path.startsWith('/');
  const segments = (isAbsolute ? path.slice(1) : path).split('/');
  const kept = [];
  for (const segment of segments) {
    if (segment === '..' && kept.length > 0 && kept.at(-1) !== '..') kept.pop();
    else if (segment !== '.' && (segment !== '..' || !isAbsolute)) kept.push(segment);
  }
  if (['.', '..'].includes(segments[segments.length - 1])) kept.push('');
  return (isAbsolute ? '/' : '') + kept.join('/');
}

/** It is a function, not a class, since old code calls and extends it as one. @constructor */
function Url() {
  /** @type {string | null} */ this.protocol = null;
  /** @type {boolean | null} */ this.slashes = null;
  /** @type {string | null} */ this.auth = null;
  /** @type {string | null} */ this.host = null;
  /** @type {string | null} */ this.port = null;
  /** @type {string | null} */ this.hostname = null;
  /** @type {string | null} */ this.hash = null;
  /** @type {string | null} */ this.search = null;
  /** @type {string | object | null} */ this.query = null;
  /** @type {string | null} */ this.pathname = null;
  /** @type {string | null} */ this.path = null;
  /** @type {string | null} */ this.href = null;
}

/** @param {Url} url @param {string} input @param {boolean} [parseQuery] @param {boolean} [slashesMeanHost] */
function parseInto(url, input, parseQuery, slashesMeanHost) {
  checkType(input, 'string', 'url');
  let rest = trimControls(input).replace(/^[^?#]*/, (head) => head.replaceAll('\\', '/'));
  const isPlainPath = !slashesMeanHost && /^\/\/?(?!\/)[^\s#@]*$/.test(rest);
  url.protocol = /^[a-z\d.+-]+:/i.exec(rest)?.[0].toLowerCase() ?? null;
  rest = rest.slice(url.protocol?.length);
  const isScript = url.protocol === 'javascript:';
  const isSlashed = SLASHED.test(url.protocol ?? '');
  if (!isScript && rest.startsWith('//') && (url.protocol || slashesMeanHost || /^\/\/[^@/]+@[^@/]/.test(rest))) {
    url.slashes = true;
    rest = readAuthority(url, rest.slice(2), input);
  } else if (url.protocol && !isSlashed && !isScript) {
    rest = readAuthority(url, rest, input);
  }
  if (!isScript && !isPlainPath) rest = escapeUnsafe(rest);
  [rest, url.hash] = splitAt(rest, '#');
  [rest, url.search] = splitAt(rest, '?');
  const query = url.search?.slice(1) ?? null;
  url.query = parseQuery ? querystring.parse(query) : query;
  url.pathname = rest || (isSlashed && url.hostname ? '/' : null);
  url.path = (url.pathname ?? '') + (url.search ?? '') || null;
  url.href = format(url);
  return url;
}

/** @param {any} url @param {boolean} [parseQuery] @param {boolean} [slashesMeanHost] @returns {Url} */
const parse = (url, parseQuery, slashesMeanHost) =>
  url instanceof Url ? url : parseInto(new Url(), url, parseQuery, slashesMeanHost);

/** @param {Url} url */
function authorityOf({ auth, host, hostname, port }) {
  const name = hostname?.includes(':') && !hostname.startsWith('[') ? `[${hostname}]` : hostname;
  const place = host || (name ? name + (port ? `:${port}` : '') : '');
  return place && auth ? `${querystring.escape(auth).replaceAll('%3A', ':')}@${place}` : place;
}

/** @param {string | null | undefined} text @param {string} mark */
const withMark = (text, mark) => (!text ? '' : text.startsWith(mark) ? text : mark + text);

/** @param {any} given @returns {string} */
function format(given) {
  const url = typeof given === 'string' ? parse(given) : given;
  if (url === null || typeof url !== 'object') throw invalidType('urlObject', 'an object or a string', given);
  const protocol = !url.protocol || url.protocol.endsWith(':') ? url.protocol || '' : `${url.protocol}:`;
  const authority = authorityOf(url);
  let path = (url.pathname || '').replace(/[#?]/g, encodeURIComponent);
  const hasHost = url.slashes || (SLASHED.test(protocol) && authority);
  if (hasHost) path = withMark(path, '/');
  const search = withMark(url.search || querystring.stringify(url.query), '?').replaceAll('#', '%23');
  return protocol + (hasHost || protocol === 'file:' ? '//' : '') + authority + path + search + withMark(url.hash, '#');
}

/**
 * RFC 3986, section 5.2.2, in the form that lets a reference repeat its base's scheme.
 * @param {Url} base @param {Url} reference
 */
function join(base, reference) {
  if (reference.protocol && reference.protocol !== base.protocol) return reference;
  if (reference.slashes || reference.host) {
    const auth = reference.auth ?? (reference.protocol && reference.host === base.host ? base.auth : null);
    return { ...reference, protocol: base.protocol, auth, pathname: removeDots(reference.pathname ?? '') };
  }
  const { hash, search, pathname } = reference;
  if (!pathname) return { ...base, search: search ?? base.search, hash };
  // Without slashes, as in mailto:a@b, what was read as the host is the start of the path.
  const isOpaque = !base.slashes && base.host;
  const basePath = (isOpaque ? authorityOf(base) : '') + (base.pathname ?? (base.slashes ? '/' : ''));
  const directory = pathname.startsWith('/') ? '' : basePath.slice(0, basePath.lastIndexOf('/') + 1);
  return {
    ...base,
    ...(isOpaque && { host: null, hostname: null }),
    pathname: removeDots(directory + pathname),
    search,
    hash,
  };
}

/** @param {unknown} base @param {unknown} reference */
const resolveObject = (base, reference) =>
  base ? parse(format(join(parse(base, false, true), parse(reference, false, true))), false, true) : reference;

/** @param {unknown} base @param {unknown} reference */
const resolve = (base, reference) => format(resolveObject(parse(base, false, true), reference));

/** @type {ThisType<Url> & Record<string, Function>} */
const methods = {
  /** @param {string} input @param {boolean} [parseQuery] @param {boolean} [slashesMeanHost] */
  parse(input, parseQuery, slashesMeanHost) {
    return parseInto(this, input, parseQuery, slashesMeanHost);
  },
  format() {
    return format(this);
  },
  /** @param {unknown} reference */
  resolve(reference) {
    return resolve(this, reference);
  },
  /** @param {unknown} reference */
  resolveObject(reference) {
    return resolveObject(this, reference);
  },
};
Object.assign(Url.prototype, methods);

module.exports = { Url, parse, format, resolve, resolveObject };
