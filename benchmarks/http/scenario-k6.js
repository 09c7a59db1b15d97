/* global __ENV */
import http from 'k6/http';
import { check } from 'k6';
export default function () {
  check(http.get(__ENV.TARGET).json(), { 'id is 7': (body) => body.id === 7 });
}
