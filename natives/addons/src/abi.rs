//! The C types of Node-API, and the macro that defines its functions.
//!
//! A value of a pointer type here comes only from an addon, which promises that it is null or valid for the call.
//! That promise is the reason for each `unsafe` block, and lets the functions themselves be safe code.
#![allow(unsafe_code, reason = "reads and writes through an addon's pointers")]

use crate::env::Env;
use std::ffi::{CStr, c_char, c_void};
use std::mem::MaybeUninit;

pub type Local<T = v8::Value> = v8::Local<'static, T>;
pub type Scope = v8::PinScope<'static, 'static>;
pub type Result<T = ()> = std::result::Result<T, Status>;

/// The newest version of Node-API that is provided.
pub const VERSION: i32 = 10;
/// `NAPI_AUTO_LENGTH`: the text ends at a zero.
const AUTO_LENGTH: usize = usize::MAX;

/// `napi_status`, without the values that are never returned.
#[derive(Clone, Copy, PartialEq)]
#[repr(C)]
pub enum Status {
    Ok = 0,
    InvalidArg = 1,
    ObjectExpected = 2,
    StringExpected = 3,
    NameExpected = 4,
    FunctionExpected = 5,
    NumberExpected = 6,
    BooleanExpected = 7,
    ArrayExpected = 8,
    GenericFailure = 9,
    PendingException = 10,
    Cancelled = 11,
    EscapeCalledTwice = 12,
    HandleScopeMismatch = 13,
    CallbackScopeMismatch = 14,
    QueueFull = 15,
    Closing = 16,
    BigintExpected = 17,
    DateExpected = 18,
    ArraybufferExpected = 19,
    DetachableArraybufferExpected = 20,
    WouldDeadlock = 21,
    CannotRunJs = 23,
}

impl From<Result> for Status {
    #[inline(always)]
    fn from(outcome: Result) -> Self {
        outcome.err().unwrap_or(Status::Ok)
    }
}

#[inline(always)]
pub fn ensure(holds: bool, otherwise: Status) -> Result {
    if holds { Ok(()) } else { Err(otherwise) }
}

pub trait OrStatus<T> {
    /// For what V8 returns.
    fn or_fail(self) -> Result<T>;
    /// For an argument that may not be null.
    fn required(self) -> Result<T>;
}

impl<T> OrStatus<T> for Option<T> {
    #[inline(always)]
    fn or_fail(self) -> Result<T> {
        self.ok_or(Status::GenericFailure)
    }

    #[inline(always)]
    fn required(self) -> Result<T> {
        self.ok_or(Status::InvalidArg)
    }
}

/// A pointer that only the addon looks behind.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Data(pub *mut c_void);

// SAFETY: it is only ever handed back to the addon, on the threads that Node-API names.
unsafe impl Send for Data {}
// SAFETY: as for `Send`.
unsafe impl Sync for Data {}

impl Data {
    pub const NULL: Self = Self(std::ptr::null_mut());
}

/// A key of one of the agent's tables, which an addon takes for a pointer. Null is no key.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Key(usize);

impl Key {
    pub fn index(self) -> Result<usize> {
        self.0.checked_sub(1).required()
    }
}

impl From<usize> for Key {
    fn from(index: usize) -> Self {
        Self(index + 1)
    }
}

pub type Finalize = extern "C" fn(Option<&Env>, Data, Data);

/// `napi_value`: a V8 handle, or null.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Value(*const v8::Value);

impl Value {
    pub const NULL: Self = Self(std::ptr::null());

    /// The reference must be that of a handle.
    pub fn of(value: &v8::Value) -> Self {
        Self(value)
    }

    #[inline(always)]
    pub fn optional(self) -> Option<Local> {
        // SAFETY: a `Local` is a pointer that is never null, and the addon uses one only while its scope is open.
        unsafe { std::mem::transmute::<*const v8::Value, Option<Local>>(self.0) }
    }

    #[inline(always)]
    pub fn get(self) -> Result<Local> {
        self.optional().required()
    }

    #[inline(always)]
    pub fn cast<T>(self, otherwise: Status) -> Result<Local<T>>
    where
        Local<T>: TryFrom<Local>,
    {
        self.get()?.try_into().map_err(|_| otherwise)
    }

    /// Converts a primitive as JavaScript would, and so may throw.
    #[inline]
    pub fn object(self, scope: &Scope) -> Result<Local<v8::Object>> {
        let value = self.get()?;
        value.try_cast().ok().or_else(|| value.to_object(scope)).ok_or(Status::ObjectExpected)
    }
}

impl<'s, T> From<v8::Local<'s, T>> for Value
where
    v8::Local<'s, T>: Into<v8::Local<'s, v8::Value>>,
{
    #[inline(always)]
    fn from(local: v8::Local<'s, T>) -> Self {
        Self(&raw const *Into::<v8::Local<v8::Value>>::into(local))
    }
}

/// Where a result goes.
#[repr(transparent)]
pub struct Out<T>(*mut T);

impl<T> Out<T> {
    #[inline(always)]
    pub fn is_wanted(&self) -> bool {
        !self.0.is_null()
    }

    /// Call before doing what could not be undone, if the result is required.
    #[inline(always)]
    pub fn check(&self) -> Result {
        ensure(self.is_wanted(), Status::InvalidArg)
    }

    /// Gives a result that is required.
    #[inline(always)]
    pub fn set(&self, value: impl Into<T>) -> Result {
        self.check()?;
        self.offer(value);
        Ok(())
    }

    /// Gives a result that the addon may decline.
    #[inline(always)]
    pub fn offer(&self, value: impl Into<T>) {
        if self.is_wanted() {
            // SAFETY: the addon's promise.
            unsafe { self.0.write(value.into()) }
        }
    }

    /// For an argument that holds a capacity on the way in.
    #[inline(always)]
    pub fn read(&self) -> Result<T> {
        self.check()?;
        // SAFETY: the addon's promise.
        Ok(unsafe { self.0.read() })
    }

    /// The array that starts here, whose length the addon gave.
    #[inline(always)]
    pub fn room(&mut self, length: usize) -> &mut [MaybeUninit<T>] {
        if !self.is_wanted() {
            return &mut [];
        }
        let length = length.min(isize::MAX as usize / size_of::<T>());
        // SAFETY: the addon's promise.
        unsafe { std::slice::from_raw_parts_mut(self.0.cast(), length) }
    }

    /// As [`Self::room`], but filled with zeros.
    pub fn zeroed(&mut self, length: usize) -> &mut [T]
    where
        T: Default + Copy,
    {
        let room = self.room(length);
        room.fill(MaybeUninit::new(T::default()));
        // SAFETY: every element has just been written.
        unsafe { room.assume_init_mut() }
    }
}

/// The start of an array.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Items<T>(*const T);

impl<T> Items<T> {
    pub fn is_null(&self) -> bool {
        self.0.is_null()
    }

    pub fn address(&self) -> Data {
        Data(self.0.cast_mut().cast())
    }

    #[inline(always)]
    pub fn slice(&self, length: usize) -> Result<&[T]> {
        if length == 0 {
            return Ok(&[]);
        }
        ensure(!self.is_null() && length <= isize::MAX as usize / size_of::<T>(), Status::InvalidArg)?;
        // SAFETY: the addon's promise.
        Ok(unsafe { std::slice::from_raw_parts(self.0, length) })
    }
}

impl Items<Value> {
    #[inline(always)]
    pub fn locals(&self, length: usize) -> Result<&[Local]> {
        let values = self.slice(length)?;
        ensure(values.iter().all(|value| !value.0.is_null()), Status::InvalidArg)?;
        // SAFETY: a `Value` that is not null is a `Local`.
        Ok(unsafe { std::slice::from_raw_parts(values.as_ptr().cast(), length) })
    }
}

/// A code unit of a C string.
pub trait Unit: Copy {
    /// How many units come before the first zero.
    fn count(text: &Items<Self>) -> usize;
}

impl Unit for u8 {
    fn count(text: &Items<u8>) -> usize {
        // SAFETY: the addon's promise that the text ends in a zero.
        if text.is_null() { 0 } else { unsafe { CStr::from_ptr(text.0.cast::<c_char>()) }.count_bytes() }
    }
}

impl Unit for u16 {
    fn count(text: &Items<u16>) -> usize {
        // SAFETY: as for bytes.
        (0..).take_while(|&index| !text.is_null() && unsafe { text.0.add(index).read() } != 0).count()
    }
}

impl<T: Unit> Items<T> {
    #[inline]
    pub fn text(&self, length: usize) -> Result<&[T]> {
        if length == AUTO_LENGTH {
            return self.until_zero();
        }
        ensure(length <= i32::MAX as usize, Status::InvalidArg)?;
        self.slice(length)
    }

    #[inline]
    pub fn until_zero(&self) -> Result<&[T]> {
        ensure(!self.is_null(), Status::InvalidArg)?;
        self.slice(T::count(self))
    }
}

/// Defines functions that take an environment first and return a status. Each names the method of [`Env`] that guards
/// it: `plain`, `unless_throwing` or `script`.
macro_rules! api {
    ($($guard:ident fn $name:ident($env:pat, $scope:pat $(, $argument:ident: $type:ty)* $(,)?) $body:block)*) => {$(
        // SAFETY: the name is Node-API's, and nothing else in the binary has it.
        #[allow(unsafe_code, reason = "exports a C function")]
        #[unsafe(no_mangle)]
        extern "C" fn $name(env: Option<&'static $crate::env::Env> $(, $argument: $type)*) -> $crate::abi::Status {
            let Some(env) = env else { return $crate::abi::Status::InvalidArg };
            env.$guard(|$scope| {
                let $env = env;
                $body
            })
        }
    )*};
}

/// Defines C functions of any other form.
macro_rules! export {
    ($($(#[$doc:meta])* fn $name:ident($($argument:ident: $type:ty),* $(,)?) $(-> $result:ty)? $body:block)*) => {$(
        $(#[$doc])*
        // SAFETY: as in `api`.
        #[allow(unsafe_code, reason = "exports a C function")]
        #[unsafe(no_mangle)]
        extern "C" fn $name($($argument: $type),*) $(-> $result)? $body
    )*};
}
