// Finds the scripts of web workers.

const { agent } = require('core/agent');
const { hook } = require('core/hooks');
const { execute, startsWith } = require('core/intrinsics');
const { toDictionary, toEnum, toUSVString } = require('base/idl');

/** @param {string} message @param {string} name */
const exception = (message, name) => new (require('base/dom-exception').DOMException)(message, name);

/** A plain path, or a URL that the module loader takes as it is: neither needs the URL module. */
const NEEDS_NO_PARSING = /^(?:file:\/\/\/|data:|blob:|(?!\/\/)[^?#%:]*$)/;

/** A relative URL starts from the agent's own script, as it does from a page. @param {string} text */
function resolveScript(text) {
  const { resolveEntry } = binding('modules');
  const base = startsWith(agent.url, 'file:') ? agent.url : undefined;
  // A page's own URL fails to load. Here it would be the script that asks, which would start itself for ever.
  if (text === '') return resolveEntry('[empty URL]', base);
  if (execute(NEEDS_NO_PARSING, text)) return resolveEntry(text, base);
  if (startsWith(text, '/') && hook('fs').existsSync(text)) return resolveEntry(text);
  const url = require('web/url').parseHref(text, base ?? resolveEntry('[worker]'));
  if (url === null) throw exception(`"${text}" is not a valid URL`, 'SyntaxError');
  return url;
}

/** A blob's text is taken now, since its URL may be revoked before the worker starts. @param {string} url */
const sourceOf = (url) => (startsWith(url, 'blob:') ? require('web/blob').objectUrlText(url) : undefined);

/** These can only be modules, whatever `type` says by default. */
const MODULE_FILE = /^file:[^?#]*\.(?:mjs|mts|ts)(?:[?#]|$)/;

/** @param {import('core/agent-kinds').Kind} kind @param {unknown} given @param {unknown} options */
function readWorkerArguments(kind, given, options) {
  const text = toUSVString(given);
  const { credentials, name = '', resourceLimits, type } = toDictionary(options, 'The worker options');
  if (credentials !== undefined) toEnum(credentials, ['omit', 'same-origin', 'include'], 'credentials');
  const wanted = type === undefined ? undefined : toEnum(type, /** @type {const} */ (['classic', 'module']), 'type');
  const url = resolveScript(text);
  /** @type {import('core/start').StartRecord} */
  const record = {
    kind,
    url,
    name: `${name}`,
    format: wanted ?? (execute(MODULE_FILE, url) ? 'module' : 'classic'),
    source: sourceOf(url),
  };
  return { record, resourceLimits, credentials };
}

/** https://html.spec.whatwg.org/#import-scripts-into-worker-global-scope @param {unknown[]} given */
function importScripts(given) {
  const texts = given.map(toUSVString);
  if (agent.format === 'module') throw new TypeError('A module worker has no importScripts: use import');
  const { foreignTypeOf } = require('web/worker/script-type');
  const scripts = texts.map(resolveScript).map((url) => ({ url, source: sourceOf(url), type: foreignTypeOf(url) }));
  for (const { url, source, type } of scripts) {
    if (type) throw exception(`importScripts needs JavaScript, not ${type}`, 'NetworkError');
    try {
      binding('modules').runEntry(url, { format: 'classic', source });
    } catch (error) {
      const isMissing = error instanceof Error && 'loadFailed' in error && !(error instanceof SyntaxError);
      if (error instanceof Error) Reflect.deleteProperty(error, 'loadFailed');
      throw isMissing ? exception(error.message, 'NetworkError') : error;
    }
  }
}

module.exports = { resolveScript, readWorkerArguments, importScripts };
