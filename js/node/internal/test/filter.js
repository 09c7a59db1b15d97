// Which tests run: `only`, --test-name-pattern and --test-skip-pattern.

/** @typedef {InstanceType<typeof import('node/internal/test/test').Test>} Test */

/** @param {string} text a pattern, or a literal such as `/name/i` */
function toPattern(text) {
  const [, source = text, flags] = /^\/(.*)\/([a-z]*)$/s.exec(text) ?? [];
  try {
    return new RegExp(source, flags);
  } catch {
    throw require('base/errors').invalidValue('pattern', text, 'is not a regular expression');
  }
}

/** @param {Test} test @param {RegExp[]} patterns @returns {boolean} */
function matches(test, patterns) {
  if (!test.parent) return false;
  const names = [test.name, test.names.join(' ')];
  return patterns.some((pattern) => names.some((name) => name.search(pattern) >= 0)) || matches(test.parent, patterns);
}

/** @param {import('node/internal/test/settings').Settings} settings */
function makeFilter({ only, namePatterns, skipPatterns, isUnderRunner }) {
  const [wanted, unwanted] = [namePatterns.map(toPattern), skipPatterns.map(toPattern)];
  /** @param {Test} test @returns {boolean} */
  function isIncluded(test) {
    const parent = /** @type {Test} */ (test.parent);
    if (only || !isUnderRunner) {
      const hasMarkedChild = () => parent.children.some((child) => child.leadsToOnly);
      const isChoosy = parent.parent
        ? parent.runsOnly || (parent.isSuite && parent.leadsToOnly && hasMarkedChild())
        : only || parent.leadsToOnly;
      if (isChoosy && !test.leadsToOnly) return false;
    }
    if (wanted.length + unwanted.length === 0) return true;
    if (matches(test, unwanted)) return false;
    if (test.isSuite && test.children.length > 0) return test.children.some(isIncluded);
    return wanted.length === 0 || matches(test, wanted);
  }
  return isIncluded;
}

/** @type {((test: Test) => boolean) | undefined} */
let filter;

/** @param {import('node/internal/test/settings').Settings} settings */
const filterFor = (settings) => (filter ??= makeFilter(settings));

module.exports = { filterFor, toPattern };
