// A slip on the command line must not cost the script or a result.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { run, tempFolder } from '../support/driver.mjs';

const cwd = tempFolder({ 'test.mjs': 'export default () => {};', 'sub/keep': '' });
const heddle = (line) => run(line.split(' '), { cwd });
for (const name of ['a', 'b', 'b']) assert.equal((await heddle(`load test.mjs --json ${name}.json`)).status, 0);
const contents = () => ['test.mjs', 'a.json'].map((name) => readFileSync(join(cwd, name), 'utf8'));
const before = contents();
for (const [line, message] of [
  ['load test.mjs --json ./test.mjs', /the script and --json name the same file/],
  ['load test.mjs --out csv=test.mjs', /the script and --out name/],
  ['load test.mjs --out json=new --json sub/../new', /--out and --json name/],
  ['load test.mjs --out json=new --out csv=new', /--out and --out name/],
  ['report --html a.json b.json', /--html would replace the result in .*a\.json/],
]) {
  const { status, stderr } = await heddle(line);
  assert.match(stderr, message);
  assert.deepEqual([status, contents()], [1, before]);
}

// These paths are known only once the options are, so the status is that of a bad option.
for (const settings of ['fileName=test.mjs,timeFormat=unix', 'timeFormat=unix,fileName=test.mjs']) {
  const [line, message] = [`load test.mjs --out csv=${settings}`, /the script and --out name/];
  const { status, stderr } = await heddle(line);
  assert.match(stderr, message);
  assert.deepEqual([status, contents()], [104, before]);
}
