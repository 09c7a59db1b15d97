// Each source of V8 in turn, in a scratch checkout with a stand-in for the compiler and a folder as the mirror.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { chmodSync, existsSync, readFileSync, readdirSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { gzipSync } from 'node:zlib';
import { tempFolder } from '../support/driver.mjs';

const ASSET = 'v1.2.3/librusty_v8_release_some-host.a.gz';
const CACHED = 'v1_2_3_librusty_v8_release_some_host_a_gz';
const SHARED = 'shared/v8/librusty_v8.a.gz';
const release = gzipSync('released');

function provide(files, env = {}) {
  const root = tempFolder({
    'heddle/Cargo.toml': 'v8 = "=1.2.3"\n',
    'heddle/tools/provide-v8': readFileSync('../../tools/provide-v8'),
    'heddle/tools/v8/prebuilt.sha256': `${createHash('sha256').update('pinned').digest('hex')}  ${ASSET}\n`,
    'heddle/tools/v8/build.sh': '#!/bin/sh\nprintf compiled >"$1"\n',
    'bin/rustc': '#!/bin/sh\necho "host: some-host"\n',
    ...files,
  });
  for (const program of ['heddle/tools/v8/build.sh', 'bin/rustc']) chmodSync(`${root}/${program}`, 0o755);
  const { status, stdout, stderr } = spawnSync('bash', [`${root}/heddle/tools/provide-v8`], {
    encoding: 'utf8',
    env: {
      PATH: `${root}/bin:${process.env.PATH}`,
      CARGO_HOME: `${root}/cargo`,
      RUSTY_V8_MIRROR: pathToFileURL(`${root}/mirror`).href,
      ...env,
    },
  });
  const cache = `${root}/cargo/.rusty_v8`;
  const names = existsSync(cache) ? readdirSync(cache) : [];
  assert.ok(
    names.every((name) => name === CACHED),
    `left behind: ${names}`,
  );
  return { status, said: stdout + stderr, archive: names[0] && readFileSync(`${cache}/${CACHED}`, 'latin1') };
}

const everything = { [SHARED]: 'pinned', [`mirror/${ASSET}`]: release };
assert.deepEqual(provide(everything, { RUSTY_V8_ARCHIVE: '/own.a' }), { status: 0, said: '', archive: undefined });
const cached = provide({ ...everything, [`cargo/.rusty_v8/${CACHED}`]: 'kept' });
assert.deepEqual(cached, { status: 0, said: '', archive: 'kept' });
assert.equal(provide(everything).archive, 'pinned');

const altered = provide({ ...everything, [SHARED]: 'altered' });
assert.match(altered.said, /SHA-256 is not the one pinned/);
assert.equal(altered.archive, release.toString('latin1'));

assert.equal(provide({ [`mirror/${ASSET}`]: '<html>Sign in</html>' }).archive, 'compiled');
assert.match(provide({}).said, /Compiling it from the crate's source/);

const broken = provide({ 'heddle/tools/v8/build.sh': '#!/bin/sh\nprintf half >"$1"; exit 3\n' });
assert.deepEqual([broken.status, broken.archive], [3, undefined]);
