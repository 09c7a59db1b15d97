// node:test

const { lazyProperty } = require('core/lazy');
const { checkType } = require('base/errors');
const { customAssertions, readDefinition } = require('node/internal/test/context');
const { currentParent } = require('node/internal/test/harness');

/** @param {boolean} isSuite */
function definer(isSuite) {
  /** @param {object} [overrides] */
  const variant = (overrides) =>
    function test(/** @type {unknown[]} */ ...args) {
      return currentParent().add({ ...readDefinition(args, test, overrides), isSuite });
    };
  const marks = ['expectFailure', 'only', 'skip', 'todo'].map((mark) => [mark, variant({ [mark]: true })]);
  return Object.assign(variant(), Object.fromEntries(marks));
}

/** @param {string} kind */
const hook = (kind) => (/** @type {Function} */ fn, /** @type {object=} */ options) =>
  currentParent().addHook(kind, fn, options);

const [test, suite] = [definer(false), definer(true)];
const snapshotDefaults = () => require('node/internal/test/snapshots').defaults;

module.exports = Object.assign(test, {
  test,
  it: test,
  suite,
  describe: suite,
  before: hook('before'),
  after: hook('after'),
  beforeEach: hook('beforeEach'),
  afterEach: hook('afterEach'),
  getTestContext: () => require('node/internal/test/test').currentTest()?.context,
  run: (/** @type {unknown} */ options) => require('node/internal/test/run').run(options),
  assert: {
    /** @param {string} name @param {Function} fn */
    register(name, fn) {
      checkType(name, 'string', 'name');
      checkType(fn, 'function', 'fn');
      customAssertions[name] = fn;
    },
  },
  snapshot: {
    /** @param {((value: any) => unknown)[]} serializers */
    setDefaultSnapshotSerializers: (serializers) => void (snapshotDefaults().serializers = [...serializers]),
    /** @param {(file: string) => string} fn */
    setResolveSnapshotPath: (fn) => void (snapshotDefaults().resolvePath = fn),
  },
});
lazyProperty(test, 'mock', () => new (require('node/internal/test/mock').MockTracker)());
