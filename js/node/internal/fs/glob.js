// `fs.glob`: one walk for all the patterns, which reads only the folders where one of them can still match.

const { checkType, invalidType } = require('base/errors');
const { pathText, toPath, toSwitch } = require('node/internal/fs/arguments');
const { inSteps, promised } = require('node/internal/fs/forms');
const { BY_PATH: fs } = require('node/internal/fs/operations');
const { direntOf } = require('node/internal/fs/stats');
const { ANY_DEPTH, compileGlob, globMatcher } = require('node/internal/glob');
const { basename, dirname, join, relative, resolve } = require('node/path');

/**
 * @typedef {import('node/internal/fs/forms').Operation} Operation
 * @typedef {Generator<[Operation, ...unknown[]], any, any>} Steps
 * @typedef {InstanceType<typeof import('node/internal/fs/stats').Dirent>} Dirent
 * @typedef {{ segment: import('node/internal/glob').Segment, next: Rest } | null} Rest what is left of a pattern
 */

/** What cannot be read is passed over. Any other failure, such as a lack of descriptors, would lose matches. */
const UNREADABLE = ['ENOENT', 'ENOTDIR', 'EACCES', 'EPERM', 'ELOOP', 'ENAMETOOLONG'];

/** @param {[Operation, ...unknown[]]} step @returns {Steps} */
function* attempt(...step) {
  try {
    return yield step;
  } catch (error) {
    if (!UNREADABLE.includes(/** @type {SystemError} */ (error).code)) throw error;
    return undefined;
  }
}

/** @param {unknown} value @param {string} name @returns {string[]} */
function toPatterns(value, name) {
  const patterns = Array.isArray(value) ? value : [value];
  for (const pattern of patterns) checkType(pattern, 'string', name);
  return patterns;
}

/** @param {any} exclude @param {string} root @param {boolean} withKinds @returns {(path: string, entry: Dirent) => any} */
function toExclusion(exclude, root, withKinds) {
  if (exclude == null) return () => false;
  if (typeof exclude === 'function') {
    // Node passes a name in some places and a path in others, and programs test for either.
    return (path, entry) =>
      withKinds ? exclude(entry) : exclude(entry.name) || (path !== entry.name && exclude(path));
  }
  if (!Array.isArray(exclude)) throw invalidType('options.exclude', 'of type function or string[]', exclude);
  // The root's own name is kept out of the patterns, since it may have wildcards in it.
  const tests = toPatterns(exclude, 'options.exclude').map((pattern) => {
    const matches = globMatcher(pattern.replace(/^(\.\/)+/, ''));
    return (/** @type {string} */ path, /** @type {string} */ end) => {
      const whole = resolve(root, path);
      return matches((pattern[0] === '/' ? whole : relative(root, whole)) + end);
    };
  });
  return (path, entry) => tests.some((matches) => matches(path, entry.isDirectory() ? '/' : ''));
}

class Walk {
  /** The matches that have not been handed out. @type {(string | Dirent)[]} */
  found = [];
  /** @type {Set<string>} */
  #reported = new Set();
  /** The real paths of the folders that links have led into, on the way here. @type {Set<string>} */
  #followed = new Set();
  #patterns;
  #root;
  #withKinds;
  #followsLinks;
  #excludes;

  /** @param {unknown} patterns @param {any} [options] */
  constructor(patterns, options = {}) {
    checkType(options, 'object', 'options');
    this.#patterns = toPatterns(patterns, 'patterns').filter(Boolean).flatMap(compileGlob);
    this.#root = pathText(toPath(options.cwd ?? '.', 'options.cwd'));
    this.#withKinds = Boolean(options.withFileTypes);
    this.#followsLinks = toSwitch(options, 'followSymlinks');
    this.#excludes = toExclusion(options.exclude, this.#root, this.#withKinds);
  }

  /** @returns {Steps} */
  *steps() {
    for (const start of ['.', '/']) {
      const rests = this.#patterns
        .filter((segments) => (segments[0] === '') === (start === '/'))
        .map((segments) =>
          segments
            .slice(start === '/' ? 1 : 0)
            .reduceRight((next, segment) => ({ segment, next }), /** @type {Rest} */ (null)),
        );
      const entry = rests.length > 0 && (yield* this.#lookUp(start, fs.stat));
      if (entry) yield* this.#visit(start, entry, new Set(rests));
    }
    return this.found;
  }

  /** @param {string} path */
  #locate(path) {
    return path[0] === '/' ? path : join(this.#root, path);
  }

  /** @param {string} path @param {Operation} stat @returns {Steps} */
  *#lookUp(path, stat) {
    const whole = this.#locate(path);
    const stats = yield* attempt(stat, whole);
    return stats && direntOf(basename(whole), stats, dirname(whole));
  }

  /** @param {string} path @param {Dirent} entry @param {Set<Rest>} rests @returns {Steps} */
  *#visit(path, entry, rests) {
    // `**` may stand for no folder at all.
    for (const rest of rests) if (rest?.segment === ANY_DEPTH) rests.add(rest.next);
    const open = [...rests].filter((rest) => rest !== null);
    const isFolder =
      entry.isDirectory() ||
      (open.length > 0 && entry.isSymbolicLink() && (yield* this.#lookUp(path, fs.stat))?.isDirectory());
    const isMatch = rests.has(null) || (isFolder && open.some(({ segment }) => segment === ''));
    if (isMatch && !this.#reported.has(path)) {
      this.#reported.add(path);
      this.found.push(this.#withKinds ? entry : path);
    }
    if (!isFolder) return;

    const isListed = open.some(({ segment }) => typeof segment !== 'string');
    /** @type {Dirent[]} */
    const listing = (isListed && (yield* attempt(fs.readdir, this.#locate(path), { withFileTypes: true }))) || [];
    const children = new Map(listing.map((child) => [`${child.name}`, child]));
    for (const { segment } of open) {
      if (typeof segment !== 'string' || segment === '' || children.has(segment)) continue;
      const child = yield* this.#lookUp(join(path, segment), segment === '.' ? fs.stat : fs.lstat);
      if (child) children.set(segment, child);
    }
    for (const [name, child] of children) yield* this.#enter(join(path, name), name, child, open);
  }

  /** @param {string} path @param {string} name @param {Dirent} entry @param {NonNullable<Rest>[]} open @returns {Steps} */
  *#enter(path, name, entry, open) {
    /** @type {string | undefined} */
    let target;
    if (this.#followsLinks && entry.isSymbolicLink()) target = yield* attempt(fs.realpath, this.#locate(path));
    if (target !== undefined && this.#followed.has(target)) target = undefined;
    /** @type {Set<Rest>} */
    const rests = new Set();
    for (const rest of open) {
      const { segment, next } = rest;
      if (segment !== ANY_DEPTH) {
        if (typeof segment === 'string' ? segment !== name : !(/** @type {RegExp} */ (segment).test(name))) continue;
        // As in Node, a link is entered only if the pattern spells out its place.
        const isSpelled =
          typeof segment === 'string' && !open.some((at) => at.segment === ANY_DEPTH && at.next === rest);
        if (next === null || isSpelled || this.#followsLinks || !entry.isSymbolicLink()) rests.add(next);
      } else if (name[0] !== '.') {
        if (entry.isDirectory() || target !== undefined) rests.add(rest);
        else if (next === null) rests.add(null);
      }
    }
    if (rests.size === 0 || (name !== '.' && this.#excludes(path, entry))) return;
    if (target !== undefined) this.#followed.add(target);
    yield* this.#visit(path, entry, rests);
    if (target !== undefined) this.#followed.delete(target);
  }
}

/** @type {Operation} */
const glob = (done, patterns, options) => inSteps(done, new Walk(patterns, options).steps());

/** Walks only as far as the reader has asked. @param {unknown} patterns @param {unknown} [options] */
async function* globEntries(patterns, options) {
  const walk = new Walk(patterns, options);
  const steps = walk.steps();
  for (let step = steps.next(); !step.done;) {
    step = await promised(...step.value).then(
      (result) => steps.next(result),
      (error) => steps.throw(error),
    );
    yield* walk.found.splice(0);
  }
}

module.exports = { glob, globEntries };
