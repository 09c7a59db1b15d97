// The `stdio` option: what a child gets as each of its descriptors.

const { invalidValue, nodeError } = require('base/errors');

// In place of a descriptor's number.
const NOTHING = -1;
const PIPE = -2;
const CHANNEL = -3;

/** @param {string} word @returns {unknown[]} */
function expand(word) {
  if (!['ignore', 'inherit', 'overlapped', 'pipe'].includes(word)) throw invalidValue('stdio', word);
  return [word, word, word];
}

/** @param {any} entry @param {number} index @returns {number} */
function toDescriptor(entry, index) {
  if (entry == null) return index < 3 ? PIPE : NOTHING;
  if (entry === 'ignore') return NOTHING;
  if (entry === 'pipe' || entry === 'overlapped' || (typeof entry === 'number' && entry < 0)) return PIPE;
  if (entry === 'ipc') return CHANNEL;
  if (entry === 'inherit') return index;
  if (typeof entry === 'string' || ArrayBuffer.isView(entry)) {
    const message = `Asynchronous forks do not support Buffer, TypedArray, DataView or string input: ${entry}`;
    throw nodeError(TypeError, 'ERR_INVALID_SYNC_FORK_INPUT', message);
  }
  const descriptor = typeof entry === 'number' ? entry : (entry.fd ?? (entry._handle ?? entry.handle)?.fd);
  if (!Number.isInteger(descriptor) || descriptor < 0) throw invalidValue('stdio', entry);
  return descriptor;
}

/** At least three. @param {unknown} stdio */
function readStdio(stdio) {
  const entries = typeof stdio === 'string' ? expand(stdio) : stdio;
  if (!Array.isArray(entries)) throw invalidValue('stdio', stdio);
  const descriptors = [];
  for (let index = 0; index < Math.max(3, entries.length); index++)
    descriptors.push(toDescriptor(entries[index], index));
  if (descriptors.indexOf(CHANNEL) !== descriptors.lastIndexOf(CHANNEL))
    throw nodeError(Error, 'ERR_IPC_ONE_PIPE', 'Child process can have only one IPC pipe');
  return descriptors;
}

module.exports = { CHANNEL, PIPE, expand, readStdio };
