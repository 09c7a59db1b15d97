// Imports by URL. Each file is downloaded once, kept in a cache under its hash, and pinned to that hash in a lock file.

const { agent } = require('core/agent');
const { LockFile, replaceFile } = require('heddle/k6/lock-file');
const { Buffer } = require('node/buffer');
const { createHash } = /** @type {any} */ (require('node/crypto'));
const fs = /** @type {any} */ (require('node/fs'));
const path = require('node/path');
const process = require('node/process');
const { TextDecoder } = require('web/encoding');
const { URL } = require('web/url');

const native = binding('load');

const LOCK_NAME = 'heddle-lock.json';
const MAX_REDIRECTS = 10;
const MAX_BYTES = 64 * 1024 * 1024;
const DOWNLOAD_MILLISECONDS = 60_000;

/** @param {string | Uint8Array} data @returns {string} */
const sha256 = (data) => createHash('sha256').update(data).digest('hex');

function cacheFolder() {
  const { HEDDLE_MODULE_CACHE, XDG_CACHE_HOME, HOME = '/tmp' } = process.env;
  return path.resolve(HEDDLE_MODULE_CACHE || path.join(XDG_CACHE_HOME || `${HOME}/.cache`, 'heddle', 'modules'));
}

/** Beside the script, and then the one in the cache that stands in for it while that folder is read-only. */
function lockFiles() {
  const script = agent.url.startsWith('file:') ? require('node/url').fileURLToPath(agent.url) : agent.url;
  const folder = URL.canParse(script) ? process.cwd() : path.dirname(path.resolve(script));
  return [path.join(folder, LOCK_NAME), path.join(cacheFolder(), `lock-${sha256(folder).slice(0, 32)}.json`)].map(
    (file) => new LockFile(file),
  );
}

/** @param {URL} url @returns {Promise<Uint8Array>} */
async function download(url) {
  const { fetchUnmeasured } = require('heddle/load/unmeasured');
  const signal = require('web/abort').AbortSignal.timeout(DOWNLOAD_MILLISECONDS);
  for (let hops = 0; hops <= MAX_REDIRECTS; hops++) {
    if (url.protocol !== 'https:') throw new Error(`it leads to ${url.origin}, which is not HTTPS`);
    const response = await fetchUnmeasured(url.href, { redirect: 'manual', signal });
    if (response.status === 200) return readBounded(response.body);
    await response.body?.cancel();
    const location = response.headers.get('location');
    if (location === null || response.status < 300 || response.status > 399)
      throw new Error(`the server answered ${response.status}`);
    url = new URL(location, url);
  }
  throw new Error(`it has over ${MAX_REDIRECTS} redirects`);
}

/** @param {AsyncIterable<Uint8Array>} body */
async function readBounded(body) {
  const chunks = [];
  let size = 0;
  for await (const chunk of body) {
    if ((size += chunk.length) > MAX_BYTES) throw new Error('it is larger than 64 MiB');
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** From its server or, if there is a mirror, from HOST/PATH in that. @param {URL} url @returns {Promise<Uint8Array>} */
async function obtain(url) {
  const mirror = process.env.HEDDLE_MODULE_MIRROR;
  const place = `${url.host}${url.pathname}${url.search}`;
  try {
    if (!mirror) return await download(url);
    if (/^https?:/.test(mirror)) return await download(new URL(`${mirror.replace(/\/$/, '')}/${place}`));
    // A query must not lead out of the folder.
    return fs.readFileSync(path.join(mirror, url.host, url.pathname + url.search.replaceAll('/', '%2F')));
  } catch (/** @type {any} */ error) {
    const hint = mirror
      ? `HEDDLE_MODULE_MIRROR should have it as ${place}`
      : `Without a network, set HEDDLE_MODULE_MIRROR to a folder that has it as ${place}`;
    throw new Error(`${error.cause?.message ?? error.message}. ${hint}`, { cause: error });
  }
}

/** Nothing if it is missing or damaged. @param {string} hash @returns {Uint8Array | undefined} */
function readCached(hash) {
  try {
    const bytes = fs.readFileSync(path.join(cacheFolder(), hash));
    return sha256(bytes) === hash ? bytes : undefined;
  } catch {
    return undefined;
  }
}

/** Whether it could be written. What cannot be kept only costs a later download. @param {() => void} write */
function attempt(write) {
  try {
    write();
    return true;
  } catch (/** @type {any} */ error) {
    if (error.syscall === undefined) throw error;
    return false;
  }
}

/** @param {string} text */
const warn = (text) => binding('stdio').write(2, `heddle: ${text}\n`);

/** @param {URL} url */
async function readPinned(url) {
  // A lock file is committed, so it must not hold a token.
  const name = `${url.origin}${url.pathname}${url.search && `?sha256=${sha256(url.search)}`}`;
  const [lock, spare] = lockFiles();
  const holder = [lock, spare].find((file) => file.hashOf(name) !== undefined);
  const pinned = holder?.hashOf(name);
  const cached = pinned === undefined ? undefined : readCached(pinned);
  const bytes = cached ?? (await obtain(url));
  const hash = sha256(bytes);
  holder?.verify(name, hash);
  const keep = () => {
    fs.mkdirSync(cacheFolder(), { recursive: true });
    replaceFile(path.join(cacheFolder(), hash), bytes);
  };
  if (cached === undefined && !attempt(keep)) warn(`cannot write to ${cacheFolder()}, so ${name} is not cached`);
  if (holder !== lock && !attempt(() => lock.pin(name, hash)) && holder === undefined) {
    const isPinned = attempt(() => spare.pin(name, hash));
    warn(`cannot write ${lock.path}, so ${name} is ${isPinned ? 'pinned only in the cache' : 'not pinned'}`);
  }
  return bytes;
}

/** The source text at a URL. Every worker of the process gets the same. @param {string} address */
async function fetchModule(address) {
  const url = new URL(address);
  url.hash = '';
  const key = `module ${url.href}`;
  try {
    if (url.protocol !== 'https:') throw new Error('modules are downloaded only over HTTPS');
    if (url.username || url.password) throw new Error('its URL has credentials');
    const list = native.findTexts(key) ?? native.keepTexts(key, [new TextDecoder().decode(await readPinned(url))]);
    return native.readText(list[0], 0);
  } catch (/** @type {any} */ error) {
    const failure = new Error(`Cannot import ${url.origin}${url.pathname}: ${error.message}`);
    throw Object.assign(failure, { code: 'ERR_REMOTE_MODULE', loadFailed: true });
  }
}

module.exports = { fetchModule };
