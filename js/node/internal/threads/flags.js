// A thread's `execArgv`. Modules to preload are loaded, and the flags about warnings apply. Node's other flags tune
// what heddle does not have, and since libraries pass them as a matter of course, they are accepted.

const { agent } = require('core/agent');
const { nodeError } = require('base/errors');

const PRELOADS = ['-r', '--require', '--import'];
const OF_NODE = new RegExp(
  `^(?:-C|--(?:no-)?(?:${[
    '(?:allow|cpu|disable|disallow|enable|experimental|expose|force|harmony|heap|inspect|max|preserve|report|stack|test|trace).*',
    '.*deprecation',
    'addons',
    'conditions',
    'env-file.*',
    'frozen-intrinsics',
    'global-search-paths',
    'input-type',
    'loader',
    'permission',
    'redirect-warnings=.*',
    '(?:strip|transform)-types',
    'unhandled-rejections',
    'warnings',
  ].join('|')})(?:=.*)?)$`,
);

/** The property of `process` that each sets. @type {Record<string, string>} */
const SWITCHES = {
  '--no-deprecation': 'noDeprecation',
  '--throw-deprecation': 'throwDeprecation',
  '--trace-deprecation': 'traceDeprecation',
  '--trace-warnings': 'traceProcessWarnings',
};

/** @param {string[]} words */
function applySwitches(words) {
  for (const word of words)
    if (Object.hasOwn(SWITCHES, word)) Reflect.set(require('node/process'), SWITCHES[word], true);
}

/** @param {string} word */
const nameOf = (word) => word.split('=', 1)[0];

/** @param {string[]} words */
function checkFlags(words) {
  const unknown = words.filter(
    (word) =>
      word.startsWith('-') && !PRELOADS.includes(nameOf(word)) && !OF_NODE.test(word) && !agent.execArgv.includes(word),
  );
  if (unknown.length === 0) return;
  throw nodeError(
    Error,
    'ERR_WORKER_INVALID_EXEC_ARGV',
    `The worker has invalid execArgv flags: ${unknown.join(', ')}`,
  );
}

/** Loads what --require names, and then what --import names, from the working directory. @param {string[]} words */
async function preload(words) {
  const wanted = words.flatMap((word, index) => {
    const name = nameOf(word);
    const specifier = name === word ? words[index + 1] : word.slice(name.length + 1);
    return PRELOADS.includes(name) ? [{ specifier, isImport: name === '--import' }] : [];
  });
  const modules = binding('modules');
  const referrer = modules.resolveEntry('[worker preload]');
  const { moduleAt } = require('node/internal/modules/commonjs');
  for (const { specifier, isImport } of wanted)
    if (!isImport) moduleAt(binding('commonjs').toPath(referrer)).require(specifier);
  for (const { specifier, isImport } of wanted) if (isImport) await modules.importModule(specifier, referrer);
}

/** @param {string[]} words */
const hasPreloads = (words) => words.some((word) => PRELOADS.includes(nameOf(word)));

module.exports = { applySwitches, checkFlags, hasPreloads, preload };
