//! The two functions of V8's runtime to which a read of a proxy comes, if its key is not a unique string.
//! They ask the thread's [`crate::heap::ProxyReader`] first.

use crate::heap::{PROXY_READER, Reading};
use v8::{Local, UnsafeRawIsolatePtr, Value};

// These two return the value by which a function of the runtime says that it has thrown.
unsafe extern "C" {
    #[link_name = symbol!(throw_termination)]
    fn throw_termination(isolate: usize) -> usize;
    #[link_name = symbol!(throw_stack_overflow)]
    fn throw_stack_overflow(isolate: usize) -> usize;
}

/// # Safety
/// This must be the isolate's thread, in a function of the runtime.
#[inline(never)]
unsafe fn ask_reader(proxy: Local<Value>, key: Local<Value>, raw: UnsafeRawIsolatePtr) -> Option<usize> {
    let reader = PROXY_READER.try_with(|reader| reader.borrow().as_ref()?.upgrade()).ok()??;
    // SAFETY: the caller's promise. A handle points at a word, and nothing allocates before V8 has that.
    unsafe {
        let isolate = &mut v8::Isolate::from_raw_isolate_ptr(raw);
        let address = crate::isolate::address(isolate);
        v8::scope!(let scope, isolate);
        match reader.read(scope, proxy, key) {
            Reading::Found(value) => Some(std::ptr::from_ref::<Value>(&value).cast::<usize>().read()),
            Reading::LeftToTrap => None,
            Reading::Failed if scope.is_execution_terminating() => Some(throw_termination(address)),
            Reading::Failed => Some(throw_stack_overflow(address)),
        }
    }
}

macro_rules! ask_before {
    ($function:ident) => {
        // SAFETY: the signature is that of `Address Runtime_NAME(int, Address*, Isolate*)`. The second argument points
        // at the slot of the object, and the key's is below it. A handle is a pointer to such a slot.
        #[unsafe(export_name = concat!("__wrap_", symbol!($function)))]
        unsafe extern "C" fn $function(count: i32, slots: *const usize, isolate: UnsafeRawIsolatePtr) -> usize {
            unsafe extern "C" {
                #[link_name = concat!("__real_", symbol!($function))]
                fn in_v8(count: i32, slots: *const usize, isolate: UnsafeRawIsolatePtr) -> usize;
            }
            // SAFETY: as above, and the arguments are the caller's.
            unsafe {
                let [object, key] =
                    [0, 1].map(|below| std::mem::transmute::<*const usize, Local<Value>>(slots.sub(below)));
                let answer = if object.is_proxy() { ask_reader(object, key, isolate) } else { None };
                answer.unwrap_or_else(|| in_v8(count, slots, isolate))
            }
        }
    };
}

ask_before!(get_property);
ask_before!(get_property_with_receiver);
