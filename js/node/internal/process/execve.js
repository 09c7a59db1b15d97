// `process.execve`.

const { checkType, invalidType, invalidValue } = require('base/errors');

/** @param {unknown} value */
const isPlainText = (value) => typeof value === 'string' && !value.includes('\0');

/** @param {string} execPath @param {string[]} [args] @param {Record<string, unknown>} [env] */
function execve(execPath, args = [], env = require('node/process').env) {
  checkType(execPath, 'string', 'execPath');
  if (!Array.isArray(args)) throw invalidType('args', 'an instance of Array', args);
  const bad = args.findIndex((argument) => !isPlainText(argument));
  if (bad >= 0) throw invalidValue(`args[${bad}]`, args[bad], 'must be a string without null bytes');
  checkType(env, 'object', 'env');
  const variables = Object.entries(env);
  if (!variables.flat().every(isPlainText)) {
    throw invalidValue('env', env, 'must be an object with string keys and values without null bytes');
  }
  const environment = variables.map((variable) => variable.join('='));
  binding('process').execve(execPath, args, environment);
}

module.exports = { execve };
