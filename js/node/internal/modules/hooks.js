// module.registerHooks and module.register. An agent that uses neither never loads this.

const { checkType, nodeError } = require('base/errors');
const { Module, setHooks } = require('node/internal/modules/commonjs');
const steps = require('node/internal/modules/hook-steps');
const { toAttributes } = require('node/internal/vm/imports');
const { URL } = require('web/url');

const native = binding('loader');

/** @typedef {import('node/internal/modules/hook-steps').Step} Step @typedef {import('node/internal/modules/hook-steps').Answer} Answer */

/** The synchronous hooks, from the oldest. @type {{ resolve?: Step, load?: Step }[]} */
let hooks = [];
/** What follows them for `import`: heddle's own steps, or the hooks on their thread. @type {{ resolve: Step, load: Step }} */
let end = steps;
/** What resolving has said about a URL, for loading it. @type {Map<string, Answer>} */
const hints = new Map();

const FORMATS = /^(builtin|addon|json|typescript|(module|commonjs)(-typescript)?)$/;

function announce() {
  native.turnOn(hooks.length > 0 || end !== steps);
  setHooks(hooks.length > 0 ? { resolveRequire, loadRequire } : undefined);
}

/** @param {{ resolve?: Step, load?: Step }} options */
function registerHooks({ resolve, load }) {
  if (resolve !== undefined) checkType(resolve, 'function', 'hooks.resolve');
  if (load !== undefined) checkType(load, 'function', 'hooks.load');
  function deregister() {
    hooks = hooks.filter((other) => other !== added);
    announce();
  }
  const added = Object.freeze({ resolve, load, deregister });
  hooks = [...hooks, added];
  announce();
  return added;
}

/** @param {typeof end} following */
function setEnd(following) {
  end = following;
  announce();
}

/** @param {string} specifier @param {string | undefined} parentURL @param {string[]} attributes @returns {string} */
function resolveImport(specifier, parentURL, attributes) {
  const context = { conditions: steps.conditionsFor('import'), importAttributes: toAttributes(attributes), parentURL };
  const { url, format, importAttributes } = steps.chain('resolve', hooks, end.resolve, false)(specifier, context);
  if (!URL.canParse(url)) {
    throw nodeError(
      TypeError,
      'ERR_INVALID_RETURN_PROPERTY_VALUE',
      `A resolve hook returned '${url}', which is no URL`,
    );
  }
  hints.set(url, { format, importAttributes: importAttributes ?? context.importAttributes });
  return url;
}

/** A URL resolves whether or not anything is there. @param {string} specifier @param {string} parentURL */
function resolveForMeta(specifier, parentURL) {
  try {
    return resolveImport(specifier, parentURL, []);
  } catch (error) {
    const { code, url } = Object(error);
    if (url && (code === 'ERR_MODULE_NOT_FOUND' || code === 'ERR_UNSUPPORTED_DIR_IMPORT')) return url;
    throw error;
  }
}

/** @param {string} url @param {Answer} answer @returns {[format: string, text: string | undefined]} */
function readLoaded(url, answer) {
  if (FORMATS.test(answer.format))
    return [answer.format, answer.format === 'builtin' ? undefined : steps.textOf(answer)];
  throw nodeError(RangeError, 'ERR_UNKNOWN_MODULE_FORMAT', `Unknown module format: ${answer.format} for URL ${url}`);
}

/** @param {string} url */
function loadImport(url) {
  const { format, importAttributes = {} } = hints.get(url) ?? {};
  hints.delete(url);
  const context = { conditions: steps.conditionsFor('import'), format, importAttributes };
  const answer = steps.chain('load', hooks, end.load, false)(url, context);
  const loaded = readLoaded(url, answer);
  // CommonJS that no hook has changed is left to `require`, with the handlers that tools have given it.
  const isAsSaved = loaded[0].startsWith('commonjs') && url.startsWith('file:') && loaded[1] === savedText(url);
  if (isAsSaved) loaded[1] = undefined;
  if (loaded[0].startsWith('commonjs') && loaded[1] === undefined) leftToRequire.add(toFilename(url));
  return loaded;
}

/** Files that have been through the load hooks, and are about to be run by `require`. @type {Set<string>} */
const leftToRequire = new Set();

/** @param {string} url */
function savedText(url) {
  return require('node/fs').existsSync(toFilename(url)) ? native.read(url, false)[0] : undefined;
}

/** @param {string} url */
const toFilename = (url) => (url.startsWith('file:') ? binding('commonjs').toPath(url) : url.replace(/^heddle:/, ''));
/** @param {string} filename */
const toUrl = (filename) =>
  filename.startsWith('/')
    ? binding('modules').resolveEntry(filename)
    : (binding('commonjs').builtinUrl(filename) ?? filename);

/** @param {string} request @param {any} parent @param {{ paths?: string[] }} [options] @returns {string} */
function resolveRequire(request, parent, options) {
  const ownParent = parent?.filename ? toUrl(parent.filename) : undefined;
  /** @type {Step} */
  function resolve(specifier, context) {
    const { moduleAt } = require('node/internal/modules/commonjs');
    const from =
      context.parentURL === ownParent || !context.parentURL ? parent : moduleAt(toFilename(context.parentURL));
    return {
      url: toUrl(
        steps.withConditions(context, () => Module._resolveFilename(toFilename(specifier), from, false, options)),
      ),
    };
  }
  const context = { conditions: steps.conditionsFor('require'), parentURL: ownParent };
  const { url, format } = steps.chain('resolve', hooks, resolve, false)(request, context);
  if (format) hints.set(toUrl(toFilename(url)), { format });
  return url === `node:${request}` ? request : toFilename(url);
}

/** Empty if the hooks have changed nothing. @param {string} filename @returns {[format?: string, text?: string]} */
function loadRequire(filename) {
  if (leftToRequire.delete(filename) || binding('commonjs').isCompiled(filename)) return [];
  const url = toUrl(filename);
  const context = { conditions: steps.conditionsFor('require'), format: hints.get(url)?.format };
  hints.delete(url);
  const answer = steps.chain('load', hooks, steps.load, false)(url, context);
  if (answer.format === 'builtin' || answer.format === 'addon') return [];
  // Without a format, the name or the syntax decides.
  return answer.format ? readLoaded(url, answer) : [undefined, steps.textOf(answer)];
}

module.exports = { loadImport, registerHooks, resolveForMeta, resolveImport, setEnd };
