// Runs one test file in a worker or a process, and gathers its events.

const { now } = require('core/agent');
const { hold, release } = require('core/loop');
const { spawn } = require('agents/spawn');
const { clearTimeout, setTimeout } = require('web/timers');
const { TextDecoder } = require('web/encoding');
const { failure } = require('node/internal/test/failure');
const { MARK, VARIABLE, unpack } = require('node/internal/test/link');

/** A test that yields reports its own time-out, so its file is only stopped this much later. */
const GRACE_MILLISECONDS = 1000;
/** The least time that a file gets to load and to end, under a time-out meant for one test. */
const LEAST_IDLE_MILLISECONDS = 5000;
/** How much of a file's output is kept for the report. */
const MOST_OUTPUT_CHARACTERS = 2 ** 25;
/** Signs of a file that uses what belongs to the whole process. */
const NEEDS_PROCESS =
  /\b(test-isolation=process|chdir|umask|TZ|SIG[A-Z]{3,}\d?|process\.(abort|kill|title|execve|set\w*id|setgroups)|(node:)?cluster['"]|writeSync\([12],|['"]inherit['"])/;

/**
 * @typedef {object} Job
 * @property {import('node/internal/test/settings').Settings} settings
 * @property {AgentFlag[]} flags
 * @property {string[]} execArgv
 * @property {string[]} argv
 * @property {string} [cwd]
 * @property {Record<string, string>} [env]
 * @property {import('web/abort').AbortSignal} [signal]
 * @property {boolean} [isInterrupted] once it is set, no more files start
 */
/** @typedef {(path: string, job: Job, hear: (message: any) => void, end: (problem?: string) => void) => () => void} Starter */

/** @type {Starter} */
function startWorker(path, { settings, flags, execArgv, argv }, hear, end) {
  const url = binding('modules').resolveEntry(path);
  const { endpoint, terminate } = spawn(
    { kind: 'testFile', url, argv, execArgv, flags: undefined, data: { settings, flags } },
    { onExit: (code, reason) => end(reason === 'out of memory' ? 'ran out of memory' : exitProblem(code)) },
  );
  endpoint.onControl = hear;
  return terminate;
}

/** @param {number} code */
const exitProblem = (code) => (code === 0 ? undefined : `exited with status ${code}`);

/** @type {Starter} */
function startProcess(path, { settings, execArgv, argv, cwd, env }, hear, end) {
  const process = require('node/process');
  const child = /** @type {any} */ (require('node/child_process')).spawn(
    process.execPath,
    [...execArgv, path, ...argv],
    {
      cwd,
      env: { ...(env ?? process.env), [VARIABLE]: JSON.stringify({ parent: process.pid, settings }) },
      stdio: ['ignore', 'pipe', 'pipe'],
    },
  );
  let rest = '';
  child.stdout.setEncoding('utf8').on('data', (/** @type {string} */ text) => {
    const lines = text.split('\n');
    const beginsLine = rest === '' || lines.length > 1;
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? '';
    for (const line of lines) {
      const at = line.indexOf(MARK);
      if (at !== 0) hear({ descriptor: 1, output: at < 0 ? `${line}\n` : line.slice(0, at) });
      if (at < 0) continue;
      try {
        hear(
          require('node/v8').deserialize(require('node/buffer').Buffer.from(line.slice(at + MARK.length), 'base64')),
        );
      } catch {
        hear({ type: 'test:diagnostic', data: { nesting: 0, level: 'error', message: 'A result was garbled' } });
      }
    }
    // A line without an end is held back only if a message may be on it.
    if (beginsLine && rest && !rest.includes(MARK[0])) {
      hear({ descriptor: 1, output: rest });
      rest = '';
    }
  });
  child.stderr.on('data', (/** @type {Uint8Array} */ output) => hear({ descriptor: 2, output }));
  child.on('error', (/** @type {Error} */ error) => end(`could not start: ${error.message}`));
  child.on('close', (/** @type {number} */ code, /** @type {string} */ signal) => {
    if (rest) hear({ descriptor: 1, output: rest });
    end(signal ? `was ended by ${signal}` : exitProblem(code));
  });
  return () => {
    child.kill('SIGKILL');
    // Its own children may hold the pipes open.
    child.stdout.destroy();
    child.stderr.destroy();
  };
}

/** Names the tests that began and have not ended. @param {any[]} events */
function describeRunning(events) {
  /** @type {string[]} */
  const names = [];
  for (const { type, data } of events) {
    if (type === 'test:dequeue') names.push(data.name);
    else if (type === 'test:complete' && names.includes(data.name)) names.splice(names.lastIndexOf(data.name), 1);
  }
  return names.length > 0 ? ` during "${names.join('", "')}"` : '';
}

/** @param {Starter} start @param {string} file @param {Job} job */
async function attempt(start, file, job) {
  /** @type {any[]} */
  const events = [];
  /** @type {Map<number, any>} */
  const watches = new Map();
  const decoders = [1, 2].map(() => new TextDecoder());
  let room = MOST_OUTPUT_CHARACTERS;
  const { promise, resolve } = Promise.withResolvers();
  /** @type {{ error?: Error, needsProcess?: string, idleTimer?: any }} */
  const state = {};
  /** @param {string} kind @param {string} message */
  function halt(kind, message) {
    state.error ??= failure(kind, message);
    stop();
  }
  /** @param {number} time @param {string} message */
  const haltAfter = (time, message) =>
    time + GRACE_MILLISECONDS < 2 ** 31 && setTimeout(halt, time + GRACE_MILLISECONDS, 'testTimeoutFailure', message);
  function watchIdle() {
    const time = Math.max(job.settings.timeout, LEAST_IDLE_MILLISECONDS);
    clearTimeout(state.idleTimer);
    if (watches.size === 0) state.idleTimer = haltAfter(time, `the file ran no test for ${time}ms, and did not end`);
  }
  /** @param {any} message */
  function hear(message) {
    const { descriptor, output, watch, timeout, name } = message;
    if (message.needsProcess) state.needsProcess ??= message.needsProcess;
    else if (descriptor) {
      if (room < 0) return;
      let text = typeof output === 'string' ? output : decoders[descriptor - 1].decode(output, { stream: true });
      if ((room -= text.length) < 0)
        text = `${text.slice(0, room)}\n[Output past ${MOST_OUTPUT_CHARACTERS} characters is left out]\n`;
      const type = descriptor === 1 ? 'test:stdout' : 'test:stderr';
      if (events.at(-1)?.type === type) events.at(-1).data.message += text;
      else events.push({ type, data: { file, message: text } });
    } else if (watch) {
      clearTimeout(watches.get(watch));
      if (timeout === undefined) watches.delete(watch);
      else watches.set(watch, haltAfter(timeout, `"${name}" timed out after ${timeout}ms, and its file was stopped`));
      watchIdle();
    } else events.push(unpack(message));
  }
  const abort = () => halt('testAborted', `the run was aborted${describeRunning(events)}`);
  const stop = start(file, job, hear, resolve);
  watchIdle();
  job.signal?.addEventListener('abort', abort);
  hold();
  const problem = await promise;
  release();
  job.signal?.removeEventListener('abort', abort);
  for (const timer of [...watches.values(), state.idleTimer]) clearTimeout(timer);
  return { events, problem, ...state };
}

/** @param {string} file @param {Job} job */
function seemsToNeedProcess(file, job) {
  if (job.settings.isolation === 'process' || job.cwd || job.env) return true;
  return NEEDS_PROCESS.test(/** @type {any} */ (require('node/fs')).readFileSync(file, 'latin1'));
}

/** Gives the file's events, with an end for each test that began. @param {string} file @param {string} name @param {Job} job */
async function runFile(file, name, job) {
  const startedAt = now();
  /** @type {Awaited<ReturnType<typeof attempt>>} */
  let outcome;
  try {
    job.signal?.throwIfAborted();
    outcome = await attempt(seemsToNeedProcess(file, job) ? startProcess : startWorker, file, job);
    if (outcome.needsProcess) {
      const message =
        `${name} ${outcome.needsProcess}, so it started again in a process, and what it did before that happened twice. ` +
        'To avoid this, put the comment "// test-isolation=process" in it.';
      outcome = await attempt(startProcess, file, job);
      outcome.events.unshift({ type: 'test:diagnostic', data: { nesting: 0, file, level: 'warn', message } });
    }
  } catch (error) {
    outcome = { events: [], problem: undefined, error: failure('testCodeFailure', error) };
  }
  const { events, problem } = outcome;
  let { error } = outcome;
  const open = [];
  let [hasTests, hasFailure] = [false, false];
  for (const { type, data } of events) {
    if (type === 'test:start') open.push(data);
    else if (type === 'test:pass' || type === 'test:fail') open.pop();
    hasTests ||= type === 'test:enqueue';
    hasFailure ||= type === 'test:fail' && !data.todo && !data.skip;
  }
  if (problem && (!hasFailure || open.length > 0)) error ??= failure('testCodeFailure', `the file ${problem}`);
  const details = { duration_ms: now() - startedAt, type: 'test', ...(error && { error }) };
  for (const data of open.reverse())
    events.push({ type: 'test:fail', data: { ...data, testNumber: 1, details: { ...details, type: 'suite' } } });
  if (error || !hasTests) {
    const data = { name, nesting: 0, file, line: 1, column: 1 };
    events.push({ type: 'test:start', data }, { type: error ? 'test:fail' : 'test:pass', data: { ...data, details } });
  }
  return events;
}

module.exports = { runFile };
