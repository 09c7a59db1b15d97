// Minifies React's renderer for servers.
import fs from 'node:fs';
import { minify } from 'terser';
import { digest, installed } from '../common.mjs';
const source = fs.readFileSync(installed('react-dom/cjs/react-dom-server.node.development.js'), 'utf8');
const { code } = await minify(source, { toplevel: true, sourceMap: true });
console.log(source.length, code.length, digest(code));
