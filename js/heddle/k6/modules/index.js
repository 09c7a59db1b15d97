// The modules that a k6 script can import, and the built-in module behind each.

const MODULES = new Map([
  ['k6', 'heddle/k6/modules/k6'],
  ['k6/crypto', 'heddle/k6/modules/crypto'],
  ['k6/data', 'heddle/k6/modules/data'],
  ['k6/encoding', 'heddle/k6/modules/encoding'],
  ['k6/execution', 'heddle/k6/modules/execution'],
  ['k6/experimental/websockets', 'heddle/k6/modules/websockets'],
  ['k6/html', 'heddle/k6/modules/html'],
  ['k6/http', 'heddle/k6/modules/http'],
  ['k6/metrics', 'heddle/k6/modules/metrics'],
  ['k6/timers', 'heddle/k6/modules/timers'],
  ['k6/websockets', 'heddle/k6/modules/websockets'],
  ['k6/ws', 'heddle/k6/modules/ws'],
]);

module.exports = { MODULES };
