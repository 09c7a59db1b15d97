//! What all agents share: blob URLs, caches and the state of service worker registrations.

mod caches;
mod memory;
mod object_urls;
mod registrations;

use heddle_runtime::bind::Binding;

pub const BINDINGS: &[Binding] = &[
    Binding {
        name: "storage",
        install: |exports| {
            exports.function("twin", memory::twin);
            exports.function("addObjectUrl", object_urls::add);
            exports.function("findObjectUrl", object_urls::find);
            exports.function("revokeObjectUrl", object_urls::revoke);
            exports.function("registrar", registrations::registrar);
            exports.function("publishRegistrations", registrations::publish);
            exports.function("registrations", registrations::published);
            exports.function("registrationsVersion", registrations::version);
        },
    },
    caches::BINDING,
];
