// The built-in reporters. Each turns events into text at once, so that `process.exit` loses nothing.

/** @typedef {{ write(event: { type: string, data: any }): string | undefined, end(): string }} Format */

/** @param {unknown} value */
const show = (value) => (typeof value === 'string' ? value : require('base/inspect').inspect(value));
/** @param {string} text @param {string} margin */
const indent = (text, margin) => text.replace(/^/gm, margin);
/** @param {string} text */
const linesOf = (text) => text.replace(/\r?\n$/, '').split(/\r\n|[\n\r\u2028\u2029]/);
/** @param {string} type */
const isResult = (type) => type === 'test:pass' || type === 'test:fail';
/** @param {string} type */
const isOutput = (type) => type === 'test:stdout' || type === 'test:stderr';
/** @param {any} data */
const placeOf = ({ file, line, column }) => file && `${file}:${line}:${column}`;
/** Without the runner's own frames. @param {any} error */
const explain = (error) =>
  show('cause' in error ? error.cause : error).replace(
    /\n +at .*\bheddle:(node\/internal\/test\/[\w-]+|core):\d+:\d+\)?/g,
    '',
  );
/** @param {string} character */
const escapeControl = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
/** @param {unknown} text */
const oneLine = (text) => `${text}`.replaceAll('\n', '\\n').replace(/[\p{Cc}\u2028\u2029]/gu, escapeControl);

/** @param {any} data @returns {[string, string] | undefined} */
function directiveOf({ skip, todo, expectFailure }) {
  const reason = typeof (skip ?? todo) === 'string' ? (skip ?? todo) : '';
  return skip ? ['SKIP', reason] : todo ? ['TODO', reason] : expectFailure ? ['EXPECTED FAILURE', ''] : undefined;
}

/** @param {boolean} hasColors @returns {Format} */
function spec(hasColors) {
  /** @param {number} color @param {string} text */
  const paint = (color, text) => (hasColors ? `\x1b[${color}m${text}\x1b[39m` : text);
  /** Tests that have begun, whose headings are printed once they turn out to have children. @type {any[]} */
  const begun = [];
  /** @type {any[]} */
  const failures = [];
  /** @param {any} data */
  function line(data) {
    const { error, duration_ms } = data.details;
    const [color, symbol] = data.skip
      ? [90, '\ufe63']
      : !error
        ? [32, '\u2714']
        : data.todo
          ? [33, '\u26a0']
          : [31, '\u2716'];
    const directive = directiveOf(data);
    const note = directive ? ` # ${oneLine(directive[1] || directive[0])}` : '';
    return `${paint(color, `${symbol} ${oneLine(data.name)}`)} ${paint(90, `(${+duration_ms.toFixed(3)}ms)`)}${note}\n`;
  }
  return {
    write({ type, data }) {
      const margin = '  '.repeat(data.nesting ?? 0);
      if (type === 'test:start') begun.push(data);
      if (isOutput(type)) return data.message.replace(/(?<!\n)$/, '\n');
      if (type === 'test:diagnostic')
        return `${margin}${paint(data.level === 'error' ? 31 : 34, `\u2139 ${data.message}`)}\n`;
      if (!isResult(type)) return undefined;
      if (data.details.error && data.details.error.failureType !== 'subtestsFailed') failures.push(data);
      begun.pop();
      const headings = begun.splice(0).map(({ nesting, name }) => `${'  '.repeat(nesting)}\u25b6 ${oneLine(name)}\n`);
      return headings.join('') + margin + line(data);
    },
    end() {
      const parts = failures.map(
        (data) =>
          `\n${data.file ? `test at ${placeOf(data)}\n` : ''}${line(data)}${indent(explain(data.details.error), '  ')}\n`,
      );
      return parts.length > 0 ? `\n${paint(31, '\u2716 failing tests:')}\n${parts.join('')}` : '';
    },
  };
}

/** @param {boolean} hasColors @returns {Format} */
function dot(hasColors) {
  const details = spec(hasColors);
  let count = 0;
  return {
    write(event) {
      if (!isResult(event.type)) return undefined;
      details.write(event);
      return (event.type === 'test:pass' ? '.' : 'X') + (++count % 80 === 0 ? '\n' : '');
    },
    end: () => `\n${details.end()}`,
  };
}

/** @returns {Format} */
function tap() {
  /** @param {string} text */
  const escape = (text) => oneLine(text.replace(/[\\#]/g, '\\$&'));
  /** JSON's strings are YAML's too. @param {unknown} value */
  const scalar = (value) => JSON.stringify(value).replace(/[\x7f-\x9f\u2028\u2029]/g, escapeControl);
  let header = 'TAP version 13\n';
  /** @param {string} type @param {any} data @returns {string[]} */
  function lines(type, data) {
    if (type === 'test:start') return [`# Subtest: ${escape(data.name)}`];
    if (type === 'test:plan') return [`1..${data.count}`];
    if (type === 'test:diagnostic' || isOutput(type)) return linesOf(data.message).map((line) => `# ${escape(line)}`);
    if (!isResult(type)) return [];
    const { error, duration_ms, type: kind } = data.details;
    const directive = directiveOf(data);
    const note = directive ? ` # ${directive[0]} ${escape(directive[1])}`.trimEnd() : '';
    const about = error && {
      location: placeOf(data),
      failureType: error.failureType,
      error: error.message,
      code: `${error.cause?.code ?? error.code}`,
      stack: Object(error.cause) === error.cause ? explain(error) : undefined,
    };
    const fields = Object.entries({ duration_ms, type: kind, ...about }).filter(([, value]) => value !== undefined);
    return [
      `${error ? 'not ok' : 'ok'} ${data.testNumber} - ${escape(data.name)}${note}`,
      '  ---',
      ...fields.map(([key, value]) => `  ${key}: ${scalar(value)}`),
      '  ...',
    ];
  }
  return {
    write({ type, data }) {
      const text =
        header +
        lines(type, data)
          .map((line) => `${'    '.repeat(data.nesting ?? 0)}${line}\n`)
          .join('');
      header = '';
      return text;
    },
    end: () => '',
  };
}

/** @returns {Format} */
function junit() {
  /** XML cannot hold most control characters in any form. @param {unknown} text */
  const escape = (text) =>
    `${text}`
      .toWellFormed()
      .replace(/[&<>"\n\r\t]/g, (character) => `&#${character.charCodeAt(0)};`)
      .replace(/[\p{Cc}\ufffe\uffff]/gu, escapeControl);
  /** @param {string} tag @param {object} attributes @param {string} content */
  function element(tag, attributes, content) {
    const pairs = Object.entries(attributes).filter(([, value]) => value !== undefined);
    const start = tag + pairs.map(([key, value]) => ` ${key}="${escape(value)}"`).join('');
    return content ? `<${start}>${content}</${tag}>` : `<${start}/>`;
  }
  const level = () => ({ parts: /** @type {string[]} */ ([]), tests: 0, failures: 0, skipped: 0 });
  const levels = [level()];
  const body = (/** @type {string[]} */ parts) => `\n${indent(parts.join('\n'), '\t')}\n`;
  return {
    write({ type, data }) {
      if (type === 'test:start') levels.push(level());
      if (type === 'test:diagnostic' || isOutput(type))
        levels.at(-1)?.parts.push(`<!-- ${escape(data.message).replace(/-(?=-)/g, '- ')} -->`);
      if (!isResult(type)) return undefined;
      const { parts, ...counts } = levels.pop() ?? level();
      const { error, duration_ms } = data.details;
      const parent = levels[levels.length - 1];
      const common = { name: data.name, time: (duration_ms / 1000).toFixed(6) };
      const isSkipped = Boolean(data.skip || data.todo);
      const hasFailed = error && !isSkipped && error.failureType !== 'subtestsFailed';
      if (counts.tests === 0 || hasFailed) {
        const verdict = hasFailed
          ? element('failure', { type: error.failureType, message: error.message }, escape(explain(error)))
          : isSkipped &&
            element('skipped', { type: data.skip ? 'skipped' : 'todo', message: data.skip ?? data.todo }, '');
        const attributes = { ...common, classname: 'test', file: data.file };
        (counts.tests === 0 ? parent.parts : parts).push(element('testcase', attributes, verdict || ''));
        counts.failures += hasFailed ? 1 : 0;
        counts.skipped += isSkipped ? 1 : 0;
        if (counts.tests++ > 0) parent.parts.push(element('testsuite', { ...common, ...counts }, body(parts)));
      } else parent.parts.push(element('testsuite', { ...common, ...counts }, body(parts)));
      parent.tests += counts.tests;
      parent.failures += counts.failures;
      parent.skipped += counts.skipped;
      return undefined;
    },
    end: () => `<?xml version="1.0" encoding="utf-8"?>\n<testsuites>${body(levels[0].parts)}</testsuites>\n`,
  };
}

/** @type {Record<string, (hasColors: boolean) => Format>} */
const FORMATS = { dot, junit, spec, tap };

module.exports = { FORMATS };
