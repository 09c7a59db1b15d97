// node:test/reporters

const { notBuilt } = require('base/errors');
const { hasColors } = require('base/stdio');
const { FORMATS } = require('node/internal/test/formats');
const { Transform } = require('node/stream');

/** @param {string} name */
const generator = (name) =>
  async function* (/** @type {AsyncIterable<any>} */ source) {
    const format = FORMATS[name](hasColors(1));
    for await (const event of source) {
      const text = format.write(event);
      if (text) yield text;
    }
    yield format.end();
  };

/** Node's is a stream's class, which may also be called or passed as it is. @param {AsyncIterable<any>} [source] */
function spec(source) {
  if (source?.[Symbol.asyncIterator]) return generator('spec')(source);
  const format = FORMATS.spec(hasColors(1));
  return new Transform({
    writableObjectMode: true,
    transform: (/** @type {any[]} */ ...[event, , done]) => done(null, format.write(event)),
    flush: (/** @type {Function} */ done) => done(null, format.end()),
  });
}

function lcov() {
  throw notBuilt('the lcov reporter');
}

module.exports = { dot: generator('dot'), junit: generator('junit'), lcov, spec, tap: generator('tap') };
