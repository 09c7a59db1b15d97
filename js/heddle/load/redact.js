// Keeps queries and credentials out of reports, which are stored and passed around.

/** A query makes endless distinct URLs and may hold secrets, so it is no part of a name. @param {string} url */
function nameOf(url) {
  const end = url.search(/[?#]/);
  const name = end < 0 ? url : url.slice(0, end);
  if (!/[@;]/.test(name)) return name;
  return name.replace(/^(\w+:\/\/)[^/]*@/, '$1').replace(/;[^/=]*=[^/]*/g, '');
}

const LONGEST_MESSAGE = 2000;

/**
 * The first line of an error's message. A URL in it may be malformed and hold spaces, so all after a query goes too.
 * @param {string} message
 */
function redact(message) {
  return message
    .slice(0, LONGEST_MESSAGE)
    .split('\n', 1)[0]
    .replace(/(?<=\S)\?(?![.?\s'"]|$).*|(?<=\/\S*)[#;]\S.*/s, '')
    .replace(/:\/\/.*@/s, '://')
    .replace(/\b(Bearer|Basic) .*/is, '$1 (hidden)');
}

module.exports = { nameOf, redact };
