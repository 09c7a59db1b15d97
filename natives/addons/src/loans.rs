//! Memory that an addon lends to V8, as the contents of a buffer or a string. Any thread may be the last to use it.
#![allow(unsafe_code, reason = "hands an addon's memory to V8")]

use crate::abi::{Data, Local, OrStatus, Result, Scope, Status, ensure};
use crate::host::Host;
use crate::references::{Finalizer, Reference, Target};
use heddle_runtime::Remote;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::ffi::c_void;
use std::sync::Arc;

/// The references of one agent whose memory is no longer in use.
pub struct Returns {
    remote: Remote,
    indices: Mutex<Vec<usize>>,
}

impl Returns {
    pub fn new(remote: Remote) -> Arc<Self> {
        Arc::new(Self { remote, indices: Mutex::default() })
    }
}

/// Dropping it has the finalizer run, on the agent that lent the memory.
pub struct Loan {
    returns: Arc<Returns>,
    index: usize,
}

impl Loan {
    fn new(host: &Host, finalizer: Finalizer) -> Self {
        let reference = Reference { finalizer: Some(finalizer), is_lent: true, ..Default::default() };
        let index = host.references.insert(reference);
        Self { returns: host.returns.clone(), index }
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        let mut indices = self.returns.indices.lock();
        indices.push(self.index);
        if indices.len() == 1 {
            self.returns.remote.post(|_| _ = Host::current().map(finalize_returned));
        }
    }
}

fn finalize_returned(host: &Host) {
    let indices = std::mem::take(&mut *host.returns.indices.lock());
    indices.into_iter().for_each(|index| host.references.finalize(index));
}

/// At the agent's end, takes back what was lent. What another thread still uses stays allocated.
pub fn recall(host: &Host) {
    let scope = &mut host.scope();
    drop(host.strings.0.take());
    let lent = || host.references.select(|reference| reference.is_lent);
    for index in lent() {
        v8::scope!(let _handles, &mut *scope);
        let value = host.references.with(index, |reference| reference.value(&host.scope()));
        value.ok().flatten().and_then(|value| value.try_cast::<v8::ArrayBuffer>().ok()?.detach(None));
    }
    finalize_returned(host);
    // Some buffers are dead but not yet swept. The end of the process need not wait for that.
    if host.remote.id() != 0 && !lent().is_empty() {
        scope.low_memory_notification();
        finalize_returned(host);
    }
}

extern "C" fn drop_owner<T>(_: *mut c_void, _: usize, owner: *mut c_void) {
    // SAFETY: `store_of` made the box, and V8 calls this once.
    drop(unsafe { Box::from_raw(owner.cast::<T>()) });
}

/// Contents that are the addon's memory. `owner` is dropped after their last use.
fn store_of<T: Send>(data: Data, length: usize, owner: T, is_shared: bool) -> v8::SharedRef<v8::BackingStore> {
    let owner = Box::into_raw(Box::new(owner)).cast();
    // V8 calls no deleter for a null pointer.
    let data = if data == Data::NULL { std::ptr::dangling_mut::<u64>().cast() } else { data.0 };
    // SAFETY: the addon promises that the memory lasts until its finalizer is called.
    let store = unsafe {
        if is_shared {
            v8::SharedArrayBuffer::new_backing_store_from_ptr(data, length, drop_owner::<T>, owner)
        } else {
            v8::ArrayBuffer::new_backing_store_from_ptr(data, length, drop_owner::<T>, owner)
        }
    };
    store.make_shared()
}

fn check_extent(data: Data, length: usize) -> Result {
    ensure((data != Data::NULL || length == 0) && length <= v8::TypedArray::MAX_BYTE_LENGTH, Status::InvalidArg)
}

pub fn lend_buffer(
    host: &Host,
    scope: &mut Scope,
    (data, length): (Data, usize),
    finalizer: Option<Finalizer>,
) -> Result<Local<v8::ArrayBuffer>> {
    check_extent(data, length)?;
    let loan = finalizer.map(|finalizer| Loan::new(host, finalizer));
    let index = loan.as_ref().map(|loan| loan.index);
    let buffer = v8::ArrayBuffer::with_backing_store(scope, &store_of(data, length, loan, false));
    if let Some(index) = index {
        let target = Target::Weak(v8::Weak::new(scope, Local::<v8::Value>::from(buffer)));
        host.references.with(index, |reference| reference.target = target)?;
    }
    if data == Data::NULL {
        buffer.detach(None);
    }
    // Only this agent can run the finalizer.
    heddle_runtime::messaging::forbid_transfer(scope, buffer.into());
    Ok(buffer)
}

pub type FinalizeAnywhere = extern "C" fn(Data, Data);

pub fn lend_shared_buffer(
    scope: &Scope,
    (data, length): (Data, usize),
    callback: Option<FinalizeAnywhere>,
    hint: Data,
) -> Result<Local<v8::SharedArrayBuffer>> {
    struct Owner(Option<FinalizeAnywhere>, Data, Data);
    impl Drop for Owner {
        fn drop(&mut self) {
            self.0.inspect(|callback| callback(self.1, self.2));
        }
    }
    check_extent(data, length)?;
    Ok(v8::SharedArrayBuffer::with_backing_store(scope, &store_of(data, length, Owner(callback, data, hint), true)))
}

/// The strings that V8 has, by address, which is all that it tells of one that it is done with.
/// Several may have the same address: their finalizers then wait for the last.
#[derive(Default)]
pub struct LentStrings(RefCell<FxHashMap<usize, (usize, Vec<Loan>)>>);

extern "C" fn return_string<T>(start: *mut T, _: usize) {
    // After the agent's end, the finalizer has run already.
    let Some(host) = Host::current() else { return };
    let mut strings = host.strings.0.borrow_mut();
    if let Some((users, _)) = strings.get_mut(&start.addr()) {
        *users -= 1;
        if *users == 0 {
            strings.remove(&start.addr());
        }
    }
}

/// `text` is of Latin-1 bytes or UTF-16 units, and not empty.
pub fn lend_string<T>(host: &Host, text: &[T], finalizer: Option<Finalizer>) -> Result<Local<v8::String>> {
    ensure(text.len() <= v8::String::MAX_LENGTH, Status::GenericFailure)?;
    let (scope, start) = (&host.scope(), text.as_ptr().cast_mut());
    {
        let mut strings = host.strings.0.borrow_mut();
        let (users, loans) = strings.entry(start.addr()).or_default();
        *users += 1;
        loans.extend(finalizer.map(|finalizer| Loan::new(host, finalizer)));
    }
    // SAFETY: the addon promises that the text stays as it is until its finalizer is called.
    let string = unsafe {
        match size_of::<T>() {
            1 => v8::String::new_external_onebyte_raw(scope, start.cast(), text.len(), return_string),
            _ => v8::String::new_external_twobyte_raw(scope, start.cast(), text.len(), return_string),
        }
    };
    string.or_fail()
}
