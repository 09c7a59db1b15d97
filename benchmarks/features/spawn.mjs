// Starting processes, with a small heap and a large one, and moving bytes and messages to and from them.
import { execFile, fork, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { check, measure } from '../workloads/harness.mjs';

const MIB = Buffer.alloc(1 << 20, 1);

async function spawnInTurn(count, stdio) {
  for (let i = 0; i < count; i++) check((await once(spawn('/bin/true', { stdio }), 'close'))[0], 0);
}

function spawnBlocking(count) {
  for (let i = 0; i < count; i++) check(spawnSync('/bin/true').status, 0);
}

await measure('spawn, no pipes', 300, (count) => spawnInTurn(count, 'ignore'));
await measure('spawn, three pipes', 300, (count) => spawnInTurn(count, 'pipe'));
await measure('spawnSync', 300, spawnBlocking);
await measure('execFile, 20 at once', 300, async (count) => {
  for (let done = 0; done < count; done += 20) {
    const results = await Promise.all(Array.from({ length: 20 }, () => promisify(execFile)('echo', ['hi'])));
    for (const { stdout } of results) check(stdout, 'hi\n');
  }
});

await measure('1 MB through cat', 300, async (count) => {
  const cat = spawn('cat');
  let received = 0;
  cat.stdout.on('data', (chunk) => (received += chunk.length));
  for (let i = 0; i < count; i++) if (!cat.stdin.write(MIB)) await once(cat.stdin, 'drain');
  cat.stdin.end();
  await once(cat, 'close');
  check(received, count * MIB.length);
});
await measure('1 MB through cat, spawnSync', 100, (count) => {
  for (let i = 0; i < count; i++) check(spawnSync('cat', { input: MIB, maxBuffer: 2 << 20 }).stdout.length, MIB.length);
});

const child = fork(fileURLToPath(new URL('fixtures/echo-process.mjs', import.meta.url)));
await measure('fork, round trip', 10_000, async (count) => {
  for (let i = 0; i < count; i++) {
    child.send({ i });
    check((await once(child, 'message'))[0].i, i);
  }
});
child.disconnect();

const ballast = Array.from({ length: 512 }, () => Buffer.alloc(1 << 20, 1));
await measure('spawnSync beside 512 MB', 100, spawnBlocking);
check(ballast.length, 512);
