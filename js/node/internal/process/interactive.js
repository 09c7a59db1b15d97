// The REPL. V8's inspector evaluates each entry, which gives top-level await and lets `let` be repeated.

const { exit } = require('core/agent');
const { inspect } = require('base/inspect');
const { hasColors, write } = require('base/stdio');
const { Session } = require('node/inspector/promises');
const process = require('node/process');

const RESULT = 'heddle.repl.result';
const HELP = '.break  Drop an unfinished entry\n.exit   Leave, as Ctrl-D does\n.help   Print this\n';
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
const showThrown = (error) => write(1, `Uncaught ${show(error).replace(/\n +at .*/g, '')}\n`);

/** @param {InstanceType<typeof Session>} session @param {string} source */
async function evaluate(session, source) {
  const expression =
    /^\s*\{/.test(source) && !/;\s*$/.test(source) && !syntaxProblem(`(${source})`) ? `(${source})` : source;
  const objectGroup = 'repl';
  const { result, exceptionDetails } = await session.post('Runtime.evaluate', {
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

async function start() {
  require('node/internal/process/evaluate').exposeBuiltins();
  require('node/internal/modules/commonjs').exposeGlobals(`${process.cwd()}/[eval]`);
  const session = new Session();
  session.connect();
  let entry = '';
  const prompt = () => write(1, entry ? '| ' : '> ');
  process.on('uncaughtException', showThrown);
  write(1, `heddle ${process.versions.heddle}. Type ".help" for help.\n`);
  prompt();
  for await (const line of require('node/readline').createInterface({ input: process.stdin, terminal: false })) {
    const command = line.trim();
    if (command === '.exit') break;
    if (command === '.help') write(1, HELP);
    else if (command === '.break') entry = '';
    else if ((entry || command) && !isUnfinished((entry += `${line}\n`))) {
      await evaluate(session, entry).catch(showThrown);
      entry = '';
    }
    prompt();
  }
  exit();
}

module.exports = { start };
