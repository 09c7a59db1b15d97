// The arguments of `new Worker` in node:worker_threads.

const { agent } = require('core/agent');
const { loaded } = require('core/require');
const { invalidType, invalidValue, nodeError } = require('base/errors');
const { SHARE_ENV } = require('node/internal/threads/state');

/** @param {any} filename @param {boolean} isSource @returns {Pick<import('core/start').StartRecord, 'url' | 'source' | 'format'>} */
function readScript(filename, isSource) {
  const { resolveEntry } = binding('modules');
  if (isSource) {
    if (typeof filename !== 'string')
      throw invalidValue('options.eval', isSource, "must be false when 'filename' is not a string");
    return { url: resolveEntry('[worker eval]'), source: filename };
  }
  if (typeof filename?.href === 'string' && typeof filename.protocol === 'string') {
    if (filename.protocol === 'file:') return { url: filename.href };
    if (filename.protocol === 'data:') return { url: filename.href, format: 'module' };
    throw nodeError(TypeError, 'ERR_INVALID_URL_SCHEME', 'The URL must be of scheme file or data');
  }
  if (typeof filename !== 'string') throw invalidType('filename', 'of type string or an instance of URL', filename);
  if (/^\.{0,2}\//.test(filename)) return { url: resolveEntry(filename) };
  const scheme = /^(?:file:\/\/|data:)/.exec(filename)?.[0];
  const advice = scheme ? ` Wrap ${scheme} URLs with \`new URL\`.` : '';
  const rule =
    "The worker script or module filename must be an absolute path or a relative path starting with './' or '../'.";
  throw nodeError(TypeError, 'ERR_WORKER_PATH', `${rule}${advice} Received "${filename}"`);
}

/** @param {any} env */
function readEnvironment(env) {
  if (env == null || env === SHARE_ENV || env === loaded('node/process')?.env) return env === SHARE_ENV;
  if (typeof env !== 'object')
    throw invalidType('options.env', 'of type object or one of undefined, null, or worker_threads.SHARE_ENV', env);
  return Object.entries(env).flatMap(([name, value]) => [name, `${value}`]);
}

/** @param {unknown} list @param {string} name */
function readWords(list, name) {
  if (list && !Array.isArray(list)) throw invalidType(`options.${name}`, 'an instance of Array', list);
  return Array.isArray(list) ? list.map(String) : [];
}

/**
 * A thread inherits its parent's flags, unless it is given flags or an environment of its own.
 * @param {any} options @param {string[] | boolean} environment
 */
function readFlags(options, environment) {
  if (!options.execArgv && !Array.isArray(environment)) return undefined;
  const execArgv = options.execArgv
    ? readWords(options.execArgv, 'execArgv').filter((word) => word !== '--')
    : agent.execArgv;
  const { NODE_OPTIONS = '' } = Array.isArray(environment) ? options.env : require('node/process').env;
  const flags = execArgv.length > 0 || NODE_OPTIONS ? binding('flags').forThread(execArgv, `${NODE_OPTIONS}`) : [];
  return { execArgv, flags: flags.length > 0 ? flags : undefined };
}

/** @param {unknown} filename @param {any} options */
function readOptions(filename, options) {
  const { name = 'WorkerThread' } = options;
  if (typeof name !== 'string') throw invalidType('options.name', 'of type string', name);
  const environment = readEnvironment(options.env);
  return {
    record: {
      argv: readWords(options.argv, 'argv'),
      ...readFlags(options, environment),
      ...readScript(filename, options.eval),
      name: name.trim(),
    },
    environment,
  };
}

module.exports = { readOptions };
