// share(): data that is frozen once, outside every heap. ipc/src/share/ writes it, and makes the objects that are read.

/** @template T @param {T} value @returns {T} */
function share(value) {
  const { Memory, partOf } = require('heddle/share/memory');
  if (partOf(value) !== undefined) return value;
  const written = Memory.write(value) ?? Memory.write(require('heddle/share/copy').copy(value, 'share'));
  if (written === undefined) throw new RangeError('The value has an array or buffer that is too large to share');
  return written.value;
}

/** A deep, writable copy. @template T @param {T} value @returns {T} */
const unshare = (value) => require('heddle/share/copy').copy(value, 'unshare');

module.exports = { share, unshare };
