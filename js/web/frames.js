// The idle and prepare phases: requestAnimationFrame and requestIdleCallback.
// https://html.spec.whatwg.org/#animation-frames and https://w3c.github.io/requestidlecallback/

const { now } = require('core/agent');
const { times, NEXT_TIMER } = require('core/cells');
const { checkpoint, getAsyncContext, hold, invoke, isClosing, phases, release, requestFrameAt } = require('core/loop');
const { setAlarm } = require('web/alarm');
const { INTERNAL, checkInternal, defineInterface, requireArguments, toCallback, toDictionary } = require('base/idl');

const FRAME_MILLISECONDS = 1000 / 60;
const LONGEST_IDLE_PERIOD = 50;

/** Callbacks that wait, by handle. Each holds the agent open. */
class Requests {
  /** @type {Map<number, { callback: Function, context: unknown, cancelTimeout?: () => void }>} */
  waiting = new Map();
  lastHandle = 0;

  /** @param {Function} callback @param {() => void} [cancelTimeout] */
  add(callback, cancelTimeout) {
    this.waiting.set(++this.lastHandle, { callback, context: getAsyncContext(), cancelTimeout });
    hold();
    askForTurn();
    return this.lastHandle;
  }

  /** @param {number} handle */
  take(handle) {
    const request = this.waiting.get(handle);
    if (request === undefined) return undefined;
    this.waiting.delete(handle);
    request.cancelTimeout?.();
    release();
    askForTurn();
    return request;
  }

  /** @param {number} handle @param {unknown} argument */
  run(handle, argument) {
    const request = this.take(handle);
    if (request) invoke(request.callback, undefined, [argument], request.context);
  }
}

const frames = new Requests();
const idles = new Requests();
/** Frames keep to a fixed 60 Hz grid, so that a late one does not delay the rest. */
let nextFrame = 0;
/**
 * What is requested in an idle period waits for the next, so that a callback which asks again does not spin.
 * @type {{ end: number, handles: number[] }} the handles that remain, newest first
 */
let period = { end: 0, handles: [] };

/** @param {number} time */
const frameBefore = (time) => time - (time % FRAME_MILLISECONDS);
const frameTime = () => (frames.waiting.size > 0 ? nextFrame : Infinity);
const idleTime = () => (idles.waiting.size === 0 ? Infinity : period.handles.length > 0 ? 0 : period.end);
const askForTurn = () => requestFrameAt(Math.min(frameTime(), idleTime()));
const idleDeadline = () => Math.min(period.end, frameTime(), times[NEXT_TIMER]);

/** @param {number} time */
function runFrame(time) {
  const frame = Math.max(nextFrame, frameBefore(time));
  nextFrame = frame + FRAME_MILLISECONDS;
  for (const handle of Array.from(frames.waiting.keys())) {
    if (isClosing()) return;
    frames.run(handle, frame);
    checkpoint();
  }
}

/** One callback a turn, so that whatever arrives meanwhile goes ahead of the next. @param {number} time */
function runIdle(time) {
  if (time >= period.end) {
    const handles = period.handles.length > 0 ? period.handles : [...idles.waiting.keys()].reverse();
    period = { end: time + LONGEST_IDLE_PERIOD, handles };
  }
  if (time >= idleDeadline()) return;
  const { end } = period;
  idles.run(period.handles.pop() ?? 0, new IdleDeadline(INTERNAL, end));
  checkpoint();
}

phases.runFrame = (isBusy) => {
  const time = now();
  if (time >= frameTime()) runFrame(time);
  else if (!isBusy && time >= idleTime()) runIdle(time);
  askForTurn();
};

class IdleDeadline {
  #end;

  /** @param {symbol} [key] @param {number} end 0 after a timeout */
  constructor(key = undefined, end = 0) {
    checkInternal(key);
    this.#end = end;
  }

  timeRemaining() {
    return Math.max(0, Math.min(this.#end, idleDeadline()) - now());
  }

  get didTimeout() {
    return this.#end === 0;
  }
}
defineInterface(IdleDeadline);

/** @param {unknown} callback */
function requestAnimationFrame(callback) {
  const checked = toCallback(callback, 'The frame callback');
  if (frames.waiting.size === 0) nextFrame = Math.max(nextFrame, frameBefore(now()) + FRAME_MILLISECONDS);
  return frames.add(checked);
}

/** @param {number} handle */
function cancelAnimationFrame(handle) {
  requireArguments(arguments.length, 1, 'cancelAnimationFrame');
  frames.take(handle >>> 0);
}

/** @param {unknown} callback @param {unknown} [options] */
function requestIdleCallback(callback, options = undefined) {
  const checked = toCallback(callback, 'The idle callback');
  const timeout = toDictionary(options, 'The idle options').timeout >>> 0;
  const expire = () => idles.run(handle, new IdleDeadline(INTERNAL));
  /** @type {number} */
  const handle = idles.add(
    (/** @type {IdleDeadline} */ deadline) => {
      require('web/scheduler').enterBackground();
      checked(deadline);
    },
    timeout > 0 ? setAlarm(now() + timeout, expire) : undefined,
  );
  return handle;
}

/** @param {number} handle */
function cancelIdleCallback(handle) {
  requireArguments(arguments.length, 1, 'cancelIdleCallback');
  idles.take(handle >>> 0);
}

module.exports = { IdleDeadline, cancelAnimationFrame, cancelIdleCallback, requestAnimationFrame, requestIdleCallback };
