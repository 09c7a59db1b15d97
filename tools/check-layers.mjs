// Checks that each module in js/ names only modules of its own layer or of those before it, and prints the size of the
// largest cycle. docs/contributing.md describes the layers.

import { readFileSync, readdirSync } from 'node:fs';

const LAYERS = ['core', 'base', 'agents', 'web', 'node', 'heddle'];
/** The only modules that may name one of a later layer. */
const TABLES = ['core/agent-kinds', 'core/globals', 'core/hooks'];
/** A string that begins as a module's id does. In `import('id')` it names a type, which loads nothing. */
const MENTION = new RegExp(`(?<!import\\()['\`]((?:${LAYERS.join('|')})/[\\w/-]*)(\\$?)`, 'g');
const REQUIRE = /\b(?:require|load)\('([\w/-]+)'\)/g;

const root = process.argv[2] ?? new URL('../js', import.meta.url).pathname;
const layerOf = (id) => LAYERS.indexOf(id.split('/')[0]);
const sources = new Map(
  readdirSync(root, { recursive: true })
    .filter((file) => file.endsWith('.js'))
    .map((file) => [file.replace(/(\/index)?\.js$/, ''), { file, text: readFileSync(`${root}/${file}`, 'utf8') }]),
);

function findFaults(id, { file, text }) {
  if (layerOf(id) < 0) return [`js/${file}: is in no layer`];
  return [...text.matchAll(MENTION)].flatMap(({ 1: target, 2: isComputed, index }) => {
    const place = `js/${file}:${text.slice(0, index).split('\n').length}`;
    // The user agent, `heddle/${version}`, is no module.
    if (isComputed && !/(require|load|loaded)\($/.test(text.slice(index - 8, index))) return [];
    if (!isComputed && !target.endsWith('/') && !sources.has(target)) return `${place}: there is no module ${target}`;
    if (layerOf(target) <= layerOf(id) || TABLES.includes(id)) return [];
    return `${place}: ${target} is in a later layer. Move the code, or list it in js/core/hooks.js`;
  });
}

/** The most modules that can all reach each other through `require`, lazy or not. */
function largestCycle() {
  const required = new Map([...sources].map(([id, { text }]) => [id, [...text.matchAll(REQUIRE)].map((m) => m[1])]));
  const reach = new Map();
  for (const [id, direct] of required) {
    const reached = new Set(direct);
    for (const each of reached) required.get(each)?.forEach((next) => reached.add(next));
    reach.set(id, reached);
  }
  return Math.max(...[...reach].map(([id, reached]) => [...reached].filter((each) => reach.get(each)?.has(id)).length));
}

const faults = [...sources].flatMap(([id, source]) => findFaults(id, source));
for (const fault of faults) console.error(fault);
console.log(`js/: ${sources.size} modules, of which ${largestCycle()} form the largest cycle`);
process.exitCode = faults.length > 0 ? 1 : 0;
