// Small calls through Comlink. The package comes from tests/packages: run `npm ci` there.
import { Worker, isMainThread, parentPort } from 'node:worker_threads';
import { expose, wrap } from '../../tests/packages/node_modules/comlink/dist/esm/comlink.mjs';
import nodeEndpoint from '../../tests/packages/node_modules/comlink/dist/esm/node-adapter.mjs';
import { check, measure } from '../workloads/harness.mjs';

if (isMainThread) {
  const remote = wrap(nodeEndpoint(new Worker(new URL(import.meta.url))));
  const caller = async (count) => {
    for (let a = 0; a < count; a++) check(await remote.add(a, 1), a + 1);
  };
  await measure('one at a time', 15_000, caller);
  await measure('50 at a time', 20_000, (count) => Promise.all(Array.from({ length: 50 }, () => caller(count / 50))));
  process.exit(0);
} else {
  expose({ add: (a, b) => a + b }, nodeEndpoint(parentPort));
}
