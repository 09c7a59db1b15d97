// The values of form fields and data attributes, as k6 reads them. That is not always as a browser or jQuery does.

/** @typedef {import('heddle/k6/html/page').Page} Page */

const FIELDS = 'input,select,textarea,keygen';
const UNSENT_TYPES = ['submit', 'button', 'reset', 'image', 'file'];

/** @param {Page} page @param {number} node */
const isBox = (page, node) => ['checkbox', 'radio'].includes(page.attribute(node, 'type') ?? '');
/** @param {Page} page @param {number} node */
const valueOrHtml = (page, node) => page.attribute(node, 'value') ?? page.html(node);

/** @param {Page} page @param {number} node @returns {string | string[] | undefined} */
function valueOf(page, node) {
  switch (page.name(node)) {
    case 'input':
      return page.attribute(node, 'value') ?? (isBox(page, node) ? 'on' : '');
    case 'button':
      return page.attribute(node, 'value') ?? '';
    case 'textarea':
      return page.html(node);
    case 'option':
      return valueOrHtml(page, node);
    case 'select': {
      const chosen = page.find([node], 'option[selected]').map((option) => valueOrHtml(page, option));
      return page.attribute(node, 'multiple') === undefined ? (chosen[0] ?? '') : chosen;
    }
    default:
      return undefined;
  }
}

/** The fields that forms would send. @param {Page} page @param {number[]} nodes forms, or fields */
function fieldsOf(page, nodes) {
  const fields = page.filter(nodes, 'form').length > 0 ? page.find(nodes, FIELDS) : page.filter(nodes, FIELDS);
  return fields.flatMap((node) => {
    const [name, type, disabled, checked] = ['name', 'type', 'disabled', 'checked'].map((it) =>
      page.attribute(node, it),
    );
    // k6 looks at the values of these two, so a bare `disabled` or `checked` does not count.
    if (!name || disabled || UNSENT_TYPES.includes(type ?? '') || (isBox(page, node) && !checked)) return [];
    return { name, value: valueOf(page, node) };
  });
}

/** @param {string} text */
const escapeForQuery = (text) =>
  encodeURIComponent(text).replace(/[!'()*]|%20/g, (it) =>
    it === '%20' ? '+' : `%${it.charCodeAt(0).toString(16).toUpperCase()}`,
  );

/** Sorted by name. Of fields that share one, the last counts. @param {ReturnType<typeof fieldsOf>} fields */
function toQuery(fields) {
  const byName = [...new Map(fields.map(({ name, value }) => [name, value ?? []]))].sort(([a], [b]) =>
    a < b ? -1 : 1,
  );
  return byName
    .flatMap(([name, value]) => [value].flat().map((it) => [name, it].map(escapeForQuery).join('=')))
    .join('&');
}

/** @param {string} text of a data attribute */
function toData(text) {
  if (text === '' || text === 'null' || text === 'undefined') return undefined;
  if (text === 'true' || text === 'false') return text === 'true';
  if (text[0] !== '{' && text[0] !== '[') return `${+text}` === text && !text.includes('e') ? +text : text;
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

/** One data attribute, or all. @param {Page} page @param {number} node @param {unknown} [key] */
function dataOf(page, node, key) {
  if (key !== undefined) {
    const name = `${key}`.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
    return toData(page.attribute(node, `data-${name}`) ?? '');
  }
  const attributes = page.attributes(node);
  if (attributes.length === 0) return undefined;
  const own = attributes.filter(([name]) => /^data-./.test(name));
  return Object.fromEntries(
    own.map(([name, text]) => [name.slice(5).replace(/-([a-z])/g, (_, letter) => letter.toUpperCase()), toData(text)]),
  );
}

module.exports = { dataOf, fieldsOf, toQuery, valueOf, valueOrHtml };
