// ANSI styles, and how text looks on a terminal.

const { hook } = require('core/hooks');

/** The codes that turn each style on and off. Scripts may add to it. @type {Record<string, [number, number]>} */
const colors = Object.assign(Object.create(null), {
  reset: [0, 0],
  bold: [1, 22],
  dim: [2, 22],
  italic: [3, 23],
  underline: [4, 24],
  blink: [5, 25],
  inverse: [7, 27],
  hidden: [8, 28],
  strikethrough: [9, 29],
  doubleunderline: [21, 24],
  framed: [51, 54],
  overlined: [53, 55],
});

/** @param {string} name */
const background = (name) => `bg${name[0].toUpperCase()}${name.slice(1)}`;

['black', 'red', 'green', 'yellow', 'blue', 'magenta', 'cyan', 'white'].forEach((hue, i) => {
  const bright = hue === 'black' ? 'gray' : `${hue}Bright`;
  colors[hue] = [30 + i, 39];
  colors[background(hue)] = [40 + i, 49];
  colors[bright] = [90 + i, 39];
  colors[background(bright)] = [100 + i, 49];
});

const ALIASES = {
  gray: 'grey blackBright',
  bgGray: 'bgGrey bgBlackBright',
  dim: 'faint',
  hidden: 'conceal',
  strikethrough: 'crossedout crossedOut strikeThrough',
  inverse: 'swapColors swapcolors',
  doubleunderline: 'doubleUnderline',
};
for (const [name, aliases] of Object.entries(ALIASES)) {
  for (const alias of aliases.split(' ')) {
    Object.defineProperty(colors, alias, { value: colors[name], writable: true, configurable: true });
  }
}

// ECMA-48: an operating system command, a control sequence, or a short escape.
// oxlint-disable-next-line no-control-regex
const ESCAPES = /\x1b\][^\x07\x1b\x9c]*(?:\x07|\x1b\\|\x9c)|(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]|\x1b[ -/]*[0-~]/g;

/** @param {string} text */
const stripEscapes = (text) => text.replace(ESCAPES, '');

const NOT_PLAIN = /[^ -~]/;

/** @type {{ invisible: RegExp, wide: RegExp } | undefined} Built on demand: Unicode classes are slow to compile. */
let classes;

/** How many terminal columns the text takes. @param {string} text */
function displayWidth(text) {
  if (!NOT_PLAIN.test(text)) return text.length;
  const visible = stripEscapes(text);
  if (!NOT_PLAIN.test(visible)) return visible.length;
  classes ??= {
    invisible: new RegExp(String.raw`[\p{Cc}\p{Cf}\p{Mn}\p{Me}]`, 'u'),
    wide: new RegExp(
      String.raw`[\p{Emoji_Presentation}\u1100-\u115f\u2e80-\u303e\u3041-\ua4cf\ua960-\ua97f\uac00-\ud7a3` +
        String.raw`\uf900-\ufaff\ufe10-\ufe19\ufe30-\ufe6f\uff01-\uff60\uffe0-\uffe6` +
        String.raw`\u{1b000}-\u{1b2ff}\u{20000}-\u{3fffd}]`,
      'u',
    ),
  };
  let width = 0;
  for (const character of visible.normalize()) {
    if (!classes.invisible.test(character)) width += classes.wide.test(character) ? 2 : 1;
  }
  return width;
}

/** Whether to colour what is written to a stream. @param {{ isTTY?: boolean, getColorDepth?: () => number }} stream */
function showsColors(stream) {
  const forced = hook('process').env.FORCE_COLOR;
  if (forced !== undefined) return ['', '1', '2', '3', 'true'].includes(forced);
  return Boolean(stream.isTTY) && (stream.getColorDepth?.() ?? 4) > 2;
}

module.exports = { colors, stripEscapes, displayWidth, showsColors };
