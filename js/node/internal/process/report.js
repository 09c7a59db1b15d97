// The contents of `process.report`. Packages read it above all to learn which C library they run on.

const { agent } = require('core/agent');
const { checkType } = require('base/errors');
const fs = require('node/fs');
const os = require('node/os');
const process = require('node/process');

let sequence = 0;

function sharedObjects() {
  const maps = String(fs.readFileSync('/proc/self/maps', 'utf8'));
  return [...new Set(maps.match(/\/.*\.so(\.\d+)*$/gm))];
}

/** @param {string} event @param {string | null} filename @param {Error} [error] */
function describe(event, filename, error = new Error('JavaScript Callstack')) {
  checkType(error, 'object', 'err');
  const [message, ...stack] = String(error.stack).split('\n');
  const { heapTotal, heapUsed, external, rss } = process.memoryUsage();
  const { userCPUTime, systemCPUTime, maxRSS } = process.resourceUsage();
  const now = new Date();
  const { excludeEnv, excludeNetwork } = process.report;
  return {
    header: {
      event,
      trigger: filename === null ? 'GetReport' : 'API',
      filename,
      dumpEventTime: now.toISOString(),
      dumpEventTimeStamp: `${now.getTime()}`,
      processId: process.pid,
      threadId: agent.id,
      cwd: process.cwd(),
      commandLine: [process.argv0, ...process.execArgv, ...process.argv.slice(1)],
      nodejsVersion: process.version,
      glibcVersionRuntime: binding('process').fact('glibc'),
      wordSize: 64,
      arch: process.arch,
      platform: process.platform,
      componentVersions: { ...process.versions },
      release: { ...process.release },
      osName: os.type(),
      osRelease: os.release(),
      osVersion: os.version(),
      osMachine: os.machine(),
      cpus: os.cpus().map(({ model, speed, times }) => ({ model, speed, ...times })),
      ...(!excludeNetwork && {
        networkInterfaces: Object.entries(os.networkInterfaces()).flatMap(([name, addresses]) =>
          addresses.map((/** @type {object} */ address) => ({ name, ...address })),
        ),
      }),
      host: os.hostname(),
    },
    javascriptStack: { message, stack: stack.map((line) => line.trim()), errorProperties: { ...error } },
    javascriptHeap: { totalMemory: heapTotal, usedMemory: heapUsed, externalMemory: external },
    resourceUsage: {
      rss,
      maxRss: maxRSS * 1024,
      userCpuSeconds: userCPUTime / 1e6,
      kernelCpuSeconds: systemCPUTime / 1e6,
    },
    ...(!excludeEnv && { environmentVariables: { ...process.env } }),
    sharedObjects: sharedObjects(),
  };
}

/** @param {Error} [error] */
const getReport = (error) => describe('JavaScript API', null, error);

/** @param {string | Error} [file] @param {Error} [error] @returns {string} */
function writeReport(file, error) {
  if (typeof file === 'object') return writeReport(undefined, file);
  if (file !== undefined) checkType(file, 'string', 'file');
  const { compact, directory, filename } = process.report;
  const time = new Date().toISOString().slice(0, 19).replace(/[-:]/g, '').replace('T', '.');
  const name = file || filename || `report.${time}.${process.pid}.${agent.id}.${`${++sequence}`.padStart(3, '0')}.json`;
  const text = `${JSON.stringify(describe('JavaScript API', name, error), undefined, compact ? 0 : 2)}\n`;
  if (name === 'stdout' || name === 'stderr') process[name].write(text);
  else fs.writeFileSync(require('node/path').resolve(directory, name), text, { mode: 0o600 });
  return name;
}

module.exports = { getReport, writeReport };
