// Calls a script's handleSummary, and writes what it gives.

const { invalidType } = require('base/errors');
const { isRecord } = require('heddle/load/record');
const { writeFileSync } = /** @type {any} */ (require('node/fs'));

const STREAMS = new Map([
  ['stdout', 1],
  ['stderr', 2],
]);

/**
 * Resolves to whether it gave a summary, which then replaces heddle's.
 * @param {(data: object) => unknown} handleSummary
 * @param {{ json: string, data: unknown }} given k6's figures, and what setup() gave
 */
async function runSummaryHandler(handleSummary, { json, data }) {
  const outputs = await handleSummary({ ...JSON.parse(json), ...(data !== undefined && { setup_data: data }) });
  if (outputs === undefined || outputs === null) return false;
  if (!isRecord(outputs)) throw invalidType('handleSummary()', 'a plain object', outputs);
  // One file that cannot be written must not lose the others.
  const failures = [];
  for (const [name, given] of Object.entries(outputs)) {
    const content = given instanceof ArrayBuffer ? new Uint8Array(given) : given;
    try {
      if (typeof content !== 'string' && !(content instanceof Uint8Array))
        throw invalidType(`handleSummary()['${name}']`, 'a string or bytes', content);
      const descriptor = STREAMS.get(name);
      if (descriptor === undefined) writeFileSync(name, content);
      else binding('stdio').write(descriptor, content);
    } catch (error) {
      failures.push(error);
    }
  }
  if (failures.length > 0) throw failures[0];
  return true;
}

module.exports = { runSummaryHandler };
