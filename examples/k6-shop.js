// A k6 script: visitors read a page, follow its first link, and sometimes search.
//   heddle serve examples/server.mjs &
//   heddle load examples/k6-shop.js -e TARGET=http://127.0.0.1:8000
import { check, group, sleep } from 'k6';
import { SharedArray } from 'k6/data';
import http from 'k6/http';
import { Counter } from 'k6/metrics';

const TARGET = __ENV.TARGET ?? 'http://127.0.0.1:8000';
const words = new SharedArray('words', () => ['loom', 'shuttle', 'warp', 'weft']);
const searches = new Counter('searches');

export const options = {
  stages: [
    { duration: '5s', target: 20 },
    { duration: '10s', target: 20 },
    { duration: '2s', target: 0 },
  ],
  thresholds: {
    checks: ['rate>0.99'],
    http_req_failed: ['rate<0.01'],
    'http_req_duration{name:search}': ['p(95)<200'],
  },
};

/** Each user has its own. */
let visits = 0;

export default function () {
  group('home', () => {
    const home = http.get(`${TARGET}/`);
    check(home, { 'is 200': (response) => response.status === 200 });
    if (home.status === 200 && home.html('a[href^="/"]').size() > 0) home.clickLink({ selector: 'a[href^="/"]' });
  });
  if (visits++ % 2 === 0) {
    http.get(`${TARGET}/?q=${words[(__VU + __ITER) % words.length]}`, { tags: { name: 'search' } });
    searches.add(1);
  }
  sleep(0.5);
}
