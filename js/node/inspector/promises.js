// node:inspector/promises

const inspector = require('node/inspector');

class Session extends inspector.Session {
  /** @param {string} method @param {object} [params] @returns {Promise<any>} */
  post(method, params) {
    return new Promise((resolve, reject) => {
      super.post(method, params, (/** @type {unknown} */ error, /** @type {unknown} */ result) =>
        error ? reject(error) : resolve(result),
      );
    });
  }
}

module.exports = { ...inspector, Session };
