// Child processes for the test and conformance runners.
import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';

const groups = new Set();

function killGroup(id) {
  if (!groups.delete(id)) return;
  try {
    process.kill(-id, 'SIGKILL');
  } catch (error) {
    if (error.code !== 'ESRCH') throw error;
  }
}

process.on('exit', () => groups.forEach(killGroup));
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => process.exit(130));

/**
 * Runs a command in a process group of its own, which ends with it or after `seconds`.
 * `fault` says how it ended, if not with the status `expect`.
 * @returns {Promise<{ stdout: string, stderr: string, status: number | null, fault: string | undefined }>}
 */
export function runLimited([program, ...args], { seconds, expect = 0, ...options }) {
  const child = spawn(program, args, { ...options, detached: true, stdio: ['ignore', 'pipe', 'pipe'] });
  const output = { stdout: '', stderr: '' };
  for (const name of Object.keys(output)) {
    child[name].setEncoding('utf8').on('data', (text) => {
      output[name] += text;
    });
  }
  let fault;
  if (child.pid) groups.add(child.pid);
  const limit = setTimeout(() => {
    fault = `no end in ${seconds} s`;
    killGroup(child.pid);
  }, seconds * 1000);
  child.on('error', (error) => {
    fault = error.message;
  });
  child.on('exit', () => killGroup(child.pid));
  return new Promise((done) =>
    child.on('close', (status, signal) => {
      clearTimeout(limit);
      if (status !== expect) fault ??= signal ? `killed by ${signal}` : `status ${status}, not ${expect}`;
      done({ ...output, status, fault });
    }),
  );
}

/** Calls `work` for each item, in order, at most `width` at a time. */
export async function forEachAtOnce(items, width, work) {
  const rest = items.values();
  await Promise.all(
    Array.from({ length: width }, async () => {
      for (const item of rest) await work(item);
    }),
  );
}

/** The binary under test: the given one, $HEDDLE, or the release build. */
export function findHeddle(given = process.env.HEDDLE) {
  const target = process.env.CARGO_TARGET_DIR ?? resolve(import.meta.dirname, '../target');
  const path = resolve(given ?? `${target}/release/heddle`);
  if (existsSync(path)) return path;
  console.error(`There is no ${path}. Run "make build", or pass --heddle PATH.`);
  process.exit(2);
}
