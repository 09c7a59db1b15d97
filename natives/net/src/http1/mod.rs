//! The syntax of HTTP/1 for `node:http`. These functions keep nothing between calls, so they serve any stream, and a
//! connection costs no native memory. `js/node/internal/http/parser.js` knows where in a message each stream is.

mod framing;
mod head;
mod names;

use crate::wire::Latin1;
use head::{Kind, Rules};
use heddle_runtime::bind::{Call, Error, Exports, Result};
use httparse::Status;
use std::cell::RefCell;

/// Why input is not HTTP. Scripts test the codes, so they are Node's, less the `HPE_`.
struct Fault {
    code: &'static str,
    reason: &'static str,
    offset: usize,
}

const fn fault(code: &'static str, reason: &'static str) -> Fault {
    Fault { code, reason, offset: 0 }
}

thread_local!(static PACKED: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) });
const MAX_KEPT_CAPACITY: usize = 32 * 1024;

pub fn install(exports: &mut Exports) {
    exports.function("parseHead", parse_head);
    exports.function("parseChunkSize", parse_chunk_size);
    exports.value("methods", names::METHODS.join(" "));
    exports.value("commonFields", names::COMMON_FIELDS.join(" "));
}

/// The first three arguments: bytes, a start and an end.
fn input<'a>(call: &'a mut Call) -> Result<&'a [u8]> {
    let range = call.arg(1)?..call.arg(2)?;
    call.bytes(0)?.get::<std::ops::Range<usize>>(range).ok_or_else(|| Error::range("The range is outside the buffer"))
}

fn parse_head(call: &mut Call) -> Result<()> {
    let kind = match call.arg::<u8>(3)? {
        1 => Kind::Request,
        2 => Kind::Response,
        _ => Kind::Trailers,
    };
    let leniency: u8 = call.arg(4)?;
    let rules = Rules { kind, allows_controls: leniency > 0, is_insecure: leniency > 1, max_size: call.arg(5)? };
    let mut packed = PACKED.take();
    packed.clear();
    let replied = match head::parse(input(call)?, rules, &mut packed) {
        Ok(Status::Complete(())) => call.reply(Latin1(&packed)),
        Ok(Status::Partial) => Ok(()),
        Err(Fault { code, reason, offset }) => call.reply((code, reason, offset)),
    };
    if packed.capacity() <= MAX_KEPT_CAPACITY {
        PACKED.set(packed);
    }
    replied
}

/// The size on a chunk's first line, which ends with its only line feed, or -1.
fn parse_chunk_size(call: &mut Call) -> Result<()> {
    let is_insecure: bool = call.arg(3)?;
    let size = framing::chunk_size(input(call)?, is_insecure);
    call.reply(size.map_or(-1, u64::cast_signed))
}
