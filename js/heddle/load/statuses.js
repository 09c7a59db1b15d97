// Which statuses count as success.

const { invalidValue } = require('base/errors');

/** Null judges none. @typedef {ExpectedStatuses | null} ResponseCallback */

class ExpectedStatuses {
  #ranges;

  /** @param {any[]} statuses */
  constructor(statuses) {
    if (statuses.length === 0) throw new TypeError('expectedStatuses needs at least one status');
    this.#ranges = statuses.map((status) => {
      const { min, max } = typeof status === 'number' ? { min: status, max: status } : (status ?? {});
      if (!(Number.isInteger(min) && Number.isInteger(max) && min <= max))
        throw invalidValue('status', status, 'must be a whole number or { min, max }');
      return { min, max };
    });
  }

  /** @param {number} status */
  includes(status) {
    for (const { min, max } of this.#ranges) if (status >= min && status <= max) return true;
    return false;
  }
}

/** @param {unknown} value @returns {ResponseCallback} */
function toResponseCallback(value) {
  if (value === null || value instanceof ExpectedStatuses) return value;
  throw invalidValue('responseCallback', value, 'must come from expectedStatuses(), or be null');
}

/** For users that have set none of their own. @type {{ responseCallback: ResponseCallback }} */
const defaults = { responseCallback: new ExpectedStatuses([{ min: 200, max: 399 }]) };

module.exports = { ExpectedStatuses, defaults, toResponseCallback };
