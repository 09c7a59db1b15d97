// For *.driver.mjs tests, which Node runs in order to watch heddle from outside.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';

export const HEDDLE = process.env.HEDDLE;
if (!HEDDLE) throw new Error('Set $HEDDLE to the binary under test, or use tools/run-tests.mjs');

const cleanUps = [];
process.on('exit', () => cleanUps.reverse().forEach((cleanUp) => cleanUp()));

/**
 * Starts heddle, which is killed after `seconds` or when this process ends. `env` adds to the environment.
 * `ended` gives { status, signal, stdout, stderr }; `waitFor` gives the match once the output has the pattern.
 */
export function start(args, { env, seconds = 20, ...options } = {}) {
  const child = spawn(HEDDLE, args, {
    env: { ...process.env, ...env },
    timeout: seconds * 1000,
    killSignal: 'SIGKILL',
    ...options,
  });
  cleanUps.push(() => child.kill('SIGKILL'));
  const output = { stdout: '', stderr: '' };
  for (const name of Object.keys(output)) {
    child[name]?.setEncoding('utf8').on('data', (text) => {
      output[name] += text;
    });
  }
  child.stdin?.on('error', (error) => {
    if (error.code !== 'EPIPE') throw error;
  });
  const ended = once(child, 'close').then(([status, signal]) => ({ status, signal, ...output }));

  async function waitFor(pattern, stream = 'stdout') {
    for (let result; ; result = await Promise.race([ended, once(child[stream], 'data').then(() => undefined)])) {
      const match = output[stream].match(pattern);
      if (match) return match;
      if (result) throw new Error(`heddle ended without printing ${pattern}: ${JSON.stringify(result, null, 2)}`);
    }
  }

  function stop(signal = 'SIGTERM') {
    child.kill(signal);
    return ended;
  }

  return { child, output, ended, waitFor, stop };
}

/** Runs heddle to its end, with `input` as its standard input. */
export function run(args, { input, ...options } = {}) {
  const { child, ended } = start(args, options);
  child.stdin?.end(input);
  return ended;
}

/** A new folder holding `files` ({ 'a/b.mjs': text }), removed when this process ends. */
export function tempFolder(files = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'heddle-test-'));
  cleanUps.push(() => rmSync(folder, { recursive: true, force: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

// Each driver has its own ports, below those that the kernel hands out, so that no other test can take one.
let nextPort = 11_000 + (process.pid % 1000) * 20;

/** A loopback port on which nothing listens. */
export async function freePort() {
  const port = nextPort++;
  const server = createServer().listen(port, '127.0.0.1');
  try {
    await once(server, 'listening');
  } catch (error) {
    if (error.code === 'EADDRINUSE') return freePort();
    throw error;
  }
  await once(server.close(), 'close');
  return port;
}
