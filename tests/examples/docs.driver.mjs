// Runs the JavaScript samples of the manual. One that begins `// NAME` is that file, for the page's other samples.
// Also checks the links between its pages.
import assert from 'node:assert/strict';
import { existsSync, readFileSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { run, start, tempFolder } from '../support/driver.mjs';

const ROOT = '../..';
const pages = ['README.md', ...readdirSync(`${ROOT}/docs`).map((name) => `docs/${name}`)];
const read = (page) => readFileSync(`${ROOT}/${page}`, 'utf8');

/** Their samples need a fixed port, another host, a repository or heddle's insides, so only the syntax is checked. */
const NOT_RUN = ['docs/contributing.md', 'docs/processes.md', 'docs/sockets.md'];

const anchorsOf = (page) =>
  [...read(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

const brokenLinks = pages.flatMap((page) =>
  [...read(page).matchAll(/\]\(([\w./-]*)(?:#([\w-]+))?\)/g)].flatMap(([link, path, anchor]) => {
    const target = path ? join(dirname(page), path) : page;
    const exists = existsSync(`${ROOT}/${target}`) && (!anchor || anchorsOf(target).includes(anchor));
    return exists ? [] : `${page}: ${link}`;
  }),
);
assert.deepEqual(brokenLinks, []);

function samplesOf(page) {
  const blocks = [...read(page).matchAll(/^```(js|ts)\n(.*?)^```/gms)];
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
    'yaml-hooks.mjs': 'export const initialize = ({ strict }) => strict;',
  },
  'docs/debugging.md': { 'tasks.js': 'export const double = (n) => 2 * n;' },
};

const OUTPUTS = {
  'README.md': /^Hello, loom\n$/,
  'docs/event-loop.md': /^1 tick\n2 microtask\n3 immediate\n4 timer\n$/,
  'docs/k6.md': /is 200/,
  'docs/limits.md': /^ERR_WORKER_OUT_OF_MEMORY\n$/,
  'docs/load-testing.md': /is 200/,
  'docs/network.md': /^\{"path":"\/"\}$/,
  'docs/parallel.md': /^Hello, loom\n.*\[ 'c', 'd' \]\n100000 row 4242\n2 even, 3 odd\n\d+ main /s,
  'docs/pool.md': /^Hello, loom 42\n5\n20\n2401n\n4950\n$/,
  'docs/service-workers.md': /^Hello\n$/,
  'docs/tutorial.md':
    /^283146 primes\n(tick\n)*283146 primes\nOne thread: 283146 primes .*\n\d+ workers: 283146 primes .*\nSpeed-up: [\d.]+x\n0 85 85 85 0\n1000000 500000\n$/,
  'docs/writing-tests.md': /pass [1-9].*fail 0/s,
};

for (const page of pages) {
  const isLoadTest = ['docs/k6.md', 'docs/load-testing.md'].includes(page);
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
    const { status, stdout, stderr } = await run([...(NOT_RUN.includes(page) ? ['--check'] : command), name], { cwd });
    assert.equal(status, 0, `${page}, ${name}: ${stderr}`);
    output += stdout;
  }
  assert.match(output, OUTPUTS[page] ?? /^$/, page);
}
await server.stop();
