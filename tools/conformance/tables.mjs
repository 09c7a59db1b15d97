// Tallies by folder. Each runtime's latest are kept beside the suites, so that they can be compared later.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { SUITES } from './stage.mjs';

/**
 * One run of one file, in one scope and variant. `outside` counts failures that are expected and are no fault.
 * @typedef {{ skipped: string } | { passed: number, failed: number, outside: number }} Tally
 * @typedef {Record<string, Tally>} Tallies
 */

const fileOf = (runtime, folder) => join(SUITES, 'results', runtime, `${folder}.json`);
const load = (file) => (existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : {});
const sum = (items, count) => items.reduce((total, item) => total + Number(count(item)), 0);
const number = (value) => value.toLocaleString('en');

export function save(runtime, folder, tallies) {
  const file = fileOf(runtime, folder);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, JSON.stringify({ ...load(file), ...tallies }));
}

/** A row for each group, and one for them all. */
function printTable(headings, groups, toCells) {
  const filled = Object.entries(groups).filter(([, items]) => items.length > 0);
  if (filled.length > 1) filled.push(['all', filled.flatMap(([, items]) => items)]);
  const rows = [headings, headings.map(() => '---'), ...filled.map(([name, items]) => [name, ...toCells(items)])];
  for (const row of rows) console.log(`| ${row.join(' | ')} |`);
}

/** @param {Record<string, Tally[]>} byFolder */
export function printSummary(byFolder) {
  const headings = ['folder', 'runs passed', 'skipped', 'subtests passed', 'outside the product', 'faults', 'rate'];
  printTable(headings, byFolder, (tallies) => {
    const runs = tallies.filter(({ skipped }) => !skipped);
    const [passed, failed, outside] = ['passed', 'failed', 'outside'].map((key) => sum(runs, (run) => run[key]));
    const faults = failed - outside;
    const rate = passed + faults > 0 ? `${Math.floor((1000 * passed) / (passed + faults)) / 10}%` : '';
    const whole = `${sum(runs, (run) => run.failed === 0)} of ${runs.length}`;
    const subtests = `${number(passed)} of ${number(passed + failed)}`;
    return [whole, tallies.length - runs.length, subtests, outside, faults, rate];
  });
}

/** Of the runs that every runtime made. A run counts as many subtests as any runtime reached. */
export function printComparison(runtimes, folders, includes) {
  const byFolder = Object.fromEntries(
    folders.map((folder) => {
      const saved = runtimes.map((runtime) => load(fileOf(runtime, folder)));
      const rows = Object.keys(saved[0])
        .filter(includes)
        .map((id) => saved.map((tallies) => tallies[id]));
      return [folder, rows.filter((row) => row.every((tally) => tally && !tally.skipped))];
    }),
  );
  const subtestsOf = (row) => Math.max(...row.map(({ passed, failed }) => passed + failed));
  const cell = (runs, subtests) => `${number(runs)} (${number(subtests)})`;
  printTable(['folder', 'runs (subtests)', ...runtimes], byFolder, (rows) => [
    cell(rows.length, sum(rows, subtestsOf)),
    ...runtimes.map((_, i) =>
      cell(
        sum(rows, (row) => row[i].failed === 0),
        sum(rows, (row) => row[i].passed),
      ),
    ),
  ]);
}

/** How many of the files that Node passes heddle passes too. One that skips itself on heddle has not passed. */
export function printShareOfNode(folders) {
  const hasPassed = (tally) => tally?.failed === 0;
  const byFolder = Object.fromEntries(
    folders.map((folder) => {
      const [ours, theirs] = ['heddle', 'node'].map((runtime) => load(fileOf(runtime, folder)));
      return [
        folder,
        Object.keys(theirs)
          .filter((id) => hasPassed(theirs[id]))
          .map((id) => ours[id]),
      ];
    }),
  );
  printTable(['folder', 'Node passes', 'heddle passes of those', 'share'], byFolder, (tallies) => {
    const passed = sum(tallies, hasPassed);
    return [tallies.length, passed, `${Math.floor((100 * passed) / tallies.length)}%`];
  });
}
