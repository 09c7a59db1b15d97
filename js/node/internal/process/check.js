// `--check`: parses the program, and runs none of it.

const { agent } = require('core/agent');

/** @param {unknown} _ @param {import('core/start').StartRecord} record */
function start(_, { source, format }) {
  const caught = binding('agent').callCatching(() => {
    const path = binding('commonjs').toPath(agent.url);
    const text = source ?? /** @type {any} */ (require('node/fs')).readFileSync(path, 'utf8').replace(/^\ufeff/, '');
    const kind = format ?? binding('modules').entryFormat(agent.url, source);
    const script = /\.[cm]?ts$/.test(path)
      ? require('node/module').stripTypeScriptTypes(text, { mode: 'transform' })
      : text;
    if (kind === 'module')
      void new (/** @type {any} */ (require('node/vm')).SourceTextModule)(script, { identifier: agent.url });
    else binding('commonjs').compileText(script, path);
  });
  if (caught !== undefined) require('base/uncaught').reportScriptFailure(caught[0], caught[1]);
}

module.exports = { start };
