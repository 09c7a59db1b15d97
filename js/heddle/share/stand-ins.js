// For a message that goes whole through V8's serializer, which asks about no object but an ordinary one.

const { isMarkedUncloneable } = require('core/interface');
const { snapshotValue } = require('base/snapshot-value');
const { MEMORY, SLOT, partOf } = require('heddle/share/memory');

/** Any other object with a mark has a rule of its own, and stays. @param {any} object */
function standInFor(object) {
  const part = partOf(object);
  if (part === undefined) return object[MEMORY] !== undefined || isMarkedUncloneable(object) ? object : undefined;
  const standIn = /** @type {any} */ ({});
  standIn[MEMORY] = part[MEMORY];
  standIn[SLOT] = part[SLOT];
  return standIn;
}

/** Called by runtime/src/messaging/host.rs. @param {unknown} value */
const withStandIns = (value) => snapshotValue(value, standInFor);

module.exports = { withStandIns };
