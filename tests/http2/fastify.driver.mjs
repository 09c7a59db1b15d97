// Fastify's HTTP/2 mode on heddle answers Node's clients of both versions.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { connect } from 'node:http2';
import { get } from 'node:https';
import { json } from 'node:stream/consumers';
import { makeCertificate } from '../net/fixtures/support.mjs';
import { start } from '../support/driver.mjs';

const { ca, keyPath, certPath } = makeCertificate();
const server = start(['fixtures/fastify.mjs', keyPath, certPath]);
const [origin] = await server.waitFor(/https:\S+/);
const trust = { ca, servername: 'localhost' };

const client = connect(origin, trust);
const request = client.request({ ':method': 'POST', 'content-type': 'application/json' }).end('{"a":1}');
assert.deepEqual(await json(request), { version: '2.0', body: { a: 1 } });
const [response] = await once(get(origin, trust), 'response');
assert.deepEqual(await json(response), { version: '1.1' });

const ended = server.stop();
await once(client, 'goaway');
assert.equal((await ended).status, 0);
