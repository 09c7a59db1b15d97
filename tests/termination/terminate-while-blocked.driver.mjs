// terminate() ends a worker that waits in a system call, and the script sees nothing of the interruption.
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { openSync } from 'node:fs';
import { join } from 'node:path';
import { HEDDLE, tempFolder } from '../support/driver.mjs';

const cwd = tempFolder({
  'main.cjs': `
    const { Worker } = require('node:worker_threads');
    const escapes = new Int32Array(new SharedArrayBuffer(4));
    function stop(source) {
      const worker = new Worker(\`
        const fs = require('node:fs'), { parentPort, workerData } = require('node:worker_threads');
        parentPort.postMessage('begun');
        try { \${source}; } catch {}
        workerData[0]++;\`, { eval: true, workerData: escapes });
      return new Promise((resolve) => worker.on('message', () => setTimeout(() => resolve(worker.terminate()), 100)));
    }
    Promise.all(process.argv.slice(2).map(stop)).then(() => process.exit(escapes[0] === 0 ? 42 : 1));`,
});
execFileSync('mkfifo', ['unopened', 'silent', 'full', 'output'], { cwd });

const BLOCKED = [
  `fs.readFileSync('unopened')`,
  `fs.readFileSync(fs.openSync('silent', 'r+'))`,
  `fs.readSync(fs.openSync('silent', 'r+'), Buffer.alloc(1))`,
  `fs.writeFileSync(fs.openSync('full', 'r+'), Buffer.alloc(1 << 20))`,
  `for (const fd = fs.openSync('full', 'r+'); ; ) fs.writeSync(fd, 'x'.repeat(5000))`,
  // One waits for the pipe, and the other for the console's lock.
  `for (;;) console.log('x'.repeat(1000))`,
  `for (;;) console.log('y'.repeat(1000))`,
];
const stdio = ['ignore', openSync(join(cwd, 'output'), 'r+'), 'inherit'];
assert.equal(spawnSync(HEDDLE, ['main.cjs', ...BLOCKED], { cwd, stdio, timeout: 20_000 }).status, 42);
