// Runs the text of `-e` or `-p`, or the program on standard input.

const { addLazyGlobal } = require('core/globals');
const { agent } = require('core/agent');
const { runScript } = require('core/start');

/** As in Node, a one-liner finds `fs`, `path` and the rest without importing them. */
function exposeBuiltins() {
  const commonjs = binding('commonjs');
  for (const name of commonjs.builtinNames().split(' ')) {
    if (/^[a-z][a-z\d_]*$/.test(name) && name !== 'module' && !(name in globalThis))
      addLazyGlobal(name, () => commonjs.loadBuiltin(`node:${name}`));
  }
}

/** Text that is not JavaScript may be TypeScript. @param {string} source */
function detectFormat(source) {
  for (const url of [agent.url, `${agent.url}.ts`]) {
    try {
      const format = binding('modules').entryFormat(url, source);
      agent.url = url;
      return format;
    } catch {
      // If it is neither, running it reports the error as JavaScript's.
    }
  }
  return undefined;
}

/** As JavaScript or else as TypeScript. If it is neither, the error is JavaScript's. @param {string} source @param {string} filename */
function compile(source, filename) {
  const vm = binding('vm');
  try {
    return vm.compileScript(source, filename, 0, 0);
  } catch (error) {
    try {
      return vm.compileScript(require('node/module').stripTypeScriptTypes(source), filename, 0, 0);
    } catch {
      throw error;
    }
  }
}

/** Prints at the end, when a promise has its value. @param {string} source */
function evaluateAndPrint(source) {
  const filename = binding('commonjs').toPath(agent.url);
  require('node/internal/modules/commonjs').exposeGlobals(filename);
  const value = binding('vm').runScript(compile(source, filename));
  const process = require('node/process');
  function print() {
    process.off('beforeExit', print).off('exit', print);
    require('node/console').log(value);
  }
  process.on('beforeExit', print).on('exit', print);
}

/** @param {boolean} prints @param {import('core/start').StartRecord} record */
function start(prints, record) {
  exposeBuiltins();
  if (!prints) return runScript({ ...record, format: record.format ?? detectFormat(`${record.source}`) });
  const caught = binding('agent').callCatching(() => evaluateAndPrint(`${record.source}`));
  if (caught !== undefined) require('base/uncaught').reportScriptFailure(caught[0], caught[1]);
}

module.exports = { exposeBuiltins, start };
