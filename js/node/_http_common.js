// An old name for a part of node:http. Packages that mock the network parse with its HTTPParser.

const { Buffer } = require('node/buffer');
const { INSECURE, STRICT } = require('node/internal/http/common');
const { hasInvalidCharacter, isToken } = require('node/internal/http/fields');
const heads = require('node/internal/http/head');
const { Parser, REQUEST, RESPONSE, LEAVE_HTTP } = require('node/internal/http/parser');

const SLOTS = { kOnMessageBegin: 0, kOnHeaders: 1, kOnHeadersComplete: 2, kOnBody: 3, kOnMessageComplete: 4 };

class HTTPParser {
  /** @type {InstanceType<typeof Parser> | undefined} */
  #parser;

  /** @param {number} kind @param {unknown} _resource @param {number} [maxSize] @param {number} [leniency] */
  initialize(kind, _resource, maxSize, leniency) {
    const call = (/** @type {number} */ slot, /** @type {unknown[]} */ ...args) =>
      /** @type {any} */ (this)[slot]?.(...args);
    /** @param {string} head */
    const onHead = (head) => {
      const [flags, text, status] = [heads.flagsOf(head), heads.textOf(head), heads.statusOf(head)];
      const asks = (flags & heads.UPGRADES) !== 0;
      const upgrades = kind === REQUEST ? asks || heads.methodOf(head) === 'CONNECT' : asks && status === 101;
      const start = kind === REQUEST ? [status, text, undefined, undefined] : [undefined, undefined, status, text];
      const rest = [heads.rawFieldsOf(head), ...start, upgrades, (flags & heads.KEEPS_ALIVE) !== 0];
      call(SLOTS.kOnMessageBegin);
      const wish = call(SLOTS.kOnHeadersComplete, 1, heads.minorVersionOf(head), ...rest);
      return upgrades ? LEAVE_HTTP : wish | 0;
    };
    /** @param {string | undefined} trailers */
    const onComplete = (trailers) => {
      if (trailers !== undefined) call(SLOTS.kOnHeaders, heads.rawFieldsOf(trailers), '');
      call(SLOTS.kOnMessageComplete);
    };
    const onBody = (/** @type {Uint8Array} */ chunk) => call(SLOTS.kOnBody, chunk);
    this.#parser = new Parser(kind, { onHead, onBody, onComplete }, leniency ? INSECURE : STRICT, maxSize);
  }

  /** Returns the bytes parsed, or an error. @param {Uint8Array} view */
  execute(view) {
    const bytes = Buffer.from(view.buffer, view.byteOffset, view.byteLength);
    const reached = this.#parser?.execute(bytes, 0, bytes.length, true);
    return this.#parser?.error ?? reached;
  }

  finish() {
    return this.#parser?.finish();
  }

  /** It holds nothing that the collector does not free, and may be in the middle of `execute`. */
  free() {}

  close() {
    this.#parser?.stop();
  }
}

module.exports = {
  HTTPParser: Object.assign(HTTPParser, SLOTS, { REQUEST, RESPONSE }),
  methods: [...heads.METHODS],
  CRLF: '\r\n',
  _checkIsHttpToken: isToken,
  _checkInvalidHeaderChar: hasInvalidCharacter,
};
