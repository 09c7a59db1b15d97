// https://webassembly.github.io/spec/web-api/#streaming-modules
// Compilation starts when the last byte has arrived.

const { asBytes, consumeBody } = require('web/fetch/body');
const { headerValue } = require('web/fetch/header-list');
const { responseState } = require('web/fetch/response');

const { compile, instantiate } = Reflect.get(globalThis, 'WebAssembly');

/** @param {unknown} source */
async function readModule(source) {
  const response = responseState(await source);
  if (!response) throw new TypeError('WebAssembly streaming needs a Response, or a promise of one');
  if (response.status < 200 || response.status > 299) {
    throw new TypeError(`The response with the WebAssembly module has status ${response.status}`);
  }
  const type = headerValue(response, 'content-type');
  if (type?.toLowerCase() !== 'application/wasm') {
    throw new TypeError(`The Content-Type of a WebAssembly module must be application/wasm, not ${type}`);
  }
  return consumeBody(response, asBytes);
}

/** @param {unknown} source @param {unknown} [options] */
const compileStreaming = async (source, options) => compile(await readModule(source), options);

/** @param {unknown} source @param {unknown} [imports] @param {unknown} [options] */
const instantiateStreaming = async (source, imports, options) =>
  instantiate(await readModule(source), imports, options);

module.exports = { compileStreaming, instantiateStreaming };
