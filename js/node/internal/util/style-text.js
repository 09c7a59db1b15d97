const { invalidType, invalidValue, checkType } = require('base/errors');
const { colors, showsColors } = require('base/terminal');

/** The parameters that turn a style on and off. @param {string} style @returns {(string | number)[]} */
function codesOf(style) {
  if (colors[style]) return colors[style];
  const [, digits] = /^#([\da-f]{6}|[\da-f]{3})$/i.exec(String(style)) ?? [];
  if (!digits)
    throw invalidValue(
      'format',
      style,
      `must be a colour such as '#ff8800' or one of: ${Object.keys(colors).join(', ')}`,
    );
  return [`38;2;${Uint8Array.fromHex(digits.length === 3 ? digits.replace(/./g, '$&$&') : digits).join(';')}`, 39];
}

/**
 * @param {string | string[]} format
 * @param {string} text
 * @param {{ validateStream?: boolean, stream?: { isTTY?: boolean, write?: Function, getWriter?: Function } }} [options]
 */
function styleText(format, text, { validateStream = true, stream } = {}) {
  checkType(text, 'string', 'text');
  checkType(validateStream, 'boolean', 'options.validateStream');
  const styles = [format]
    .flat()
    .filter((style) => style !== 'none')
    .map(codesOf);
  if (validateStream) {
    if (stream !== undefined && !stream?.write && !stream?.getWriter) throw invalidType('stream', 'a stream', stream);
    if (!(stream ? showsColors(stream) : require('base/stdio').hasColors(1))) return text;
  }
  return styles.reduceRight((inner, [on, off]) => {
    const [open, close] = [`\x1b[${on}m`, `\x1b[${off}m`];
    // A nested style's end would end this one too. Bold and dim share one code to end them, which must stay.
    const resume = off === 22 ? close + open : open;
    return open + inner.replaceAll(close, (_, at) => (at + close.length < inner.length ? resume : close)) + close;
  }, text);
}

module.exports = { styleText };
