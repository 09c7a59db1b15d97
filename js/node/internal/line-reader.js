// What both forms of readline.Interface share. It edits no lines: a terminal stays in its own line mode.

const { now } = require('core/agent');
const EventEmitter = require('node/events');
const { nodeError, invalidType, abortError, checkSignal } = require('base/errors');
const { Subscriptions, on } = require('node/internal/event-helpers');

const MIN_CRLF_DELAY = 100;
const LINE_BREAK = /\r\n|[\n\r\u2028\u2029]/;
const RARE_BREAK = /[\r\u2028\u2029]/;
/** How many lines may wait for a `for await` before the input is paused. */
const READ_AHEAD = 1024;
const ASK = Symbol('ask');

class LineReader extends EventEmitter {
  #listening = new Subscriptions();
  #decoder = new (require('node/string_decoder').StringDecoder)('utf8');
  #unfinished = '';
  #endedInReturn = false;
  #returnedAt = 0;
  #prompt;
  /** @type {{ query: string, answer: (line: string) => void } | undefined} */
  #question;
  /** @type {AsyncIterableIterator<string> | undefined} */
  #lines;
  closed = false;
  paused = false;
  line = '';
  cursor = 0;

  /** @param {any} inputOrOptions @param {any} [output] @param {unknown} [_completer] @param {boolean} [terminal] */
  constructor(inputOrOptions, output, _completer, terminal) {
    super();
    const options = inputOrOptions?.input ? inputOrOptions : { input: inputOrOptions, output, terminal };
    const { input, signal, prompt = '> ' } = options;
    if (typeof input?.on !== 'function') throw invalidType('input', 'a readable stream', input);
    checkSignal(signal, 'options.signal');
    this.input = input;
    this.output = options.output;
    this.terminal = Boolean(options.terminal ?? this.output?.isTTY);
    this.#prompt = prompt;
    // Node's default of 100 ms would let a busy machine add empty lines to a file.
    this.crlfDelay = Math.max(MIN_CRLF_DELAY, options.crlfDelay ?? Infinity);
    this.#listening
      .listen(input, 'data', (chunk) => this.#take(chunk))
      .listen(input, 'end', () => this.#end())
      .listen(input, 'error', (error) => this.emit('error', error));
    if (signal?.aborted) require('core/loop').nextTick(() => this.close());
    else if (signal) this.#listening.watch(signal, () => this.close());
    input.resume?.();
  }

  /** @param {string | Uint8Array} chunk */
  #take(chunk) {
    let text = typeof chunk === 'string' ? chunk : this.#decoder.write(chunk);
    if (text === '') return;
    // A CRLF may be split between two chunks.
    if (this.#endedInReturn && text[0] === '\n' && !(now() - this.#returnedAt > this.crlfDelay)) text = text.slice(1);
    this.#endedInReturn = text.endsWith('\r');
    if (this.#endedInReturn) this.#returnedAt = now();
    const lines = RARE_BREAK.test(text) ? text.split(LINE_BREAK) : text.split('\n');
    lines[0] = this.#unfinished + lines[0];
    this.#unfinished = /** @type {string} */ (lines.pop());
    for (const line of lines) {
      const question = this.#question;
      this.#question = undefined;
      if (question) question.answer(line);
      else this.emit('line', line);
    }
  }

  #end() {
    const last = this.#unfinished + this.#decoder.end();
    this.#unfinished = '';
    if (last !== '') this.emit('line', last);
    this.close();
  }

  #checkOpen() {
    if (this.closed) throw nodeError(Error, 'ERR_USE_AFTER_CLOSE', 'readline was closed');
  }

  /**
   * @param {string} query
   * @param {any} signal
   * @param {(line: string) => void} answer
   * @param {(error: Error) => void} aborted
   */
  [ASK](query, signal, answer, aborted) {
    checkSignal(signal, 'options.signal');
    if (signal?.aborted) return aborted(abortError(signal));
    this.#checkOpen();
    const watching = new Subscriptions();
    this.#question ??= {
      query,
      answer(line) {
        watching.cancel();
        answer(line);
      },
    };
    if (signal) {
      watching.watch(signal, () => {
        this.#question = undefined;
        aborted(abortError(signal));
      });
    }
    this.prompt();
  }

  /** @param {string} prompt */
  setPrompt(prompt) {
    this.#prompt = prompt;
  }

  getPrompt() {
    return this.#question?.query ?? this.#prompt;
  }

  prompt() {
    this.resume();
    this.output?.write(this.getPrompt());
  }

  /** Takes text as if it had come from the input. @param {string | Uint8Array | null} [data] */
  write(data) {
    this.resume();
    if (data != null) this.#take(data);
  }

  pause() {
    this.#checkOpen();
    if (this.paused) return this;
    this.input.pause?.();
    this.paused = true;
    this.emit('pause');
    return this;
  }

  resume() {
    this.#checkOpen();
    if (!this.paused) return this;
    this.input.resume?.();
    this.paused = false;
    this.emit('resume');
    return this;
  }

  close() {
    if (this.closed) return;
    this.pause();
    this.closed = true;
    this.#listening.cancel();
    this.emit('close');
  }

  [Symbol.dispose]() {
    this.close();
  }

  [Symbol.asyncIterator]() {
    if (this.#lines) return this.#lines;
    this.#lines = on(this, 'line', { close: ['close'], highWaterMark: READ_AHEAD }, true);
    if (this.closed) this.#lines.return?.();
    return this.#lines;
  }
}

module.exports = { LineReader, ASK };
