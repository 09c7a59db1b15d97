// A function in place of a task's name. Its text goes to the worker, which compiles it there.

const { agent } = require('core/agent');
const { apply } = require('core/intrinsics');
const { nodeError } = require('base/errors');

const MOST_REMEMBERED = 1000;
const NATIVE = /^function [^(]*\(\) \{ \[native code\] \}$/;
const MISSING = /^(\S+) is not defined$|^Cannot use '(import\.meta)' outside a module$/;
const WHY =
  'A function that a Pool runs is sent to a worker as text, without the variables around it. ' +
  "Pass the value as an argument or in the pool's `data`, or import it inside the function.";

const { toString } = Function.prototype;
const native = binding('vm');

/** The line and the column count from 0. @typedef {{ text: string, label: string, script: string, line: number, column: number }} FunctionText */

/** @type {WeakMap<Function, FunctionText>} */
const described = new WeakMap();
/** By origin, since a function in a loop is a new object each time. @type {Map<string, FunctionText>} */
const examined = new Map();
/** What this worker has compiled, by text, each with its script. @type {Map<string, { script: string, task: Function }>} */
const compiled = new Map();

/** @template T @param {Map<string, T>} map @param {string} key @param {T} value */
function remember(map, key, value) {
  if (map.size === MOST_REMEMBERED) map.clear();
  map.set(key, value);
  return value;
}

/** Throws if the function needs anything but its text. @param {Function} task @returns {FunctionText} */
function describe(task) {
  let found = described.get(task);
  if (found !== undefined) return found;
  const text = apply(toString, task, []);
  const [script = '', line = 0, column = 0] = native.functionOrigin(task);
  const key = `${line}:${column}:${script}`;
  found = examined.get(key);
  if (found?.text !== text) found = remember(examined, key, examine(task, text, script, line, column));
  described.set(task, /** @type {FunctionText} */ (found));
  return /** @type {FunctionText} */ (found);
}

/** @type {(task: Function, text: string, script: string, line: number, column: number) => FunctionText} */
function examine(task, text, script, line, column) {
  if (NATIVE.test(text) || script.startsWith('heddle:')) {
    const message = `A Pool cannot run ${task.name || 'this function'}, which is built in or bound. Call it from a function of your own.`;
    throw nodeError(TypeError, 'ERR_INVALID_ARG_VALUE', message);
  }
  // A task may give a subtask a function from its own text.
  const outer = [...compiled].find(([code, origin]) => origin.script === script && code.includes(text))?.[0];
  const [captured, ...place] =
    outer === undefined
      ? (native.examineFunction(text, script, line, column) ?? [[], line, column])
      : [native.capturedWithin(`(${toExpression(outer)})`, text), line, column];
  const names = captured.filter(([name, isFromHeddle]) => !(isFromHeddle && name === 'task')).map(([name]) => name);
  if (names.length > 0)
    throw new ReferenceError(`${names.join(', ')} ${names.length > 1 ? 'are' : 'is'} not defined. ${WHY}`);
  return { text, label: `${task.name || 'anonymous'}`, script: script || agent.url, line: place[0], column: place[1] };
}

/** @param {string} code @param {string} script @param {number} line @param {number} column */
function compileBody(code, script, line, column) {
  const id = require('node/internal/vm/imports').USE_MAIN_CONTEXT_DEFAULT_LOADER;
  return native.compileFunction(code, script, line, column, id, undefined, undefined, '', ['task'], [])[0];
}

/** @param {string} expression */
function isValid(expression) {
  try {
    compileBody(`(${expression})`, '', 0, 0);
    return true;
  } catch {
    return false;
  }
}

/** A method's text is no expression. @param {string} text */
function toExpression(text) {
  const asMethod = `Object.values({${text}})[0]`;
  return !isValid(text) && isValid(asMethod) ? asMethod : text;
}

/** @param {FunctionText} description */
function compile({ text, script, line, column }) {
  const known = compiled.get(text);
  if (known?.script === script) return known.task;
  // In strict mode, to assign to a variable that was left behind is an error too.
  const make = compileBody(`'use strict'; return (\n${' '.repeat(column)}${toExpression(text)})`, script, line - 1, 0);
  return remember(compiled, text, { script, task: make(require('heddle/pool/task').task) }).task;
}

/** For a variable that could not be seen in advance. @param {unknown} error @param {FunctionText} description */
function explain(error, { text }) {
  if (!(error instanceof ReferenceError || error instanceof SyntaxError)) return;
  const { message, stack } = error;
  const name = MISSING.exec(message)?.slice(1).join('');
  if (name === undefined || !text.includes(name)) return;
  const explained = `${message}. ${WHY}`;
  Reflect.set(error, 'message', explained);
  Reflect.set(
    error,
    'stack',
    `${stack}`.replace(message, () => explained),
  );
}

module.exports = { describe, compile, explain };
