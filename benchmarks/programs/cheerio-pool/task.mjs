import { load } from 'cheerio';
const page = (n) =>
  `<!doctype html><title>Shop ${n}</title><ul>${Array.from({ length: 300 }, (_, i) => `<li class="item c${i % 4}"><a href="/p/${n}/${i}">Item &amp; ${i}</a><span class="price">${(i * n) % 97}</span></li>`).join('')}</ul>`;
export default function (n) {
  const $ = load(page(n));
  return $('li.c1')
    .toArray()
    .map((li) => ({ href: $(li).find('a').attr('href'), price: Number($(li).find('.price').text()) }));
}
