// Writes manifests as YAML, parses them, and checks them against a JSON schema.
import Ajv from 'ajv';
import YAML from 'yaml';
import { digest } from '../common.mjs';
const object = (properties) => ({
  type: 'object',
  properties,
  required: Object.keys(properties),
  additionalProperties: false,
});
const list = (items) => ({ type: 'array', items });
const name = { type: 'string', pattern: '^[a-z][a-z0-9-]*$' },
  text = { type: 'string' };
const container = object({
  name,
  image: text,
  ports: list({ type: 'integer', maximum: 9000 }),
  env: list(object({ name: text, value: text })),
});
const isValid = new Ajv({ allErrors: true }).compile(
  object({
    kind: { enum: ['Deployment', 'Job'] },
    metadata: object({ name, notes: text }),
    containers: list(container),
  }),
);
const manifests = Array.from({ length: 1200 }, (_, n) =>
  YAML.stringify({
    kind: n % 3 ? 'Deployment' : 'Job',
    metadata: { name: `service-${n}`, notes: `Owned by team ${n % 12}.\nSee: "runbook" #${n}\n` },
    containers: ['app', 'proxy', 'logs'].map((name, k) => ({
      name,
      image: `shop/${name}:1.${n}`,
      ports: [8000 + n, 80 + k],
      env: ['MODE', 'REGION', 'LEVEL'].map((name) => ({ name, value: `${(n * k) % 5}` })),
    })),
  }),
).join('---\n');
const valid = YAML.parseAllDocuments(manifests).filter((document) => isValid(document.toJS()));
console.log(valid.length, digest(manifests));
