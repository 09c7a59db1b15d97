// `process.getActiveResourcesInfo`: what keeps this agent alive, under Node's names.

const { counts, AWAITED_IMMEDIATES, HOLDS } = require('core/cells');
const { loaded } = require('core/require');

/** @param {any} handle */
function nameOf(handle) {
  const kind = handle.constructor.name;
  if (kind === 'DatagramHandle') return 'UDPWrap';
  /** @type {{ family?: string }} */
  const address = {};
  handle.getsockname(address);
  if (address.family === undefined) return 'PipeWrap';
  return kind === 'ListenHandle' ? 'TCPServerWrap' : 'TCPSocketWrap';
}

/** @returns {any[]} */
const openSockets = () =>
  loaded('node/internal/net/handle')?.handles.filter((/** @type {any} */ at) => at?.hasRef()) ?? [];

/** Not documented by Node, but metrics packages and finders of leaks list sockets and servers with it. */
const getActiveHandles = () => openSockets().map((handle) => handle.owner ?? handle);

function getActiveResourcesInfo() {
  const sockets = openSockets();
  const timers = loaded('web/timers')?.countHolding() ?? 0;
  // The loop only counts the rest: ports, workers, child processes and watchers.
  const others = Math.max(0, counts[HOLDS] - timers - sockets.filter((socket) => socket.isHolding).length);
  return [
    ...sockets.map(nameOf),
    ...Array(others).fill('Handle'),
    ...Array(timers).fill('Timeout'),
    ...Array(counts[AWAITED_IMMEDIATES]).fill('Immediate'),
  ];
}

module.exports = { getActiveHandles, getActiveResourcesInfo };
