// The MIME type of a script that has no file: https://mimesniff.spec.whatwg.org/#javascript-mime-type

const JAVASCRIPT =
  /^(?:(?:application|text)\/(?:x-)?(?:ecma|java)script|text\/(?:javascript1\.[0-5]|jscript|livescript))$/;

/** The type that a data: or blob: URL declares, if that is not JavaScript. @param {string} url */
function foreignTypeOf(url) {
  let type;
  if (url.startsWith('data:')) type = url.slice('data:'.length).split(/[,;]/, 1)[0] || 'text/plain';
  else if (url.startsWith('blob:')) type = require('web/blob/object-url').resolveObjectUrl(url)?.type.split(';', 1)[0];
  return type && !JAVASCRIPT.test(type.trim().toLowerCase()) ? type : undefined;
}

module.exports = { foreignTypeOf };
