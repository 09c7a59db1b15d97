//! Calls between JavaScript and an addon, and the functions, classes and properties that an addon defines.
#![allow(unsafe_code, reason = "V8 calls the trampoline with raw pointers")]

use crate::abi::{Data, Items, Local, OrStatus, Out, Result, Scope, Status, Value, ensure};
use crate::env::Env;
use crate::references::{Finalizer, Reference};
use crate::strings::key;
use v8::PropertyAttribute;

type Callback = extern "C" fn(&Env, &CallInfo) -> Value;

/// What one JavaScript function calls.
struct Target {
    env: &'static Env,
    callback: Callback,
    data: Data,
}

/// `napi_callback_info`.
struct CallInfo<'a> {
    arguments: v8::FunctionCallbackArguments<'a>,
    count: usize,
    data: Data,
}

extern "C" fn trampoline(info: *const v8::FunctionCallbackInfo) {
    // SAFETY: V8 passes a valid pointer.
    let info = unsafe { &*info };
    let mut parts = info.get_parts();
    // SAFETY: `target_of` made the data, and frees the target only once no function has it, or no script runs.
    let target = unsafe { &*v8::Local::<v8::External>::cast_unchecked(parts.data).value().cast::<Target>() };
    let arguments = v8::FunctionCallbackArguments::from_function_callback_info_parts(info, &parts);
    let call = CallInfo { arguments, count: parts.length as usize, data: target.data };
    if let Some(result) = target.env.enter(|| (target.callback)(target.env, &call)).and_then(Value::optional) {
        parts.return_value.set(result);
    }
}

fn target_of(env: &'static Env, callback: Callback, data: Data) -> Local {
    extern "C" fn free(_: Option<&Env>, target: Data, _: Data) {
        // SAFETY: it is the box that is made below, and a finalizer runs once.
        drop(unsafe { Box::from_raw(target.0.cast::<Target>()) });
    }
    let (scope, target) = (&mut env.host.scope(), Box::into_raw(Box::new(Target { env, callback, data })).cast());
    let (external, finalizer) =
        (v8::External::new(scope, target).into(), Finalizer::new(env, Some(free), Data(target), data));
    env.host.references.add(scope, external, Reference { finalizer, ..Default::default() });
    external
}

fn new_function(env: &'static Env, callback: Callback, data: Data) -> Result<Local<v8::Function>> {
    v8::Function::builder_raw(trampoline).data(target_of(env, callback, data)).build(&env.host.scope()).or_fail()
}

fn template_builder(
    env: &'static Env,
    callback: Callback,
    data: Data,
) -> v8::FunctionBuilder<'static, v8::FunctionTemplate> {
    v8::FunctionTemplate::builder_raw(trampoline).data(target_of(env, callback, data))
}

/// `napi_property_descriptor`.
#[repr(C)]
struct Property {
    utf8_name: Items<u8>,
    name: Value,
    method: Option<Callback>,
    getter: Option<Callback>,
    setter: Option<Callback>,
    value: Value,
    attributes: u32,
    data: Data,
}

const WRITABLE: u32 = 1;
const ENUMERABLE: u32 = 1 << 1;
const CONFIGURABLE: u32 = 1 << 2;
const STATIC: u32 = 1 << 10;

impl Property {
    fn is(&self, attribute: u32) -> bool {
        self.attributes & attribute != 0
    }

    fn is_accessor(&self) -> bool {
        self.getter.is_some() || self.setter.is_some()
    }

    fn name(&self, scope: &Scope) -> Result<Local<v8::Name>> {
        match self.utf8_name.until_zero() {
            Ok(name) => key(scope, name).map(Into::into),
            Err(_) => self.name.cast(Status::NameExpected),
        }
    }

    fn define(&self, env: &'static Env, scope: &Scope, object: Local<v8::Object>) -> Result {
        let (name, undefined) = (self.name(scope)?, v8::undefined(scope).into());
        let function = |callback: Option<Callback>| {
            callback.map(|callback| new_function(env, callback, self.data).map(Local::from)).transpose()
        };
        let mut descriptor = if self.is_accessor() {
            let (getter, setter) = (function(self.getter)?, function(self.setter)?);
            v8::PropertyDescriptor::new_from_get_set(getter.unwrap_or(undefined), setter.unwrap_or(undefined))
        } else {
            let value = function(self.method)?.or(self.value.optional()).unwrap_or(undefined);
            v8::PropertyDescriptor::new_from_value_writable(value, self.is(WRITABLE))
        };
        descriptor.set_enumerable(self.is(ENUMERABLE));
        descriptor.set_configurable(self.is(CONFIGURABLE));
        ensure(object.define_property(scope, name, &descriptor).or_fail()?, Status::InvalidArg)
    }

    /// Adds a member to a class's prototype. V8 lets only the class's instances be the receiver of a method.
    fn declare(&self, env: &'static Env, scope: &Scope, class: Local<v8::FunctionTemplate>) -> Result {
        let (name, prototype) = (self.name(scope)?, class.prototype_template(scope));
        let unless = |attribute, denial| if self.is(attribute) { PropertyAttribute::NONE } else { denial };
        let attributes =
            unless(ENUMERABLE, PropertyAttribute::DONT_ENUM) | unless(CONFIGURABLE, PropertyAttribute::DONT_DELETE);
        if self.is_accessor() {
            let accessor = |callback| template_builder(env, callback, self.data).build(scope);
            prototype.set_accessor_property(name, self.getter.map(accessor), self.setter.map(accessor), attributes);
            return Ok(());
        }
        // A template holds no objects, so a plain value is defined later. This keeps its place in the order.
        let value = self.method.map_or(v8::undefined(scope).into(), |method| {
            template_builder(env, method, self.data).signature(v8::Signature::new(scope, class)).build(scope).into()
        });
        let attributes = attributes | unless(WRITABLE, PropertyAttribute::READ_ONLY);
        prototype.set_with_attr(name, value, if self.method.is_some() { attributes } else { PropertyAttribute::NONE });
        Ok(())
    }
}

fn define_class(
    env: &'static Env,
    scope: &Scope,
    class: Local<v8::FunctionTemplate>,
    properties: &[Property],
) -> Result<Value> {
    let members = || properties.iter().filter(|property| !property.is(STATIC));
    // V8 aborts if a template has a name twice. The last one counts.
    let names = members().map(|member| member.name(scope)).collect::<Result<Vec<_>>>()?;
    let last = || members().enumerate().filter(|&(at, _)| !names[at + 1..].contains(&names[at])).map(|(_, one)| one);
    last().try_for_each(|member| member.declare(env, scope, class))?;
    let class = class.get_function(scope).or_fail()?;
    let prototype = Value::from(class.get(scope, key(scope, b"prototype")?.into()).or_fail()?).object(scope)?;
    for member in last().filter(|member| member.method.is_none() && !member.is_accessor()) {
        member.define(env, scope, prototype)?;
    }
    for property in properties.iter().filter(|property| property.is(STATIC)) {
        property.define(env, scope, class.into())?;
    }
    Ok(class.into())
}

#[inline]
pub fn call(scope: &Scope, receiver: Value, function: Value, arguments: &[Local], result: Out<Value>) -> Result {
    let function = function.cast::<v8::Function>(Status::InvalidArg)?;
    result.offer(function.call(scope, receiver.get()?, arguments).or_fail()?);
    Ok(())
}

api! {
    script fn napi_create_function(
        env, scope, name: Items<u8>, length: usize, callback: Option<Callback>, data: Data, result: Out<Value>,
    ) {
        let function = new_function(env, callback.required()?, data)?;
        if !name.is_null() {
            function.set_name(key(scope, name.text(length)?)?);
        }
        result.set(function)
    }

    script fn napi_define_class(
        env, scope, name: Items<u8>, length: usize, constructor: Option<Callback>, data: Data,
        count: usize, properties: Items<Property>, result: Out<Value>,
    ) {
        ensure(!name.is_null(), Status::InvalidArg)?;
        let class = template_builder(env, constructor.required()?, data).build(scope);
        class.set_class_name(key(scope, name.text(length)?)?);
        result.set(define_class(env, scope, class, properties.slice(count)?)?)
    }

    script fn napi_define_properties(env, scope, object: Value, count: usize, properties: Items<Property>) {
        let (properties, object) = (properties.slice(count)?, object.object(scope)?);
        properties.iter().try_for_each(|property| property.define(env, scope, object))
    }

    plain fn napi_get_cb_info(
        _, _, info: Option<&CallInfo>, count: Out<usize>, arguments: Out<Value>, this: Out<Value>, data: Out<Data>,
    ) {
        let (info, mut arguments) = (info.required()?, arguments);
        if arguments.is_wanted() {
            // V8 gives `undefined` past the last argument.
            for (index, slot) in arguments.room(count.read()?).iter_mut().enumerate() {
                slot.write(info.arguments.get(index as i32).into());
            }
        }
        count.offer(info.count);
        if this.is_wanted() {
            this.offer(info.arguments.this());
        }
        data.offer(info.data);
        Ok(())
    }

    plain fn napi_get_new_target(_, _, info: Option<&CallInfo>, result: Out<Value>) {
        let target = info.required()?.arguments.new_target();
        result.set(if target.is_undefined() { Value::NULL } else { target.into() })
    }

    script fn napi_call_function(
        _, scope, receiver: Value, function: Value, count: usize, arguments: Items<Value>, result: Out<Value>,
    ) {
        call(scope, receiver, function, arguments.locals(count)?, result)
    }

    script fn napi_new_instance(_, scope, class: Value, count: usize, arguments: Items<Value>, result: Out<Value>) {
        let class = class.cast::<v8::Function>(Status::InvalidArg)?;
        result.check()?;
        result.set(class.new_instance(scope, arguments.locals(count)?).or_fail()?)
    }

    script fn napi_run_script(_, scope, source: Value, result: Out<Value>) {
        let source = source.cast(Status::StringExpected)?;
        result.check()?;
        result.set(v8::Script::compile(scope, source, None).and_then(|script| script.run(scope)).or_fail()?)
    }
}
