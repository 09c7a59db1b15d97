// Finds and runs web-platform-tests, from file: URLs.
import {
  copyFileSync,
  existsSync,
  mkdirSync,
  readFileSync,
  readdirSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { runLimited } from '../processes.mjs';
import { stage } from './stage.mjs';

const FLAGS = { node: ['--experimental-web-worker', '--no-warnings'] };

export const FOLDERS = [
  'workers',
  'webmessaging',
  'web-locks',
  'scheduler',
  'html/webappapis/timers',
  'html/webappapis/microtask-queuing',
  'html/webappapis/structured-clone',
  'html/infrastructure/safe-passing-of-structured-data',
  'html/webappapis/atob',
  'html/webappapis/scripting',
  'dom/events',
  'dom/abort',
  'hr-time',
  'user-timing',
  'performance-timeline',
  'encoding',
  'url',
  'urlpattern',
  'streams',
  'FileAPI',
  'compression',
  'console',
  'fetch/api/headers',
  'fetch/api/request',
  'fetch/api/response',
  'fetch/api/body',
  'fetch/data-urls',
  'service-workers/cache-storage',
  'WebCryptoAPI',
  'wasm/webapi',
];
const FOLDERS_WITH_PAGES = ['workers', 'webmessaging'];
const SCOPES = {
  window: ['main'],
  worker: ['dedicated', 'shared'],
  dedicatedworker: ['dedicated'],
  sharedworker: ['shared'],
};
const AGENT = new URL('wpt-agent.mjs', import.meta.url);

/** With no server there is no root, so quoted paths such as "/resources/..." are made absolute. */
function copyWithRoot(source, target, root) {
  const rooted = new RegExp(`(?<=(?<!\\+\\s*)["'\`]|src=)/(?=(?:${readdirSync(source).join('|')})/)`, 'g');
  for (const entry of readdirSync(source, { recursive: true, withFileTypes: true })) {
    const from = join(entry.parentPath, entry.name);
    const to = join(target, relative(source, from));
    if (entry.isDirectory()) mkdirSync(to, { recursive: true });
    else if (!/\.(m?js|html?)$/.test(from)) copyFileSync(from, to);
    else writeFileSync(to, readFileSync(from, 'latin1').replace(rooted, `${root}/`), 'latin1');
  }
  copyFileSync(join(source, 'resources/webidl2/lib/webidl2.js'), join(target, 'resources/WebIDLParser.js'));
}

const captures = (text, pattern) => [...text.matchAll(pattern)].map((match) => match[1].trim());

function readScriptTest(path, text, root) {
  const meta = (key) => captures(text, new RegExp(`^//\\s*META:\\s*${key}=(.*)$`, 'gm'));
  const globals = (meta('global')[0] ?? 'window,dedicatedworker').split(',');
  const helpers = meta('script').map((src) => (src.startsWith('/') ? join(root, src) : resolve(dirname(path), src)));
  const ownHarness = path.endsWith('.worker.js');
  return {
    scopes: ownHarness ? ['dedicated'] : [...new Set(globals.flatMap((name) => SCOPES[name] ?? []))],
    scripts: ownHarness ? undefined : [...helpers, path].map((file) => ({ file: file.replace(/\?.*/, '') })),
    variants: meta('variant'),
    title: meta('title')[0],
    long: meta('timeout')[0] === 'long',
  };
}

function readPage(path, text) {
  const attribute = (tag, name) => tag.match(new RegExp(`\\b${name}=(["']?)(.*?)\\1(\\s|>|$)`))?.[2];
  const meta = (name) =>
    captures(text, /(<meta[^>]*>)/g)
      .filter((tag) => attribute(tag, 'name') === name)
      .map((tag) => attribute(tag, 'content'));
  const scripts = [...text.matchAll(/<script([^>]*)>(.*?)<\/script>/gs)].map(({ 1: tag, 2: code, index }) => {
    const src = attribute(tag, 'src');
    if (src) return { file: resolve(dirname(path), src.replace(/\?.*/, '')) };
    return { file: path, code: text.slice(0, index).replace(/[^\n]/g, '') + code };
  });
  return {
    page: true,
    scopes: scripts.some(({ file }) => file.endsWith('/testharness.js')) ? ['main'] : [],
    scripts: scripts.filter(({ file }) => !/\/testharness(report)?\.js$/.test(file)),
    variants: meta('variant'),
    title: captures(text, /<title>(.*?)<\/title>/gs)[0],
    long: meta('timeout')[0] === 'long',
  };
}

/** The class of reason for which a whole file cannot run here, judged by its text without comments. */
function findObstacle(path, text, { page }) {
  const code = text.replace(/^\s*(\/\/|\/?\*|<link).*|\s\/\/\s.*/gm, '');
  const loads = /\b(fetch|importScripts|import|XMLHttpRequest|WebSocket|EventSource|\w*Worker)\(/.test(code);
  if (loads && /\b(https?|wss?):\/\/(?!127\.0\.0\.1)[\w-]+\.\w/.test(code)) return 'network';
  if (page && /<iframe|\bdocument\.|\bwindow\.(open|postMessage)\(|testdriver/.test(code)) return 'window';
  if (/\.(sub|h2)\./.test(basename(path)) || /\.py\b|[?&]pipe=|get_host_info\(/.test(code)) return 'server';
}

export function findTests(folder) {
  const root = stage('wpt', copyWithRoot);
  const kinds = FOLDERS_WITH_PAGES.includes(folder) ? /\.(any\.js|worker\.js|html?)$/ : /\.(any|worker)\.js$/;
  const files = readdirSync(join(root, folder), { recursive: true }).filter(
    (file) => kinds.test(file) && !/(^|\/)(resources|support|non-automated|crashtests)\/|\.any\..*worker\./.test(file),
  );
  return files.sort().flatMap((file) => {
    const path = join(root, folder, file);
    const text = readFileSync(path, 'utf8');
    const { scopes, variants, ...test } = (file.endsWith('.js') ? readScriptTest : readPage)(path, text, root);
    const obstacle = findObstacle(path, text, test);
    return scopes.flatMap((scope) =>
      (variants.length > 0 ? variants : ['']).map((variant) => ({
        ...test,
        folder,
        file,
        path,
        scope,
        variant,
        harness: join(root, 'resources/testharness.js'),
        // idlharness knows windows and workers, and the main agent is neither.
        obstacle: obstacle ?? (scope === 'main' && text.includes('/idlharness.js') ? 'window' : undefined),
      })),
    );
  });
}

/** heddle loads a test as browsers do. A peer gets a module worker, as not all have importScripts. */
function workerSource(job) {
  if (job.peer) return `import { runInPeerWorker } from '${AGENT}';\nrunInPeerWorker(${JSON.stringify(job)});\n`;
  return [
    'self.GLOBAL = { isWindow: () => false, isWorker: () => true, isShadowRealm: () => false };',
    `self.META_TITLE = ${JSON.stringify(job.title)};`,
    ...[{ file: job.harness }, ...job.scripts].map(({ file }) => `importScripts("${pathToFileURL(file)}");`),
    'done();',
  ].join('\n');
}

let serial = 0;

/** Entry scripts are written beside the test, so that its relative URLs hold. */
export async function runTest(test, runtime, limit) {
  const stem = `${test.path}.run-${process.pid}-${serial++}`;
  const [entry, report] = [`${stem}.mjs`, `${stem}.json`];
  const seconds = test.long ? limit * 6 : limit;
  // Tests know the name that WPT's server gives this script. Its text is the same in every run.
  const workerEntry = runtime.peer ? `${stem}.worker.mjs` : test.path.replace(/\.js$/, '.worker.js');
  const [url, workerUrl] = [test.path, test.scripts ? workerEntry : test.path].map((path) => pathToFileURL(path).href);
  const job = { ...test, peer: runtime.peer, seconds, report, url, workerUrl };
  writeFileSync(entry, `import { runInMain } from '${AGENT}';\nrunInMain(${JSON.stringify(job)});\n`);
  if (test.scope !== 'main' && test.scripts) {
    writeFileSync(`${stem}.draft`, workerSource(job));
    renameSync(`${stem}.draft`, workerEntry);
  }
  try {
    const options = { cwd: dirname(entry), seconds: seconds + 5 };
    const { stderr, fault } = await runLimited([...runtime.command, ...(FLAGS[runtime.name] ?? []), entry], options);
    if (existsSync(report)) return JSON.parse(readFileSync(report, 'utf8'));
    return { subtests: [], error: `${fault ?? 'ended with no report'}: ${stderr.trim().slice(0, 600)}` };
  } finally {
    for (const file of [entry, report, `${stem}.worker.mjs`]) rmSync(file, { force: true });
  }
}
