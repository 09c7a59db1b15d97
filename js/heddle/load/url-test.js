// The script that `heddle load URL` stands for.

const { fetch } = require('web/fetch');

/** @param {import('heddle/load/plan').Flags} flags */
function optionsForUrl({ rate, isCapacityStep }) {
  const latency = isCapacityStep ? { http_req_duration: ['p(95)<500'] } : {};
  return {
    vus: rate === null ? 10 : undefined,
    duration: '10s',
    discardResponseBodies: true,
    thresholds: { http_req_failed: ['rate<0.01'], ...latency },
  };
}

/** @param {string} url */
const scriptForUrl = (url) => ({ default: () => fetch(url) });

module.exports = { optionsForUrl, scriptForUrl };
