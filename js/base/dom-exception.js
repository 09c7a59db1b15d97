// https://webidl.spec.whatwg.org/#idl-DOMException

const { defineInterface, isObject, toDictionary, toDouble } = require('base/idl');

/** The constant and, unless it is no longer used, the error name for each legacy code from 1 on. */
const LEGACY = [
  'INDEX_SIZE IndexSize',
  'DOMSTRING_SIZE',
  'HIERARCHY_REQUEST HierarchyRequest',
  'WRONG_DOCUMENT WrongDocument',
  'INVALID_CHARACTER InvalidCharacter',
  'NO_DATA_ALLOWED',
  'NO_MODIFICATION_ALLOWED NoModificationAllowed',
  'NOT_FOUND NotFound',
  'NOT_SUPPORTED NotSupported',
  'INUSE_ATTRIBUTE InUseAttribute',
  'INVALID_STATE InvalidState',
  'SYNTAX Syntax',
  'INVALID_MODIFICATION InvalidModification',
  'NAMESPACE Namespace',
  'INVALID_ACCESS InvalidAccess',
  'VALIDATION',
  'TYPE_MISMATCH TypeMismatch',
  'SECURITY Security',
  'NETWORK Network',
  'ABORT Abort',
  'URL_MISMATCH URLMismatch',
  'QUOTA_EXCEEDED QuotaExceeded',
  'TIMEOUT Timeout',
  'INVALID_NODE_TYPE InvalidNodeType',
  'DATA_CLONE DataClone',
].map((names) => names.split(' '));

const CODES = new Map(LEGACY.flatMap(([, name], index) => (name ? [[`${name}Error`, index + 1]] : [])));
const NativeError = Error;

/** Makes each instance a real error. V8 takes the stack's first line from the message, which then moves to a getter. */
class ErrorMaker {
  /** @param {string} message */
  constructor(message) {
    const error = Reflect.construct(NativeError, [message], new.target);
    Reflect.deleteProperty(error, 'message');
    return error;
  }
}

class DOMException extends ErrorMaker {
  #message;
  #name;

  /** @param {string} [message] @param {any} [name] or, as in Node, an object with `name` and `cause` */
  constructor(message = '', name = 'Error') {
    message = `${message}`;
    const options = isObject(name) && ('name' in name || 'cause' in name) ? /** @type {any} */ (name) : { name };
    const ownName = `${options.name === undefined ? 'Error' : options.name}`;
    super(message);
    this.#message = message;
    this.#name = ownName;
    if ('cause' in options)
      Object.defineProperty(this, 'cause', { value: options.cause, writable: true, configurable: true });
  }

  get name() {
    return this.#name;
  }
  get message() {
    return this.#message;
  }
  get code() {
    return CODES.get(this.#name) ?? 0;
  }
}
Object.setPrototypeOf(DOMException.prototype, Error.prototype);

/** @param {DOMException} exception @param {unknown} stack */
const withStack = (exception, stack) => Object.assign(exception, { stack });

defineInterface(DOMException, {
  constants: Object.fromEntries(LEGACY.map(([constant], index) => [`${constant}_ERR`, index + 1])),
  clone: {
    module: 'base/dom-exception',
    serialize: ({ message, name, stack }) => [message, name, stack],
    deserialize: ([message, name, stack]) => withStack(new DOMException(message, name), stack),
  },
});

class QuotaExceededError extends DOMException {
  /** @type {number | null} */
  #quota;
  /** @type {number | null} */
  #requested;

  /** @param {string} [message] @param {unknown} [options] */
  constructor(message = '', options = undefined) {
    super(message, 'QuotaExceededError');
    const amounts = toDictionary(options, 'options');
    [this.#quota, this.#requested] = ['quota', 'requested'].map((key) => {
      const given = amounts[key];
      const amount = given === undefined ? null : toDouble(given, key);
      if (amount !== null && amount < 0) throw new RangeError(`${key} is negative`);
      return amount;
    });
    if (this.#quota !== null && this.#requested !== null && this.#requested < this.#quota) {
      throw new RangeError('requested is less than quota');
    }
  }

  get quota() {
    return this.#quota;
  }
  get requested() {
    return this.#requested;
  }
}
defineInterface(QuotaExceededError, {
  clone: {
    module: 'base/dom-exception',
    serialize: ({ message, quota, requested, stack }) => [
      message,
      { quota: quota ?? undefined, requested: requested ?? undefined },
      stack,
    ],
    deserialize: ([message, amounts, stack]) => withStack(new QuotaExceededError(message, amounts), stack),
  },
});

module.exports = { DOMException, QuotaExceededError };
