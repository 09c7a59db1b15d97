console.log('plain', 1, -0, true, null, 10n);
console.info('%s is %d%% %j', 'this', '50', { a: [1] }, 'and more');
console.log({ text: "it's", list: [1, 2, 3], nested: { deeper: { deepest: { end: true } } } });

console.group('group');
console.log('two\nlines');
console.groupCollapsed();
console.count();
console.count();
console.groupEnd();
console.groupEnd();
console.countReset();
console.count();

console.dir({ a: { b: 1 } }, { depth: 0 });
console.table([{ name: '한글', size: 2 }, { name: 'abc', extra: [1] }, 7]);
console.table(new Map([['key', { a: 1 }]]));
console.table({ row: { a: 1, b: 2 } }, ['b']);

const { log } = console;
log('detached');
