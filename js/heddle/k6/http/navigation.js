// The requests that a page leads to: its forms and links.

const { GoError } = require('heddle/k6/errors');
const { encodeForm, textOf } = require('heddle/k6/http/body');
const { resolve } = require('heddle/k6/http/url');
const { request } = require('heddle/k6/modules/http');

/** @typedef {import('heddle/k6/http/response').Response} Response */

/** @param {Response} response @param {any} options */
function submitForm(response, { formSelector = 'form', submitSelector = '[type="submit"]', fields, params }) {
  /** @type {any} */
  const form = response.html(formSelector);
  if (form.size() === 0)
    throw new GoError(`no form found for selector '${formSelector}' in response '${response.url}'`);
  const method = `${form.attr('method') ?? 'GET'}`.toUpperCase();
  const action = form.attr('action');
  const url = action === undefined ? response.url : resolve(action.trim(), response.url);
  const values = form.serializeObject();
  const button = form.find(submitSelector);
  const [name, value] = [button.attr('name'), button.val()];
  if (name !== undefined && value !== undefined) values[name] = value;
  Object.assign(values, fields);
  // k6 sends the choices of a list as one value.
  /** @param {(value: unknown) => string} convert @param {(name: string) => boolean} isKept */
  const converted = (convert, isKept = () => false) =>
    Object.fromEntries(Object.entries(values).map(([key, it]) => [key, isKept(key) ? it : convert(it)]));
  if (method !== 'GET')
    return request(
      method,
      url,
      converted(textOf, (key) => Object.hasOwn(fields ?? {}, key)),
      params,
    );
  const query = encodeForm(converted(String));
  return request(method, url.replace(/[?#].*/s, '') + (query && `?${query}`), null, params);
}

/** @param {Response} response @param {any} options */
function clickLink(response, { selector = 'a[href]', params }) {
  /** @type {any} */
  const link = response.html(selector);
  const where = `'${selector}' in response '${response.url}'`;
  if (link.size() === 0) throw new GoError(`no element found for selector ${where}`);
  const href = link.attr('href');
  if (href === undefined) throw new GoError(`no valid href attribute value found on element ${where}`);
  return request('GET', resolve(href.trim(), response.url), null, params);
}

module.exports = { clickLink, submitForm };
