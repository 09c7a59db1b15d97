// An error's heading and stack, and which of its properties add something to them.

/** @typedef {import('base/inspect/printer').Printer} Printer */

const FRAME = '\n    at ';

/** A property's value if it is a string. Reporting an error must not throw another. @param {any} error */
function textAt(error, /** @type {string} */ key) {
  try {
    const value = error[key];
    return typeof value === 'string' ? value : undefined;
  } catch {
    return undefined;
  }
}

/** @param {unknown} error */
const stackOf = (error) =>
  textAt(error, 'stack') || [textAt(error, 'name') ?? 'Error', textAt(error, 'message')].filter(Boolean).join(': ');

/** Puts the class into the heading, where the error's name hides it. */
function withClassName(/** @type {string} */ stack, /** @type {unknown} */ name, /** @type {string} */ label) {
  if (typeof name !== 'string' || !name.endsWith('Error') || !stack.startsWith(name)) return stack;
  if (!/^[:\n]?$/.test(stack.charAt(name.length)) || label === name) return stack;
  return (label.includes(name) ? label : `${label} [${name}]`) + stack.slice(name.length);
}

/** Shortens the run of frames that the cause's stack will show again. @param {Printer} printer */
function withoutRepeats(printer, /** @type {string[]} */ frames, /** @type {unknown} */ cause) {
  if (!(cause instanceof Error)) return frames;
  const causeFrames = stackOf(cause).split('\n');
  for (let start = 0; start < frames.length - 3; start++) {
    const match = causeFrames.indexOf(frames[start]);
    let length = 0;
    while (match !== -1 && start + length < frames.length && frames[start + length] === causeFrames[match + length])
      length++;
    if (length <= 3) continue;
    const note = printer.style(`    ... ${length - 2} lines matching cause stack trace ...`, 'undefined');
    return frames.toSpliced(start + 1, length - 2, note);
  }
  return frames;
}

/** Dims the runtime's own frames and underlines package names. @param {Printer} printer @param {string} frame */
function highlight(printer, frame) {
  if (/[ (](?:node|heddle):[^ ]+:\d+:\d+\)?$/.test(frame)) return printer.style(frame, 'undefined');
  return frame.replace(/(?<=\/node_modules\/)(?:@[^/]+\/)?[^/]+/g, (name) => printer.style(name, 'module'));
}

/**
 * @param {Printer} printer
 * @param {any} error
 * @param {import('base/inspect/shapes').Identity} identity
 * @param {(string | symbol)[]} ownKeys
 */
function describeError(printer, error, identity, ownKeys) {
  const stack = stackOf(error);
  /** @param {string | symbol} key */
  const isInStack = (key) => {
    const text = key === 'name' || key === 'message' || key === 'stack' ? textAt(error, key) : undefined;
    return text !== undefined && stack.includes(text);
  };
  const keys = printer.options.showHidden ? ownKeys : ownKeys.filter((key) => !isInStack(key));
  if ('cause' in error && !keys.includes('cause')) keys.push('cause');
  if (Array.isArray(Reflect.getOwnPropertyDescriptor(error, 'errors')?.value) && !keys.includes('errors'))
    keys.push('errors');
  for (const key of ['error', 'suppressed']) {
    if (identity.className === 'SuppressedError' && !keys.includes(key)) keys.push(key);
  }

  const named = withClassName(
    stack,
    identity.className === null ? 'Error' : textAt(error, 'name'),
    identity.label('Error'),
  );
  const message = textAt(error, 'message') ?? '';
  const messageAt = named.indexOf(message);
  const framesAt = named.indexOf(FRAME, messageAt === -1 ? 0 : messageAt + message.length);
  if (framesAt === -1) return { text: printer.indented(`[${named}]`), keys };
  let frames = withoutRepeats(
    printer,
    named.slice(framesAt + 1).split('\n'),
    Reflect.getOwnPropertyDescriptor(error, 'cause')?.value,
  );
  if (printer.options.colors) frames = frames.map((frame) => highlight(printer, frame));
  return { text: printer.indented(`${named.slice(0, framesAt)}\n${frames.join('\n')}`), keys };
}

module.exports = { describeError };
