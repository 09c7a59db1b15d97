// What one `fs.watch` observes: a file, a folder, or a folder with all below it.
// Paths here are Latin-1 strings of their bytes, so names in any encoding survive.

const { Buffer } = require('node/buffer');
const { subscribe } = require('node/internal/fs/inotify');
const { BY_PATH } = require('node/internal/fs/operations');

/**
 * @typedef {object} Observer
 * @property {boolean} isRecursive
 * @property {(path: string) => boolean} ignores
 * @property {(kind: 'change' | 'rename', path: string | null) => void} report null if events were lost
 * @property {(error: unknown) => void} fail
 */

/** An entry may vanish or be replaced before it is looked at, and one that cannot be read cannot be watched. */
const PASSED_OVER = ['ENOENT', 'ENOTDIR', 'EACCES'];

class WatchedFolder {
  /** @type {Map<string, WatchedFolder>} */
  #children = new Map();
  #place;
  #prefix;
  #observer;
  #unsubscribe;
  #isClosed = false;

  /** @param {string} place @param {string} prefix its path from the root, ending in a slash @param {Observer} observer */
  constructor(place, prefix, observer) {
    this.#place = place;
    this.#prefix = prefix;
    this.#observer = observer;
    this.#unsubscribe = subscribe(Buffer.from(place, 'latin1'), (kind, name, isFolder) => {
      if (kind === 'gone') return;
      if (name !== undefined)
        return this.#hear(kind === 'change' ? kind : 'rename', Buffer.from(name).toString('latin1'), isFolder);
      // Of a folder below the root, its parent tells.
      if (prefix === '')
        observer.report(kind === 'change' ? kind : 'rename', kind === 'overflow' ? null : lastPart(place));
    });
  }

  /** @param {'change' | 'rename'} kind @param {string} name @param {boolean} isFolder */
  #hear(kind, name, isFolder) {
    const observer = this.#observer;
    if (observer.ignores(this.#prefix + name)) return;
    const found = [this.#prefix + name];
    if (observer.isRecursive && isFolder && kind === 'rename') {
      try {
        // It may have been filled before its watch began.
        this.#follow(name, found);
      } catch (error) {
        return observer.fail(error);
      }
    }
    for (const path of found) if (!this.#isClosed) observer.report(kind, path);
  }

  /** @param {string} name @param {string[] | undefined} found */
  #follow(name, found) {
    const previous = this.#children.get(name);
    this.#children.delete(name);
    try {
      const child = new WatchedFolder(`${this.#place}/${name}`, `${this.#prefix}${name}/`, this.#observer);
      this.#children.set(name, child);
      child.descend(found);
    } catch (error) {
      if (!PASSED_OVER.includes(/** @type {SystemError} */ (error).code)) throw error;
    } finally {
      // Last, so that a watch which both share keeps its queued events.
      previous?.close();
    }
  }

  /** Watches the folders inside, without following links. @param {string[]} [found] collects what is there */
  descend(found) {
    const options = { withFileTypes: true, encoding: 'latin1' };
    for (const entry of BY_PATH.readdir(undefined, Buffer.from(this.#place, 'latin1'), options)) {
      if (this.#observer.ignores(this.#prefix + entry.name)) continue;
      found?.push(this.#prefix + entry.name);
      if (entry.isDirectory()) this.#follow(entry.name, found);
    }
  }

  close() {
    this.#isClosed = true;
    this.#unsubscribe();
    for (const child of this.#children.values()) child.close();
    this.#children.clear();
  }
}

/** @param {string} path */
const lastPart = (path) => path.split('/').findLast((part) => part !== '') ?? '';

/** @param {FsPath} path @param {Observer} observer */
function watchTree(path, observer) {
  let place = Buffer.from(path).toString('latin1');
  const isTree = observer.isRecursive && BY_PATH.stat(undefined, path, undefined).isDirectory();
  // Folders that appear later must be found even after a `chdir`.
  if (isTree) place = BY_PATH.realpath(undefined, path, 'latin1');
  const root = new WatchedFolder(place, '', observer);
  try {
    if (isTree) root.descend();
  } catch (error) {
    root.close();
    throw error;
  }
  return root;
}

module.exports = { watchTree };
