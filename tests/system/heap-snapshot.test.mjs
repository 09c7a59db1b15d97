import assert from 'node:assert/strict';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { json } from 'node:stream/consumers';
import { getHeapSnapshot, writeHeapSnapshot } from 'node:v8';
import { Worker } from 'node:worker_threads';

globalThis.kept = new (class KeptInMain {})();
assert.ok((await json(getHeapSnapshot())).strings.includes('KeptInMain'));
for (const name of ['exposeInternals', 'exposeNumericValues'])
  assert.throws(() => getHeapSnapshot({ [name]: true }), { code: 'ERR_NOT_IMPLEMENTED', message: RegExp(name) });

const folder = mkdtempSync(`${tmpdir()}/heap-`);
process.chdir(folder);
const name = writeHeapSnapshot();
assert.match(name, /^Heap\.\d{8}\.\d{6}\.\d+\.0\.001\.heapsnapshot$/);
assert.ok(JSON.parse(readFileSync(name, 'utf8')).snapshot.node_count > 0);

const worker = new Worker('globalThis.kept = new (class KeptInThread {})(); setInterval(() => {}, 1000)', {
  eval: true,
});
await once(worker, 'online');
const { strings } = await json(await worker.getHeapSnapshot());
assert.ok(strings.includes('KeptInThread') && !strings.includes('KeptInMain'));
await worker.terminate();
await assert.rejects(worker.getHeapSnapshot(), { code: 'ERR_WORKER_NOT_RUNNING' });
rmSync(folder, { recursive: true });
