// A test without a script, and a first script from a recording.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { run, tempFolder } from '../support/driver.mjs';
import { serve, startLoad } from './fixtures/support.mjs';

let seen = [];
const { url } = await serve(async (request, response) => {
  seen.push([request.url, await text(request), request.headers['content-type']]);
  response.writeHead(request.url === '/gone' ? 404 : 200).end();
});
const plain = await startLoad('', ['-i', '25'], ['load', `${url}/?token=SECRET`]).done;
assert.deepEqual([plain.status, plain.metrics?.http_reqs.count, seen.length], [0, 25, 25], plain.stderr);
assert.doesNotMatch(plain.stdout + plain.stderr + JSON.stringify(plain.result), /SECRET/);
assert.match((await run(['load', url.slice('http://'.length)])).stderr, /starts with http:\/\//);

const note = '"\'`${process.exit(3)}*/\n\u2028한글';
const body = JSON.stringify({ note, user: { password: 'SECRET-1' } });
const headers = [
  { name: 'Cookie', value: 'id=SECRET-cookie' },
  { name: 'Authorization', value: 'Bearer SECRET-2' },
];
const entries = [
  {
    request: {
      method: 'POST',
      url: `${url}/in?s=SECRET-cookie&q=1`,
      headers,
      postData: { text: body, mimeType: 'application/json' },
    },
  },
  { request: { method: 'GET', url: `${url}/gone` }, response: { status: 404 } },
  { request: { method: 'GET', url: 'http://other.localhost/' } },
];
const cwd = tempFolder({ 'a.har': `\uFEFF${JSON.stringify({ log: { entries } })}\r\n` });
const written = await run(['load', '--init', 'shop.mjs', '--har', 'a.har'], { cwd });
assert.match(written.stdout, /other sites: other.localhost/, written.stderr);
assert.doesNotMatch(readFileSync(join(cwd, 'shop.mjs'), 'utf8'), /SECRET|other\.localhost/);
assert.equal((await run(['load', '--init'], { cwd })).status, 0);
assert.match((await run(['load', '--init'], { cwd })).stderr, /load-test.mjs: it exists already/);

seen = [];
const replay = await run(['load', 'shop.mjs', '-i', '1', '-e', 'HAR_PASSWORD=p"w', '-e', 'HAR_S=a&b'], { cwd });
assert.match(replay.stdout, /http_req_failed\W+0\.00%/, replay.stderr);
assert.deepEqual(seen, [
  ['/in?s=a%26b&q=1', JSON.stringify({ note, user: { password: 'p"w' } }), 'application/json'],
  ['/gone', '', undefined],
]);
