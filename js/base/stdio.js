// Standard output and error, for the console and for `process`.

const { agent } = require('core/agent');

const native = binding('stdio');

/**
 * `process.stdout` and `process.stderr`, once they exist, each with the `write` method that it was made with.
 * @type {({ stream: { write: Function, destroy: Function, listenerCount: Function }, write: Function } | undefined)[]}
 */
const streams = [];

/**
 * Writes all of `data` before it returns, and no other agent's output lands inside it.
 * @param {number} fd
 * @param {string | Uint8Array} data
 */
function writeDirectly(fd, data) {
  const capture = agent.output?.[/** @type {1 | 2} */ (fd)];
  if (capture) capture(data);
  else native.write(fd, data);
}

/**
 * As `writeDirectly`, unless a script has replaced the stream's `write` in order to collect the console's output.
 * A failure to write is not thrown.
 * @param {number} fd
 * @param {string | Uint8Array} data
 */
function write(fd, data) {
  const made = streams[fd];
  if (made !== undefined && made.stream.write !== made.write) return void made.stream.write(data);
  try {
    writeDirectly(fd, data);
  } catch (error) {
    require('base/failed-output').reportFailedWrite(fd, error);
  }
}

/** @param {1 | 2} fd */
const hasColors = (fd) => native.hasColors(agent.output?.[fd] ? -1 : fd);

module.exports = { write, writeDirectly, hasColors, streams };
