//! The native half of `share()`, over `ipc/src/share/`. `js/heddle/share/` is the other.
//!
//! Those that read begin with `(memory, memory.words)`. A slot crosses as a signed integer.

use heddle_engine::heap::{ProxyReader, Reading, read_proxies_with};
use heddle_ipc::share::{Memory, Reader, Refusal, Setup};
use heddle_runtime::bind::{Binding, Call, Error, Result, Scope, Value, bytes_of, bytes_of_mut};
use std::cell::RefCell;
use std::rc::Rc;

pub const BINDING: Binding = Binding {
    name: "share",
    install: |exports| {
        // Whoever asks for this binding has shared values, and may put them in messages.
        heddle_runtime::messaging::expect_shared();
        for (key, mark) in ["memoryMark", "slotMark"].into_iter().zip(heddle_ipc::share::marks(exports.scope)) {
            exports.value(key, heddle_engine::private_name::as_symbol(mark));
        }
        exports.function("setUp", set_up);
        exports.function("write", write);
        exports.function("adopt", adopt);
        exports.function("read", read);
        exports.function("readAll", read_all);
        exports.function("find", find);
        exports.function("lookUp", look_up);
    },
};

#[derive(Default)]
struct State(RefCell<Option<Reader>>);

impl ProxyReader for State {
    fn read<'s>(&self, scope: &mut v8::PinScope<'s, '_, ()>, proxy: Value, key: Value) -> Reading<'s> {
        match self.0.try_borrow_mut().as_deref_mut() {
            Ok(Some(reader)) => reader.read_proxy(scope, proxy, key),
            _ => Reading::LeftToTrap,
        }
    }
}

fn damaged() -> Error {
    Error::range("The shared data is damaged")
}

fn set_up(call: &mut Call) -> Result<()> {
    let setup = Setup {
        array_handler: call.field(0, "arrayHandler")?,
        object_handler: call.field(0, "objectHandler")?,
        map_prototype: call.field(0, "mapPrototype")?,
        set_prototype: call.field(0, "setPrototype")?,
        date_prototype: call.field(0, "datePrototype")?,
        prevent_extensions: call.field(0, "preventExtensions")?,
        weak_map: call.field(0, "weakMap")?,
    };
    let reader = Reader::new(call.scope, &setup).ok_or_else(|| Error::new("Shared values cannot be made here"))?;
    let state = call.state::<State>();
    state.0.replace(Some(reader));
    read_proxies_with(Rc::<State>::downgrade(&state));
    Ok(())
}

/// `write(value, allocate)`: the value's slot in the memory that `allocate(bytes)` gave, or nothing if it is not plain.
fn write(call: &mut Call) -> Result<()> {
    let (value, allocate): (Value, v8::Local<v8::Function>) = (call.arg(0)?, call.arg(1)?);
    let written = match heddle_runtime::messaging::write_shared(call.scope, value) {
        Ok(written) => written,
        Err(Refusal::NotPlain) => return Ok(()),
        Err(Refusal::TooLarge) => return Err(Error::range("share() takes at most 2 GiB")),
    };
    let (root, bytes) = (written.root, v8::Number::new(call.scope, written.bytes() as f64));
    let memory = allocate.call(call.scope, allocate.into(), &[bytes.into()]).ok_or(Error::THROWN)?;
    written.copy_to(call.scope, bytes_of_mut(memory)?);
    call.reply(root as i32)
}

#[inline(always)]
fn memory<'s>(call: &mut Call<'_, 's, '_>) -> Result<Memory<'s>> {
    let view: v8::Local<v8::ArrayBufferView> = call.arg(1)?;
    let words = bytemuck::try_cast_slice(bytes_of(view.into())?).map_err(|_| damaged())?;
    Ok(Memory { handle: call.arg(0)?, view, words })
}

#[inline(always)]
fn reply_with<'s>(
    call: &mut Call<'_, 's, '_>,
    make: impl FnOnce(&mut Scope<'s, '_>, &mut Reader) -> Option<Value<'s>>,
) -> Result<()> {
    let state = call.state::<State>();
    let value = make(call.scope, state.0.borrow_mut().as_mut().ok_or_else(damaged)?);
    call.reply(value.ok_or(Error::THROWN)?)
}

fn adopt(call: &mut Call) -> Result<()> {
    let memory = memory(call)?;
    reply_with(call, |scope, reader| reader.adopt(scope, &memory))
}

/// `read(.., slot)`
fn read(call: &mut Call) -> Result<()> {
    let (memory, slot): (_, i32) = (memory(call)?, call.arg(2)?);
    reply_with(call, |scope, reader| reader.read(scope, &memory, slot as u32))
}

/// `readAll(.., index, count)`: the values of that run of slots.
fn read_all(call: &mut Call) -> Result<()> {
    let (memory, index, count): (_, u32, u32) = (memory(call)?, call.arg(2)?, call.arg(3)?);
    let slots = memory.words.get(index as usize..index as usize + count as usize).ok_or_else(damaged)?;
    reply_with(call, |scope, reader| reader.read_all(scope, &memory, slots))
}

/// From `(.., table, key, keySlot)`. The last is given for a key that is an object of this memory.
#[inline(always)]
fn search(call: &mut Call, memory: &Memory) -> Result<Option<u32>> {
    let (table, key, key_slot): (i32, Value, Option<i32>) = (call.arg(2)?, call.arg(3)?, call.arg(4)?);
    Ok(memory.find(call.scope, table as u32, key_slot.map_or(Ok(key), |slot| Err(slot as u32))))
}

/// The slot of the key's value, if there is one.
fn find(call: &mut Call) -> Result<()> {
    let memory = memory(call)?;
    let slot = search(call, &memory)?;
    call.reply(slot.map(u32::cast_signed))
}

/// The key's value, or else `memory`.
fn look_up(call: &mut Call) -> Result<()> {
    let memory = memory(call)?;
    match search(call, &memory)? {
        Some(slot) => reply_with(call, |scope, reader| reader.read(scope, &memory, slot)),
        None => call.reply(memory.handle),
    }
}
