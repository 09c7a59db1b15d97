import http from 'k6/http';
import { check } from 'k6';

export default function () {
  const responses = http.batch([1, 2, 3, 4, 5, 6].map((page) => ['GET', `${__ENV.TARGET}?page=${page}`]));
  check(responses, { 'all are 200': (all) => all.every((r) => r.status === 200) });
}
