// The REPL. V8's inspector evaluates each entry, which gives top-level await and lets `let` be repeated.

const { exit } = require('core/agent');
const { hold } = require('core/loop');
const { inspect } = require('base/inspect');
const { hasColors, write } = require('base/stdio');
const inspector = require('node/inspector');
const { Session } = require('node/inspector/promises');
const process = require('node/process');
const { SIGNALS, listen } = require('node/internal/process/signals');

const RESULT = 'heddle.repl.result';
const HELP = '.break  Drop an unfinished entry\n.exit   Leave, as Ctrl-D does\n.help   Print this\n';
const COMPLETED_GLOBALS =
  'Array Atomics Date JSON Math Number Object Promise Reflect String Symbol console process'.split(' ');
/** Reading one of these may load a module. @type {Set<string>} */
let initialGlobals;
const UNFINISHED = /^(Unexpected end of input|Unterminated template|Missing \} in template)/;

/** @param {string} source @returns {string | undefined} */
function syntaxProblem(source) {
  try {
    // Without `await`, which a script cannot have at its top level.
    binding('vm').compileScript(source.replace(/\bawait\b/g, ''), 'repl', 0, 0);
    return undefined;
  } catch (error) {
    return /** @type {Error} */ (error).message;
  }
}

/** @param {string} source */
function isUnfinished(source) {
  const problem = syntaxProblem(source) ?? '';
  return UNFINISHED.test(problem) || (problem.startsWith('missing )') && syntaxProblem(`${source})`) === undefined);
}

/** @param {any} value */
const show = (value) => inspect(value, { colors: hasColors(1) });
/** @param {any} error */
const showThrown = (error) => write(1, `Uncaught ${show(error).replace(/\n(?:\S+m)? +at .*?( \{)?$/gm, '$1')}\n`);

/**
 * Ctrl-C stops the entry, or the wait for its result. Code that loops in a later task never lets that be heard,
 * so a second Ctrl-C ends the process.
 * @param {InstanceType<typeof Session>} session @param {object} request @returns {Promise<any>}
 */
async function evaluateUntilInterrupted(session, request) {
  const { promise, resolve } = Promise.withResolvers();
  const interrupt = () => resolve([new Error('Script execution was interrupted by `SIGINT`')]);
  // With a callback, since a promise made in a call that is interrupted would be rejected unheard.
  const post = () =>
    inspector.Session.prototype.post.call(session, 'Runtime.evaluate', request, (/** @type {any[]} */ ...reply) =>
      resolve(reply),
    );
  process.on('SIGINT', interrupt);
  binding('signals').catchOnlyOnce(SIGNALS.SIGINT);
  try {
    binding('vm').watch(post, undefined, true);
    const [error, reply] = await promise;
    if (error) throw error;
    return reply;
  } finally {
    process.off('SIGINT', interrupt);
    if (process.listenerCount('SIGINT') > 0) listen(SIGNALS.SIGINT);
  }
}

/** @param {InstanceType<typeof Session>} session @param {string} source */
async function evaluate(session, source) {
  const expression =
    /^\s*\{/.test(source) && !/;\s*$/.test(source) && !syntaxProblem(`(${source})`) ? `(${source})` : source;
  const objectGroup = 'repl';
  const { result, exceptionDetails } = await evaluateUntilInterrupted(session, {
    expression,
    replMode: true,
    objectGroup,
  });
  const { objectId, value, unserializableValue } = exceptionDetails?.exception ?? result;
  const global = await session.post('Runtime.evaluate', { expression: 'this', objectGroup });
  await session.post('Runtime.callFunctionOn', {
    objectId: global.result.objectId,
    functionDeclaration: `function (value) { this[Symbol.for('${RESULT}')] = value; }`,
    arguments: [{ objectId, value, unserializableValue }],
  });
  await session.post('Runtime.releaseObjectGroup', { objectGroup });
  const outcome = Reflect.get(globalThis, Symbol.for(RESULT));
  Reflect.deleteProperty(globalThis, Symbol.for(RESULT));
  Reflect.defineProperty(globalThis, exceptionDetails ? '_error' : '_', {
    value: outcome,
    writable: true,
    configurable: true,
  });
  if (exceptionDetails) showThrown(outcome);
  else write(1, `${show(outcome)}\n`);
}

/** Global names, and the properties of those whose values exist already. @param {InstanceType<typeof Session>} session */
async function namesToComplete(session) {
  const lexical = (await session.post('Runtime.globalLexicalScopeNames')).names;
  const globals = Object.getOwnPropertyNames(globalThis);
  const members = globals.flatMap((name) => {
    const isCheap = COMPLETED_GLOBALS.includes(name) || !initialGlobals.has(name);
    const value = isCheap ? Object.getOwnPropertyDescriptor(globalThis, name)?.value : undefined;
    const hasNames = Object(value) === value && !Array.isArray(value) && !ArrayBuffer.isView(value);
    return hasNames ? Object.getOwnPropertyNames(value).map((key) => `${name}.${key}`) : [];
  });
  return [...lexical, ...globals, ...members].sort();
}

/** Gives a line, `null` for Ctrl-C, or nothing at the end. @param {InstanceType<typeof Session>} session @returns {(prompt: string) => Promise<string | null | undefined>} */
function openInput(session) {
  const terminal = binding('terminal');
  if (!terminal.isTerminal(0) || !terminal.isTerminal(1)) {
    const lines = require('node/readline')
      .createInterface({ input: process.stdin, terminal: false })
      [Symbol.asyncIterator]();
    return async (prompt) => (write(1, prompt), (await lines.next()).value ?? undefined);
  }
  // An entry may wait for what nothing else keeps alive.
  hold();
  const history = `${require('node/os').homedir()}/.heddle_repl_history`;
  return async (prompt) => {
    const names = await namesToComplete(session);
    return new Promise((resolve, reject) =>
      terminal.readLine(prompt, history, names, (error, result) => {
        if (error) reject(error);
        else resolve({ line: result[1], interrupt: null, end: undefined }[result[0]]);
      }),
    );
  };
}

async function start() {
  require('node/internal/process/evaluate').exposeBuiltins();
  require('node/internal/modules/commonjs').exposeGlobals(`${process.cwd()}/[eval]`);
  const session = new Session();
  session.connect();
  let entry = '';
  initialGlobals = new Set(Object.getOwnPropertyNames(globalThis));
  const read = openInput(session);
  process.on('uncaughtException', showThrown);
  write(1, `heddle ${process.versions.heddle}. Type ".help" for help.\n`);
  for (let line; (line = await read(entry ? '| ' : '> ')) !== undefined;) {
    const command = line?.trim() ?? '.break';
    if (command === '.exit') break;
    if (command === '.help') write(1, HELP);
    else if (command === '.break') entry = '';
    else if ((entry || command) && !isUnfinished((entry += `${line}\n`))) {
      await evaluate(session, entry).catch(showThrown);
      entry = '';
    }
  }
  exit();
}

module.exports = { start };
