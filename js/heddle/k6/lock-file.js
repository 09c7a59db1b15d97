// The file that pins each import by URL to the hash of its content.

const { isRecord } = require('heddle/load/record');
const fs = /** @type {any} */ (require('node/fs'));
const { dirname } = require('node/path');
const { TextDecoder } = require('web/encoding');

const native = binding('load');

const VERSION = 1;

/** A reader sees the old content or the new, and never a part. @param {string} path @param {string | Uint8Array} content */
function replaceFile(path, content) {
  const draft = `${path}.${Math.random().toString(36).slice(2)}.part`;
  try {
    fs.writeFileSync(draft, content);
    fs.renameSync(draft, path);
  } finally {
    fs.rmSync(draft, { force: true });
  }
}

class LockFile {
  /** @param {string} path */
  constructor(path) {
    this.path = path;
  }

  /** @returns {Record<string, { sha256: string }>} */
  #read() {
    if (!fs.existsSync(this.path)) return {};
    let content;
    try {
      content = JSON.parse(new TextDecoder().decode(fs.readFileSync(this.path)));
    } catch (/** @type {any} */ error) {
      throw new Error(`cannot read ${this.path}: ${error.message}`, { cause: error });
    }
    if (content?.version !== VERSION)
      throw new Error(`${this.path} has version ${content?.version}, and this heddle reads only version ${VERSION}`);
    const { modules } = content;
    if (
      !isRecord(modules) ||
      !Object.values(modules).every((/** @type {any} */ it) => /^[\da-f]{64}$/.test(it?.sha256))
    )
      throw new Error(`${this.path} is damaged: each of its modules must have a sha256`);
    return /** @type {any} */ (modules);
  }

  /** @param {string} url @returns {string | undefined} */
  hashOf(url) {
    return this.#read()[url]?.sha256;
  }

  /** Throws if the URL is pinned to another hash. @param {string} url @param {string} hash */
  verify(url, hash) {
    const pinned = this.hashOf(url) ?? hash;
    if (pinned === hash) return;
    throw new Error(
      `its content has changed. ${this.path} pins the SHA-256 ${pinned}, and it is now ${hash}. ` +
        'If you trust the new content, remove its entry from that file.',
    );
  }

  /** @param {string} url @param {string} hash */
  pin(url, hash) {
    // Other processes may be adding theirs.
    const held = native.lockFolder(dirname(this.path));
    try {
      this.verify(url, hash);
      const entries = Object.entries({ ...this.#read(), [url]: { sha256: hash } });
      const modules = Object.fromEntries(entries.sort(([a], [b]) => (a < b ? -1 : 1)));
      replaceFile(this.path, `${JSON.stringify({ version: VERSION, modules }, null, 2)}\n`);
    } finally {
      if (held !== undefined) native.unlockFolder(held);
    }
  }
}

module.exports = { LockFile, replaceFile };
