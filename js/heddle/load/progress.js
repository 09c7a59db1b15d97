// Shows how a test is going, on standard error: redrawn in place on a terminal, and otherwise a line now and then.

const { agent } = require('core/agent');

const stdio = binding('stdio');
const terminal = binding('terminal');

const STDERR = 2;
/** The cursor rests at the top of the display, so this erases it. */
const ERASE = '\x1b[J';
const LIVE_MILLISECONDS = 250;
const PLAIN_MILLISECONDS = 5000;
/** Rates are taken over at least this long. */
const RATE_MILLISECONDS = 1000;
const BAR_WIDTH = 30;

/** A test outlives the reader of its log. @param {string} text */
function write(text) {
  try {
    stdio.write(STDERR, text);
  } catch {}
}

/** Has this agent erase the display before it writes. The next redraw comes below what it wrote. */
function writeAroundDisplay() {
  /** @param {number} fd */
  const writer = (fd) => (/** @type {string | Uint8Array} */ data) => {
    const { Buffer } = require('node/buffer');
    stdio.write(fd, typeof data === 'string' ? ERASE + data : Buffer.concat([Buffer.from(ERASE), data]));
  };
  agent.output = { 1: terminal.isTerminal(1) ? writer(1) : undefined, 2: writer(STDERR) };
}

/** @param {number} milliseconds */
function clock(milliseconds) {
  const seconds = Math.floor(milliseconds / 1000);
  const [hours, minutes, rest] = [
    Math.floor(seconds / 3600),
    Math.floor(seconds / 60) % 60,
    `${seconds % 60}`.padStart(2, '0'),
  ];
  return hours > 0 ? `${hours}:${`${minutes}`.padStart(2, '0')}:${rest}` : `${minutes}:${rest}`;
}

class Progress {
  #isQuiet;
  #shownAt = 0;
  #mark = { elapsed: 0, iterations: 0, requests: 0 };
  #rates = { iterations: 0, requests: 0 };

  /** @param {boolean} isQuiet */
  constructor(isQuiet) {
    this.#isQuiet = isQuiet;
    this.isLive = !isQuiet && terminal.isTerminal(STDERR) && require('node/process').env.TERM !== 'dumb';
  }

  /** Prints what must be seen, even with --quiet. @param {string} text */
  warn(text) {
    this.clear();
    write(`${text}\n`);
  }

  /** @param {string} text */
  say(text) {
    if (!this.#isQuiet) this.warn(text);
  }

  clear() {
    if (this.isLive) write(ERASE);
  }

  /**
   * @param {number} elapsed
   * @param {{ duration: number, iterations: number | undefined }} goal
   * @param {number} users
   */
  update(elapsed, goal, users) {
    if (this.#isQuiet || elapsed - this.#shownAt < (this.isLive ? LIVE_MILLISECONDS : PLAIN_MILLISECONDS)) return;
    this.#shownAt = elapsed;
    const [iterations, dropped, requests, failedShare, p95] = binding('load').progress();
    const mark = this.#mark;
    const span = elapsed - mark.elapsed;
    if (span >= RATE_MILLISECONDS || mark.elapsed === 0) {
      this.#rates = {
        iterations: ((iterations - mark.iterations) * 1000) / span,
        requests: ((requests - mark.requests) * 1000) / span,
      };
      if (span >= RATE_MILLISECONDS) this.#mark = { elapsed, iterations, requests };
    }
    const done = Math.min(1, Math.max(elapsed / goal.duration, iterations / (goal.iterations ?? Infinity)));
    const length = goal.iterations === undefined ? ` of ${clock(goal.duration)}` : '';
    const time = `${Math.floor(done * 100)}%  ${clock(elapsed)}${length}`;
    const lines = [`users ${users}  iterations ${iterations} (${Math.round(this.#rates.iterations)}/s)`];
    if (dropped > 0) lines[0] += `  dropped ${dropped}`;
    if (requests > 0) {
      const quality = `failed ${(failedShare * 100).toFixed(2)}%  p(95) ${+p95.toPrecision(3)}ms`;
      lines.push(`requests ${requests} (${Math.round(this.#rates.requests)}/s)  ${quality}`);
    }
    if (!this.isLive) return write(`${time}  ${lines.join('  ')}\n`);
    const filled = Math.round(done * BAR_WIDTH);
    return this.#draw([`${'\u2588'.repeat(filled)}${'\u2591'.repeat(BAR_WIDTH - filled)} ${time}`, ...lines]);
  }

  /** @param {string[]} lines */
  #draw(lines) {
    // A line that wrapped would leave the cursor in the wrong row.
    const width = (terminal.windowSize(STDERR)?.[0] || 80) - 1;
    write(`\r${lines.map((line) => `${line.slice(0, width)}\x1b[K`).join('\n')}${ERASE}\r\x1b[${lines.length - 1}A`);
  }
}

module.exports = { Progress, writeAroundDisplay };
