// `k6`

const { now } = require('core/agent');
const { withOwnTags } = require('heddle/k6/complaints');
const { GoError } = require('heddle/k6/errors');
const { separate } = require('heddle/k6/patches');
const { block, currentK6User } = require('heddle/k6/user');
const { BUILT_IN } = require('heddle/load/instruments');
const { throttle } = require('heddle/load/throttle');
const { setAlarm } = require('web/alarm');

const AsyncFunction = async function () {}.constructor;

/** @param {string} name of the function that is being called */
function userOutsideInit(name) {
  const user = currentK6User();
  if (user.isInInit) throw new GoError(`Using ${name}() in the init context is not supported`);
  return user;
}

/** @param {string} name */
function checkName(name) {
  if (name.includes('::')) throw new GoError("group and check names may not contain '::'");
}

/** @param {unknown} value @param {any} conditions @param {unknown} [ownTags] */
function check(value, conditions, ownTags) {
  const { tags } = userOutsideInit('check');
  if (conditions === undefined || conditions === null) throw new GoError('no checks provided to `check`');
  const set = withOwnTags(tags, ownTags, 'invalid tags for a check');
  let allHold = true;
  for (const name of Object.keys(conditions)) {
    const condition = conditions[name];
    checkName(name);
    if (condition instanceof AsyncFunction)
      throw new GoError('the built-in check() does not support async functions as arguments. Await the value first');
    let holds = false;
    try {
      holds = Boolean(typeof condition === 'function' ? condition(value) : condition);
    } finally {
      set.with('check', name).add(BUILT_IN.check, holds ? 1 : 0);
    }
    allHold &&= holds;
  }
  return allHold;
}

/** @param {unknown} givenName @param {unknown} fn */
function group(givenName, fn) {
  const user = userOutsideInit('group');
  if (typeof fn !== 'function') throw new GoError('group() requires a callback as a second argument');
  if (fn instanceof AsyncFunction) throw new GoError('group() does not support async functions as arguments');
  const [name, outer, began] = [`${givenName}`, user.group, now()];
  checkName(name);
  user.group = outer === '' && name === '' ? '' : `${outer}::${name}`;
  user.updateTags();
  try {
    return user.tags.run(/** @type {() => unknown} */ (fn));
  } finally {
    user.tags.add(BUILT_IN.group, now() - began);
    user.group = outer;
    user.updateTags();
  }
}

/** @param {unknown} seconds */
function sleep(seconds) {
  const milliseconds = Number(seconds) * 1000;
  if (!(milliseconds > 0)) return;
  const until = now() + milliseconds;
  block((resume) => setAlarm(until, () => throttle(/** @type {() => void} */ (resume))));
}

/** @param {unknown} [message] @returns {never} */
function fail(message = '') {
  throw new GoError(`${message}`);
}

/** Makes this user's `Math.random` repeatable, with the generator SplitMix32. @param {unknown} seed */
function randomSeed(seed) {
  const whole = Math.trunc(Number(seed)) || 0;
  let state = (whole ^ Math.imul(whole / 2 ** 32, 0x85ebca6b)) | 0;
  function next() {
    state = (state + 0x9e3779b9) | 0;
    let bits = Math.imul(state ^ (state >>> 16), 0x21f0aaad);
    bits = Math.imul(bits ^ (bits >>> 15), 0x735a2d97);
    return (bits ^ (bits >>> 15)) >>> 0;
  }
  separate(Math, 'random');
  Math.random = () => ((next() >>> 5) * 2 ** 26 + (next() >>> 6)) / 2 ** 53;
}

module.exports = { check, fail, group, randomSeed, sleep };
