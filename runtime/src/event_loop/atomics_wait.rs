//! `Atomics.wait`, after the same brief spin as the loop's. Pools and threaded wasm wait there for their next job.
//! A change that the spin sees makes the wait return "not-equal", as it would have had the thread come a moment later.
#![allow(unsafe_code, reason = "reads a cell of shared memory")]

use crate::bind::{Call, Error, Result, Value};
use crate::event_loop::spin::Spinner;
use heddle_ipc::cores;
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};
use std::time::Instant;

/// `waitOn(wait, array, index, value, timeout)`, where `wait` is V8's own and does all the checking.
pub fn wait_on(call: &mut Call) -> Result<()> {
    let wait: v8::Local<v8::Function> = call.arg(0)?;
    let arguments: [Value; 4] = [call.arg(1)?, call.arg(2)?, call.arg(3)?, call.arg(4)?];
    let (spinner, began) = (call.state::<Spinner>(), Instant::now());
    let has_changed =
        watched_cell(&arguments).is_some_and(|(cell, value)| spinner.spin(began, || cell.load(Relaxed) != value));
    cores::count_asleep();
    let outcome = wait.call(call.scope, v8::undefined(call.scope).into(), &arguments);
    cores::count_awake();
    if !has_changed {
        spinner.slept(began.elapsed(), true);
    }
    call.reply(outcome.ok_or(Error::THROWN)?)
}

/// Only for the plain case, in which reading the arguments has no effects and the timeout outlasts a spin.
fn watched_cell<'s>(&[array, index, value, timeout]: &[Value<'s>; 4]) -> Option<(&'s AtomicI32, i32)> {
    let is_long =
        timeout.is_undefined() || timeout.try_cast::<v8::Number>().is_ok_and(|timeout| timeout.value() >= 1.0);
    let (index, value) =
        (index.try_cast::<v8::Uint32>().ok()?.value() as usize, value.try_cast::<v8::Int32>().ok()?.value());
    let array = array.try_cast::<v8::Int32Array>().ok().filter(|array| is_long && index < array.length())?;
    // SAFETY: the index is within the array, which is aligned, and which no script can detach during the spin.
    Some((unsafe { AtomicI32::from_ptr(array.data().cast::<i32>().add(index)) }, value))
}
