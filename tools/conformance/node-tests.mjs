// Finds and runs Node's own public tests: those that need neither its internals nor a flag, but the one for vm modules.
import { readFileSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { runLimited } from '../processes.mjs';
import { SUITES } from './stage.mjs';

const FAMILIES =
  'worker timers net http https http2 tls dgram child-process cluster crypto fs stream buffer zlib vm domain';
const NAMES = {
  ...Object.fromEntries(FAMILIES.split(' ').map((name) => [`node/${name}`, new RegExp(`^test-${name}[-.2]`)])),
  'node/http': /^test-http[-.]/,
  'node/next-tick': /^test-(next-tick|process-next-tick|microtask|queue-microtask)/,
  'node/process': /^test-process-(?!next-tick)/,
  'node/module': /^test-(module|require)-/,
};
export const FOLDERS = Object.keys(NAMES);

const NOT_PUBLIC = /^\/\/ Flags:(?! --experimental-vm-modules$)|(require\(|from )'(node:)?internal\//m;
const ROOT = join(SUITES, 'node/test');

export function findTests(folder) {
  const files = readdirSync(join(ROOT, 'parallel')).filter((file) => NAMES[folder].test(file) && /\.m?js$/.test(file));
  return files.sort().map((file) => {
    const path = join(ROOT, 'parallel', file);
    const obstacle = NOT_PUBLIC.test(readFileSync(path, 'utf8')) ? 'api' : undefined;
    return { folder, file, path, variant: '', obstacle };
  });
}

let serial = 0;

export async function runTest({ path }, runtime, limit, env = {}) {
  const id = `${process.pid}${serial++}`;
  const { stdout, stderr, fault } = await runLimited([...runtime.command, path], {
    cwd: join(ROOT, '..'),
    // Node's list of permitted globals has no room for Worker and its kin.
    env: { ...process.env, ...env, TEST_THREAD_ID: id, NODE_TEST_KNOWN_GLOBALS: '0' },
    seconds: limit * 3,
  });
  rmSync(join(ROOT, `.tmp.${id}`), { recursive: true, force: true });
  if (!fault && /^1\.\.0 # Skipped/m.test(stdout)) return { skipped: 'api' };
  const output = `${stderr.trim() || stdout.trim()}`.slice(0, 1200);
  return { subtests: [{ name: 'exit status', fault: fault && `${fault}: ${output}` }] };
}
