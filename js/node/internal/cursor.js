// The ANSI sequences that move a terminal's cursor and clear parts of its screen.

const CSI = '\x1b[';

/** @param {number} x @param {number} [y] */
const cursorTo = (x, y) => (typeof y === 'number' ? `${CSI}${y + 1};${x + 1}H` : `${CSI}${x + 1}G`);

/** @param {number} distance @param {string} back @param {string} forward */
const step = (distance, back, forward) =>
  distance ? `${CSI}${Math.abs(distance)}${distance < 0 ? back : forward}` : '';

/** @param {number} dx @param {number} dy */
const moveCursor = (dx, dy) => step(dx, 'D', 'C') + step(dy, 'A', 'B');

/** @param {number} direction left of the cursor if negative, right if positive, else the whole line */
const clearLine = (direction) => `${CSI}${direction < 0 ? 1 : direction > 0 ? 0 : 2}K`;

const clearScreenDown = () => `${CSI}0J`;

module.exports = { cursorTo, moveCursor, clearLine, clearScreenDown };
