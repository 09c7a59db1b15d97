// `heddle load --init` writes a first script.

const console = require('node/console');
const { TextDecoder } = require('web/encoding');
const fs = require('node/fs');

const FIRST_ITERATION = [
  "const response = await fetch(process.env.TARGET ?? 'http://127.0.0.1:8000/');",
  "check(response, { 'is 200': (r) => r.status === 200 });",
];

/** @param {string[]} lines @param {string[]} variables */
function scriptOf(lines, variables) {
  const uses = (/** @type {string} */ name) => lines.some((line) => line.includes(`${name}(`));
  const helpers = [
    variables.length > 0 &&
      `// These stand for the recording's credentials.
for (const name of ${JSON.stringify(variables)}) {
  if (process.env[name] === undefined) throw new Error(\`Set \${name}, as with -e \${name}=VALUE\`);
}\n\n`,
    uses('inJson') && 'const inJson = (text) => JSON.stringify(text).slice(1, -1);\n\n',
  ];
  return `import { check, ${uses('expectedStatuses') ? 'expectedStatuses, ' : ''}sleep } from 'heddle/load';

export const options = {
  vus: 10,
  duration: '30s',
  thresholds: {
    http_req_duration: ['p(95)<500'],
    http_req_failed: ['rate<0.01'],
    checks: ['rate>0.99'],
  },
};

${helpers.filter(Boolean).join('')}// Each user runs this over and over.
export default async function () {
  ${lines.join('\n  ')}
  await sleep(1);
}
`;
}

/** Gives the exit status. @param {import('heddle/load/plan').Flags} flags */
function writeFirstScript({ script, har }) {
  let activity = `read ${har}`;
  try {
    const { lines, variables, otherHosts } =
      har === null
        ? { lines: FIRST_ITERATION, variables: [], otherHosts: [] }
        : require('heddle/load/har').readHar(
            new TextDecoder('utf-8', { fatal: true }).decode(/** @type {any} */ (fs.readFileSync(har))),
          );
    activity = `write ${script}`;
    fs.writeFileSync(script, scriptOf(lines, variables), { flag: 'wx' });
    if (otherHosts.length > 0) console.log(`Left out the requests to other sites: ${otherHosts.join(', ')}`);
    if (variables.length > 0) console.log(`In place of credentials, the script reads ${variables.join(', ')}.`);
    console.log(`Wrote ${script}. Read it, and then run it with heddle load.`);
    return 0;
  } catch (/** @type {any} */ error) {
    console.error(`heddle: cannot ${activity}: ${error.code === 'EEXIST' ? 'it exists already' : error.message}`);
    return 1;
  }
}

module.exports = { writeFirstScript };
