// A recursive `rm` tries again as often as `maxRetries` says. Here it fails for want of a descriptor.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { HEDDLE, tempFolder } from '../support/driver.mjs';

const cwd = tempFolder({
  'main.mjs': `
    import assert from 'node:assert/strict';
    import fs from 'node:fs';
    import { rm } from 'node:fs/promises';
    assert.throws(() => fs.rmSync('tree', { maxRetries: -1 }), { code: 'ERR_OUT_OF_RANGE' });
    assert.throws(() => fs.rmSync('tree', { retryDelay: '1' }), { code: 'ERR_INVALID_ARG_TYPE' });
    const options = { recursive: true, maxRetries: 3, retryDelay: 10 };
    await assert.rejects(rm('tree', options), { code: 'ENOENT' });

    fs.mkdirSync('tree/branch', { recursive: true });
    const held = [];
    assert.throws(() => { for (;;) held.push(fs.openSync('main.mjs')); }, { code: 'EMFILE' });
    const began = performance.now();
    assert.throws(() => fs.rmSync('tree', options), { code: 'EMFILE' });
    assert.ok(performance.now() - began >= 59, 'it waits 10, 20 and 30 ms');
    await assert.rejects(rm('tree', options), { code: 'EMFILE' });

    setTimeout(() => held.forEach((fd) => fs.closeSync(fd)), 30);
    await rm('tree', { ...options, maxRetries: 100 });
    console.log(fs.existsSync('tree'));
  `,
});
const { stdout, stderr } = spawnSync('sh', ['-c', 'ulimit -n 64 && exec "$0" main.mjs', HEDDLE], {
  cwd,
  encoding: 'utf8',
});
assert.equal(stdout, 'false\n', stderr);
