// The ends of a chain of hooks: heddle's own way to resolve and load, and the checks on what a hook returns.

const { nodeError } = require('base/errors');
const { URL } = require('web/url');

const native = binding('loader');

/**
 * @typedef {{ conditions: string[], importAttributes?: Record<string, string>, parentURL?: string, format?: string | null }} Context
 * @typedef {{ url?: any, format?: any, source?: any, importAttributes?: any, shortCircuit?: boolean }} Answer
 * @typedef {(subject: string, context: Context, next?: Function) => any} Step
 */

const USUAL_CONDITIONS = ['heddle', 'node', 'module-sync'];

/** @param {'import' | 'require'} kind */
const conditionsFor = (kind) => [...USUAL_CONDITIONS, kind, ...native.conditions()];

/** A hook may add conditions for one request. @template T @param {Context} context @param {() => T} search */
function withConditions({ conditions = [] }, search) {
  const before = native.conditions();
  native.setConditions([...conditions].filter((name) => ![...USUAL_CONDITIONS, 'import', 'require'].includes(name)));
  try {
    return search();
  } finally {
    native.setConditions(before);
  }
}

/** @param {string} url */
const isBuiltin = (url) =>
  url.startsWith('heddle:') || (url.startsWith('node:') && !!binding('commonjs').builtinUrl(url));

/** @type {Step} */
function resolve(specifier, context) {
  // Another scheme is refused only if no hook loads it.
  if (URL.canParse(specifier) && !/^(file|node):/i.test(specifier)) return { url: new URL(specifier).href };
  const parent = context.parentURL ?? binding('modules').resolveEntry('./');
  const isRemote = /^https?:/.test(parent) && /^\.{0,2}\//.test(specifier);
  if (isRemote) return { url: new URL(specifier, parent).href };
  const url = withConditions(context, () => native.resolve(specifier, `${parent}`));
  return { url, format: isBuiltin(url) ? 'builtin' : native.declaredFormat(url) };
}

/** Without attributes, it is for `require`, which takes any file. @type {Step} */
function load(url, { format, importAttributes }) {
  if (isBuiltin(url)) return { format: 'builtin', responseURL: url, source: null };
  if (url.endsWith('.node')) return { format: 'addon', responseURL: url, source: null };
  const [source, found] = native.read(url, !format);
  format ??= found;
  if (importAttributes) checkImport(url, format, importAttributes);
  return { format, responseURL: url, source };
}

/** @param {string} url @param {unknown} format @param {Record<string, string>} attributes */
function checkImport(url, format, { type }) {
  if (!format) throw nodeError(TypeError, 'ERR_UNKNOWN_FILE_EXTENSION', `Unknown file extension for ${url}`);
  if (format === 'json' && type === undefined) {
    throw nodeError(TypeError, 'ERR_IMPORT_ATTRIBUTE_MISSING', `${url} must be imported \`with { type: 'json' }\``);
  }
  if (type !== undefined && type !== format && /^(module|commonjs|json)/.test(`${format}`)) {
    throw nodeError(TypeError, 'ERR_IMPORT_ATTRIBUTE_TYPE_INCOMPATIBLE', `${url} is not of type '${type}'`);
  }
}

/** @param {string} kind @param {string} key @param {string} expected */
const badProperty = (kind, key, expected) =>
  nodeError(TypeError, 'ERR_INVALID_RETURN_PROPERTY_VALUE', `A ${kind} hook must return ${expected} as its "${key}"`);

/** @param {string} kind @param {Answer} answer @param {boolean} hasCalledNext */
function checkAnswer(kind, answer, hasCalledNext) {
  if (typeof answer !== 'object' || answer === null || answer instanceof Promise) {
    throw nodeError(
      TypeError,
      'ERR_INVALID_RETURN_VALUE',
      `A ${kind} hook must return an object, and a synchronous one no promise`,
    );
  }
  if (!hasCalledNext && answer.shortCircuit !== true) {
    const message = `A ${kind} hook did not call the next one, nor return \`shortCircuit: true\``;
    throw nodeError(Error, 'ERR_LOADER_CHAIN_INCOMPLETE', message);
  }
  if (kind === 'resolve' && typeof answer.url !== 'string') throw badProperty(kind, 'url', 'a URL string');
  return answer;
}

/**
 * Runs the hooks from the last to the first, and then `end`.
 * @param {'resolve' | 'load'} kind
 * @param {{ resolve?: Step, load?: Step }[]} hooks
 * @param {Step} end
 * @param {boolean} isAsync
 * @returns {Step}
 */
function chain(kind, hooks, end, isAsync) {
  return hooks.reduce((/** @type {Step} */ next, { [kind]: hook }) => {
    if (!hook) return next;
    return (subject, context) => {
      let hasCalledNext = false;
      /** @type {Step} */
      function callNext(nextSubject, changes) {
        hasCalledNext = true;
        return next(`${nextSubject}`, Object.assign(context, changes));
      }
      if (!isAsync) return checkAnswer(kind, hook(subject, context, callNext), hasCalledNext);
      const answer = hook(subject, context, async (/** @type {Parameters<Step>} */ ...request) => callNext(...request));
      return Promise.resolve(answer).then((settled) => checkAnswer(kind, settled, hasCalledNext));
    };
  }, end);
}

/** The text in what the load hooks gave, unless the format needs none. @param {Answer} answer */
function textOf({ format, source }) {
  if (typeof source === 'string') return source;
  if (ArrayBuffer.isView(source) || require('node/util/types').isAnyArrayBuffer(source)) {
    return require('node/buffer')
      .Buffer.from(source.buffer ?? source, source.byteOffset, source.byteLength)
      .toString();
  }
  if ((source ?? null) === null && /^(builtin|addon|commonjs)/.test(format)) return undefined;
  throw badProperty('load', 'source', 'a string, an ArrayBuffer or a typed array');
}

module.exports = { chain, conditionsFor, isBuiltin, load, resolve, textOf, withConditions };
