// The committed lists of expected failures. docs/testing.md gives their form.
import { existsSync, readFileSync } from 'node:fs';

export const CLASSES = {
  window: 'needs a window',
  origin: 'needs an origin',
  network: 'needs the network',
  server: "needs WPT's server",
  api: 'needs an API outside the product',
  departure: 'meets a documented departure',
  fault: 'is a known fault',
};

/** The subtest that stands for a run as a whole: it fails on a crash, a time-out or an uncaught error. */
export const HARNESS = '(harness)';

function toPattern(glob) {
  const escaped = glob.replace(/[\\^$.+?()[\]{}|]/g, '\\$&').replaceAll('*', '.*');
  return Object.assign(new RegExp(`^${escaped}$`, 's'), { glob });
}

/** Returns a function that gives the entries which cover a test of this folder. */
export function readExpectations(folder) {
  const file = new URL(`expected/${folder.replaceAll('/', '-')}.json`, import.meta.url);
  const entries = (existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : []).map((entry) => {
    if (!entry.files || !Object.hasOwn(CLASSES, entry.class) || !entry.reason) {
      throw new Error(`${file.pathname}: each entry needs files, a reason, and a class (${Object.keys(CLASSES)})`);
    }
    return { ...entry, files: entry.files.map(toPattern), subtests: (entry.subtests ?? ['*']).map(toPattern) };
  });
  return ({ file: name, variant, scope }) =>
    entries.filter(
      (entry) =>
        (entry.scopes?.includes(scope) ?? true) &&
        entry.files.some((pattern) => pattern.test(name) || pattern.test(name + variant)),
    );
}

/** Gives each failure the entry that expects it, if any, and lists the patterns under which everything passed. */
export function judge({ subtests, error }, entries) {
  const all = [...subtests, { name: HARNESS, fault: error }];
  const failures = all
    .filter(({ fault }) => fault !== undefined)
    .map((failure) => ({
      ...failure,
      entry: entries.find((entry) => entry.subtests.some((pattern) => pattern.test(failure.name))),
    }));
  const matches = (list, pattern) => list.some(({ name }) => pattern.test(name));
  const stale = entries
    .filter(({ flaky }) => !flaky)
    .flatMap((entry) => entry.subtests)
    .filter((pattern) => matches(all, pattern) && !matches(failures, pattern))
    .map(({ glob }) => glob);
  return { failures, stale };
}
