// Runs the JavaScript samples of the manual. One that begins `// NAME` is that file, for the page's other samples.
import assert from 'node:assert/strict';
import { readFileSync, readdirSync } from 'node:fs';
import { run, start, tempFolder } from '../support/driver.mjs';

const ROOT = '../..';
// Its sample is a built-in module, which a program cannot run.
const pages = ['README.md', ...readdirSync(`${ROOT}/docs`).map((name) => `docs/${name}`)].filter(
  (page) => page !== 'docs/contributing.md',
);

function samplesOf(page) {
  const blocks = [...readFileSync(`${ROOT}/${page}`, 'utf8').matchAll(/^```(js|ts)\n(.*?)^```/gms)];
  return Object.fromEntries(
    blocks.map(([, extension, code], index) => [
      code.match(/^\/\/ (\S+\.m?[jt]s)\n/)?.[1] ?? `sample-${index}.m${extension}`,
      code,
    ]),
  );
}

const server = start(['serve', 'app.mjs', '--port', '0'], { cwd: tempFolder(samplesOf('docs/serve.md')) });
const [origin] = await server.waitFor(/http:\/\/127\.0\.0\.1:\d+/);

/** What a page's samples take for granted. */
const GIVEN = {
  'docs/modules.md': {
    'node_modules/lodash/index.js': 'exports.chunk = () => [];',
    'old.cjs': 'exports.old = true;',
    'new.mjs': 'export const add = (a, b) => a + b;',
  },
  'docs/debugging.md': { 'tasks.js': 'export const double = (n) => 2 * n;' },
};

const OUTPUTS = {
  'README.md': /^Hello, loom\n$/,
  'docs/event-loop.md': /^1 tick\n2 microtask\n3 immediate\n4 timer\n$/,
  'docs/limits.md': /^ERR_WORKER_OUT_OF_MEMORY\n$/,
  'docs/load-testing.md': /is 200/,
  'docs/network.md': /^\{"path":"\/"\}$/,
  'docs/parallel.md': /^Hello, loom\n.*\[ 'c', 'd' \]\n100000 row 4242\n\d+ main /s,
  'docs/service-workers.md': /^Hello\n$/,
};

for (const page of pages) {
  const isLoadTest = page === 'docs/load-testing.md';
  const samples = Object.entries(samplesOf(page)).map(([name, code]) => {
    const ending =
      isLoadTest && !code.includes('export default')
        ? 'export default () => fetch(`${process.env.TARGET}/login`);'
        : '';
    return [name, code.replaceAll('http://127.0.0.1:8000', origin) + ending];
  });
  const cwd = tempFolder({ ...GIVEN[page], ...Object.fromEntries(samples) });
  const command = isLoadTest ? ['load', '--vus', '2', '--iterations', '2', '-e', `TARGET=${origin}`] : ['run'];
  let output = '';
  for (const [name] of samples.filter(([file]) => /^(sample|main|test)\b/.test(file))) {
    const { status, stdout, stderr } = await run([...command, name], { cwd });
    assert.equal(status, 0, `${page}, ${name}: ${stderr}`);
    output += stdout;
  }
  assert.match(output, OUTPUTS[page] ?? /^$/, page);
}
await server.stop();
