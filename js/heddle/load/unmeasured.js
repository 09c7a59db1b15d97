// Requests that heddle makes for itself, which are no part of the test.

const { fetch } = require('web/fetch');
const { Session } = require('web/http/session');

function ignore() {}

/** A session's hooks. @type {any} */
const UNMEASURED = {
  observeRequest: () => ({ retried: ignore, completed: ignore, failed: ignore, streaming: ignore, kept: ignore }),
  beginTask: ignore,
  endTask: ignore,
};

/** @param {string} url @param {object} init @returns {Promise<any>} */
const fetchUnmeasured = (url, init) => new Session(UNMEASURED).run(() => fetch(url, init));

module.exports = { UNMEASURED, fetchUnmeasured };
