// The fields that were set on an outgoing message, in order, by their names in lower case.

/** @typedef {import('node/internal/http/fields').FieldName} FieldName */
/** @typedef {{ field: FieldName, value: any }} Entry */

/** Up to this many, searching a list costs less than making a Map. */
const LONGEST_LIST = 16;

class FieldTable {
  #list;
  /** Takes over from the list. @type {Map<string, Entry> | null} */
  #map = null;

  /** @param {Entry} first */
  constructor(first) {
    this.#list = [first];
  }

  get entries() {
    return this.#map === null ? this.#list : [...this.#map.values()];
  }

  /** @param {string} key */
  get(key) {
    if (this.#map !== null) return this.#map.get(key);
    const index = this.#indexOf(key);
    return index < 0 ? undefined : this.#list[index];
  }

  /** A field that is set again keeps its place. @param {Entry} entry */
  set(entry) {
    const { key } = entry.field;
    if (this.#map !== null) return void this.#map.set(key, entry);
    const index = this.#indexOf(key);
    if (index >= 0) this.#list[index] = entry;
    else if (this.#list.push(entry) > LONGEST_LIST) this.#map = new Map(this.#list.map((e) => [e.field.key, e]));
  }

  /** @param {string} key */
  delete(key) {
    if (this.#map !== null) this.#map.delete(key);
    else this.#list = this.#list.filter(({ field }) => field.key !== key);
  }

  /** @param {string} key */
  #indexOf(key) {
    let index = this.#list.length - 1;
    while (index >= 0 && this.#list[index].field.key !== key) index--;
    return index;
  }
}

module.exports = { FieldTable };
