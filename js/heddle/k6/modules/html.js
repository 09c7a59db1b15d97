// k6/html.

const { Page } = require('heddle/k6/html/page');
const { Selection } = require('heddle/k6/html/selection');

/** @param {unknown} text */
const parseHTML = (text) => new Selection(new Page(`${text ?? ''}`), [0]);

module.exports = { parseHTML };
