const { checkType } = require('base/errors');

// NAME=value. A quoted value may span lines; any other ends at a comment.
const ASSIGNMENT = /^[ \t]*(?:export[ \t]+)?([^\s=#]+)[ \t]*=[ \t]*(?:"([^"]*)"|'([^']*)'|`([^`]*)`|([^#\n]*))/gm;

/** The variables of a .env file. @param {string} content */
function parseEnv(content) {
  checkType(content, 'string', 'content');
  const assignments = content.replace(/^\ufeff|\r/g, '').matchAll(ASSIGNMENT);
  const variables = Object.fromEntries(
    assignments.map(([, name, doubleQuoted, singleQuoted, backQuoted, bare]) => [
      name,
      doubleQuoted?.replaceAll('\\n', '\n') ?? singleQuoted ?? backQuoted ?? bare.trim(),
    ]),
  );
  return Object.setPrototypeOf(variables, null);
}

module.exports = { parseEnv };
