// An answer is timed by its arrival, however long its worker takes to read it.
import assert from 'node:assert/strict';
import { serve } from '../load/fixtures/support.mjs';
import { linesOf } from './fixtures/run-script.mjs';

const { url } = await serve((request, response) => setTimeout(() => response.end('ok'), request.url === '/' ? 0 : 200));
const [line] = await linesOf({
  'test.js': `
    import http from 'k6/http';
    import { sleep } from 'k6';
    export default async function () {
      http.get('${url}/');
      const answer = http.asyncRequest('GET', '${url}/slow');
      sleep(0.05);
      for (const end = Date.now() + 2000; Date.now() < end; );
      console.log((await answer).timings.duration);
    }`,
});
assert.ok(line > 190 && line < 1500, line);
