import assert from 'node:assert/strict';
import { resolveObjectURL } from 'node:buffer';
import punycode from 'node:punycode';
import { MIMEType } from 'node:util';

const type = new MIMEType('Text/HTML; Charset="utf-8"');
type.params.set('title', 'a "b"');
assert.equal(`${type}`, 'text/html;charset=utf-8;title="a \\"b\\""');
assert.throws(() => type.params.set('a', 'b\r\nc'), { code: 'ERR_INVALID_MIME_SYNTAX' });

assert.equal(punycode.toASCII('ü@mañana.com'), 'ü@xn--maana-pta.com');
assert.equal(punycode.toUnicode('xn--maana-pta.com'), 'mañana.com');

assert.equal(await resolveObjectURL(URL.createObjectURL(new Blob(['a']))).text(), 'a');
