import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { run } from '../support/driver.mjs';

const { stdout: overview } = await run(['--help']);
const commands = overview
  .match(/^Commands:\n(.*?)\n\n/ms)[1]
  .match(/(?<=^ {2})\w+/gm)
  .filter((command) => command !== 'help');
assert.ok(
  ['run', 'eval', 'test', 'serve', 'load', 'report', 'types', 'completions'].every((command) =>
    commands.includes(command),
  ),
);

// Every command, argument and flag has a description, beside it or below it.
for (const args of [[], ...commands.map((command) => [command])]) {
  const { status, stdout } = await run([...args, '--help']);
  assert.equal(status, 0);
  const entries = stdout.replaceAll(/\n {10,}/g, '  ').match(/^ {2,6}\S.*/gm);
  for (const entry of entries) assert.match(entry, /\S {2,}[A-Z]/, `heddle ${args} --help: ${entry}`);
}
assert.match((await run(['help', 'test'])).stdout, /--test-reporter/);

const { stdout: script } = await run(['completions', 'bash']);
const complete = (...words) =>
  execFileSync('bash', {
    input: `${script}\nCOMP_WORDS=(heddle ${words.join(' ')}); COMP_CWORD=${words.length}; _heddle heddle ${words.at(-1)} ${words.at(-2) ?? 'heddle'}; echo \${COMPREPLY[@]}`,
    encoding: 'utf8',
  }).trim();
assert.equal(complete('te'), 'test');
assert.equal(complete('se'), 'serve');
assert.equal(complete('serve', '--wat'), '--watch');
for (const shell of ['zsh', 'fish']) assert.match((await run(['completions', shell])).stdout, /inspect-brk/);
assert.equal((await run(['completions', 'csh'])).status, 2);
