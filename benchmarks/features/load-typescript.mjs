// Eight workers each load the `typescript` package, 9 MB of CommonJS, and report when it is usable.
import { check, define, next, report } from '../workloads/harness.mjs';

await define(import.meta.url, {
  async worker(port) {
    const { default: typescript } = await import('typescript');
    port.post(typescript.createSourceFile('a.ts', 'let a; let b;', typescript.ScriptTarget.Latest).statements.length);
  },
  async main(start) {
    const began = performance.now();
    const counts = await Promise.all(Array.from({ length: 8 }, () => next(start())));
    const value = performance.now() - began;
    for (const count of counts) check(count, 2);
    report({ value, unit: 'ms' });
  },
});
