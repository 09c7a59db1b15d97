import http from 'k6/http';
import { check } from 'k6';

export default function () {
  check(http.get(__ENV.TARGET), { 'is whole': (r) => r.body.length === 2 ** 20 });
}
