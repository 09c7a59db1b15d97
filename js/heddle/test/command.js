// `heddle test` and `heddle --test`.

const { agent, exit } = require('core/agent');
const { write } = require('base/stdio');
const { AbortController } = require('web/abort');
const process = require('node/process');
const { openReport } = require('node/internal/test/report');
const { findFiles, runFiles } = require('node/internal/test/run');
const { readSettings } = require('node/internal/test/settings');

/** How long an interrupted run has for its report. A file in a native call cannot be stopped. */
const REPORT_MILLISECONDS = 3000;

/** A signal stops the files, so that the report shows what they had done. @param {import('node/internal/test/run-file').Job} job */
function stopOnSignals(job) {
  const controller = new AbortController();
  job.signal = controller.signal;
  for (const name of ['SIGINT', 'SIGTERM']) {
    // Not `once`: a wrapper such as `timeout` or npm often delivers a signal twice.
    process.on(name, () => {
      job.isInterrupted = true;
      agent.exitCode = 1;
      controller.abort();
      require('web/timers').setTimeout(exit, REPORT_MILLISECONDS, 1).unref();
    });
  }
}

/** @param {AgentFlag[]} flags */
async function runAll(flags) {
  const misplaced = agent.argv.find((word) => word.startsWith('--'));
  if (misplaced) throw new Error(`${misplaced} must come before the files`);
  const settings = { ...readSettings(flags), isUnderRunner: true };
  const files = findFiles(agent.argv, process.cwd());
  if (files.length === 0) throw new Error('no test files were found');
  const report = openReport(settings);
  // What a test starts with its own flags must not be a runner, nor write over the report.
  const isOwn = (/** @type {string | undefined} */ word) => /^--test(-reporter(-destination)?)?(=|$)/.test(word ?? '');
  const hasValue = (/** @type {string | undefined} */ word) => /^--test-reporter(-destination)?$/.test(word ?? '');
  const execArgv = agent.execArgv.filter((word, at, words) => !isOwn(word) && !hasValue(words[at - 1]));
  const passedOn = flags.filter(([name]) => name !== 'channel' && !name.startsWith('test-reporter'));
  const job = { settings, flags: passedOn, execArgv, argv: [] };
  stopOnSignals(job);
  await runFiles(files, job, report.write);
  await report.end();
  if (!report.tally.success) agent.exitCode = 1;
  else if (report.tally.counts.tests === 0 && !settings.shard) throw new Error('no tests were run');
}

/** @param {{ flags: AgentFlag[] }} data */
function start({ flags }) {
  runAll(flags).catch((error) => {
    write(2, `heddle: ${error.message}\n`);
    exit(1);
  });
}

module.exports = { start };
