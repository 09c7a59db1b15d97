// Writes a spreadsheet, and reads it back.
import Excel from 'exceljs';
import { temporaryFolder } from '../common.mjs';
const file = `${temporaryFolder()}/orders.xlsx`;
const book = new Excel.Workbook(),
  sheet = book.addWorksheet('Orders');
sheet.addRow(['Order', 'Customer', 'Date', 'Count', 'Price', 'Total']).font = { bold: true };
for (let row = 2; row <= 15000; row++) {
  const count = 1 + (row % 9),
    price = (row * 7919) % 1009;
  sheet.addRow([
    row,
    `Müller & ${row % 700}`,
    new Date(Date.UTC(2026, 0, row % 365)),
    count,
    price,
    { formula: `D${row}*E${row}`, result: count * price },
  ]);
}
await book.xlsx.writeFile(file);
const back = (await new Excel.Workbook().xlsx.readFile(file)).getWorksheet('Orders');
let total = 0;
back.eachRow((row) => (total += row.getCell(6).result ?? 0));
console.log(back.rowCount, total, back.getCell('B99').value, back.getCell('C99').value.toISOString());
