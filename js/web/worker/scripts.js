// Finds the scripts of web workers.

const { agent } = require('core/agent');
const { execute, startsWith } = require('core/intrinsics');
const { toDictionary, toEnum, toUSVString } = require('web/idl');

/** @param {string} message @param {string} name */
const exception = (message, name) => new (require('web/dom-exception').DOMException)(message, name);

/** A relative URL starts from the agent's own script, as it does from a page. @param {unknown} url */
function resolveScript(url) {
  const text = toUSVString(url);
  try {
    return binding('modules').resolveEntry(text, startsWith(agent.url, 'file:') ? agent.url : undefined);
  } catch {
    throw exception(`"${text}" is not a valid URL`, 'SyntaxError');
  }
}

/** A blob's text is taken now, since its URL may be revoked before the worker starts. @param {string} url */
const sourceOf = (url) => (startsWith(url, 'blob:') ? require('web/blob').objectUrlText(url) : undefined);

/** These can only be modules, whatever `type` says by default. */
const MODULE_FILE = /^file:[^?#]*\.(?:mjs|mts|ts)(?:[?#]|$)/;

/** @param {import('core/agent').Kind} kind @param {unknown} given @param {unknown} options */
function readWorkerArguments(kind, given, options) {
  const text = toUSVString(given);
  const { credentials, name = '', resourceLimits, type } = toDictionary(options, 'The worker options');
  if (credentials !== undefined) toEnum(credentials, ['omit', 'same-origin', 'include'], 'credentials');
  const wanted = type === undefined ? undefined : toEnum(type, /** @type {const} */ (['classic', 'module']), 'type');
  const url = resolveScript(text);
  /** @type {import('core/start').StartRecord} */
  const record = { kind, url, name: `${name}`, format: wanted ?? (execute(MODULE_FILE, url) ? 'module' : 'classic'), source: sourceOf(url) };
  return { record, resourceLimits, credentials };
}

/** https://html.spec.whatwg.org/#import-scripts-into-worker-global-scope @param {unknown[]} given */
function importScripts(given) {
  const texts = given.map(toUSVString);
  if (agent.format === 'module') throw new TypeError('A module worker has no importScripts: use import');
  const scripts = texts.map(resolveScript).map((url) => ({ url, source: sourceOf(url) }));
  for (const { url, source } of scripts) {
    try {
      binding('modules').runEntry(url, { format: 'classic', source });
    } catch (error) {
      const isMissing = error instanceof Error && 'loadFailed' in error && !(error instanceof SyntaxError);
      if (error instanceof Error) Reflect.deleteProperty(error, 'loadFailed');
      throw isMissing ? exception(error.message, 'NetworkError') : error;
    }
  }
}

module.exports = { readWorkerArguments, importScripts };
