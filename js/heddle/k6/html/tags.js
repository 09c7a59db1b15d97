// The methods that the elements of particular tags have, with k6's defaults.

const { Element, words } = require('heddle/k6/html/element');
const { valueOrHtml } = require('heddle/k6/html/values');

/** @typedef {import('heddle/k6/html/page').Page} Page */
/** @typedef {(page: Page, node: number) => unknown} Reader */
/** @typedef {Record<string, Reader>} Methods */

/** @param {string} name @param {unknown} [fallback] @returns {Reader} */
const text =
  (name, fallback = '') =>
  (page, node) =>
    page.attribute(node, name) ?? fallback;
/** @param {string} name @returns {Reader} */
const has = (name) => (page, node) => page.attribute(node, name) !== undefined;
/** @param {string} name @returns {Reader} */
const integer =
  (name, fallback = 0) =>
  (page, node) => {
    const value = page.attribute(node, name) ?? '';
    return /^[+-]?\d+$/.test(value) ? +value : fallback;
  };
/** The first is the default. @param {string} name @param {...(string | undefined)} choices @returns {Reader} */
const choice =
  (name, ...choices) =>
  (page, node) =>
    choices.find((it) => it === page.attribute(node, name)) ?? choices[0];
/** @param {unknown} value @returns {Reader} */
const always = (value) => () => value;
/** Each method reads the attribute of its own name. @param {(name: string) => Reader} kind @param {string} names */
const each = (kind, names) => Object.fromEntries(words(names).map((name) => [name, kind(name.toLowerCase())]));

/** @param {Page} page @param {number | undefined} node */
const one = (page, node) => (node === undefined ? undefined : elementAt(page, node));
/** @param {Page} page @param {number[]} nodes */
const all = (page, nodes) => nodes.map((node) => elementAt(page, node));
/** @param {string} selector @returns {Reader} */
const below = (selector) => (page, node) => all(page, page.find([node], selector));
/** @param {string} selector @returns {Reader} */
const firstBelow = (selector) => (page, node) => one(page, page.find([node], selector)[0]);
/** @param {Page} page @param {number} node @param {string} selector @returns {number | undefined} */
const above = (page, node, selector) => page.filter(page.walk(node, 'parent'), selector)[0];
/** Anywhere in the page. @param {Page} page @param {string} selector @param {string} name @param {string | undefined} value */
const having = (page, selector, name, value) =>
  value === undefined ? [] : page.find([0], selector).filter((node) => page.attribute(node, name) === value);
/** @param {string} holder @param {string} kin @returns {Reader} */
const indexIn = (holder, kin) => (page, node) => {
  const outer = above(page, node, holder);
  return outer === undefined ? -1 : page.find([outer], kin).indexOf(node);
};

/** @param {Page} page @param {number} node */
const formOf = (page, node) => above(page, node, 'form') ?? having(page, 'form', 'id', page.attribute(node, 'form'))[0];
/** @type {Reader} */
const form = (page, node) => one(page, formOf(page, node));
/** @type {Reader} */
function labels(page, node) {
  const around = page.filter(page.walk(node, 'parent'), 'label').slice(0, 1);
  return all(page, [...new Set([...around, ...having(page, 'label', 'for', page.attribute(node, 'id'))])]);
}
/** A field's own `formNAME`, or else its form's `NAME`. @param {string} name @param {(name: string) => Reader} kind @returns {Reader} */
const orForms = (name, kind) => (page, node) => {
  const owner = page.attribute(node, `form${name}`) === undefined ? formOf(page, node) : undefined;
  return owner === undefined ? kind(`form${name}`)(page, node) : kind(name)(page, owner);
};
/** @param {string} name */
const encoding = (name) => choice(name, 'application/x-www-form-urlencoded', 'multipart/form-data', 'text/plain');
/** @param {string} name @returns {Reader} */
const method = (name) => (page, node) => (page.attribute(node, name)?.toLowerCase() === 'post' ? 'post' : 'get');
/** @type {Reader} */
const content = (page, node) => page.text([node]);
/** @type {Reader} */
const relList = (page, node) => words(page.attribute(node, 'rel') ?? '');
/** Resolved, if the page came in a response. @param {string} name @returns {Reader} */
const address = (name) => (page, node) => {
  const given = page.attribute(node, name);
  return given === undefined ? '' : (page.url && require('web/url').URL.parse(given, page.url)?.href) || given;
};
/** @param {string} name @returns {Reader} */
const target = (name) => (page, node) => address(name)(page, node) || page.url;

/** RFC 3986, appendix B, which also splits a relative reference. */
const REFERENCE =
  /^(?:(?<scheme>[^:/?#]+):)?(?:\/\/(?:(?<user>[^:/?#@]*)(?::(?<password>[^/?#@]*))?@)?(?<host>(?<hostname>[^/?#]*?)(?::(?<port>\d*))?)(?=[/?#]|$))?(?<path>[^?#]*)(?<search>\?[^#]*)?(?<hash>#.*)?$/s;
/** @param {(parts: Record<string, string | undefined>) => string | undefined} pick @returns {Reader} */
const part = (pick) => (page, node) => pick(REFERENCE.exec(`${address('href')(page, node)}`)?.groups ?? {}) ?? '';
const DEFAULT_PORTS = ['http 80', 'https 443', 'ftp 21'];

const referrerPolicy = choice(
  'referrerpolicy',
  '',
  'no-referrer',
  'no-referrer-when-downgrade',
  'origin',
  'origin-when-cross-origin',
  'unsafe-url',
);
const crossOrigin = choice('crossorigin', undefined, 'anonymous', 'use-credentials');
const autocomplete = choice('autocomplete', 'on', 'off');
const src = address('src');
const CONTROLS = 'input,select,button,textarea,fieldset,object,output';
const INPUT_TYPES =
  'text button checkbox color date datetime-local email file hidden image month number password radio range reset search submit tel time url week';

/** @type {Methods} */
const LINK = {
  ...each(text, 'accessKey download hrefLang rel type'),
  href: address('href'),
  toString: address('href'),
  target: text('target'),
  text: content,
  referrerPolicy,
  relList,
  protocol: part(({ scheme }) => scheme || ':'),
  origin: part(({ scheme, host = '' }) => (scheme === 'file' ? 'file://' : scheme && `${scheme}://${host}`)),
  username: part((it) => it.user),
  password: part((it) => it.password),
  host: part((it) => (DEFAULT_PORTS.includes(`${it.scheme} ${it.port}`) ? it.hostname : it.host)),
  hostname: part((it) => it.hostname),
  port: part((it) => it.port),
  pathname: part((it) =>
    require('node/querystring').unescape(it.scheme ? (it.path ?? '') : (it.path ?? '').replace(/^[^/]/, '/$&')),
  ),
  search: part((it) => it.search?.replace(/^\?$/, '')),
  hash: part((it) => it.hash?.replace(/^#$/, '')),
};
/** @type {Methods} */
const MEDIA = {
  ...each(has, 'autoplay controls loop muted'),
  ...{ src, crossOrigin, currentSrc: text('src'), defaultMuted: has('muted'), mediaGroup: text('mediagroup') },
  preload: choice('preload', 'auto', 'metadata', 'none'),
  textTracks: below('track'),
};
/** @type {Methods} */
const FIELD = {
  ...{
    form,
    labels,
    ...each(text, 'accessKey name value'),
    ...each(has, 'autofocus disabled'),
    tabIndex: integer('tabindex'),
  },
  formAction: orForms('action', target),
  formEnctype: orForms('enctype', encoding),
  formMethod: orForms('method', method),
  formNoValidate: orForms('novalidate', has),
  formTarget: orForms('target', text),
};
/** @type {Methods} */
const CELL = {
  cellIndex: indexIn('tr', 'th,td'),
  colSpan: integer('colspan', 1),
  rowSpan: integer('rowspan', 1),
  headers: text('headers'),
};
const CHANGE = each(text, 'cite datetime');
const SECTION = { rows: below('tr') };

/** @param {Page} page @param {number} node */
const selectedIn = (page, node) => page.find([node], 'option[selected]');
/** @param {Page} page @param {number} node @param {string} name */
const numberIn = (page, node, name) => Number.parseFloat(page.attribute(node, name) ?? '');
/** @param {Page} page @param {number} node */
const maxOf = (page, node) => (numberIn(page, node, 'max') > 0 ? numberIn(page, node, 'max') : 1);
/** @param {number} fallback @returns {Reader} */
const shareDone = (fallback) => (page, node) => {
  const value = numberIn(page, node, 'value');
  return value >= 0 ? value / maxOf(page, node) : fallback;
};

/** @type {Record<string, Methods>} */
const TAGS = {
  a: LINK,
  area: LINK,
  audio: MEDIA,
  base: { href: target('href'), target: text('target') },
  button: { ...FIELD, type: choice('type', 'submit', 'button', 'menu', 'reset'), value: valueOrHtml },
  canvas: { width: integer('width', 150), height: integer('height', 150) },
  col: { span: (page, node) => Math.max(1, Number(integer('span', 1)(page, node))) },
  data: each(text, 'value'),
  datalist: { options: below('option') },
  del: CHANGE,
  embed: each(text, 'height src type width'),
  fieldset: {
    form,
    name: text('name'),
    disabled: has('disabled'),
    elements: below('input,select,button,textarea'),
    type: always('fieldset'),
    validity: always(undefined),
  },
  form: {
    ...{ ...each(text, 'name target'), autocomplete, action: target('action'), acceptCharset: text('accept-charset') },
    ...{
      encoding: encoding('enctype'),
      enctype: encoding('enctype'),
      method: choice('method', 'get', 'post'),
      noValidate: has('novalidate'),
    },
    elements: below(CONTROLS),
    length: (page, node) => page.find([node], CONTROLS).length,
  },
  iframe: { ...each(text, 'height name width'), src, referrerPolicy, allowfullscreen: has('allowfullscreen') },
  img: {
    ...each(text, 'alt name sizes srcset useMap'),
    ...each(integer, 'height width'),
    src,
    currentSrc: src,
    crossOrigin,
    referrerPolicy,
    isMap: has('ismap'),
  },
  input: {
    ...FIELD,
    ...each(text, 'accept alt dirName height max min pattern placeholder step width'),
    ...each(has, 'checked multiple readonly required'),
    ...{ src, autocomplete, defaultChecked: has('checked'), defaultValue: text('value'), size: integer('size') },
    maxLength: integer('maxlength', -1),
    type: choice('type', ...words(INPUT_TYPES)),
    list: (page, node) => one(page, having(page, 'datalist', 'id', page.attribute(node, 'list'))[0]),
  },
  ins: CHANGE,
  keygen: {
    form,
    labels,
    ...each(text, 'challenge name'),
    ...each(has, 'autofocus disabled'),
    keytype: choice('keytype', 'RSA', 'DSA', 'EC'),
    type: always('keygen'),
  },
  label: {
    form,
    htmlFor: text('for'),
    control: (page, node) => one(page, having(page, '*', 'id', page.attribute(node, 'for'))[0]),
  },
  legend: { form, accessKey: text('accesskey') },
  li: { value: integer('value'), type: choice('type', '', '1', 'a', 'A', 'i', 'I', 'disc', 'square', 'circle') },
  link: {
    ...each(text, 'hreflang media rel target type'),
    href: address('href'),
    crossOrigin,
    referrerPolicy,
    relList,
  },
  map: {
    name: text('name'),
    areas: below('area'),
    images: (page, node) =>
      all(page, having(page, 'img,object', 'usemap', `#${page.attribute(node, 'id') ?? page.attribute(node, 'name')}`)),
  },
  meta: { ...each(text, 'content name'), httpEquiv: choice('http-equiv', 'content-type', 'default-style', 'refresh') },
  meter: { labels, ...each(integer, 'high low max min optimum') },
  object: {
    form,
    ...each(text, 'height name type useMap width'),
    data: address('data'),
    tabIndex: integer('tabindex'),
    typeMustMatch: has('typemustmatch'),
  },
  ol: { reversed: has('reversed'), start: integer('start'), type: choice('type', '1', 'a', 'A', 'i', 'I') },
  optgroup: { disabled: has('disabled'), label: text('label') },
  option: {
    ...{ defaultSelected: has('selected'), selected: has('selected'), text: content, value: valueOrHtml },
    disabled: (page, node) => page.filter([node], ':disabled').length > 0,
    form: (page, node) => form(page, above(page, node, 'select') ?? node),
    index: (page, node) => Math.max(0, Number(indexIn('select,datalist', 'option')(page, node))),
    label: (page, node) => page.attribute(node, 'label') ?? content(page, node),
  },
  output: {
    form,
    labels,
    name: text('name'),
    htmlFor: text('for'),
    value: content,
    defaultValue: content,
    type: always('output'),
  },
  param: each(text, 'name value'),
  pre: each(text, 'name value'),
  progress: { labels, max: maxOf, value: shareDone(0), position: shareDone(-1) },
  script: { ...each(text, 'charset crossOrigin type'), ...each(has, 'async defer noModule'), src, text: content },
  select: {
    ...{
      form,
      labels,
      ...each(has, 'autofocus disabled multiple required'),
      name: text('name'),
      tabIndex: integer('tabindex'),
    },
    options: below('option'),
    selectedOptions: below('option[selected]'),
    length: (page, node) => page.find([node], 'option').length,
    selectedIndex: (page, node) => page.find([node], 'option').indexOf(selectedIn(page, node)[0]),
    size: (page, node) => (has('multiple')(page, node) ? 4 : 1),
    type: (page, node) => (has('multiple')(page, node) ? 'select-multiple' : 'select'),
    value: (page, node) => selectedIn(page, node).map((option) => valueOrHtml(page, option))[0] ?? '',
  },
  source: { ...each(text, 'keySystem media sizes srcset type'), src },
  style: { media: text('media'), type: text('type', 'text/css') },
  table: {
    ...SECTION,
    caption: firstBelow('caption'),
    tHead: firstBelow('thead'),
    tFoot: firstBelow('tfoot'),
    tBodies: below('tbody'),
    sortable: has('sortable'),
  },
  tbody: SECTION,
  td: CELL,
  textarea: {
    ...{ form, labels, autocomplete, ...each(text, 'accessKey placeholder'), ...each(has, 'readOnly required') },
    ...each(integer, 'cols maxLength rows tabIndex'),
    ...{
      value: text('value'),
      defaultValue: text('value'),
      type: always('textarea'),
      wrap: choice('wrap', 'soft', 'hard', 'off'),
    },
    autocapitalize: choice('autocapitalize', 'sentences', 'none', 'off', 'characters', 'words'),
    length: (page, node) => (page.attribute(node, 'value') ?? '').length,
  },
  tfoot: SECTION,
  th: {
    ...CELL,
    abbr: text('abbr'),
    scope: choice('scope', '', 'row', 'col', 'colgroup', 'rowgroup'),
    sorted: has('sorted'),
  },
  thead: SECTION,
  time: each(text, 'datetime'),
  title: { text: content },
  tr: { cells: below('th,td'), rowIndex: indexIn('table', 'tr'), sectionRowIndex: indexIn('thead,tbody,tfoot', 'tr') },
  track: {
    ...each(text, 'label srclang'),
    src,
    default: has('default'),
    kind: choice('kind', 'subtitle', 'captions', 'descriptions', 'chapters', 'metadata'),
  },
  ul: each(text, 'type'),
  video: MEDIA,
};

/** @type {Map<string, typeof Element>} */
const classes = new Map();

/** @param {string} tag */
function classOf(tag) {
  const Tag = class extends Element {};
  for (const [name, read] of Object.entries(TAGS[tag])) {
    /** @this {Element} */
    const value = function () {
      return read(...Element.placeOf(this));
    };
    Object.defineProperty(Tag.prototype, name, { value, writable: true, configurable: true });
  }
  classes.set(tag, Tag);
  return Tag;
}

/** @param {Page} page @param {number} node @returns {Element} */
function elementAt(page, node) {
  const tag = page.name(node);
  return new (Object.hasOwn(TAGS, tag) ? (classes.get(tag) ?? classOf(tag)) : Element)(page, node);
}

module.exports = { elementAt };
