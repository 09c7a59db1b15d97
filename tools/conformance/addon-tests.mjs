// Builds and runs Node's tests of Node-API, with the system's C and C++ compilers in place of node-gyp.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, readdirSync, renameSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { runTest as runNodeTest } from './node-tests.mjs';
import { SUITES } from './stage.mjs';

export const FOLDERS = ['node/js-native-api', 'node/node-api'];

const ROOT = join(SUITES, 'node');
const read = (path) => readFileSync(path, 'utf8');

/** A binding.gyp is a Python literal, which without its comments is JavaScript too. */
const targetsOf = (folder) => new Function(`return ${read(join(folder, 'binding.gyp')).replace(/#.*/g, '')}`)().targets;

const needsLibuv = (folder) =>
  readdirSync(folder).some(
    (file) => /\.cc?$/.test(file) && /#include [<"](uv|node|v8)\.h/.test(read(join(folder, file))),
  );

export function findTests(folder) {
  const root = join(ROOT, folder.replace('node', 'test'));
  const addons = readdirSync(root).filter((name) => existsSync(join(root, name, 'binding.gyp')));
  return addons.sort().flatMap((name) =>
    readdirSync(join(root, name))
      .filter((file) => /^test.*\.m?js$/.test(file))
      .map((file) => {
        const path = join(root, name, file);
        const isOut = needsLibuv(dirname(path)) || read(path).includes('--expose-internals');
        return { folder, file: `${name}/${file}`, path, variant: '', obstacle: isOut ? 'api' : undefined };
      }),
  );
}

function build(folder) {
  const output = join(folder, 'build/Release');
  mkdirSync(output, { recursive: true });
  for (const { target_name: name, sources, defines = [] } of targetsOf(folder)) {
    const addon = join(output, `${name}.node`);
    if (existsSync(addon)) continue;
    const compiler = sources.some((source) => source.endsWith('.cc')) ? 'g++' : 'gcc';
    const macros = [`NODE_GYP_MODULE_NAME=${name}`, ...defines].map((macro) => `-D${macro}`);
    const inputs = sources.filter((source) => !source.endsWith('.h'));
    const options = ['-shared', '-fPIC', '-w', `-I${ROOT}/src`, ...macros, '-o', `${addon}.${process.pid}`];
    execFileSync(compiler, [...options, ...inputs], { cwd: folder, stdio: 'pipe' });
    renameSync(`${addon}.${process.pid}`, addon);
  }
}

export async function runTest(test, runtime, limit) {
  try {
    build(dirname(test.path));
  } catch (error) {
    return { subtests: [{ name: 'build', fault: error.message.slice(0, 1200) }] };
  }
  const flags =
    read(test.path)
      .match(/^\/\/ Flags: (.*)/m)?.[1]
      .split(/ +/) ?? [];
  // heddle always has that policy. The other flags of these tests are V8's.
  const forV8 = flags.filter((flag) => flag !== '--force-node-api-uncaught-exceptions-policy');
  const own = forV8.length > 0 ? [`--v8-flags=${forV8.join(',')}`] : [];
  const command = [...runtime.command, ...(runtime.peer ? flags : own)];
  return runNodeTest(test, { ...runtime, command }, limit, { NODE_SKIP_FLAG_CHECK: '1' });
}
