// NODE_V8_COVERAGE: each agent writes V8's counts into that folder, where tools such as c8 read them.

const { agent } = require('core/agent');
const process = require('node/process');

/** @type {{ session: any, folder: string } | undefined} */
let active;
let written = 0;

function takeCoverage() {
  if (!active) return;
  const { session, folder } = active;
  const fs = /** @type {any} */ (require('node/fs'));
  session.post('Profiler.takePreciseCoverage', (/** @type {unknown} */ error, /** @type {any} */ coverage) => {
    if (error) throw error;
    // The positions in a file that heddle has transformed are not those of its text.
    const result = coverage.result.filter((/** @type {any} */ { url }) => /^file:.*\.[cm]?js(\?|$)/.test(url));
    fs.mkdirSync(folder, { recursive: true });
    const name = `coverage-${process.pid}-${agent.id}-${written++}-${Math.round(agent.timeOrigin)}.json`;
    fs.writeFileSync(`${folder}/${name}`, JSON.stringify({ ...coverage, result }));
  });
}

function stopCoverage() {
  active?.session.disconnect();
  active = undefined;
}

function startCoverage() {
  const folder = process.env.NODE_V8_COVERAGE;
  if (!folder || active) return;
  const session = new (require('node/inspector').Session)();
  active = { session, folder: (process.env.NODE_V8_COVERAGE = require('node/path').resolve(folder)) };
  session.connect();
  session.post('Profiler.enable');
  session.post('Profiler.startPreciseCoverage', { callCount: true, detailed: true });
  process.on('exit', takeCoverage);
}

module.exports = { startCoverage, takeCoverage, stopCoverage };
