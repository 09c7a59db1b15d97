// Sends one hop of a fetch through a script's dispatcher, an object with undici's `dispatch(options, handler)`.

const { now } = require('core/agent');
const { discard, headerPairs, isWhole, networkError } = require('web/http/wire');
const { URL } = require('web/url');

/** @typedef {import('web/fetch/body').BodyFeed} BodyFeed */
/** @typedef {{ dispatch(options: any, handler: any): unknown, isMeasured?: boolean }} Dispatcher */
/** @typedef {(error: Error | undefined, status: number, reason: string, block: string, body: Dispatch | '') => void} Done */

/** The dispatcher is paused while this much of the body is unread. */
const HIGH_WATER_MARK = 65536;

/** @type {WeakMap<object, boolean>} */
const plainAgents = new WeakMap();

/**
 * Loading undici installs an Agent with no options, which asks for nothing that the native client does not do. Whatever is not
 * surely that one is obeyed.
 * @param {any} dispatcher
 */
function isPlainAgent(dispatcher) {
  const type = dispatcher.constructor;
  if (type?.name !== 'Agent' || dispatcher.dispatch !== type.prototype.dispatch) return false;
  if (!plainAgents.has(dispatcher)) {
    const keys = Object.getOwnPropertySymbols(dispatcher);
    const [options, factory] = ['options', 'factory'].map((name) => {
      const key = keys.find(({ description }) => description === name);
      return key && dispatcher[key];
    });
    const hasNoOptions = options && Object.values(options).every((value) => value === undefined || value === Infinity);
    plainAgents.set(dispatcher, hasNoOptions && factory?.name === 'defaultFactory');
  }
  return plainAgents.get(dispatcher);
}

/**
 * The one that a script has set, if any. A newer undici also fills the older slot, with a wrapper of its own dispatcher.
 * @param {any} current @param {any} legacy @returns {Dispatcher | undefined}
 */
function chosenDispatcher(current, legacy) {
  if (current && !isPlainAgent(current)) return current;
  const isCopy = current && legacy?.constructor?.name === 'Dispatcher1Wrapper';
  return legacy && !isCopy && !isPlainAgent(legacy) ? legacy : undefined;
}

/** @param {BodyFeed} feed */
async function* chunksOf(feed) {
  for (let chunk; (chunk = await feed.read()) !== null;) yield chunk;
}

/** @param {string} block @param {string | Uint8Array | BodyFeed | null} body */
function requestHeaders(block, body) {
  /** @type {Record<string, string>} */
  const headers = Object.create(null);
  for (const [name, value] of headerPairs(block)) {
    headers[name] = name in headers ? headers[name] + (name === 'cookie' ? '; ' : ', ') + value : value;
  }
  delete headers['transfer-encoding'];
  if (body === null || isWhole(body)) delete headers['content-length'];
  return {
    accept: '*/*',
    'user-agent': /** @type {any} */ (globalThis).navigator?.userAgent ?? 'heddle',
    'accept-encoding': 'range' in headers ? 'identity' : 'gzip, deflate, br, zstd',
    ...headers,
  };
}

/** @param {any} text */
const toLatin1 = (text) => (ArrayBuffer.isView(text) ? /** @type {any} */ (text).toString('latin1') : `${text}`);

/** @param {unknown} name @param {unknown} values */
const headerLines = (name, values) =>
  [values].flat().map((value) => `${toLatin1(name).toLowerCase()}:${toLatin1(value).replaceAll('\n', ' ')}\n`);

/** One request, and then the body of its response. @implements {BodyFeed} */
class Dispatch {
  /** @type {Uint8Array[]} */
  #chunks = [];
  #unreadBytes = 0;
  #receivedBytes = 0;
  #sentAt = now();
  #answeredAt = 0;
  #status = 0;
  #isOver = false;
  /** @type {{ reason: unknown } | undefined} */
  #failure;
  /** @type {((reason: unknown) => void) | undefined} */
  #abort;
  /** @type {(() => void) | undefined} */
  #resume;
  /** @type {(() => void) | undefined} */
  #wake;
  /** @type {BodyFeed | undefined} */
  #upload;
  #done;
  #observer;
  /** Called once, with the cause if the network failed. @type {((cause?: Error) => void) | undefined} */
  onEnd;

  /** @param {Done} done @param {import('web/http/session').RequestObserver | undefined} observer */
  constructor(done, observer) {
    this.#done = done;
    this.#observer = observer;
  }

  /**
   * @param {Dispatcher} dispatcher @param {string} method @param {string} url @param {string} block
   * @param {string | Uint8Array | BodyFeed | null} body
   */
  send(dispatcher, method, url, block, body) {
    const { origin, pathname, search } = new URL(url);
    if (body !== null && !isWhole(body)) this.#upload = body;
    const options = { origin, path: pathname + search, method, headers: requestHeaders(block, body) };
    try {
      dispatcher.dispatch({ ...options, body: this.#upload ? chunksOf(this.#upload) : body }, this.#handler());
    } catch (error) {
      this.#fail(error);
    }
  }

  /** @returns {object} with the methods that undici calls since version 7, and then those of the versions before */
  #handler() {
    return /** @type {Record<string, (...values: any[]) => unknown>} */ ({
      onRequestStart: (controller) => this.#start((reason) => controller.abort(reason)),
      onResponseStart: (controller, status, headers, reason) => {
        const lines = Object.entries(headers).flatMap(([name, values]) => headerLines(name, values));
        this.#respond(status, reason, lines, () => controller.resume());
      },
      onResponseData: (controller, chunk) => void (this.#take(chunk) || controller.pause()),
      onResponseEnd: () => this.#end(),
      onResponseError: (_controller, error) => this.#fail(error),

      onConnect: (abort) => this.#start(abort),
      onHeaders: (status, /** @type {unknown[]} */ raw, resume, reason) => {
        const lines = raw.flatMap((name, at) => (at % 2 === 0 ? headerLines(name, raw[at + 1]) : []));
        this.#respond(status, reason, lines, resume);
        return true;
      },
      onData: (chunk) => this.#take(chunk),
      onComplete: () => this.#end(),
      onError: (error) => this.#fail(error),
    });
  }

  /** @param {(reason: unknown) => void} abort */
  #start(abort) {
    this.#abort = abort;
    if (this.#failure !== undefined) abort(this.#failure.reason);
  }

  /** @param {number} status @param {string | undefined} reason @param {string[]} lines @param {() => void} resume */
  #respond(status, reason, lines, resume) {
    if (status < 200 || this.#isOver) return;
    this.#status = status;
    this.#answeredAt = now();
    this.#resume = resume;
    this.#done(undefined, status, reason ?? '', `\n${lines.join('')}`, this);
  }

  /** Says whether there is room for more. @param {Uint8Array} chunk */
  #take(chunk) {
    if (this.#isOver || chunk.length === 0) return true;
    // A copy, since the script may keep or transfer it, and the chunk's memory is shared with others.
    this.#chunks.push(new Uint8Array(chunk));
    this.#unreadBytes += chunk.length;
    this.#receivedBytes += chunk.length;
    this.#wake?.();
    return this.#unreadBytes < HIGH_WATER_MARK;
  }

  /** @param {any} cause */
  #fail(cause) {
    if (this.#isOver) return;
    this.#failure = { reason: networkError(cause, this.#status === 0 ? undefined : 'terminated') };
    this.#end(cause);
    if (this.#status === 0) this.#done(cause, -1, '', '', '');
  }

  /** @param {Error} [cause] */
  #end(cause) {
    if (this.#isOver) return;
    this.#isOver = true;
    const answeredAt = this.#answeredAt || now();
    /** @type {NetTimings} */
    const timings = [0, 0, 0, 0, answeredAt - this.#sentAt, now() - answeredAt, 0, this.#receivedBytes];
    if (cause === undefined && this.#status !== 0) this.#observer?.completed(this.#status, timings);
    else this.#observer?.failed(timings, this.#failure?.reason);
    if (this.#upload !== undefined && this.#failure !== undefined) discard(this.#upload, this.#failure.reason);
    this.#wake?.();
    this.onEnd?.(cause);
  }

  async read() {
    while (this.#chunks.length === 0 && !this.#isOver) {
      await new Promise((resolve) => {
        this.#wake = () => resolve(undefined);
        this.#resume?.();
      });
    }
    if (this.#failure !== undefined) throw this.#failure.reason;
    const chunk = this.#chunks.shift() ?? null;
    this.#unreadBytes -= chunk?.length ?? 0;
    return chunk;
  }

  /** @param {unknown} reason */
  cancel(reason) {
    this.#failure ??= { reason };
    if (this.#isOver) return;
    this.#end();
    this.#abort?.(reason ?? new Error('The body was cancelled'));
  }
}

module.exports = { Dispatch, chosenDispatcher };
