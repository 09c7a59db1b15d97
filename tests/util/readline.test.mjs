import assert from 'node:assert/strict';
import readline from 'node:readline';
import { createInterface } from 'node:readline/promises';
import { PassThrough, Readable } from 'node:stream';

// Line endings and characters survive every way of cutting the input in two.
const bytes = Buffer.from('one\r\n\n한글\rlast');
for (let cut = 0; cut <= bytes.length; cut++) {
  const input = Readable.from([bytes.subarray(0, cut), bytes.subarray(cut)]);
  assert.deepEqual(await Array.fromAsync(readline.createInterface({ input, crlfDelay: Infinity })), [
    'one',
    '',
    '한글',
    'last',
  ]);
}

const many = Readable.from(Array.from({ length: 20 }, () => 'line\n'.repeat(1500)));
assert.equal((await Array.fromAsync(readline.createInterface({ input: many }))).length, 30_000);

const broken = new Readable({
  read() {
    this.destroy(new Error('unreadable'));
  },
});
await assert.rejects(Array.fromAsync(readline.createInterface({ input: broken })), /unreadable/);

const [input, output] = [new PassThrough(), new PassThrough({ encoding: 'utf8' })];
const dialogue = createInterface({ input, output });
const answer = dialogue.question('Name? ');
input.write('Ada\n');
assert.deepEqual([await answer, output.read()], ['Ada', 'Name? ']);
dialogue.close();
await assert.rejects(dialogue.question('Again? '), { code: 'ERR_USE_AFTER_CLOSE' });

readline.cursorTo(output, 2, 3);
readline.moveCursor(output, -1, 2);
readline.clearLine(output, 0);
assert.equal(output.read(), '\x1b[4;3H\x1b[1D\x1b[2B\x1b[2K');
