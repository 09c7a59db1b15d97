// V8 reports from inside the collector that an awaited promise is gone. A session's callback runs after that.
import assert from 'node:assert/strict';
import { run } from '../support/driver.mjs';

const input = `
  const session = new inspector.Session();
  session.connect();
  const request = { expression: 'new Promise(() => {})', awaitPromise: true, objectGroup: 'group' };
  const collecting = setInterval(gc, 10);
  session.post('Runtime.evaluate', request, (error) => (console.log(error.message), clearInterval(collecting)));
  session.post('Runtime.releaseObjectGroup', { objectGroup: 'group' });`;
const { status, stdout, stderr } = await run(['--expose-gc', '-'], { input });
assert.equal(status, 0, stderr);
assert.match(stdout, /Promise was collected/);
