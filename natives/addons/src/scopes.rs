//! Handle scopes that an addon opens and closes by calls, where V8's belong on the stack.
#![allow(unsafe_code, reason = "keeps V8's scopes in boxes")]

use crate::abi::{Key, OrStatus, Out, Result, Scope, Status, Value, ensure};
use std::cell::{Cell, RefCell};
use std::pin::Pin;

type Escapable = v8::EscapableHandleScope<'static, 'static>;

#[derive(Default)]
struct Frame {
    /// Points into `escapable`, until it has been used.
    escape: Option<v8::PinnedRef<'static, Escapable>>,
    escapable: Option<v8::ScopeStorage<Escapable>>,
    plain: Option<v8::ScopeStorage<v8::HandleScope<'static>>>,
}

#[derive(Default)]
pub struct Scopes {
    /// The first `depth` are open. The others wait to be used again.
    #[expect(clippy::vec_box, reason = "an open scope must not move")]
    frames: RefCell<Vec<Box<Frame>>>,
    depth: Cell<usize>,
}

impl Scopes {
    #[inline(always)]
    pub fn depth(&self) -> usize {
        self.depth.get()
    }

    fn open(&self, parent: &mut Scope, is_escapable: bool) -> Key {
        let (mut frames, index) = (self.frames.borrow_mut(), self.depth.replace(self.depth() + 1));
        if index == frames.len() {
            frames.push(Box::default());
        }
        // SAFETY: a new scope copies from its parent and keeps no pointer to it. The frame is in a box that outlives
        // the scope, which is dropped in place, and in reverse order of opening.
        unsafe {
            let (parent, frame) = (&mut *std::ptr::from_mut(parent), &mut *std::ptr::from_mut(&mut *frames[index]));
            if is_escapable {
                let storage = frame.escapable.insert(v8::EscapableHandleScope::new(parent));
                frame.escape = Some(Pin::new_unchecked(storage).init());
            } else {
                Pin::new_unchecked(frame.plain.insert(v8::HandleScope::new(parent))).init();
            }
        }
        index.into()
    }

    pub fn close_down_to(&self, depth: usize) {
        let mut frames = self.frames.borrow_mut();
        while self.depth() > depth {
            self.depth.set(self.depth() - 1);
            let frame = &mut *frames[self.depth()];
            frame.escape = None;
            frame.escapable = None;
            frame.plain = None;
        }
    }

    fn close(&self, key: Key) -> Result {
        ensure(key.index()? < self.depth(), Status::HandleScopeMismatch)?;
        // Scopes that are closed in the wrong order still all close.
        self.close_down_to(self.depth() - 1);
        Ok(())
    }
}

api! {
    plain fn napi_open_handle_scope(env, scope, result: Out<Key>) {
        result.check()?;
        result.set(env.host.scopes.open(scope, false))
    }

    plain fn napi_open_escapable_handle_scope(env, scope, result: Out<Key>) {
        result.check()?;
        result.set(env.host.scopes.open(scope, true))
    }

    plain fn napi_close_handle_scope(env, _, key: Key) {
        env.host.scopes.close(key)
    }

    plain fn napi_close_escapable_handle_scope(env, _, key: Key) {
        env.host.scopes.close(key)
    }

    plain fn napi_escape_handle(env, _, key: Key, value: Value, result: Out<Value>) {
        let (value, mut frames) = (value.get()?, env.host.scopes.frames.borrow_mut());
        result.check()?;
        let frame = frames.get_mut(key.index()?).required()?;
        result.set(frame.escape.take().ok_or(Status::EscapeCalledTwice)?.escape(value))
    }
}
