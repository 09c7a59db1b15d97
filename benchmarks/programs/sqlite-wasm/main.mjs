// Fills and queries a database with SQLite, compiled to WebAssembly.
import start from 'sql.js';
const database = new (await start()).Database();
database.run('CREATE TABLE orders (id INTEGER PRIMARY KEY, customer TEXT, region INTEGER, amount REAL); BEGIN');
const insert = database.prepare('INSERT INTO orders VALUES (?, ?, ?, ?)');
for (let id = 0; id < 150000; id++) insert.run([id, `customer ${(id * 7919) % 5003}`, id % 7, (id * 31) % 1000]);
database.run('COMMIT; CREATE INDEX by_customer ON orders (customer)');
const select = database.prepare('SELECT * FROM orders WHERE customer = ?');
let total = 0;
for (let customer = 0; customer < 5003; customer += 2) {
  select.bind([`customer ${customer}`]);
  while (select.step()) total += select.getAsObject().amount;
}
const [{ values }] = database.exec('SELECT region, count(DISTINCT customer), sum(amount) FROM orders GROUP BY region');
console.log(total, JSON.stringify(values), database.export().length);
