// `--watch`: runs the program as a child, and again whenever one of its files changes.

const { agent, exit } = require('core/agent');
const { write } = require('base/stdio');
const { clearTimeout, setInterval, setTimeout } = require('web/timers');
const { basename, dirname, join, resolve } = require('node/path');
const process = require('node/process');

const fs = /** @type {any} */ (require('node/fs'));

/** Names the file in which the child lists what it has loaded. */
const VARIABLE = 'HEDDLE_WATCH_LIST';
const SETTLE_MILLISECONDS = 100;
const LIST_MILLISECONDS = 250;
const KILL_MILLISECONDS = 5000;

/** In the child, and its workers. */
function reportLoads() {
  const list = process.env[VARIABLE];
  let count = 0;
  function report() {
    const files = binding('modules').loadedFiles();
    if (files.length > count && fs.existsSync(list)) fs.appendFileSync(list, `${files.join('\0')}\0`);
    count = files.length;
  }
  setInterval(report, LIST_MILLISECONDS).unref();
  process.on('exit', report);
}

/** @param {{ watch: [string, string | null][] }} data */
function start({ watch }) {
  const valuesOf = (/** @type {string} */ wanted) =>
    watch.filter(([name]) => name === wanted).map(([, value]) => `${value}`);
  const paths = valuesOf('watch-path').map((path) => resolve(path));
  const script = binding('commonjs').toPath(agent.url);
  const title = `'${[basename(script), ...agent.argv].join(' ')}'`;
  const execArgv = agent.execArgv.filter(
    (word, at, words) => !word.startsWith('--watch') && !/^--watch-(path|kill-signal)$/.test(words[at - 1]),
  );
  const folder = fs.mkdtempSync(join(require('node/os').tmpdir(), 'heddle-watch-'));
  const list = join(folder, 'files');
  const [files, folders] = [new Set(), new Set()];
  /** @type {any} */
  let child;
  /** @type {any} */
  let timer;
  let startedAt = 0;
  /** @type {(() => void) | undefined} */
  let afterExit;

  function launch() {
    startedAt = Date.now();
    fs.writeFileSync(list, '');
    const env = { ...process.env, [VARIABLE]: list };
    child = require('node/child_process').spawn(process.execPath, [...execArgv, script, ...agent.argv], {
      stdio: 'inherit',
      env,
    });
    child.on('exit', (/** @type {number} */ code) => {
      const next = afterExit;
      child = afterExit = undefined;
      if (next) next();
      else
        write(
          1,
          `${code === 0 ? 'Completed' : 'Failed'} running ${title}. Waiting for file changes before restarting...\n`,
        );
    });
  }
  /** @param {string} signal @param {() => void} next */
  function stop(signal, next) {
    const running = child;
    if (!running) return next();
    afterExit = next;
    running.kill(signal);
    setTimeout(() => running.kill('SIGKILL'), KILL_MILLISECONDS).unref();
  }
  function restart() {
    if (valuesOf('watch-preserve-output').length === 0 && binding('terminal').isTerminal(1)) write(1, '\x1bc');
    write(1, `Restarting ${title}\n`);
    launch();
  }
  function onChange() {
    clearTimeout(timer);
    timer = setTimeout(
      () => afterExit || stop(valuesOf('watch-kill-signal').at(-1) ?? 'SIGTERM', restart),
      SETTLE_MILLISECONDS,
    );
  }
  /** Its folder is watched, since editors save by renaming. @param {string} file */
  function add(file) {
    const parent = dirname(file);
    if (!file || files.has(file) || !fs.existsSync(parent)) return;
    files.add(file);
    // It may have changed since the child read it.
    if (child && fs.statSync(file, { throwIfNoEntry: false })?.mtimeMs > startedAt + 1) onChange();
    if (!folders.has(parent))
      fs.watch(parent, (/** @type {string[]} */ ...[, name]) => files.has(join(parent, name ?? '')) && onChange());
    folders.add(parent);
  }

  process.on('exit', () => fs.rmSync(folder, { recursive: true, force: true }));
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => stop(signal, () => exit(0)));
  for (const path of paths) {
    if (fs.statSync(path).isDirectory()) fs.watch(path, { recursive: true }, onChange);
    else add(path);
  }
  if (paths.length === 0) {
    add(script);
    fs.watch(folder, () => fs.readFileSync(list, 'utf8').split('\0').slice(0, -1).forEach(add));
  }
  launch();
}

module.exports = { reportLoads, start };
