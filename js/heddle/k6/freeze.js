// Makes a tree of plain data read-only.

/** @template T @param {T} value */
function freezeDeeply(value) {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) for (let index = 0; index < value.length; index++) freezeDeeply(value[index]);
  else for (const key in value) if (Object.hasOwn(value, key)) freezeDeeply(value[key]);
  return Object.freeze(value);
}

module.exports = { freezeDeeply };
