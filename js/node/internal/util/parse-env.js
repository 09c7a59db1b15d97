// .env files: `util.parseEnv` and `process.loadEnvFile`.

const { checkType } = require('base/errors');

const native = binding('envFile');

/** @param {string} content */
function parseEnv(content) {
  checkType(content, 'string', 'content');
  return Object.setPrototypeOf(Object.fromEntries(native.parse(content)), null);
}

/** A variable that is set already keeps its value. @param {unknown} [path] */
function loadEnvFile(path) {
  const { env } = require('node/process');
  const file = require('node/buffer').Buffer.from(require('node/internal/fs/arguments').toPath(path ?? '.env'));
  for (const [name, value] of new Map(native.read(file))) if (!Object.hasOwn(env, name)) env[name] = value;
}

module.exports = { loadEnvFile, parseEnv };
