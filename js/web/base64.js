// https://html.spec.whatwg.org/multipage/webappapis.html#atob

const { requireArguments } = require('core/interface');

const native = binding('text');

/** @param {string} message @returns {never} */
function refuse(message) {
  throw new (require('base/dom-exception').DOMException)(message, 'InvalidCharacterError');
}

module.exports = {
  /** @param {unknown} data */
  atob(data) {
    requireArguments(arguments.length, 1, 'atob');
    return native.atob(`${data}`) ?? refuse('The string to be decoded is not correctly encoded.');
  },

  /** @param {unknown} data */
  btoa(data) {
    requireArguments(arguments.length, 1, 'btoa');
    return native.btoa(`${data}`) ?? refuse('The string to be encoded has a character above U+00FF.');
  },
};
