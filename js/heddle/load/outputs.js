// `--out`, in the coordinator. natives/load/src/live/out/ writes the files and encodes what is sent from here.

const { now } = require('core/agent');
const { PlanError, toChoice, toObject } = require('heddle/load/option-values');
const { RECEIVERS } = require('heddle/load/receivers');
const { codeOf } = require('heddle/load/requests');
const { UNMEASURED } = require('heddle/load/unmeasured');
const { AbortController } = require('web/abort');
const { fetch } = require('web/fetch');
const { Headers } = require('web/fetch/headers');
const { Session } = require('web/http/session');
const { clearInterval, clearTimeout, setInterval, setTimeout } = require('web/timers');

const native = binding('load');

const PUSH_MILLISECONDS = 10_000;
/** How long the report waits for all that has not been delivered by the end. */
const CLOSE_MILLISECONDS = 3000;
const POLL_MILLISECONDS = 20;
const TIME_FORMATS = ['unix', 'unix_milli', 'unix_micro', 'unix_nano', 'rfc3339', 'rfc3339_nano'];

/** Each update has the totals so far, so none is queued or sent again: the next one makes up for it. */
class Pusher {
  #receiver;
  #session;
  #headers;
  /** @type {import('web/timers').Timeout | undefined} */
  #timer;
  /** @type {{ done: Promise<boolean>, abort: () => void } | undefined} */
  #current;
  #lastTime = 0;
  #due = 0;
  #delivered = 0;
  #problem = '';

  /** @param {import('heddle/load/receivers').Receiver} receiver */
  constructor(receiver) {
    this.#receiver = receiver;
    this.#session = new Session(UNMEASURED, receiver.skipsVerification);
    try {
      this.#headers = new Headers([['content-type', 'application/x-protobuf'], ...receiver.headers]);
    } catch {
      throw new PlanError(`a header for ${receiver.url.origin} has a malformed name or value`);
    }
  }

  start() {
    this.#timer = setInterval(() => {
      if (this.#current === undefined) return void this.#push(this.#receiver.encoding, PUSH_MILLISECONDS);
      this.#due++;
      this.#problem ||= 'it was too slow';
    }, this.#receiver.interval).unref();
  }

  /** Resolves to whether it was delivered. @param {object} encoding @param {number} milliseconds */
  #push(encoding, milliseconds) {
    const controller = new AbortController();
    const abort = () => controller.abort();
    const timer = setTimeout(abort, milliseconds);
    this.#due++;
    const done = this.#send(encoding, controller.signal).then((problem) => {
      clearTimeout(timer);
      this.#current = undefined;
      if (problem === undefined) this.#delivered++;
      else this.#problem = problem;
      return problem === undefined;
    });
    this.#current = { done, abort };
    return done;
  }

  /** Resolves to what went wrong. @param {object} encoding @param {import('web/abort').AbortSignal} signal */
  async #send(encoding, signal) {
    try {
      // Prometheus refuses two values for one instant.
      this.#lastTime = Math.max(Date.now(), this.#lastTime + 1);
      const body = native.encodeMetrics(JSON.stringify(encoding), this.#lastTime);
      // A redirect could turn the POST into a GET, which would then seem to have delivered.
      const init = { method: 'POST', headers: this.#headers, body, signal, redirect: 'manual' };
      const response = await this.#session.run(() => fetch(this.#receiver.url.href, init));
      await /** @type {any} */ (response).body?.cancel();
      return response.ok ? undefined : `status ${response.status}`;
    } catch (error) {
      return signal.aborted ? 'it was too slow' : codeOf(error);
    }
  }

  /** Sends the final figures, and resolves to what was lost, in words. @param {number} deadline */
  async close(deadline) {
    const { url, encoding, lastEncoding } = this.#receiver;
    const left = () => Math.max(1, deadline - now());
    clearInterval(this.#timer);
    if (this.#current !== undefined) {
      const timer = setTimeout(this.#current.abort, left() / 3);
      await this.#current.done;
      clearTimeout(timer);
    }
    const hasFinal = await this.#push(encoding, left());
    if (hasFinal && lastEncoding !== undefined) await this.#push(lastEncoding, left());
    if (this.#delivered === this.#due) return undefined;
    const count = `${this.#due - this.#delivered} of ${this.#due} updates`;
    const effect = hasFinal ? 'It has the final totals' : 'It lacks the final totals';
    return `${count} were not delivered to ${url.origin}${url.pathname}: ${this.#problem}. ${effect}`;
  }
}

/** k6 takes a path, or settings such as `fileName=a.csv,timeFormat=unix_milli`. @param {string | undefined} where */
function csvTarget(where) {
  const { env } = require('node/process');
  const isList = /^(?:fileName|saveInterval|timeFormat)=/.test(where ?? '');
  const given = isList
    ? Object.fromEntries(`${where}`.split(',').map((it) => it.split(/=(.*)/s)))
    : { fileName: where };
  const { fileName, timeFormat } = toObject(given, '--out csv', ['fileName', 'saveInterval', 'timeFormat']);
  return {
    path: `${fileName ?? (env.K6_CSV_FILENAME || 'file.csv')}`,
    timeFormat: toChoice(timeFormat ?? (env.K6_CSV_TIME_FORMAT || 'unix'), "the CSV's timeFormat", TIME_FORMATS),
  };
}

/** @param {string} text one `--out` */
const kindAndPlaceOf = (text) => /** @type {string[]} */ (/^([^=]*)(?:=(.+)?)?$/s.exec(text)).slice(1);

/** @param {string} kind @param {string | undefined} where */
const targetOf = (kind, where) => (kind === 'csv' ? csvTarget(where) : { path: where ?? '-', timeFormat: undefined });

/** The file that an `--out` would write, if any. `openOutputs` refuses one that is malformed. @param {string} text */
function fileOf(text) {
  const [kind, where] = kindAndPlaceOf(text);
  try {
    return kind === 'csv' || kind === 'json' ? targetOf(kind, where).path : undefined;
  } catch (error) {
    if (error instanceof PlanError) return undefined;
    throw error;
  }
}

class Outputs {
  /** @type {Pusher[]} */
  #pushers = [];

  /** @param {import('heddle/load/plan').Flags} flags */
  constructor({ out, shard: [shard, shards] }) {
    const { resolve } = require('node/path');
    /** @type {{ format: string, path: string, timeFormat?: string }[]} */
    const files = [];
    for (const text of out) {
      const [kind, where] = kindAndPlaceOf(text);
      const receiver = RECEIVERS.get(kind);
      if (receiver !== undefined) {
        this.#pushers.push(new Pusher(receiver(where)));
        continue;
      }
      if (kind !== 'csv' && kind !== 'json')
        throw new PlanError(`--out takes prometheus-rw, opentelemetry, csv or json, not ${JSON.stringify(kind)}`);
      const { path, timeFormat } = targetOf(kind, where);
      files.push({ format: kind, path: path === '-' ? path : resolve(path), timeFormat });
    }
    const tags = shards > 1 ? { shard: `${shard}` } : {};
    const refusal = native.openStreams(JSON.stringify({ files, keepsTotals: this.#pushers.length > 0, tags }));
    if (refusal !== undefined) throw new PlanError(refusal);
    for (const pusher of this.#pushers) pusher.start();
  }

  /** Resolves to what was not delivered, in words. */
  async close() {
    const deadline = now() + CLOSE_MILLISECONDS;
    const losses = await Promise.all(this.#pushers.map((pusher) => pusher.close(deadline)));
    while (native.unwrittenSamples() > 0 && now() < deadline)
      await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
    return [...losses.filter((loss) => loss !== undefined), ...JSON.parse(native.streamLosses())];
  }
}

/** The outputs, or why they are refused. @param {import('heddle/load/plan').Flags} flags */
function openOutputs(flags) {
  try {
    return new Outputs(flags);
  } catch (error) {
    if (error instanceof PlanError) return error.message;
    throw error;
  }
}

module.exports = { fileOf, openOutputs };
