//! URLs, parsed by Ada. A script keeps only the serialised URL and the offsets of its parts.

mod cxx_support;
mod pattern;

use ada_url::{Idna, Url};
use heddle_runtime::bind::{Binding, Call, Error, Result};
use std::borrow::Cow;
use std::mem::MaybeUninit;

pub const BINDINGS: &[Binding] = &[
    Binding {
        name: "url",
        install: |exports| {
            exports.function("parse", parse);
            exports.function("update", update);
            exports.function("domainToUnicode", domain_to_unicode);
            exports.function("domainToAscii", domain_to_ascii);
        },
    },
    pattern::BINDING,
];

/// Text of up to this many bytes is copied to the stack.
const SPACE: usize = 1024;

fn text<'a>(call: &mut Call, index: i32, space: &'a mut [MaybeUninit<u8>; SPACE]) -> Result<Cow<'a, str>> {
    Ok(call.arg::<v8::Local<v8::String>>(index)?.to_rust_cow_lossy(call.scope, space))
}

/// `parse(offsets, input, base)`: the serialised URL, or nothing if the input is invalid.
fn parse(call: &mut Call) -> Result<()> {
    let given: v8::Local<v8::String> = call.arg(1)?;
    let base: Option<v8::Local<v8::String>> = call.arg(2)?;
    let [input_space, base_space] = &mut [[MaybeUninit::uninit(); SPACE]; 2];
    let input = given.to_rust_cow_lossy(call.scope, input_space);
    let base = base.map(|base| base.to_rust_cow_lossy(call.scope, base_space));
    let Ok(url) = Url::parse(&*input, base.as_deref()) else { return Ok(()) };
    write_offsets(call, &url)?;
    if url.href() == input { call.reply(given) } else { reply_href(call, &url) }
}

/// A serialised URL is ASCII, so V8 need not decode it.
fn reply_href(call: &mut Call, url: &Url) -> Result<()> {
    let href = v8::String::new_from_one_byte(call.scope, url.href().as_bytes(), v8::NewStringType::Normal);
    call.reply(href.ok_or_else(|| Error::range("The URL is too long for a string"))?)
}

/// `update(offsets, href, part, value)`. As the standard says, a value that does not fit is ignored.
fn update(call: &mut Call) -> Result<()> {
    let [href_space, part_space, value_space] = &mut [[MaybeUninit::uninit(); SPACE]; 3];
    let (href, part, value) = (text(call, 1, href_space)?, text(call, 2, part_space)?, text(call, 3, value_space)?);
    let mut url = Url::parse(&*href, None).map_err(|_| Error::type_error("Invalid URL").code("ERR_INVALID_URL"))?;
    let given = Some(&*value);
    match &*part {
        "protocol" => _ = url.set_protocol(&value),
        "username" => _ = url.set_username(given),
        "password" => _ = url.set_password(given),
        "host" => _ = url.set_host(given),
        "hostname" => _ = url.set_hostname(given),
        "port" => _ = url.set_port(given),
        "pathname" => _ = url.set_pathname(given),
        "search" => url.set_search(given),
        "hash" => url.set_hash(given),
        _ => return Err(Error::type_error(format!("A URL has no part called {part}"))),
    }
    write_offsets(call, &url)?;
    reply_href(call, &url)
}

/// Fills the `Int32Array` in the first argument. A part that is absent starts where the next one does.
fn write_offsets(call: &mut Call, url: &Url) -> Result<()> {
    let parts = url.components();
    let hash = parts.hash_start.unwrap_or(url.href().len() as u32);
    let search = parts.search_start.unwrap_or(hash);
    let path = parts.pathname_start.unwrap_or(search);
    let offsets = [parts.protocol_end, parts.username_end, parts.host_start, parts.host_end, path, search, hash];
    let cells = call.bytes_mut(0)?.as_chunks_mut().0.first_chunk_mut();
    *cells.ok_or_else(|| Error::range("No room for the offsets"))? = offsets.map(u32::to_ne_bytes);
    Ok(())
}

fn domain_to_unicode(call: &mut Call) -> Result<()> {
    let domain: String = call.arg(0)?;
    call.reply(Idna::unicode(&domain))
}

fn domain_to_ascii(call: &mut Call) -> Result<()> {
    let domain: String = call.arg(0)?;
    call.reply(Idna::ascii(&domain))
}
