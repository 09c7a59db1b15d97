//! Runs functions on stacks of their own, which can be suspended at any depth. All share the thread and its context.
//!
//! Only the host, which is the thread's own stack, starts and resumes a fiber, and a fiber returns only to the host.

mod archive;
mod async_context;
mod joins;
mod microtasks;
mod stacks;

use crate::isolate::{address, heap_of};
use crate::layout::*;
use crate::stack;
use microtasks::Microtasks;
use stacks::Stacks;
use std::cell::{Cell, RefCell};
use std::ffi::{c_char, c_void};
use std::ptr::{null_mut, with_exposed_provenance_mut};

unsafe extern "C" {
    #[link_name = symbol!(set_thread_stack_start)]
    fn set_thread_stack_start(start: usize) -> usize;
    #[link_name = symbol!(set_heap_stack_start)]
    fn set_heap_stack_start(heap: *mut c_void);
    #[link_name = symbol!(throw_termination)]
    fn throw_termination(isolate: usize) -> usize;
    #[link_name = symbol!(find_flag)]
    fn find_flag(name: *const c_char) -> *const *mut bool;
}

/// The number of a suspended fiber. Once that has ended, another may get it.
pub type FiberId = u32;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Refusal {
    NoMemory,
    OnFiber,
    NotOnFiber,
    NotSuspended,
    /// A native function lies between the fiber's base and the caller. It may hold what others need.
    UnderNative,
}

thread_local! {
    /// Those of an agent that was abandoned, perhaps while it ran on one. They go when the thread ends.
    static ABANDONED: RefCell<Vec<Stacks>> = const { RefCell::new(Vec::new()) };
}

/// For each new isolate, before any other callback is added for the end of a collection, since that may start another.
pub fn prepare_isolate(isolate: &mut v8::Isolate) {
    isolate.add_gc_epilogue_callback(archive::show_old, null_mut(), v8::GCType::kGCTypeScavenge);
}

/// Three of V8's features overlook archived stacks:
/// - The collector of wasm code aborts if there are any.
/// - `Array.prototype.shift` may move an array's start, after which only the running stack is cleared of the old address.
/// - A collection inside a fast call of a native function walks the running stack in place of each archived one.
///
/// As flags of the command line, these would make V8 reject every code cache.
fn turn_features_off() {
    static DONE: std::sync::Once = std::sync::Once::new();
    DONE.call_once(|| {
        for name in FLAGS_AGAINST_FIBERS {
            // SAFETY: the build has checked that each is a boolean. V8 reads it anew for each use, and works either way.
            unsafe {
                let value = find_flag(name.as_ptr()).byte_add(FLAG_VALUE).read();
                let (page, access) = (value.map_addr(|at| at & !4095), nix::libc::PROT_READ | nix::libc::PROT_WRITE);
                assert_eq!(nix::libc::mprotect(page.cast(), 4096, access), 0, "V8's flags can be changed");
                value.write_volatile(false);
            }
        }
    });
}

/// Continues on another stack. Once that switches back, gives the place at which it stopped.
/// On a fresh stack, the function that is returned to gets `argument` and the place at which this one stopped.
#[unsafe(naked)]
unsafe extern "C" fn switch(argument: *const c_void, to: usize) -> usize {
    std::arch::naked_asm!(
        "push rbp; push rbx; push r12; push r13; push r14; push r15",
        "mov rax, rsp",
        "mov rsp, rsi",
        "mov rsi, rax",
        "pop r15; pop r14; pop r13; pop r12; pop rbx; pop rbp",
        "ret",
    )
}

/// One agent's fibers. A thread has one of these at a time, which must be dropped before its isolate.
pub struct Fibers {
    isolate: v8::UnsafeRawIsolatePtr,
    context: v8::Global<v8::Context>,
    microtasks: Microtasks,
    stacks: RefCell<Stacks>,
    /// By fiber, where its stack stopped. Zero unless it is suspended.
    places: RefCell<Vec<usize>>,
    host: Cell<usize>,
    running: Cell<Option<FiberId>>,
    has_ended: Cell<bool>,
    is_cancelling: Cell<bool>,
}

/// What a fiber begins with. It is in the host's frame, so it lasts only until the fiber is first suspended.
struct Launch<'a> {
    fibers: &'a Fibers,
    task: v8::Local<'a, v8::Function>,
}

impl Fibers {
    pub fn new(scope: &mut v8::PinScope) -> Option<Self> {
        turn_features_off();
        let context = scope.get_current_context();
        let microtasks = Microtasks::of(context)?;
        // These come last. So they also cover a collection that another callback starts, for which V8 calls none.
        let collections = v8::GCType::kGCTypeScavenge | v8::GCType::kGCTypeMarkSweepCompact;
        scope.add_gc_prologue_callback(async_context::take_out, null_mut(), collections);
        scope.add_gc_epilogue_callback(async_context::put_back, null_mut(), collections);
        // No other callback may run while the ring is cut.
        scope.add_gc_prologue_callback(archive::hide_old, null_mut(), v8::GCType::kGCTypeScavenge);
        Some(Self {
            // SAFETY: this is dropped before the isolate.
            isolate: unsafe { scope.as_raw_isolate_ptr() },
            context: v8::Global::new(scope, context),
            microtasks,
            stacks: RefCell::default(),
            places: RefCell::default(),
            host: Cell::new(0),
            running: Cell::new(None),
            has_ended: Cell::new(false),
            is_cancelling: Cell::new(false),
        })
    }

    /// Runs `task`, and then the microtasks that it has queued, on a new fiber. What `task` throws is dropped.
    /// Gives the fiber if it was suspended, and nothing if it has ended.
    pub fn start(
        self: &std::rc::Rc<Self>,
        scope: &mut v8::PinScope,
        task: v8::Local<v8::Function>,
    ) -> Result<Option<FiberId>, Refusal> {
        self.check_on_host()?;
        let fiber = self.stacks.borrow_mut().take().ok_or(Refusal::NoMemory)?;
        if self.places.borrow().len() == fiber as usize {
            self.places.borrow_mut().push(0);
        }
        // Six registers, where `switch` returns to, and a null address at which a backtrace ends.
        let frame = [0, 0, 0, 0, 0, 0, run_fiber as *const () as usize, 0];
        let place = self.stacks.borrow().top(fiber) - size_of_val(&frame);
        // SAFETY: the stack is free, and the frame is what `switch` pops. The `Rc` keeps `self` from moving.
        unsafe {
            with_exposed_provenance_mut::<[usize; 8]>(place).write(frame);
            Ok(self.enter(scope, fiber, place, Some(&Launch { fibers: self, task })))
        }
    }

    /// Lets the fiber's call of [`suspend`] return. The result is as that of [`Self::start`].
    pub fn resume(&self, scope: &mut v8::PinScope, fiber: FiberId) -> Result<Option<FiberId>, Refusal> {
        self.check_on_host()?;
        let place = self.places.borrow_mut().get_mut(fiber as usize).map(std::mem::take);
        let place = place.filter(|&place| place != 0).ok_or(Refusal::NotSuspended)?;
        // SAFETY: the fiber stopped there, and has not run since.
        Ok(unsafe { self.enter(scope, fiber, place, None) })
    }

    /// Ends a suspended fiber. V8 unwinds its own frames, and no `catch`, `finally` or microtask of the fiber runs.
    pub fn cancel(&self, scope: &mut v8::PinScope, fiber: FiberId) -> Result<(), Refusal> {
        self.is_cancelling.set(true);
        let outcome = self.resume(scope, fiber);
        self.is_cancelling.set(false);
        outcome.map(drop)
    }

    /// Call this before an isolate that lives on loses its fibers. Some of V8's frames have told the heap of themselves.
    pub fn cancel_all(&self) {
        self.in_new_scope(|scope| {
            let count = self.places.borrow().len() as FiberId;
            (0..count).for_each(|fiber| _ = self.cancel(scope, fiber));
        });
    }

    fn check_on_host(&self) -> Result<(), Refusal> {
        self.running.get().map_or(Ok(()), |_| Err(Refusal::OnFiber))
    }

    fn isolate(&self) -> v8::Isolate {
        // SAFETY: the isolate outlives `self`, on this thread.
        unsafe { v8::Isolate::from_raw_isolate_ptr(self.isolate) }
    }

    fn in_new_scope(&self, body: impl FnOnce(&mut v8::PinScope)) {
        let isolate = &mut self.isolate();
        v8::scope!(let scope, isolate);
        let context = v8::Local::new(scope, &self.context);
        body(&mut v8::ContextScope::new(scope, context));
    }

    /// # Safety
    /// This is the host, and `place` is where the fiber can go on.
    unsafe fn enter(
        &self,
        scope: &mut v8::PinScope,
        fiber: FiberId,
        place: usize,
        launch: Option<&Launch>,
    ) -> Option<FiberId> {
        let (isolate, own_limit) = (self.isolate(), stack::limit());
        let (top, limit) = (self.stacks.borrow().top(fiber), self.stacks.borrow().limit(fiber));
        let launch = launch.map_or(std::ptr::null(), |launch| std::ptr::from_ref(launch).cast());
        self.running.set(Some(fiber));
        // SAFETY: no script runs between a change of the bounds and the switch that it belongs to.
        let place = unsafe {
            self.while_away(scope, || {
                let own_start = set_bounds(&isolate, top, limit);
                let place = switch(launch, place);
                set_bounds(&isolate, own_start, own_limit);
                place
            })
        };
        self.running.set(None);
        if self.has_ended.take() {
            self.stacks.borrow_mut().release(fiber);
            return None;
        }
        self.places.borrow_mut()[fiber as usize] = place;
        Some(fiber)
    }

    /// # Safety
    /// That of [`archive::while_archived`].
    #[inline]
    unsafe fn while_away(&self, scope: &mut v8::PinScope, leave: impl FnOnce() -> usize) -> usize {
        let async_context = scope.get_continuation_preserved_embedder_data();
        let parked = self.microtasks.park(scope);
        let context = v8::Local::new(scope, &self.context);
        let joins = joins::take(scope, context);
        // SAFETY: the caller's.
        let place = unsafe { archive::while_archived(address(scope), leave) };
        // SAFETY: it was taken above.
        unsafe { joins::put(scope, context, joins) };
        self.microtasks.unpark(scope, parked);
        scope.set_continuation_preserved_embedder_data(async_context);
        place
    }
}

/// Returns to the host, until that resumes this fiber. If it cancels the fiber instead, V8 is left terminating it.
///
/// It takes the reference so as to drop it: a fiber that never ends must keep nothing alive.
pub fn suspend(fibers: std::rc::Rc<Fibers>, scope: &mut v8::PinScope) -> Result<(), Refusal> {
    fibers.running.get().ok_or(Refusal::NotOnFiber)?;
    let (isolate, shared) = (address(scope), std::rc::Rc::as_ptr(&fibers));
    drop(fibers);
    // SAFETY: the build has checked the offsets. A fiber runs only while the host is in a method of its `Fibers`.
    unsafe {
        let field = |offset| with_exposed_provenance_mut::<usize>(isolate + offset).read();
        if field(LAST_API_ENTRY) < field(FIRST_SCRIPT_ENTRY) {
            return Err(Refusal::UnderNative);
        }
        let fibers = &*shared;
        fibers.host.set(fibers.while_away(scope, || switch(std::ptr::null(), fibers.host.get())));
        if fibers.is_cancelling.get() {
            throw_termination(isolate);
        }
    }
    Ok(())
}

/// Gives the start that was set before. A full collection scans the stack up to its start.
///
/// # Safety
/// They are the bounds of the stack on which V8 runs next.
unsafe fn set_bounds(isolate: &v8::Isolate, start: usize, limit: usize) -> usize {
    // SAFETY: the signatures are V8's.
    unsafe {
        let before = set_thread_stack_start(start);
        set_heap_stack_start(heap_of(isolate));
        stack::set_limit(isolate, limit);
        before
    }
}

/// The base of every fiber.
unsafe extern "C" fn run_fiber(launch: *const Launch, host: usize) -> ! {
    // SAFETY: the host has archived itself, and waits in `enter`, where its handle of the task stays up to date.
    unsafe {
        let Launch { fibers, task } = *launch;
        fibers.host.set(host);
        archive::with_fresh_state(address(&fibers.isolate()), || {
            fibers.in_new_scope(|scope| {
                v8::tc_scope!(let scope, scope);
                let task = v8::Local::new(scope, task);
                task.call(scope, v8::undefined(scope).into(), &[]);
                if !scope.has_terminated() {
                    scope.reset();
                    scope.perform_microtask_checkpoint();
                }
            });
        });
        fibers.microtasks.clear();
        fibers.has_ended.set(true);
        switch(std::ptr::null(), fibers.host.get());
    }
    unreachable!("a fiber that has ended is not resumed")
}

impl Drop for Fibers {
    fn drop(&mut self) {
        let mut isolate = self.isolate();
        isolate.remove_gc_prologue_callback(archive::hide_old, null_mut());
        isolate.remove_gc_prologue_callback(async_context::take_out, null_mut());
        isolate.remove_gc_epilogue_callback(async_context::put_back, null_mut());
        if self.running.get().is_some() || self.places.get_mut().iter().any(|&place| place != 0) {
            // SAFETY: only an agent that is abandoned skips `cancel_all`, and its isolate is not used again.
            unsafe { archive::discard_all(address(&isolate)) };
            ABANDONED.with_borrow_mut(|abandoned| abandoned.push(self.stacks.take()));
        }
    }
}
