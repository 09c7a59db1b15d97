//! References to values, and the finalizers that follow their collection.
//!
//! The collector only notes that a value has gone. The finalizer is a later task, and so may call any function.

use crate::abi::{Data, Finalize, Key, Local, OrStatus, Out, Result, Scope, Status, VERSION, Value, ensure};
use crate::env::Env;
use crate::host::Host;
use heddle_runtime::Agent;
use slab::Slab;
use std::cell::{Cell, RefCell};

#[derive(Clone, Copy)]
pub struct Finalizer {
    env: &'static Env,
    callback: Finalize,
    data: Data,
    hint: Data,
}

impl Finalizer {
    pub fn new(env: &'static Env, callback: Option<Finalize>, data: Data, hint: Data) -> Option<Self> {
        Some(Self { env, callback: callback?, data, hint })
    }

    pub fn run_as_task(self) {
        self.env.run_task(None, || (self.callback)(Some(self.env), self.data, self.hint));
    }
}

#[derive(Default)]
pub enum Target {
    Strong(v8::Global<v8::Value>),
    Weak(v8::Weak<v8::Value>),
    #[default]
    Gone,
}

#[derive(Default)]
pub struct Reference {
    pub target: Target,
    pub count: u32,
    pub finalizer: Option<Finalizer>,
    /// The addon has the key, and will delete it. Any other goes with its value.
    pub is_addons: bool,
    /// The value holds the key too, by which `napi_unwrap` finds this pointer.
    pub wrapped: Option<Data>,
    /// The finalizer waits for a [`crate::loans::Loan`] to end, and not for the value.
    pub is_lent: bool,
    /// What an external value stands for, and its type tag. V8 lets no property be added to one.
    pub external: Option<(Data, Option<[u64; 2]>)>,
    pub is_due: bool,
    pub serial: u64,
}

impl Reference {
    pub fn value(&self, scope: &Scope) -> Option<Local> {
        match &self.target {
            Target::Strong(value) => Some(v8::Local::new(scope, value)),
            Target::Weak(value) => value.to_local(scope),
            Target::Gone => None,
        }
    }

    /// Lets the collector have the value.
    pub fn weaken(&mut self, scope: &mut Scope, index: usize, value: Local) {
        self.target = if !value.is_object() && !value.is_symbol() && !value.is_external() {
            Target::Gone
        } else if self.is_addons && self.finalizer.is_none() && self.wrapped.is_none() {
            Target::Weak(v8::Weak::new(scope, value))
        } else {
            let collected = move |_: &mut v8::Isolate| _ = Host::current().map(|host| host.references.note_due(index));
            Target::Weak(v8::Weak::with_finalizer(scope, value, Box::new(collected)))
        };
    }
}

#[derive(Default)]
pub struct References {
    /// Nothing that allocates on V8's heap may be done while this is borrowed.
    table: RefCell<Slab<Reference>>,
    due: RefCell<Vec<usize>>,
    made: Cell<u64>,
}

impl References {
    pub fn insert(&self, reference: Reference) -> usize {
        self.table.borrow_mut().insert(Reference { serial: self.made.replace(self.made.get() + 1), ..reference })
    }

    pub fn add(&self, scope: &mut Scope, value: Local, reference: Reference) -> usize {
        let index = self.insert(reference);
        let reference = &mut self.table.borrow_mut()[index];
        if reference.count > 0 {
            reference.target = Target::Strong(v8::Global::new(scope, value));
        } else {
            reference.weaken(scope, index, value);
        }
        index
    }

    #[inline]
    pub fn with<T>(&self, index: usize, action: impl FnOnce(&mut Reference) -> T) -> Result<T> {
        self.table.borrow_mut().get_mut(index).map(action).required()
    }

    pub fn remove(&self, index: usize) -> Option<Reference> {
        self.table.borrow_mut().try_remove(index)
    }

    /// The keys of those that `is_chosen`, newest first.
    pub fn select(&self, is_chosen: impl Fn(&Reference) -> bool) -> Vec<usize> {
        let table = self.table.borrow();
        let mut chosen: Vec<_> = table.iter().filter(|(_, one)| is_chosen(one)).map(|(index, _)| index).collect();
        chosen.sort_unstable_by_key(|&index| std::cmp::Reverse(table[index].serial));
        chosen
    }

    /// Has the finalizer run soon. The collector may call this.
    fn note_due(&self, index: usize) {
        _ = self.with(index, |reference| reference.is_due = true);
        let mut due = self.due.borrow_mut();
        due.push(index);
        if due.len() == 1 {
            Agent::current().defer(|_| _ = Host::current().map(|host| host.references.finalize_due()));
        }
    }

    pub fn post(&self, finalizer: Finalizer) {
        self.note_due(self.insert(Reference { finalizer: Some(finalizer), ..Default::default() }));
    }

    fn finalize_due(&self) {
        for index in self.due.take() {
            // It may have been deleted since, and its key given to another.
            if self.with(index, |reference| reference.is_due) == Ok(true) {
                self.finalize(index);
            }
        }
    }

    pub fn finalize(&self, index: usize) {
        let Ok((finalizer, is_addons)) = self.with(index, |reference| {
            (reference.target, reference.wrapped, reference.is_due) = (Target::Gone, None, false);
            (reference.finalizer.take(), reference.is_addons)
        }) else {
            return;
        };
        if !is_addons {
            self.remove(index);
        }
        if let Some(finalizer) = finalizer {
            finalizer.run_as_task();
        }
    }

    fn delete(&self, scope: &mut Scope, index: usize) -> Result {
        let is_kept = self.with(index, |reference| {
            // An object that is still wrapped goes on using the key.
            let Some(value) = reference.wrapped.and_then(|_| reference.value(scope)) else { return false };
            (reference.finalizer, reference.is_addons, reference.count) = (None, false, 0);
            reference.weaken(scope, index, value);
            true
        })?;
        if !is_kept {
            self.remove(index);
        }
        Ok(())
    }
}

export! {
    /// C++ destructors of static and thread-local values call this with environments that are gone, or another thread's.
    fn napi_delete_reference(env: *const Env, key: Key) -> Status {
        let find = |host: &Host| host.envs.borrow().iter().copied().find(|&known| std::ptr::eq(known, env));
        match Host::current().and_then(find) {
            Some(env) => env.plain(|scope| env.host.references.delete(scope, key.index()?)),
            None => ensure(!env.is_null(), Status::InvalidArg).into(),
        }
    }
}

api! {
    plain fn napi_create_reference(env, scope, value: Value, count: u32, result: Out<Key>) {
        let value = value.get()?;
        result.check()?;
        let is_allowed = env.version >= VERSION || value.is_object() || value.is_symbol() || value.is_external();
        ensure(is_allowed, Status::InvalidArg)?;
        result.set(env.host.references.add(scope, value, Reference { count, is_addons: true, ..Default::default() }))
    }

    plain fn napi_reference_ref(env, scope, key: Key, result: Out<u32>) {
        env.host.references.with(key.index()?, |reference| {
            if reference.count > 0 {
                reference.count += 1;
            } else if let Some(value) = reference.value(scope) {
                (reference.target, reference.count) = (Target::Strong(v8::Global::new(scope, value)), 1);
            }
            result.offer(reference.count);
        })
    }

    plain fn napi_reference_unref(env, scope, key: Key, result: Out<u32>) {
        let index = key.index()?;
        env.host.references.with(index, |reference| {
            reference.count = reference.count.checked_sub(1).or_fail()?;
            if reference.count == 0 && let Some(value) = reference.value(scope) {
                reference.weaken(scope, index, value);
            }
            result.offer(reference.count);
            Ok(())
        })?
    }

    plain fn napi_get_reference_value(env, scope, key: Key, result: Out<Value>) {
        let value = env.host.references.with(key.index()?, |reference| reference.value(scope))?;
        result.set(value.map_or(Value::NULL, Value::from))
    }

    plain fn napi_add_finalizer(
        env, scope, object: Value, data: Data, callback: Option<Finalize>, hint: Data, result: Out<Key>,
    ) {
        let object = object.cast::<v8::Object>(Status::InvalidArg)?;
        let finalizer = Some(Finalizer::new(env, callback, data, hint).required()?);
        let reference = Reference { finalizer, is_addons: result.is_wanted(), ..Default::default() };
        result.offer(env.host.references.add(scope, object.into(), reference));
        Ok(())
    }

    plain fn node_api_post_finalizer(env, _, callback: Option<Finalize>, data: Data, hint: Data) {
        env.host.references.post(Finalizer::new(env, callback, data, hint).required()?);
        Ok(())
    }

    plain fn napi_set_instance_data(env, _, data: Data, callback: Option<Finalize>, hint: Data) {
        env.instance_data.set((data, Finalizer::new(env, callback, data, hint)));
        Ok(())
    }

    plain fn napi_get_instance_data(env, _, result: Out<Data>) {
        result.set(env.instance_data.get().0)
    }

    plain fn napi_adjust_external_memory(env, scope, change: i64, result: Out<i64>) {
        // V8 aborts if its own sum goes below zero, or if it is told of 32 GiB at once.
        let reported = |bytes: i64| bytes.clamp(0, 16 << 30);
        result.check()?;
        let total = env.host.external_bytes.get().saturating_add(change);
        let before = env.host.external_bytes.replace(total);
        scope.adjust_amount_of_external_allocated_memory(reported(total) - reported(before));
        result.set(total)
    }
}
