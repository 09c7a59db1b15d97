// URLs as k6 reads them. Unlike a browser, it keeps dot segments and default ports, and sends a query as it is.

const { toWire } = require('heddle/k6/http/headers');
const { GoError } = require('heddle/k6/errors');

/** Nothing in it needs to be changed or refused. */
const ORDINARY =
  /^https?:\/\/[a-z\d.-]+(?::(?:[1-5]?\d{1,4}|6[0-4]\d{3}))?\/[\w!$&'()*+,./:;=@[\]~-]*(?:\?[!$-;=?-~]*)?$/;
const PARTS = /^(?:([a-z][a-z\d+.-]*):)?(?:\/\/(?:([^/?#]*)@)?([^/?#]*))?([^?#]*)(\?[^#]*)?(#.*)?$/is;
const ESCAPED_PATH = /^[\w!$%&'()*+,./:;=@[\]~-]*$/;

class InvalidUrl extends GoError {}

/** What `http.url` gives: requests to it share a name. */
class NamedUrl {
  /** @param {string} name @param {string} url */
  constructor(name, url) {
    this.name = name;
    this.url = url;
    this.clean_url = url.replace(/^(\w+:\/\/)[^/]*@/, '$1****:****@');
  }
}

/** @param {string} latin1 */
const escapeAll = (latin1) =>
  latin1.replace(/./gs, (byte) => `%${byte.charCodeAt(0).toString(16).toUpperCase().padStart(2, '0')}`);

/** Gives one character for each byte. @param {string} text */
const unescapeAll = (text) =>
  toWire(text).replace(/%([\da-f]{2})/gi, (_, hex) => String.fromCharCode(parseInt(hex, 16)));

/** As a name or value in a form. @param {string} text */
const escapeField = (text) =>
  /^[\w.~-]*$/.test(text)
    ? text
    : toWire(text)
        .replace(/[^\w.~ -]+/g, escapeAll)
        .replaceAll(' ', '+');

class Target {
  /** The user's name and password, with one character for each byte. @type {[string, string] | undefined} */
  credentials;
  /** Why no request can be sent to it. @type {string | undefined} */
  problem;

  /** @param {string} text */
  constructor(text) {
    /** As a script sees it. */
    this.href = text;
    /** For the transport. */
    this.address = text;
    if (!ORDINARY.test(text)) this.#parse(text);
  }

  /** @param {string} text */
  #parse(text) {
    const invalid = (/** @type {string} */ why) => new InvalidUrl(`invalid URL: parse ${JSON.stringify(text)}: ${why}`);
    if (/[^ -~\x80-\uffff]/.test(text.split('#', 1)[0])) throw invalid('net/url: invalid control character in URL');
    const [, given = '', user, host, rawPath, query = '', fragment = ''] = /** @type {string[]} */ (PARTS.exec(text));
    const scheme = given.toLowerCase();
    if (scheme === '' && host === undefined && /^[^/]*:/.test(rawPath))
      throw invalid(text[0] === ':' ? 'missing protocol scheme' : 'first path segment in URL cannot contain colon');
    const [, name, port = ''] = /** @type {string[]} */ (/^(\[.*\]|.*?)(:[^:]*)?$/.exec(host ?? ''));
    if (!/^(?::\d*)?$/.test(port)) throw invalid(`invalid port ${JSON.stringify(port)} after host`);
    const stray = /[ \\^`{|}]/.exec(name);
    if (stray) throw invalid(`invalid character ${JSON.stringify(stray[0])} in host name`);
    const escape = /%(?![\da-f]{2}).{0,2}/i.exec(rawPath);
    if (escape) throw invalid(`invalid URL escape ${JSON.stringify(escape[0])}`);

    if (scheme !== 'http' && scheme !== 'https') this.problem = `unsupported protocol scheme "${scheme}"`;
    else if (name === '') this.problem = 'http: no Host in request URL';
    else if (+port.slice(1) > 0xffff) this.problem = `dial tcp: address ${port.slice(1)}: invalid port`;
    if (this.problem !== undefined) return;

    const path = ESCAPED_PATH.test(rawPath) ? rawPath : unescapeAll(rawPath).replace(/[^\w$&+,./:;=@~-]+/g, escapeAll);
    this.href = `${scheme}://${user === undefined ? '' : `${user}@`}${host}${path}${query}${fragment}`;
    const ascii = /[^ -~]/.test(name) ? binding('url').domainToAscii(name) : name.toLowerCase();
    // k6 sends these four as they are, but the HTTP library refuses them.
    const search = toWire(query).replace(/[ "<>]/g, escapeAll);
    this.address = `${scheme}://${ascii}${port === ':' ? '' : port}${path || '/'}${search}`;
    if (user === undefined) return;
    const [login, ...password] = user.split(':');
    this.credentials = [unescapeAll(login), unescapeAll(password.join(':'))];
  }

  /** With its port. */
  get host() {
    const start = this.address.indexOf('//') + 2;
    return this.address.slice(start, this.address.indexOf('/', start));
  }

  get hostname() {
    return this.host.replace(/:\d+$/, '');
  }

  /** With its query. */
  get path() {
    return this.address.replace(/^\w+:\/\/[^/]*/, '');
  }
}

/** @param {unknown} url */
function toTarget(url) {
  if (typeof url === 'string') return new Target(url);
  if (url instanceof NamedUrl) return new Target(url.url);
  throw new InvalidUrl(`invalid URL: '#${require('heddle/k6/http/body').textOf(url)}'`);
}

/** @param {string} reference @param {string} base */
function resolve(reference, base) {
  if (/^[a-z][a-z\d+.-]*:/i.test(reference)) return reference;
  return require('web/url').parseHref(reference, base) ?? reference;
}

module.exports = { InvalidUrl, NamedUrl, Target, escapeField, resolve, toTarget };
