// As in Node, a context with no `Error.prepareStackTrace` of its own uses the main one. Jest maps positions that way.

const MainError = Error;

/** Runs in the context, so that it is handed none of our functions. The sandbox may hide `Object` and `Error`. */
const SOURCE = `'use strict';
const { defineProperty, getPrototypeOf } = {}.constructor;
const forward = (error, sites) => main()(error, sites);
let own;
try {
  null.missing;
} catch ({ constructor }) {
  defineProperty(getPrototypeOf(constructor), 'prepareStackTrace', {
    configurable: true,
    get: () => own ?? (typeof main() === 'function' ? forward : undefined),
    set: (value) => void (own = value === forward ? undefined : value),
  });
}`;

const mainFormatter = () => Reflect.get(MainError, 'prepareStackTrace');

/** @param {object} global of a new context */
function inheritStackTraces(global) {
  const [install] = binding('vm').compileFunction(
    SOURCE,
    'heddle:vm',
    0,
    0,
    undefined,
    global,
    undefined,
    '',
    ['main'],
    [],
  );
  install(mainFormatter);
}

module.exports = { inheritStackTraces };
