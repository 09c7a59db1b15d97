// How k6's modules for the network and for metrics refuse a call, or warn of one.

const { GoError } = require('heddle/k6/errors');

const MAX_WARNINGS = 20;

/** @type {Set<string>} */
const shown = new Set();

/** Only the first few distinct ones are shown, since a target that is down would flood the log. @param {string} text */
function warn(text) {
  if (shown.size >= MAX_WARNINGS || shown.has(text)) return;
  shown.add(text);
  require('heddle/k6/console').console.warn(text);
}

/** @param {import('heddle/load/tags').TagSet} set @param {any} tags a script's own */
function withOwnTags(set, tags, refusal = 'invalid HTTP request metric tags') {
  if (tags === undefined || tags === null) return set;
  for (const name of Object.keys(tags)) {
    const value = tags[name];
    if (typeof value !== 'string' && typeof value !== 'number' && typeof value !== 'boolean') {
      const rule = 'only String, Boolean and Number types are accepted as a metric tag values';
      throw new GoError(`${refusal}: invalid value for metric tag '${name}': ${rule}`);
    }
    set = set.with(name, `${value}`);
  }
  return set;
}

module.exports = { warn, withOwnTags };
