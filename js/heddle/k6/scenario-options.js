// Turns the options of a k6 script that describe its load into `scenarios`, by k6's rules.

const { pick } = require('heddle/k6/option-sources');
const { PlanError, refuse, toList, toObject } = require('heddle/load/option-values');
const { SCENARIO_KEYS } = require('heddle/load/scenarios');

/** @typedef {import('heddle/k6/option-sources').Options} Options */

const TIMES = ['duration', 'maxDuration', 'startTime', 'gracefulStop', 'gracefulRampDown', 'timeUnit'];

/** k6 takes digits without a unit for milliseconds. @param {unknown} time */
const withUnit = (time) => (typeof time === 'string' && /^\d+(?:\.\d+)?$/.test(time) ? +time : time);

/** @param {unknown} stages */
const toStages = (stages) =>
  toList(stages, 'stages').map((stage, index) => {
    const { duration, target } = pick(stage, `stages[${index}]`, ['duration', 'target']);
    return { duration: withUnit(duration), target };
  });

/** @param {string} name @param {unknown} value */
function toScenario(name, value) {
  /** heddle/load/scenarios refuses these by name. @type {Options} */
  const unknown = {};
  const { options, ...scenario } = pick(value, `scenario ${name}`, [...SCENARIO_KEYS, 'options'], (key, member) => {
    unknown[key] = member;
  });
  if (options?.browser)
    throw new PlanError(`scenario ${name} needs a browser, which heddle does not drive. Run it with k6 or Playwright.`);
  if (scenario.executor === 'externally-controlled')
    throw new PlanError(`scenario ${name}: externally-controlled needs k6's REST API. Use ramping-vus.`);
  if (scenario.executor === 'shared-iterations' && +(scenario.iterations ?? 1) < +(scenario.vus ?? 1))
    throw new PlanError(`scenario ${name}: ${scenario.vus} users cannot share ${scenario.iterations ?? 1} iterations`);
  for (const key of TIMES) if (key in scenario) scenario[key] = withUnit(scenario[key]);
  if ('stages' in scenario) scenario.stages = toStages(scenario.stages);
  return { ...scenario, ...unknown };
}

/** @param {Options} options @param {string[]} warnings @returns {Record<string, Options>} */
function scenariosOf({ vus = null, duration, iterations, stages, scenarios }, warnings) {
  if (stages !== undefined && !Array.isArray(stages)) throw refuse('stages', 'an array', stages);
  const given = Object.entries({
    iterations: iterations !== undefined,
    duration: duration !== undefined && iterations === undefined,
    stages: stages?.length > 0,
    scenarios: Object.keys(toObject(scenarios ?? {}, 'scenarios')).length > 0,
  }).flatMap(([name, isGiven]) => (isGiven ? name : []));
  if (given.length > 1) throw new PlanError(`${given[0]} cannot be combined with ${given[1]}`);
  if (given.length === 0 && vus !== null && +vus !== 1)
    warnings.push(`vus is ${vus}, but as in k6 it is ignored without iterations, duration or stages.`);
  const shortcuts = {
    iterations: { executor: 'shared-iterations', vus, iterations, maxDuration: duration ?? null },
    duration: { executor: 'constant-vus', vus, duration },
    stages: { executor: 'ramping-vus', startVUs: vus, stages },
  };
  const sole = shortcuts[/** @type {keyof typeof shortcuts} */ (given[0])] ?? { executor: 'per-vu-iterations' };
  const entries = Object.entries(given[0] === 'scenarios' ? scenarios : { default: sole });
  return Object.fromEntries(entries.map(([name, value]) => [name, toScenario(name, value)]));
}

module.exports = { scenariosOf, toStages, withUnit };
