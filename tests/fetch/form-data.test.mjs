import assert from 'node:assert/strict';

const binary = Uint8Array.from({ length: 70_000 }, (_, index) => index * 7);
const form = new FormData();
form.append('이름 "x"\r\nContent-Type: evil', 'one\ntwo');
form.append('empty', '');
form.append('file', new Blob([binary], { type: 'image/png' }), 'a"b\\.png');
form.append('nothing', new File([], ''));

const parsed = await new Response(form).formData();
assert.deepEqual([...parsed.keys()], [...form.keys()]);
assert.equal([...parsed.values()][0], 'one\r\ntwo');
assert.equal(parsed.get('empty'), '');
assert.deepEqual([parsed.get('file').name, parsed.get('file').type], ['a"b\\.png', 'image/png']);
assert.deepEqual(await parsed.get('file').bytes(), binary);
assert.equal(parsed.get('nothing').size, 0);

const parse = (body, type) => new Response(body, { headers: { 'content-type': type } }).formData();
const foreign = 'preamble\r\n--b \r\ncontent-disposition: form-data; name=a\r\n\r\n--not b\r\n--b--\r\nepilogue';
assert.deepEqual([...(await parse(foreign, 'Multipart/Form-Data; boundary="b"'))], [['a', '--not b']]);
for (const broken of ['', '--b', '--b\r\n\r\n\r\n--b--', foreign.slice(0, 66)]) {
  await assert.rejects(parse(broken, 'multipart/form-data; boundary=b'), /malformed/);
}
await assert.rejects(parse('a=1', 'text/plain'), /Content-Type/);
assert.deepEqual([...(await new Response(new URLSearchParams({ a: 'é +' })).formData())], [['a', 'é +']]);
