import { JSDOM } from 'jsdom';
const page = (n) =>
  `<!doctype html><title>Shop ${n}</title><ul>${Array.from({ length: 300 }, (_, i) => `<li class="item c${i % 4}"><a href="/p/${n}/${i}">Item &amp; ${i}</a><span class="price">${(i * n) % 97}</span></li>`).join('')}</ul>`;
export default function (n) {
  const { window } = new JSDOM(page(n));
  const rows = [...window.document.querySelectorAll('li.c1')].map((li) => ({
    href: li.querySelector('a').getAttribute('href'),
    price: Number(li.querySelector('.price').textContent),
  }));
  window.close();
  return rows;
}
