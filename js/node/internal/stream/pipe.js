// `pipe`, for Readables and for legacy streams, which only emit `data` and `end`.

const { nextTick } = require('core/loop');
const { Subscriptions } = require('node/internal/event-helpers');
const { fail } = require('node/internal/stream/lifecycle');

/** @typedef {InstanceType<typeof import('node/internal/stream/readable').Readable>} Readable */

/** The process's own output outlives whatever is piped into it. @param {any} stream */
const isStandardOutput = (stream) => stream._isStdio === true;

/**
 * Listens ahead of everyone, without counting as a handler.
 * @param {any} stream @param {() => void} react @returns {() => void} removes the listener
 */
function onFailure(stream, react) {
  const remove = () => stream.removeListener('error', listener);
  /** @param {unknown} error */
  const listener = (error) => {
    react();
    remove();
    if (stream._events?.error !== undefined || stream.listenerCount?.('error') > 0) return;
    const side = stream._writableState ?? stream._readableState;
    if (side && !side.errorEmitted) fail(stream, error);
    else stream.emit('error', error);
  };
  if (typeof stream.prependListener === 'function') stream.prependListener('error', listener);
  else stream.on('error', listener);
  return remove;
}

/** @param {Readable} source @param {any} destination @param {{ end?: boolean }} [options] */
function pipe(source, destination, options) {
  const state = source._readableState;
  const full = (state.awaitDrainWriters ??= new Set());
  const listening = new Subscriptions();
  let connected = true;
  let awaitsDrain = false;
  state.pipes.push(destination);

  const disconnect = () => void source.unpipe(destination);
  const drained = () => {
    full.delete(destination);
    if (full.size === 0 && source.listenerCount('data') > 0) source.resume();
  };
  const holdBack = () => {
    if (!connected) return;
    if (state.pipes.includes(destination)) full.add(destination);
    source.pause();
    if (!awaitsDrain) listening.listen(destination, 'drain', drained);
    awaitsDrain = true;
  };

  const atEnd = options?.end === false || isStandardOutput(destination) ? disconnect : () => destination.end();
  if (state.endEmitted) nextTick(atEnd);
  else listening.listen(source, 'end', atEnd);
  listening.listen(destination, 'unpipe', (from, info) => {
    // One `unpipe` undoes one `pipe`, even if the same two streams were joined twice.
    if (from !== source || info?.hasUnpiped !== false) return;
    info.hasUnpiped = true;
    connected = false;
    listening.cancel();
    stopWatchingErrors();
    if (full.delete(destination)) drained();
  });
  listening.listen(source, 'data', (chunk) => {
    try {
      if (destination.write(chunk) === false) holdBack();
    } catch (error) {
      if (typeof destination.destroy !== 'function') throw error;
      destination.destroy(error);
    }
  });
  const stopWatchingErrors = onFailure(destination, disconnect);
  listening.listen(destination, 'close', disconnect).listen(destination, 'finish', disconnect);

  destination.emit('pipe', source);
  if (destination.writableNeedDrain === true) holdBack();
  else if (!state.flowing) source.resume();
  return destination;
}

/** @param {any} source @param {any} destination @param {{ end?: boolean }} [options] */
function pipeLegacy(source, destination, options) {
  const listening = new Subscriptions();
  const disconnect = () => {
    listening.cancel();
    for (const stop of errorWatches) stop();
  };
  const errorWatches = [onFailure(source, disconnect), onFailure(destination, disconnect)];
  const closes = options?.end !== false && !isStandardOutput(destination);
  /** @param {'end' | 'destroy'} method */
  const finishWith = (method) => () => {
    disconnect();
    if (closes) destination[method]?.();
  };
  listening
    .listen(source, 'data', (chunk) => destination.writable && destination.write(chunk) === false && source.pause?.())
    .listen(destination, 'drain', () => source.readable && source.resume?.())
    .listen(source, 'end', finishWith('end'))
    .listen(source, 'close', finishWith('destroy'))
    .listen(destination, 'close', disconnect);
  destination.emit('pipe', source);
  return destination;
}

/** @param {Readable} stream @param {any} old */
function feedFromLegacy(stream, old) {
  let paused = false;
  old.on('data', (/** @type {unknown} */ chunk) => {
    if (stream.push(chunk) || !old.pause) return;
    paused = true;
    old.pause();
  });
  old.on('end', () => stream.push(null));
  old.on('error', (/** @type {unknown} */ error) => fail(stream, error));
  for (const name of ['close', 'destroy']) old.on(name, () => stream.destroy());
  stream._read = () => {
    if (!paused) return;
    paused = false;
    old.resume?.();
  };
  for (const key of Object.keys(old)) {
    if (!(key in stream) && typeof old[key] === 'function') Reflect.set(stream, key, old[key].bind(old));
  }
}

module.exports = { pipe, pipeLegacy, feedFromLegacy, isStandardOutput };
