//! Looks at values as a table says that they are laid out.

use crate::layout::Entry::{self, *};
use crate::layout::WORD;
use std::cell::RefCell;
use std::io::{PipeReader, PipeWriter, Read};
use std::os::fd::AsRawFd;

pub type Scope<'s, 'i> = v8::PinScope<'s, 'i>;
/// A subject, and a function that returns `None` at the first thing which is not as the table says.
pub type Check = (&'static str, fn(&Probe, &mut Scope) -> Option<()>);

/// A value is its tagged word here, which holds until V8 next allocates.
pub struct Probe<'t> {
    table: &'t [(Entry, usize)],
    /// Those consulted since something was last found to be right.
    suspects: RefCell<Vec<Entry>>,
    pipe: (PipeReader, PipeWriter),
}

/// What is in a handle's slot.
pub fn word<T>(handle: v8::Local<T>) -> usize {
    // SAFETY: a handle points at a word.
    unsafe { std::ptr::from_ref::<T>(&handle).cast::<usize>().read() }
}

pub fn run<'s>(scope: &mut Scope<'s, '_>, source: &str) -> Option<v8::Local<'s, v8::Value>> {
    v8::Script::compile(scope, v8::String::new(scope, source)?, None)?.run(scope)
}

/// The items of the array that the block `source` ends with.
pub fn handles<'s, const N: usize>(scope: &mut Scope<'s, '_>, source: &str) -> Option<[v8::Local<'s, v8::Value>; N]> {
    let array = run(scope, &format!("{{ {source} }}"))?.try_cast::<v8::Array>().ok()?;
    (0..array.length()).map(|index| array.get_index(scope, index)).collect::<Option<Vec<_>>>()?.try_into().ok()
}

pub fn values<const N: usize>(scope: &mut Scope, source: &str) -> Option<[usize; N]> {
    Some(handles(scope, source)?.map(word))
}

impl<'t> Probe<'t> {
    pub fn new(table: &'t [(Entry, usize)]) -> Self {
        Self { table, suspects: RefCell::default(), pipe: std::io::pipe().expect("a pipe can be made") }
    }

    pub fn get(&self, entry: Entry) -> usize {
        let mut suspects = self.suspects.borrow_mut();
        if !suspects.contains(&entry) {
            suspects.push(entry);
        }
        self.table[entry as usize].1
    }

    pub fn require(&self, holds: bool) -> Option<()> {
        holds.then(|| self.suspects.borrow_mut().clear())
    }

    pub fn suspects(&self) -> String {
        let describe = |&entry: &Entry| format!("{entry:?} = {}", self.table[entry as usize].1);
        match self.suspects.borrow().iter().map(describe).collect::<Vec<_>>() {
            suspects if suspects.is_empty() => "what the crate's code assumes there does not hold".into(),
            suspects => format!("look at {}", suspects.join(", ")),
        }
    }

    /// The number in up to eight bytes. The kernel copies them, and refuses an address that is not mapped.
    pub fn peek(&self, address: usize, bytes: usize) -> Option<usize> {
        unsafe extern "C" {
            fn write(descriptor: i32, address: usize, bytes: usize) -> isize;
        }
        let mut copy = [0; WORD];
        // SAFETY: `write` only reads, and checks the address.
        let copied = usize::try_from(unsafe { write(self.pipe.1.as_raw_fd(), address, bytes) }).ok()?;
        (&self.pipe.0).read_exact(&mut copy[..copied]).ok()?;
        (copied == bytes).then_some(usize::from_le_bytes(copy))
    }

    pub fn address(&self, object: usize) -> usize {
        object.wrapping_sub(self.get(OBJECT_TAG))
    }

    pub fn read(&self, object: usize, offset: usize, bytes: usize) -> Option<usize> {
        self.peek(self.address(object).wrapping_add(offset), bytes)
    }

    pub fn field(&self, object: usize, offset: Entry) -> Option<usize> {
        self.read(object, self.get(offset), WORD)
    }

    pub fn map(&self, object: usize) -> Option<usize> {
        self.read(object, 0, WORD)
    }

    pub fn in_map(&self, object: usize, offset: Entry, bytes: usize) -> Option<usize> {
        self.read(self.map(object)?, self.get(offset), bytes)
    }

    pub fn instance_type(&self, object: usize) -> Option<usize> {
        self.in_map(object, MAP_INSTANCE_TYPE, 2)
    }

    pub fn integer(&self, integer: isize) -> usize {
        (integer as usize).unbounded_shl(self.get(INTEGER_SHIFT) as u32)
    }

    pub fn shifted(&self, bits: usize, shift: Entry) -> usize {
        bits.unbounded_shr(self.get(shift) as u32)
    }

    /// Whether `flag` is one bit, which each of `with` has and none of `without`.
    pub fn tells(&self, flag: Entry, with: &[usize], without: &[usize]) -> Option<()> {
        let has = |bits: &usize| bits & self.get(flag) != 0;
        self.require(self.get(flag).is_power_of_two() && with.iter().all(has) && !without.iter().any(has))
    }

    /// The items of a `FixedArray`.
    pub fn slots(&self, array: usize) -> Option<Vec<usize>> {
        let length = self.read(array, self.get(FIXED_ARRAY_LENGTH), 4).filter(|&length| length < 1000)?;
        (0..length).map(|index| self.read(array, self.get(FIXED_ARRAY_ITEMS) + index * WORD, WORD)).collect()
    }

    /// The young generation's top and limit.
    pub fn allocation_area(&self, isolate: &v8::Isolate) -> Option<[usize; 2]> {
        // SAFETY: the type is a transparent pointer.
        let address = unsafe { std::mem::transmute::<v8::UnsafeRawIsolatePtr, usize>(isolate.as_raw_isolate_ptr()) };
        let top = address + self.get(ALLOCATION_TOP);
        Some([self.peek(top, WORD)?, self.peek(top + WORD, WORD)?])
    }

    /// The size of what was allocated last.
    pub fn size_of_last(&self, isolate: &v8::Isolate, object: usize) -> Option<usize> {
        Some(self.allocation_area(isolate)?[0].wrapping_sub(self.address(object)))
    }
}
