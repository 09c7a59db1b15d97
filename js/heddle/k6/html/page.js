// A parsed page. Its nodes are numbers, in document order, and -1 is no node.

const native = binding('html');

const ELEMENT = 1;
const [TYPE, PARENT, PREVIOUS, END, WORDS] = [0, 1, 2, 3, 4];

/** Scripts tend to parse a response again for each question, and a document never changes. */
let last = /** @type {{ text: string, document: Resource } | undefined} */ (undefined);

class Page {
  /** Its address, if it came in a response. */
  url = '';
  #document;
  /** @type {Int32Array | undefined} */
  #links;

  /** @param {string} text */
  constructor(text) {
    if (last?.text !== text) last = { text, document: native.parse(text) };
    this.#document = last.document;
  }

  /** @param {number} node @param {number} word */
  #link(node, word) {
    return (this.#links ??= new Int32Array(native.links(this.#document).buffer))[node * WORDS + word];
  }

  /** @param {number} node */
  type(node) {
    return this.#link(node, TYPE);
  }

  /** @param {number} node */
  parent(node) {
    return this.#link(node, PARENT);
  }

  /** @param {number} node */
  previous(node) {
    return this.#link(node, PREVIOUS);
  }

  /** @param {number} node */
  next(node) {
    const end = this.#link(node, END);
    return node > 0 && end < this.#link(this.parent(node), END) ? end : -1;
  }

  /** @param {number} outer @param {number} inner */
  contains(outer, inner) {
    return outer < inner && inner < this.#link(outer, END);
  }

  /** The elements in one direction, nearest first. @param {number} node @param {'parent' | 'previous' | 'next'} step */
  walk(node, step, most = Infinity) {
    const found = [];
    for (let at = this[step](node); at >= 0 && found.length < most; at = this[step](at))
      if (this.type(at) === ELEMENT) found.push(at);
    return found;
  }

  /** @param {number} node */
  contents(node) {
    const found = [];
    for (let at = node + 1; this.contains(node, at); at = this.#link(at, END)) found.push(at);
    return found;
  }

  /** @param {number} node */
  children(node) {
    return this.contents(node).filter((child) => this.type(child) === ELEMENT);
  }

  /** @param {number[]} nodes @param {string} selector */
  find(nodes, selector) {
    return native.find(this.#document, nodes, selector);
  }

  /** @param {number[]} nodes @param {string} selector */
  filter(nodes, selector) {
    return native.filter(this.#document, nodes, selector);
  }

  /** @param {number} node */
  describe(node) {
    return native.describe(this.#document, node);
  }

  /** @param {number} node */
  name(node) {
    const type = this.type(node);
    return { 3: '#text', 8: '#comment', 9: '#document' }[type] ?? this.describe(node)[0];
  }

  /** @param {number} node @returns {[name: string, value: string][]} */
  attributes(node) {
    const parts = this.describe(node).slice(2);
    return Array.from({ length: parts.length / 2 }, (_, index) => [parts[2 * index], parts[2 * index + 1]]);
  }

  /** @param {number} node @param {string} name */
  attribute(node, name) {
    return native.attribute(this.#document, node, name);
  }

  /** @param {number[]} nodes */
  text(nodes) {
    return native.text(this.#document, nodes);
  }

  /** @param {number} node */
  html(node, isOuter = false) {
    return native.render(this.#document, node, isOuter);
  }
}

module.exports = { Page };
