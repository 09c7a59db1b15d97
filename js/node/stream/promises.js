// node:stream/promises

/** @param {any[]} stages the last may be `{ signal, end }` */
const pipeline = (...stages) =>
  new Promise((resolve, reject) => {
    const status = require('node/internal/stream/status');
    const last = stages.at(-1);
    const isStage =
      status.isNodeStream(last) || status.isIterable(last) || status.isWebStream(last) || status.isWebPair(last);
    const options = typeof last === 'object' && last !== null && !isStage ? stages.pop() : undefined;
    const { runPipeline } = require('node/internal/stream/pipeline');
    runPipeline(stages, (error, value) => (error ? reject(error) : resolve(value)), options);
  });

/**
 * @param {unknown} stream
 * @param {import('node/internal/stream/finished').Options & { cleanup?: boolean }} [options]
 */
function finished(stream, options) {
  if (options?.cleanup) require('base/errors').checkType(options.cleanup, 'boolean', 'cleanup');
  return new Promise((resolve, reject) => {
    const stopWatching = require('node/internal/stream/finished').finished(stream, options, (error) => {
      if (options?.cleanup) stopWatching();
      if (error) reject(error);
      else resolve(undefined);
    });
  });
}

module.exports = { pipeline, finished };
