// How a test file reaches the runner that started it.

/** A child process puts each message on a line of its output, after this. */
const MARK = '\0heddle-test:';
const VARIABLE = 'HEDDLE_TEST_SETTINGS';

/** @typedef {{ settings: import('node/internal/test/settings').Settings, send(message: object): void }} Runner */

/** A worker's is set as it starts. @type {{ runner?: Runner }} */
const link = {};

/** Replaces the error in an event. @param {any} message @param {(error: any) => unknown} convert */
function withError(message, convert) {
  const details = message.data?.details;
  if (!details?.error) return message;
  return { ...message, data: { ...message.data, details: { ...details, error: convert(details.error) } } };
}

/** @param {object} message */
const pack = (message) => withError(message, (error) => require('agents/errors').packError(error));
/** @param {object} message */
const unpack = (message) => withError(message, (error) => require('agents/errors').unpackError(error));

/** @returns {Runner | undefined} */
function findRunner() {
  if (link.runner) return link.runner;
  const process = require('node/process');
  const { parent, settings } = JSON.parse(process.env[VARIABLE] ?? '{}');
  // The programs and workers that a test starts inherit the variable.
  if (!settings || parent !== process.ppid || !require('core/agent').agent.traits.ownsProcess) return undefined;
  const { serialize } = require('node/v8');
  return {
    settings: { ...settings, timeout: settings.timeout ?? Infinity },
    send: (message) => binding('stdio').write(1, `${MARK}${serialize(pack(message)).toString('base64')}\n`),
  };
}

module.exports = { MARK, VARIABLE, findRunner, link, pack, unpack };
