// node:os.

const { lazyProperty } = require('core/lazy');

const native = binding('os');
const process = () => require('node/process');
const errors = () => require('base/errors');

/** The kernel counts processor time in hundredths of a second. */
const MILLISECONDS_PER_TICK = 10;

/** One of the kernel's reports. @param {string} name */
const report = (name) => /** @type {string} */ (binding('fs').readFile(undefined, `/proc/${name}`, 0, true));

/** @param {string} text @param {string} name */
const field = (text, name) => new RegExp(`^${name}\\s*:\\s*(.*)$`, 'm').exec(text)?.[1];

/** @param {string} name */
const memory = (name) => parseInt(field(report('meminfo'), name) ?? '0', 10) * 1024;

function cpus() {
  const details = new Map(
    report('cpuinfo')
      .split('\n\n')
      .map((text) => [field(text, 'processor'), text]),
  );
  return Array.from(report('stat').matchAll(/^cpu(\d+) (.*)$/gm), ([, id, ticks]) => {
    const [user, nice, sys, idle, , irq] = ticks.split(' ').map((count) => Number(count) * MILLISECONDS_PER_TICK);
    const text = details.get(id) ?? '';
    const speed = Math.round(Number(field(text, 'cpu MHz') ?? 0));
    return { model: field(text, 'model name') ?? 'unknown', speed, times: { user, nice, sys, idle, irq } };
  });
}

function networkInterfaces() {
  /** @type {Record<string, object[]>} */
  const interfaces = {};
  for (const [name, address, netmask, prefix, mac, internal, scopeid] of native.addresses()) {
    const family = scopeid === undefined ? 'IPv4' : 'IPv6';
    const entry = { address, netmask, family, mac, internal, cidr: `${address}/${prefix}` };
    (interfaces[name] ??= []).push(scopeid === undefined ? entry : { ...entry, scopeid });
  }
  return interfaces;
}

/** @param {{ encoding?: string } | null} [options] */
function userInfo(options) {
  const [uid, gid, ...names] = native.user();
  const { fromText } = require('node/internal/fs/arguments');
  const [username, homedir, shell] = names.map((name) => fromText(name, options?.encoding));
  return { uid, gid, username, homedir, shell };
}

function tmpdir() {
  const { env } = process();
  return (env.TMPDIR || env.TMP || env.TEMP || '/tmp').replace(/(?<=.)\/$/, '');
}

function getPriority(pid = 0) {
  errors().checkInteger(pid, 'pid', -(2 ** 31), 2 ** 31 - 1);
  return native.priority(pid);
}

/** @param {number} pid may be left out @param {number} [priority] */
function setPriority(pid, priority) {
  if (priority === undefined) [pid, priority] = [0, pid];
  errors().checkInteger(pid, 'pid', -(2 ** 31), 2 ** 31 - 1);
  errors().checkInteger(priority, 'priority', -20, 19);
  native.setPriority(pid, priority);
}

function createConstants() {
  /** @type {Record<string, number>} */
  const errno = Object.fromEntries(
    binding('errno')
      .list()
      .map(([number, code]) => [code, number]),
  );
  return {
    dlopen: { RTLD_LAZY: 1, RTLD_NOW: 2, RTLD_GLOBAL: 256, RTLD_LOCAL: 0, RTLD_DEEPBIND: 8 },
    errno: { ...errno, EOPNOTSUPP: errno.ENOTSUP, EWOULDBLOCK: errno.EAGAIN },
    signals: require('node/internal/process/signals').SIGNALS,
    priority: {
      PRIORITY_LOW: 19,
      PRIORITY_BELOW_NORMAL: 10,
      PRIORITY_NORMAL: 0,
      PRIORITY_ABOVE_NORMAL: -7,
      PRIORITY_HIGH: -14,
      PRIORITY_HIGHEST: -20,
    },
  };
}

const os = {
  EOL: '\n',
  devNull: '/dev/null',
  arch: () => /** @type {string} */ (process().arch),
  availableParallelism: () => native.availableCores(),
  cpus,
  endianness: () => (new Uint8Array(Uint16Array.of(1).buffer)[0] === 1 ? 'LE' : 'BE'),
  freemem: () => memory('MemAvailable'),
  getPriority,
  homedir: () => process().env.HOME ?? native.user()[3],
  hostname: () => native.names()[1],
  loadavg: () => report('loadavg').split(' ', 3).map(Number),
  machine: () => native.names()[4],
  networkInterfaces,
  platform: () => /** @type {string} */ (process().platform),
  release: () => native.names()[2],
  setPriority,
  tmpdir,
  totalmem: () => memory('MemTotal'),
  type: () => native.names()[0],
  uptime: () => parseFloat(report('uptime')),
  userInfo,
  version: () => native.names()[3],
};
lazyProperty(os, 'constants', createConstants);

module.exports = /** @type {typeof os & { constants: ReturnType<typeof createConstants> }} */ (os);
