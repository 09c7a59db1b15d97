// `--watch`. Polling also sees editors that save by renaming, and folders mounted into a container.

const { setInterval } = require('web/timers');
const { statSync } = /** @type {any} */ (require('node/fs'));

const POLL_MILLISECONDS = 150;

/** @param {string} path */
function look(path) {
  try {
    const { ino, size, ctimeMs } = statSync(path);
    return { stamp: `${ino} ${size} ${ctimeMs}`, changedAt: ctimeMs };
  } catch {
    return { stamp: '', changedAt: 0 };
  }
}

class Watcher {
  /** @type {Map<string, string>} */
  #stamps = new Map();
  #loadedAt = 0;
  #hasChanged = false;

  /** @param {() => void} onChange called once the files have stopped changing */
  constructor(onChange) {
    setInterval(() => {
      const hadChanged = this.#hasChanged;
      this.#hasChanged = this.#poll();
      if (hadChanged && !this.#hasChanged) onChange();
    }, POLL_MILLISECONDS);
  }

  #poll() {
    let hasChanged = false;
    for (const [path, known] of this.#stamps) {
      const { stamp } = look(path);
      hasChanged ||= stamp !== known;
      this.#stamps.set(path, stamp);
    }
    return hasChanged;
  }

  noteLoad() {
    this.#loadedAt = Date.now();
  }

  /** @param {string[]} paths */
  add(paths) {
    for (const path of paths) {
      if (this.#stamps.has(path) || path.includes('/node_modules/')) continue;
      const { stamp, changedAt } = look(path);
      this.#stamps.set(path, stamp);
      // It may have changed again since the worker read it.
      this.#hasChanged ||= changedAt > this.#loadedAt;
    }
  }
}

module.exports = { Watcher };
