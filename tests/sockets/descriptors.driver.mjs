import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { fileURLToPath } from 'node:url';
import { HEDDLE } from '../support/driver.mjs';

const fixture = (name) => fileURLToPath(new URL(`fixtures/${name}`, import.meta.url));
const shell = (script, ...args) => String(execFileSync('sh', ['-c', script, 'sh', ...args], { timeout: 20_000 }));

const folder = mkdtempSync(`${tmpdir()}/sockets-`);
assert.equal(shell('mkfifo "$3" && exec "$1" "$2" "$3"', HEDDLE, fixture('fifo.mjs'), `${folder}/fifo`), 'whole\n');
rmSync(folder, { recursive: true });

assert.equal(shell('ulimit -n 64 && exec "$1" "$2"', HEDDLE, fixture('exhausted.mjs')), 'served\n');
