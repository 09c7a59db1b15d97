// A Node program has the main program's global object, and a fetch script a service worker's.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { tempFolder } from '../support/driver.mjs';
import { request, serve } from './fixtures/support.mjs';

const SIGNS = 'typeof importScripts + typeof WorkerGlobalScope + typeof ServiceWorkerGlobalScope';
const [NONE, ALL] = ['undefined'.repeat(3), 'function'.repeat(3)];
const TIMER_THIS = 'await new Promise((resolve) => setTimeout(function () { resolve(this === globalThis); }))';
const folder = tempFolder({
  'node.cjs': `'use strict';
    globalThis.self = globalThis;
    const early = ${SIGNS};
    require('node:http').createServer(async (_, response) => {
      response.end([early, ${SIGNS}, typeof location, typeof clients, typeof crypto.subtle, ${TIMER_THIS}].join());
    }).listen(process.env.PORT, '127.0.0.1');`,
  'export.mjs': `export default { fetch: async () => new Response([${SIGNS}, ${TIMER_THIS}].join()) };`,
  'listener.js': `self.skipWaiting();
    const name = self.location.href.split('/').pop();
    let installs = 0;
    self.oninstall = () => installs++;
    const isService = self instanceof ServiceWorkerGlobalScope;
    self.onfetch = (event) => event.respondWith(new Response([name, installs, isService, typeof clients].join()));`,
  'imports.js': `importScripts('./listener.js');`,
});

for (const [file, expected] of Object.entries({
  'node.cjs': `${NONE},${NONE},undefined,undefined,object,false`,
  'export.mjs': `${ALL},true`,
  'listener.js': 'listener.js,1,true,object',
  'imports.js': 'imports.js,1,true,object',
})) {
  const { origin, stop } = await serve(join(folder, file));
  assert.equal((await request(origin)).text, expected);
  assert.equal((await stop()).stderr, '');
}
