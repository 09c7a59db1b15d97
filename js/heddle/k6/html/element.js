// One node of a page. As in k6, what the DOM has as a property is a method.

const { Selection } = require('heddle/k6/html/selection');

/** @typedef {import('heddle/k6/html/page').Page} Page */

const XHTML = 'http://www.w3.org/1999/xhtml';

/** Nothing for no node. @param {Page} page @param {number | undefined} node @returns {Element | undefined} */
const wrap = (page, node) =>
  node === undefined || node < 0 ? undefined : require('heddle/k6/html/tags').elementAt(page, node);

/** @param {string} text */
const words = (text) => text.split(/\s+/).filter((word) => word !== '');

class Attribute {
  /** @param {Element} owner @param {string} name @param {string} value */
  constructor(owner, name, value) {
    this.owner_element = owner;
    this.name = name;
    this.value = value;
  }

  localName() {
    return this.name.slice(this.name.indexOf(':') + 1);
  }

  prefix() {
    return this.name.slice(0, Math.max(0, this.name.indexOf(':')));
  }

  namespaceURI() {
    return XHTML;
  }
}

class Element {
  #page;
  #node;

  /** @param {Page} page @param {number} node */
  constructor(page, node) {
    this.#page = page;
    this.#node = node;
  }

  /** For the methods of particular tags. @param {Element} element @returns {[Page, number]} */
  static placeOf(element) {
    return [element.#page, element.#node];
  }

  /** @param {number[]} nodes */
  #all(nodes) {
    return nodes.map((node) => wrap(this.#page, node));
  }

  selection() {
    return new Selection(this.#page, [this.#node]);
  }

  nodeName() {
    return this.#page.name(this.#node);
  }

  nodeType() {
    return this.#page.type(this.#node);
  }

  nodeValue() {
    return { 3: this.textContent(), 8: '' }[this.nodeType()];
  }

  namespaceURI() {
    return this.#page.describe(this.#node)[1] ?? XHTML;
  }

  isDefaultNamespace() {
    return this.namespaceURI() === XHTML;
  }

  textContent() {
    return this.#page.text([this.#node]);
  }

  innerHTML() {
    return this.#page.html(this.#node);
  }

  toString() {
    return this.nodeType() === 1 ? '[object html.Node]' : `[object ${this.nodeName()}]`;
  }

  /** @param {unknown} name */
  getAttribute(name) {
    return this.#page.attribute(this.#node, `${name}`);
  }

  /** @param {unknown} name */
  hasAttribute(name) {
    return this.getAttribute(name) !== undefined;
  }

  /** @param {unknown} name */
  getAttributeNode(name) {
    return this.hasAttribute(name) ? this.attributes()[`${name}`] : undefined;
  }

  attributes() {
    return Object.fromEntries(
      this.#page.attributes(this.#node).map(([name, value]) => [name, new Attribute(this, name, value)]),
    );
  }

  hasAttributes() {
    return this.#page.attributes(this.#node).length > 0;
  }

  id() {
    return this.getAttribute('id') ?? '';
  }

  lang() {
    return this.getAttribute('lang');
  }

  className() {
    return this.getAttribute('class');
  }

  classList() {
    return words(this.className() ?? '');
  }

  ownerDocument() {
    return wrap(this.#page, 0);
  }

  parentNode() {
    return wrap(this.#page, this.#page.parent(this.#node));
  }

  parentElement() {
    return wrap(this.#page, this.#page.walk(this.#node, 'parent', 1)[0]);
  }

  previousSibling() {
    return wrap(this.#page, this.#page.previous(this.#node));
  }

  previousElementSibling() {
    return wrap(this.#page, this.#page.walk(this.#node, 'previous', 1)[0]);
  }

  nextSibling() {
    return wrap(this.#page, this.#page.next(this.#node));
  }

  nextElementSibling() {
    return wrap(this.#page, this.#page.walk(this.#node, 'next', 1)[0]);
  }

  childNodes() {
    return this.#all(this.#page.contents(this.#node));
  }

  children() {
    return this.#all(this.#page.children(this.#node));
  }

  hasChildNodes() {
    return this.#page.contains(this.#node, this.#node + 1);
  }

  childElementCount() {
    return this.#page.children(this.#node).length;
  }

  firstChild() {
    return wrap(this.#page, this.#page.contents(this.#node)[0]);
  }

  lastChild() {
    return wrap(this.#page, this.#page.contents(this.#node).at(-1));
  }

  firstElementChild() {
    return wrap(this.#page, this.#page.children(this.#node)[0]);
  }

  lastElementChild() {
    return wrap(this.#page, this.#page.children(this.#node).at(-1));
  }

  /** @param {unknown} selector */
  querySelector(selector) {
    return wrap(this.#page, this.#page.find([this.#node], `${selector}`)[0]);
  }

  /** @param {unknown} selector */
  querySelectorAll(selector) {
    return this.#all(this.#page.find([this.#node], `${selector}`));
  }

  /** @param {unknown} selector */
  matches(selector) {
    return this.#page.filter([this.#node], `${selector}`).length > 0;
  }

  /** @param {unknown} name */
  getElementsByTagName(name) {
    return this.querySelectorAll(name);
  }

  /** @param {unknown} name */
  getElementsByClassName(name) {
    return this.querySelectorAll(`.${name}`);
  }

  /** @param {unknown} other */
  contains(other) {
    return other instanceof Element && other.#page === this.#page && this.#page.contains(this.#node, other.#node);
  }

  /** @param {unknown} other */
  isSameNode(other) {
    return other instanceof Element && other.#page === this.#page && other.#node === this.#node;
  }

  /** @param {unknown} other */
  isEqualNode(other) {
    return other instanceof Element && other.#page.html(other.#node, true) === this.#page.html(this.#node, true);
  }
}

module.exports = { Element, words };
