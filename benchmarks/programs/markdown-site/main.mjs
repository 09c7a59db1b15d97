// Builds a static site, with highlighted code, from the manuals of Fastify and pino. It has five editions.
import fs from 'node:fs';
import path from 'node:path';
import highlighter from 'highlight.js';
import MarkdownIt from 'markdown-it';
import { digest, installed, temporaryFolder } from '../common.mjs';
const highlight = (code, language) =>
  highlighter.getLanguage(language) ? highlighter.highlight(code, { language }).value : '';
const markdown = new MarkdownIt({ html: true, linkify: true, typographer: true, highlight });
const site = temporaryFolder(),
  pages = [];
for (let edition = 1; edition <= 5; edition++) {
  for (const manual of ['fastify/docs', 'pino/docs']) {
    for (const name of fs
      .readdirSync(installed(manual), { recursive: true })
      .filter((name) => name.endsWith('.md'))
      .sort()) {
      const body = markdown.render(fs.readFileSync(installed(`${manual}/${name}`), 'utf8'));
      const page = `${site}/${edition}/${manual}/${name}.html`;
      fs.mkdirSync(path.dirname(page), { recursive: true });
      fs.writeFileSync(page, `<!doctype html><title>Edition ${edition}</title>${body}`);
      pages.push(digest(body));
    }
  }
}
console.log(pages.length, digest(pages.join()));
