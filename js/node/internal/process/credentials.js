// The user and groups that the process runs as.

const { checkInteger, invalidType, nodeError } = require('base/errors');

const native = binding('process');

/** @param {unknown} id @param {string} name @returns {asserts id is number | string} */
function checkId(id, name) {
  if (typeof id === 'number') checkInteger(id, name, 0, 2 ** 32 - 1);
  else if (typeof id !== 'string') throw invalidType(name, 'one of type number or string', id);
}

/** @param {'User' | 'Group'} kind @param {number | string} id */
const unknown = (kind, id) => nodeError(Error, 'ERR_UNKNOWN_CREDENTIAL', `${kind} identifier does not exist: ${id}`);

/** @param {'User' | 'Group'} kind @param {unknown} id a number or a name @param {string} name */
function toNumber(kind, id, name) {
  checkId(id, name);
  const number = typeof id === 'number' ? id : kind === 'User' ? native.userId(id) : native.groupId(id);
  if (number === undefined) throw unknown(kind, id);
  return number;
}

/** @param {unknown} groups */
function setgroups(groups) {
  if (!Array.isArray(groups)) throw invalidType('groups', 'an instance of Array', groups);
  native.setgroups(groups.map((group, index) => toNumber('Group', group, `groups[${index}]`)));
}

/** @param {unknown} user @param {unknown} extraGroup */
function initgroups(user, extraGroup) {
  checkId(user, 'user');
  const group = toNumber('Group', extraGroup, 'extraGroup');
  const name = typeof user === 'string' ? user : native.userName(user);
  if (name === undefined) throw unknown('User', user);
  native.initgroups(name, group);
}

module.exports = {
  initgroups,
  setgroups,
  setuid: (/** @type {unknown} */ id) => native.setuid(toNumber('User', id, 'id')),
  seteuid: (/** @type {unknown} */ id) => native.seteuid(toNumber('User', id, 'id')),
  setgid: (/** @type {unknown} */ id) => native.setgid(toNumber('Group', id, 'id')),
  setegid: (/** @type {unknown} */ id) => native.setegid(toNumber('Group', id, 'id')),
};
