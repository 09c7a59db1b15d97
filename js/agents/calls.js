// Calls from one agent to another, and their answers. What a function throws crosses as agents/errors packs it.

const CALL = 0;
const RESULT = 1;
const FAILURE = 2;
const NO_ANSWER = 0;

/** A result that is to be moved rather than copied. */
class Transferred {
  /** @param {object} value */
  constructor(value) {
    this.value = value;
  }
}

/** One side of a channel. Either side may call the other. Its owner gives it the messages that are arrays. */
class Calls {
  #send;
  #run;
  #lastCall = NO_ANSWER;
  /** @type {Map<number, PromiseWithResolvers<any>>} */
  #waiting = new Map();
  /** @type {(() => Error) | undefined} */
  #endError;

  /**
   * @param {(message: unknown[], transfer?: object[]) => void} send
   * @param {(name: any, args: any[]) => unknown} [run] carries out the other side's calls
   */
  constructor(send, run) {
    this.#send = send;
    this.#run = run;
  }

  /** @param {unknown} name @param {unknown[]} args @returns {Promise<any>} */
  async call(name, args = []) {
    if (this.#endError) throw this.#endError();
    const answer = Promise.withResolvers();
    this.#send([CALL, ++this.#lastCall, name, args]);
    this.#waiting.set(this.#lastCall, answer);
    return answer.promise;
  }

  /** A call that gets no answer. @param {unknown} name @param {unknown[]} args @param {object[]} [transfer] */
  tell(name, args = [], transfer) {
    this.#send([CALL, NO_ANSWER, name, args], transfer);
  }

  /** @param {any[]} message */
  receive({ 0: type, 1: id, 2: payload, 3: args }) {
    if (type === CALL) return void (id === NO_ANSWER ? this.#run?.(payload, args) : this.#answer(id, payload, args));
    const answer = this.#waiting.get(id);
    this.#waiting.delete(id);
    if (type === RESULT) answer?.resolve(payload);
    else answer?.reject(require('agents/errors').unpackError(payload));
  }

  /** @param {number} id @param {unknown} name @param {unknown[]} args */
  async #answer(id, name, args) {
    try {
      const result = await this.#run?.(name, args);
      if (result instanceof Transferred) this.#send([RESULT, id, result.value], [result.value]);
      else this.#send([RESULT, id, result]);
    } catch (error) {
      this.#send([FAILURE, id, require('agents/errors').packError(error)]);
    }
  }

  /** The other side has gone: all calls fail, now and later. @param {() => Error} makeError */
  end(makeError) {
    this.#endError = makeError;
    for (const answer of this.#waiting.values()) answer.reject(makeError());
    this.#waiting.clear();
  }
}

/**
 * Calls between an agent and its creator, as control messages.
 * @param {import('core/endpoint').Endpoint} endpoint
 * @param {Record<string, (...args: any[]) => unknown>} functions what the other side may call
 * @param {(message: any) => void} [onOther] takes the other control messages, such as uncaught errors
 */
function callsOver(endpoint, functions, onOther) {
  const calls = new Calls(
    (message, transfer) => endpoint.control(message, transfer),
    (name, args) => functions[name](...args),
  );
  endpoint.onControl = (message) => (Array.isArray(message) ? calls.receive(message) : onOther?.(message));
  return calls;
}

module.exports = { Calls, Transferred, callsOver };
