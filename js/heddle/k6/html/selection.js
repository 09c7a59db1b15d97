// A list of a page's nodes, with the part of jQuery's interface that k6 has.

const { dataOf, fieldsOf, toQuery, valueOf } = require('heddle/k6/html/values');

/** @typedef {import('heddle/k6/html/page').Page} Page */
/** @typedef {'parent' | 'previous' | 'next'} Step */

/** @param {Page} page @param {number} node */
const elementAt = (page, node) => require('heddle/k6/html/tags').elementAt(page, node);

/** @param {unknown} callback @param {string} method @returns {asserts callback is Function} */
function assertCallable(callback, method) {
  if (typeof callback !== 'function') throw new TypeError(`the argument to ${method}() must be a function`);
}

class Selection {
  #page;
  #nodes;
  #previous;

  /** @param {Page} page @param {number[]} nodes @param {Selection} [previous] the one that it was made from */
  constructor(page, nodes, previous) {
    this.#page = page;
    this.#nodes = nodes;
    this.#previous = previous;
  }

  get url() {
    return this.#page.url;
  }

  /** Links are resolved against it. */
  set url(address) {
    this.#page.url = address;
  }

  /** @param {number[]} nodes @returns {Selection} */
  #derive(nodes) {
    return new Selection(this.#page, nodes, this);
  }

  /** @param {any} target a Selection or an Element */
  #nodesOf(target) {
    const selection = typeof target?.selection === 'function' ? target.selection() : target;
    if (!(selection instanceof Selection))
      throw new TypeError(`invalid argument, cannot use ${typeof target} as a selector`);
    return selection.#page === this.#page ? selection.#nodes : [];
  }

  /** @param {number[]} nodes @param {unknown} target a selector, a Selection or an Element */
  #matching(nodes, target) {
    if (typeof target === 'string') return this.#page.filter(nodes, target);
    const wanted = new Set(this.#nodesOf(target));
    return nodes.filter((node) => wanted.has(node));
  }

  /** @param {unknown} test such a target, or a function */
  #passing(test) {
    if (typeof test !== 'function') return this.#matching(this.#nodes, test);
    return this.#nodes.filter((node, index) => test(index, this.#derive([node])));
  }

  /** @param {(node: number) => number[]} relatives @param {unknown} [filter] */
  #gather(relatives, filter) {
    const nodes = [...new Set(this.#nodes.flatMap(relatives))];
    return this.#derive(filter === undefined ? nodes : this.#matching(nodes, filter));
  }

  /** @param {Step} step @param {unknown} stop @param {unknown} filter */
  #until(step, stop, filter) {
    return this.#gather((node) => {
      const way = this.#page.walk(node, step);
      const [first] = stop === undefined || stop === null ? [] : this.#matching(way, stop);
      return first === undefined ? way : way.slice(0, way.indexOf(first));
    }, filter);
  }

  /** @param {number[]} roots @param {unknown} target */
  #below(roots, target) {
    if (typeof target === 'string') return this.#page.find(roots, target);
    return this.#nodesOf(target).filter((node) => roots.some((root) => this.#page.contains(root, node)));
  }

  /** @param {unknown} target */
  find(target) {
    return this.#derive(this.#below(this.#nodes, target));
  }

  /** @param {unknown} target */
  has(target) {
    const found = this.#below(this.#nodes, target);
    const holders = new Set(found.flatMap((node) => [0, ...this.#page.walk(node, 'parent')]));
    return this.#derive(this.#nodes.filter((node) => holders.has(node)));
  }

  /** @param {unknown} target */
  add(target) {
    const more = typeof target === 'string' ? this.#page.find([0], target) : this.#nodesOf(target);
    return this.#derive([...new Set([...this.#nodes, ...more])]);
  }

  /** @param {unknown} test */
  filter(test) {
    return this.#derive(this.#passing(test));
  }

  /** @param {unknown} test */
  not(test) {
    const passing = new Set(this.#passing(test));
    return this.#derive(this.#nodes.filter((node) => !passing.has(node)));
  }

  /** @param {unknown} test */
  is(test) {
    return this.#passing(test).length > 0;
  }

  /** @param {unknown} target */
  closest(target) {
    return this.#gather((node) => this.#matching([node, ...this.#page.walk(node, 'parent')], target).slice(0, 1));
  }

  contents() {
    return this.#gather((node) => this.#page.contents(node));
  }

  /** @param {string} [filter] */
  children(filter) {
    return this.#gather((node) => this.#page.children(node), filter);
  }

  /** @param {string} [filter] */
  siblings(filter) {
    const page = this.#page;
    return this.#gather((node) => [...page.walk(node, 'previous').reverse(), ...page.walk(node, 'next')], filter);
  }

  /** @param {string} [filter] */
  parent(filter) {
    return this.#gather((node) => this.#page.walk(node, 'parent', 1), filter);
  }

  /** @param {string} [filter] */
  parents(filter) {
    return this.#gather((node) => this.#page.walk(node, 'parent'), filter);
  }

  /** @param {string} [filter] */
  next(filter) {
    return this.#gather((node) => this.#page.walk(node, 'next', 1), filter);
  }

  /** @param {string} [filter] */
  nextAll(filter) {
    return this.#gather((node) => this.#page.walk(node, 'next'), filter);
  }

  /** @param {string} [filter] */
  prev(filter) {
    return this.#gather((node) => this.#page.walk(node, 'previous', 1), filter);
  }

  /** @param {string} [filter] */
  prevAll(filter) {
    return this.#gather((node) => this.#page.walk(node, 'previous'), filter);
  }

  /** @param {unknown} [stop] @param {string} [filter] */
  parentsUntil(stop, filter) {
    return this.#until('parent', stop, filter);
  }

  /** @param {unknown} [stop] @param {string} [filter] */
  nextUntil(stop, filter) {
    return this.#until('next', stop, filter);
  }

  /** @param {unknown} [stop] @param {string} [filter] */
  prevUntil(stop, filter) {
    return this.#until('previous', stop, filter);
  }

  /** @param {number} index */
  eq(index) {
    const node = this.#nodes.at(index);
    return this.#derive(node === undefined ? [] : [node]);
  }

  first() {
    return this.eq(0);
  }

  last() {
    return this.eq(-1);
  }

  /** @param {number} start @param {number} [end] */
  slice(start, end) {
    return this.#derive(this.#nodes.slice(start, end));
  }

  end() {
    return this.#previous ?? this.#derive([]);
  }

  size() {
    return this.#nodes.length;
  }

  /** @param {unknown} [target] */
  index(target) {
    const [first] = this.#nodes;
    if (target !== undefined && typeof target !== 'string') return this.#nodes.indexOf(this.#nodesOf(target)[0]);
    if (first === undefined) return -1;
    return target === undefined
      ? this.#page.walk(first, 'previous').length
      : this.#page.find([0], target).indexOf(first);
  }

  /** @param {number} [index] */
  get(index) {
    if (index === undefined) return this.#nodes.map((node) => elementAt(this.#page, node));
    const node = this.#nodes.at(index);
    return node === undefined ? undefined : elementAt(this.#page, node);
  }

  toArray() {
    return this.#nodes.map((node) => this.#derive([node]));
  }

  /** @param {unknown} callback gets an index and an Element */
  each(callback) {
    assertCallable(callback, 'each');
    this.#nodes.forEach((node, index) => callback(index, elementAt(this.#page, node)));
    return this;
  }

  /** @param {unknown} callback gets an index and a Selection */
  map(callback) {
    assertCallable(callback, 'map');
    return this.#nodes.map((node, index) => callback(index, this.#derive([node])));
  }

  text() {
    return this.#page.text(this.#nodes);
  }

  html() {
    return this.#nodes.length === 0 ? '' : this.#page.html(this.#nodes[0]);
  }

  /** @param {unknown} name @param {unknown} [fallback] */
  attr(name, fallback) {
    return (this.#nodes.length === 0 ? undefined : this.#page.attribute(this.#nodes[0], `${name}`)) ?? fallback;
  }

  val() {
    return this.#nodes.length === 0 ? undefined : valueOf(this.#page, this.#nodes[0]);
  }

  /** @param {unknown} [key] */
  data(key) {
    return this.#nodes.length === 0 ? undefined : dataOf(this.#page, this.#nodes[0], key);
  }

  serializeArray() {
    return fieldsOf(this.#page, this.#nodes);
  }

  serializeObject() {
    return Object.fromEntries(this.serializeArray().map(({ name, value }) => [name, value]));
  }

  serialize() {
    return toQuery(this.serializeArray());
  }
}

module.exports = { Selection };
