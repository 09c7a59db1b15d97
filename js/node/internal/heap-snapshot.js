// Heap snapshots, for node:v8 and for a thread's parent.

const { agent } = require('core/agent');
const { counts, LASTING_EFFECTS } = require('core/cells');
const { notBuilt, checkObject } = require('base/errors');

/** @param {any} options */
function checkOptions(options = {}) {
  checkObject(options);
  for (const name of ['exposeInternals', 'exposeNumericValues'])
    if (options[name]) throw notBuilt(`the option ${name} of a heap snapshot`);
}

function take() {
  // From now on V8 tracks every object that moves, which a later agent should not pay for.
  counts[LASTING_EFFECTS] = 1;
  return binding('heapSnapshot').take();
}

/** @param {ArrayBuffer} json */
function toStream(json) {
  const stream = new (require('node/stream').Readable)({ read() {} });
  stream.push(new Uint8Array(json));
  stream.push(null);
  return stream;
}

/** @param {unknown} [options] */
function getHeapSnapshot(options) {
  checkOptions(options);
  return toStream(take());
}

let filesNamed = 0;

function nextFileName() {
  const now = new Date();
  const local = new Date(now.getTime() - now.getTimezoneOffset() * 60_000).toISOString();
  const stamp = local.slice(0, 19).replace(/[-:]/g, '').replace('T', '.');
  return `Heap.${stamp}.${require('node/process').pid}.${agent.id}.${String(++filesNamed).padStart(3, '0')}.heapsnapshot`;
}

/** @param {unknown} [filename] @param {unknown} [options] */
function writeHeapSnapshot(filename = nextFileName(), options = undefined) {
  const { pathText, toPath } = require('node/internal/fs/arguments');
  const path = toPath(filename);
  checkOptions(options);
  // It holds every secret that the program does.
  require('node/fs').writeFileSync(path, new Uint8Array(take()), { mode: 0o600 });
  return pathText(path);
}

module.exports = { checkOptions, take, toStream, getHeapSnapshot, writeHeapSnapshot };
