// Finds test files and runs them side by side, for `heddle test` and `run()`.

const { agent } = require('core/agent');
const { invalidValue, notBuilt } = require('base/errors');
const { relative, resolve } = require('node/path');
const { toPattern } = require('node/internal/test/filter');
const { runFile } = require('node/internal/test/run-file');

const fs = /** @type {any} */ (require('node/fs'));

const EXTENSIONS = '{js,mjs,cjs,ts,mts,cts}';
const USUAL_NAMES = `**/{test,test/**/*,test-*,*[._-]test}.${EXTENSIONS}`;

/** Absolute paths, in order. A folder stands for the test files in it. @param {string[]} patterns @param {string} cwd @returns {string[]} */
function findFiles(patterns, cwd) {
  /** @param {string} pattern @param {string} folder @returns {string[]} */
  function search(pattern, folder) {
    const exclude = pattern.includes('node_modules') ? [] : ['**/node_modules'];
    const paths = fs
      .globSync(pattern, { cwd: folder, exclude })
      .map((/** @type {string} */ path) => resolve(folder, path));
    return paths.filter((/** @type {string} */ path) => fs.statSync(path, { throwIfNoEntry: false })?.isFile());
  }
  const found = (patterns.length > 0 ? patterns : ['.']).flatMap((pattern) => {
    const path = resolve(cwd, pattern);
    const stats = fs.statSync(path, { throwIfNoEntry: false });
    if (stats?.isDirectory())
      return search(patterns.length && path.endsWith('/test') ? `**/*.${EXTENSIONS}` : USUAL_NAMES, path);
    // A file that is named but missing fails when it is run.
    return stats || !/[*?[{(]/.test(pattern) ? [path] : search(pattern, cwd);
  });
  return [...new Set(found)].sort();
}

/** @param {string[]} files @param {string} [shard] such as 1/3 */
function takeShard(files, shard = '1/1') {
  const [, index, total] = (/^(\d+)\/(\d+)$/.exec(shard) ?? []).map(Number);
  if (!(index >= 1 && index <= total)) throw invalidValue('shard', shard, 'must be I/N, with I from 1 to N');
  return files.filter((_, at) => at % total === index - 1);
}

/** Gives each file's events to `write`, in the order of the files. @param {string[]} all @param {import('node/internal/test/run-file').Job} job @param {(event: any) => void} write */
async function runFiles(all, job, write) {
  const { settings } = job;
  [...settings.namePatterns, ...settings.skipPatterns].forEach(toPattern);
  const files = takeShard(all, settings.shard);
  const cwd = job.cwd ?? require('node/process').cwd();
  /** @type {(any[] | undefined)[]} */
  const results = [];
  let [started, written] = [0, 0];
  async function work() {
    while (started < files.length && !job.isInterrupted) {
      const index = started++;
      results[index] = await runFile(files[index], relative(cwd, files[index]), job);
      for (; results[written]; results[written++] = undefined) results[written]?.forEach((event) => write(event));
    }
  }
  const length = Math.min(files.length, settings.concurrency ?? binding('agent').availableCores());
  await Promise.all(Array.from({ length }, work));
}

/** `run()` of node:test. @param {any} [options] */
function run(options = {}) {
  for (const name of ['watch', 'coverage', 'globalSetupPath', 'rerunFailuresFilePath', 'randomize', 'inspectPort'])
    if (options[name]) throw notBuilt(`the ${name} option of run()`);
  if (options.isolation === 'none') throw notBuilt("run() with isolation: 'none'");
  const { files, globPatterns = [], concurrency, shard, execArgv = [], argv = [], cwd, env, signal } = options;
  const folder = resolve(cwd ?? '.');
  const settings = {
    ...require('node/internal/test/settings').readSettings(agent.flags ?? []),
    only: Boolean(options.only),
    forceExit: Boolean(options.forceExit),
    namePatterns: [options.testNamePatterns ?? []].flat().map(String),
    skipPatterns: [options.testSkipPatterns ?? []].flat().map(String),
    timeout: options.timeout ?? Infinity,
    concurrency: concurrency === true ? undefined : concurrency || 1,
    isolation: execArgv.length > 0 ? 'process' : options.isolation,
    shard: shard && `${shard.index}/${shard.total}`,
    isUnderRunner: true,
  };
  const job = {
    settings,
    flags: agent.flags ?? [],
    execArgv: [...agent.execArgv, ...execArgv],
    argv,
    cwd,
    env,
    signal,
  };
  const paths = files?.map((/** @type {string} */ file) => resolve(folder, file)) ?? findFiles(globPatterns, folder);
  const stream = new (require('node/stream').Readable)({ objectMode: true, read() {} });
  const tally = new (require('node/internal/test/report').Tally)((event) => {
    stream.emit(event.type, event.data);
    stream.push(event);
  });
  Promise.resolve(options.setup?.(stream))
    .then(() => runFiles(paths, job, (event) => tally.write(event)))
    .then(
      () => (tally.end(), stream.push(null)),
      (error) => stream.destroy(error),
    );
  return stream;
}

module.exports = { findFiles, run, runFiles };
