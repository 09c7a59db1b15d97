const { checkType } = require('base/errors');

class AssertionError extends Error {
  /**
   * @param {{
   *   message?: unknown, actual?: unknown, expected?: unknown, operator?: string, stackStartFn?: Function
   * }} options
   */
  constructor(options) {
    checkType(options, 'object', 'options');
    const { message, actual, expected, operator, stackStartFn } = options;
    const { explain } = require('node/internal/assertion-text');
    super(explain(operator, actual, expected, message == null ? undefined : String(message)));
    this.generatedMessage = message == null;
    this.code = 'ERR_ASSERTION';
    this.actual = actual;
    this.expected = expected;
    this.operator = operator;
    // The stack's first line shows the code, as `name` must not.
    Object.defineProperty(this, 'name', {
      value: 'AssertionError [ERR_ASSERTION]',
      writable: true,
      configurable: true,
    });
    Error.captureStackTrace(this, stackStartFn ?? new.target);
    void this.stack; // Its heading is fixed when it is first read.
    this.name = 'AssertionError';
  }

  toString() {
    return `${this.name} [${this.code}]: ${this.message}`;
  }

  /**
   * The message already shows the values in full.
   * @param {number} _ @param {object} options @param {(value: unknown, options: object) => string} inspect
   */
  [Symbol.for('nodejs.util.inspect.custom')](_, options, inspect) {
    return inspect(this, { ...options, customInspect: false, depth: 0, maxStringLength: 512 });
  }
}

module.exports = { AssertionError };
