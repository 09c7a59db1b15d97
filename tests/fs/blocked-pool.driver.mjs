// Jobs that block hold up neither the jobs behind them, while a thread is left, nor the results before them.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { run, tempFolder } from '../support/driver.mjs';

const cwd = tempFolder({
  'main.mjs': `
    import { writeFileSync } from 'node:fs';
    import { readFile, stat } from 'node:fs/promises';
    const stats = (count) => Array.from({ length: count }, () => stat('.'));
    const pipes = process.argv.slice(2);
    for (let round = 0; round < 10; round++) {
      const before = stats(30);
      const blocked = pipes.map((pipe) => readFile(pipe, 'utf8'));
      const behind = stats(30);
      await Promise.all(pipes.length < process.env.UV_THREADPOOL_SIZE ? behind : before);
      for (const pipe of pipes) writeFileSync(pipe, pipe);
      console.log((await Promise.all(blocked)).join(''));
    }
  `,
});
execFileSync('mkfifo', ['a', 'b', 'c'], { cwd });

for (const [threads, pipes] of [
  [4, 'abc'],
  [3, 'abc'],
  [2, 'a'],
  [1, 'a'],
]) {
  const result = await run(['main.mjs', ...pipes], { cwd, env: { UV_THREADPOOL_SIZE: threads } });
  assert.deepEqual(result, { status: 0, signal: null, stdout: `${pipes}\n`.repeat(10), stderr: '' });
}
