import { spawnSync } from 'node:child_process';

/** Prints the median time of each command in `{ name: [program, ...args] }`. */
export function timeCommands(commands, cwd, rounds) {
  for (const [name, [program, ...args]] of Object.entries(commands)) {
    const times = [];
    while (times.length < rounds) {
      const start = performance.now();
      if (spawnSync(program, args, { cwd, stdio: 'ignore', timeout: 120_000 }).status !== 0) break;
      times.push(performance.now() - start);
    }
    const median = times.sort((a, b) => a - b)[rounds >> 1];
    console.log(name.padEnd(8), times.length === rounds ? `${median.toFixed(0)} ms` : 'failed, or is not installed');
  }
}
