// What happens when standard output or error cannot be written.

const { agent, exit } = require('core/agent');
const { loadedHook } = require('core/hooks');
const { streams } = require('base/stdio');

/** What a shell reports for a program that SIGPIPE ended. */
const BROKEN_PIPE_STATUS = 141;
const MAIN_AGENT = 0;

let hasToldMain = false;

/**
 * Standard output has lost its reader, and nothing in this agent listens for that.
 * A worker leaves the decision to the main program, whose listeners and exit handlers speak for the process.
 */
function loseReader() {
  if (agent.traits.ownsProcess) {
    // Exit handlers that print still run to their end, and a failure keeps its own status.
    if (loadedHook('process')?._exiting) agent.exitCode ||= BROKEN_PIPE_STATUS;
    else exit(BROKEN_PIPE_STATUS);
  } else if (!hasToldMain) {
    hasToldMain = true;
    const [near, far] = require('core/endpoint').Endpoint.pair();
    near.close();
    binding('agents').connect(MAIN_AGENT, far.detach(), 'base/failed-output');
  }
}

/** @param {number} fd @param {any} error */
const isBrokenPipe = (fd, error) => fd === 1 && error?.code === 'EPIPE';

/** A write that has no caller to tell, such as the console's, has failed. @param {number} fd @param {any} error */
function reportFailedWrite(fd, error) {
  if (error?.syscall !== 'write') throw error;
  const stream = streams[fd]?.stream;
  if (stream?.listenerCount('error')) stream.destroy(error);
  else if (isBrokenPipe(fd, error)) loseReader();
}

/** In the main agent: a worker found that standard output has no reader. @param {number} port */
function connect(port) {
  new (require('core/endpoint').Endpoint)(port).close();
  reportFailedWrite(1, Object.assign(new Error('write EPIPE'), { errno: -32, code: 'EPIPE', syscall: 'write' }));
}

module.exports = { isBrokenPipe, loseReader, reportFailedWrite, connect };
