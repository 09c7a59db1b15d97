import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { freePort } from '../support/driver.mjs';
import { project } from './fixtures/project.mjs';

const source = (word) => `const word: string = '${word}';\nconsole.log(word);\n`;
const { cwd, startTool, runTool } = project({
  'package.json': '{ "type": "module" }',
  'vite.config.js': "export default { cacheDir: '.cache' };",
  'index.html': '<script type="module" src="/main.ts"></script>',
  'main.ts': source('before'),
});

const port = await freePort();
const server = startTool('vite', '--host=127.0.0.1', `--port=${port}`, '--strictPort');
await server.waitFor(/Local:/);
const get = async (path) => (await fetch(`http://127.0.0.1:${port}${path}`)).text();
assert.match(await get('/'), /@vite\/client/);
assert.match(await get('/main.ts'), /const word = "before"/);

// The watcher may start after the server, so the edit is made until it is seen.
while (!(await get('/main.ts')).includes('after')) {
  writeFileSync(join(cwd, 'main.ts'), source('after'));
  await sleep(200);
}
await server.stop();

const [bundle] = (await runTool(0, 'vite', 'build')).match(/dist\/assets\/\S+\.js/);
assert.match(readFileSync(join(cwd, bundle), 'utf8'), /console\.log\(.after.\)/);
