// Bundles the source of three.js, with a source map.
import { rollup } from 'rollup';
import { digest, installed } from '../common.mjs';
const bundle = await rollup({ input: installed('three/src/Three.js'), onwarn() {} });
const [chunk] = (await bundle.generate({ format: 'es', sourcemap: true })).output;
await bundle.close();
console.log(chunk.moduleIds.length, chunk.exports.length, digest(chunk.code), digest(chunk.map.mappings));
