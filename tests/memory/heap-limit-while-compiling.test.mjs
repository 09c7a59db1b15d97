// V8's compiler threads allocate in a worker's heap too, and may be the ones that meet its limit.
import assert from 'node:assert/strict';
import { Pool } from 'heddle';

function hog(limitMb) {
  const all = [];
  for (let mb = 8; mb < limitMb; mb++) all.push(new Array(131_000).fill(0));
  for (let k = 0; k < 8000; k++) {
    new Function('all', `for (let i = 0; i < 1200; i++) if (i % 12 === 0) all.push([i + ${k}]);`)(all);
  }
  return process.memoryUsage().heapUsed >> 20;
}

const pool = new Pool(`data:text/javascript,${encodeURIComponent(`export ${hog}`)}`, {
  size: 4,
  resourceLimits: { maxOldGenerationSizeMb: 32 },
});
await Promise.all(
  Array.from({ length: 16 }, () => assert.rejects(pool.run('hog', [32]), { code: 'ERR_WORKER_OUT_OF_MEMORY' })),
);
await pool.close();
