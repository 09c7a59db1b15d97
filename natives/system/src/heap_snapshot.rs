//! A description of this agent's heap, in the JSON that DevTools reads.

use heddle_runtime::bind::{Error, Exports, adopt_buffer};

pub fn install(exports: &mut Exports) {
    exports.function("take", |call| {
        let (mut json, mut fits) = (Vec::new(), true);
        call.scope.take_heap_snapshot(|chunk| {
            fits &= json.try_reserve(chunk.len()).is_ok();
            if fits {
                json.extend_from_slice(chunk);
            }
            fits
        });
        if !fits {
            return Err(Error::range("There is not enough memory for a heap snapshot"));
        }
        let buffer = adopt_buffer(call.scope, json)?;
        call.reply(buffer)
    });
}
