// Each file operation is written once, as a function whose first parameter is `done`. Given a callback there, it works
// on the I/O pool; given `undefined`, it returns or throws. This module derives Node's three forms from that.

/**
 * @typedef {((error: any, result?: any, buffer?: any) => void) | undefined} Done
 * @typedef {(done: Done, ...args: any[]) => any} Operation
 * @typedef {(...args: any[]) => any} Form
 */

/**
 * Calls a native, and passes its result through `convert`.
 * @template {unknown[]} Arguments
 * @template Result, Detail
 * @param {Done} done
 * @param {(result: Result, detail: Detail) => unknown} convert
 * @param {Detail} detail
 * @param {FsNative<Arguments, Result>} call
 * @param {Arguments} args
 * @returns {any}
 */
function converted(done, convert, detail, call, ...args) {
  if (done === undefined) return convert(call(undefined, ...args), detail);
  call(
    (error, result) => {
      if (error) return done(error);
      let value;
      try {
        value = convert(result, detail);
      } catch (failure) {
        return done(failure);
      }
      done(null, value);
    },
    ...args,
  );
}

/**
 * Finishes without a native, though never before the caller returns.
 * @param {Done} done
 * @param {any} error
 * @param {unknown} [result]
 */
function settle(done, error, result) {
  if (done) require('core/loop').nextTick(done, error, result);
  else if (error) throw error;
  return result;
}

// A computed key gives each function its name. Without a prototype, the literal needs no hidden class of its own.

/** @param {Operation} operation @param {string} name */
function syncForm(operation, name) {
  return /** @type {Form} */ (
    { __proto__: null, [name]: (/** @type {unknown[]} */ ...args) => operation(undefined, ...args) }[name]
  );
}

/** @param {Operation} operation @param {unknown[]} args */
function callBack(operation, args) {
  let callback = args.pop();
  while (callback === undefined && args.length > 1) callback = args.pop();
  if (typeof callback !== 'function') {
    throw require('base/errors').invalidType('cb', 'of type function', args.length > 0 ? callback : undefined);
  }
  // Flow-control packages count a callback's arguments.
  operation(
    (error, result, buffer) => {
      if (buffer !== undefined) callback(error, result, buffer);
      else if (result !== undefined) callback(error, result);
      else callback(error);
    },
    ...args,
  );
}

/** @param {Operation} operation @param {string} name */
function callbackForm(operation, name) {
  return /** @type {Form} */ (
    { __proto__: null, [name]: (/** @type {unknown[]} */ ...args) => callBack(operation, args) }[name]
  );
}

/** An error from the pool has no stack. This gives it that of the functions which await it. @param {Error} error */
async function traced(error) {
  // Two steps, so that the caller's promise has begun to follow this one.
  await undefined;
  await undefined;
  Error.captureStackTrace(error, traced);
  throw error;
}

/** @param {Operation} operation @param {unknown[]} args @returns {Promise<any>} */
const promised = (operation, ...args) =>
  new Promise((resolve, reject) => {
    operation(
      (error, result) => {
        if (!error) resolve(result);
        else if (error.syscall) resolve(traced(error));
        else reject(error);
      },
      ...args,
    );
  });

/** @param {Operation} operation @param {string} name */
function promiseForm(operation, name) {
  return /** @type {Form} */ (
    { __proto__: null, [name]: (/** @type {unknown[]} */ ...args) => promised(operation, ...args) }[name]
  );
}

/**
 * Runs an operation of many steps. It yields `[operation, ...args]`, and gets back the result or the error.
 * @param {Done} done
 * @param {Generator<[Operation, ...unknown[]], unknown, any>} steps
 */
function inSteps(done, steps) {
  /** @param {any} error @param {unknown} [result] @returns {unknown} */
  function advance(error, result) {
    for (;;) {
      let step;
      try {
        step = error ? steps.throw(error) : steps.next(result);
      } catch (failure) {
        return settle(done, failure);
      }
      if (step.done) return settle(done, null, step.value);
      const [operation, ...args] = step.value;
      try {
        result = operation(done && advance, ...args);
        if (done) return undefined;
        error = null;
      } catch (failure) {
        error = failure;
      }
    }
  }
  return advance(null);
}

/** @param {string} name */
const unbuilt = (name) =>
  function () {
    throw require('base/errors').notBuilt(name);
  };

module.exports = { callbackForm, converted, inSteps, promiseForm, promised, settle, syncForm, unbuilt };
