// Finds and runs Node's own tests of workers, timers and ticks.
import { cpSync, readFileSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { runLimited } from '../processes.mjs';
import { stage } from './stage.mjs';

const NAMES = {
  'node/worker': /^test-worker/,
  'node/timers': /^test-timers/,
  'node/next-tick': /^test-(next-tick|process-next-tick|microtask|queue-microtask)/,
};
export const FOLDERS = Object.keys(NAMES);

const NEEDS_MORE = /^\/\/ Flags:|'(node:)?(internal\/.*|child_process|cluster|dgram|dns|domain|http2?|inspector|net)'/m;
const NEEDS_MORE_OF_COMMON = /'node:test'|common\/child_process|spawnPromisified|skipIfInspectorDisabled/;
const STAND_IN = fileURLToPath(new URL('node-common.cjs', import.meta.url));

function copyWithStandIn(source, target) {
  cpSync(source, target, { recursive: true });
  writeFileSync(join(target, 'test/common/index.js'), 'module.exports = require("./stand-in.cjs");\n');
  writeFileSync(join(target, 'test/common/index.mjs'), 'export * from "./stand-in.cjs";\n');
}

export function findTests(folder) {
  const root = join(stage('node', copyWithStandIn), 'test');
  cpSync(STAND_IN, join(root, 'common/stand-in.cjs'));
  const files = readdirSync(join(root, 'parallel')).filter((file) => NAMES[folder].test(file) && /\.m?js$/.test(file));
  return files.sort().map((file) => {
    const path = join(root, 'parallel', file);
    const text = readFileSync(path, 'utf8');
    const obstacle = NEEDS_MORE.test(text) || NEEDS_MORE_OF_COMMON.test(text) ? 'api' : undefined;
    return { folder, file, path, root, variant: '', obstacle };
  });
}

let serial = 0;

export async function runTest({ path, root }, runtime, limit) {
  const id = `${process.pid}${serial++}`;
  const { stdout, stderr, fault } = await runLimited([...runtime.command, path], {
    cwd: join(root, '..'),
    env: { ...process.env, TEST_THREAD_ID: id },
    seconds: limit * 3,
  });
  rmSync(join(root, `.tmp.${id}`), { recursive: true, force: true });
  if (!fault && /^1\.\.0 # Skipped/m.test(stdout)) return { skipped: 'api' };
  return { subtests: [{ name: 'exit status', fault: fault && `${fault}: ${stderr.trim().slice(0, 1200)}` }] };
}
