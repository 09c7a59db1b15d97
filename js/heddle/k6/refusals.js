// The modules of k6 that heddle lacks, and what to use in place of each.

const { MODULES } = require('heddle/k6/modules');

const BROWSER = 'heddle drives no browser. Run that scenario with k6 or Playwright, or request the pages with k6/http';
const GRPC = 'Use the npm package @grpc/grpc-js in a script for heddle/load, which measures its calls';

const ADVICE = new Map([
  ['k6/browser', BROWSER],
  ['k6/experimental/browser', BROWSER],
  ['k6/net/grpc', GRPC],
  ['k6/experimental/grpc', GRPC],
  ['k6/crypto/x509', 'Use X509Certificate from node:crypto'],
  ['k6/secrets', 'Pass secrets in environment variables, and read them from __ENV'],
  ['k6/experimental/csv', 'Parse what open() gives inside a SharedArray, for example with the npm package papaparse'],
  ['k6/experimental/fs', 'Use open(), inside a SharedArray if the file is large, or node:fs'],
  ['k6/experimental/redis', 'Use an npm package such as redis in a script for heddle/load'],
  ['k6/experimental/streams', 'Use ReadableStream from node:stream/web'],
  ['k6/experimental/timers', 'Use k6/timers, or the global setTimeout'],
  ['k6/experimental/tracing', 'Set the traceparent header yourself'],
  ['k6/experimental/webcrypto', 'Use the global crypto'],
]);

/** Why a script cannot import this, in words. Nothing if it may. @param {string} specifier */
function refusalOf(specifier) {
  if (!specifier.startsWith('k6/') || MODULES.has(specifier)) return undefined;
  if (specifier.startsWith('k6/x/'))
    return `${specifier} is an extension of k6, and heddle cannot load those. Use an npm package in its place.`;
  const advice = ADVICE.get(specifier);
  if (advice !== undefined) return `${specifier} is not supported. ${advice}.`;
  const closest = binding('load').closest(specifier, [...MODULES.keys()]);
  const hint = closest ? `Did you mean ${closest}?` : `There are ${[...MODULES.keys()].join(', ')}.`;
  return `${specifier} is not a module that heddle has. ${hint}`;
}

module.exports = { refusalOf };
