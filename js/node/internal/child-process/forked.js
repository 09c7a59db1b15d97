// The start of a process that was forked, by heddle or by Node.

const process = require('node/process');

/** It is this process's alone, so its own children must not see it. @param {string} name */
function takeVariable(name) {
  const value = process.env[name];
  delete process.env[name];
  return value;
}

function connectToParent() {
  const fd = Number.parseInt(`${takeVariable('NODE_CHANNEL_FD')}`, 10);
  const serialization = takeVariable('NODE_CHANNEL_SERIALIZATION_MODE') ?? 'json';
  const workerId = takeVariable('NODE_UNIQUE_ID');
  // A shell between the two may have passed the variable on without the descriptor.
  const id = fd >= 0 && binding('children').isInheritedSocket(fd) ? binding('sockets').adopt(fd, false) : -1;
  if (id < 0) return;
  const channel = require('node/internal/child-process/channel').openChannel(process, id, serialization);
  // Only a listener keeps the child waiting for its parent.
  /** @param {number} change */
  const counter = (change) => (/** @type {unknown} */ name) =>
    (name === 'message' || name === 'disconnect') && channel.countUsers(change);
  process.on('newListener', counter(1)).on('removeListener', counter(-1));
  channel.countUsers(0);
  if (workerId !== undefined) require('node/internal/cluster/member').join(Number(workerId));
}

module.exports = { connectToParent };
