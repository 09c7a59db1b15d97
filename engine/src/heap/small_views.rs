//! Makes a small typed array together with its buffer.
//!
//! Through V8's API that takes four blocks of memory, and counts on a number that all threads share. Here the two objects
//! are copies of samples, and one block holds the bytes, their `BackingStore` and its `shared_ptr`'s counts. Each buffer
//! has a block of its own, so it is counted, transferred, detached and freed as any other.

use super::stack::{FIRST_VIEW, Stack};
use super::views::{DATA_VIEW, make_view};
use super::{Item, copy_words};
use crate::layout::*;

unsafe extern "C" {
    /// The last two are a `shared_ptr`, which it takes over.
    #[link_name = symbol!(create_extension)]
    fn create_extension(
        buffer: usize,
        isolate: v8::UnsafeRawIsolatePtr,
        store: *mut usize,
        counts: *mut Block,
    ) -> usize;
    #[link_name = symbol!(new_array)]
    safe fn new_array(bytes: usize) -> *mut u8;
    #[link_name = symbol!(delete_array)]
    fn delete_array(block: *mut u8);
}

/// The bytes follow. It begins as libc++'s `__shared_weak_count`.
#[repr(C, align(16))]
struct Block {
    methods: &'static [unsafe extern "C" fn(*mut Block); RELEASE_METHOD + 1],
    /// Of its owners and weak owners, each less one.
    counts: [usize; 2],
    /// The bytes' address and three lengths. The rest is zeros: no flags, and no allocator for a destructor to call.
    store: [usize; STORE_WORDS],
}

/// V8 calls two: one that would run the store's destructor, and then the last.
static METHODS: [unsafe extern "C" fn(*mut Block); RELEASE_METHOD + 1] = {
    unsafe extern "C" fn ignore(_: *mut Block) {}
    unsafe extern "C" fn release(block: *mut Block) {
        // SAFETY: the block came from `new_array`, and its last owner has gone.
        unsafe { delete_array(block.cast()) }
    }
    let mut methods = [ignore as unsafe extern "C" fn(*mut Block); _];
    methods[RELEASE_METHOD] = release;
    methods
};

impl Block {
    /// The block, and where it has its copy of `contents`.
    #[inline]
    fn holding(contents: &[u8]) -> (*mut Self, usize) {
        // SAFETY: `operator new` aligns to 16 bytes, and does not return if it fails.
        unsafe {
            let block = new_array(size_of::<Self>() + contents.len()).cast::<Self>();
            let data = block.add(1).cast::<u8>();
            data.copy_from_nonoverlapping(contents.as_ptr(), contents.len());
            let mut store = [0; STORE_WORDS];
            store[0] = data.expose_provenance();
            store[1..4].fill(contents.len());
            block.write(Self { methods: &METHODS, counts: [0; 2], store });
            (block, store[0])
        }
    }
}

impl Stack {
    /// Whether [`Self::push_whole_view`] makes a view of that kind and that many bytes.
    #[inline]
    pub fn can_push_whole_view(kind: usize, bytes: usize) -> bool {
        kind != DATA_VIEW && bytes > 0
    }

    /// Pushes a typed array over all of a new buffer, which has a copy of `contents`. They must be whole items.
    /// The isolate's allocator is not asked, so the caller must see to the agent's limit.
    #[inline]
    pub fn push_whole_view(&mut self, scope: &mut v8::PinScope, kind: usize, contents: &[u8]) -> Option<()> {
        assert!(Self::can_push_whole_view(kind, contents.len()));
        if self.samples.get(FIRST_VIEW + kind) == Item::NOTHING {
            v8::scope!(let scope, scope);
            let view = make_view(scope, kind, v8::ArrayBuffer::new(scope, 0).into(), 0, 0)?;
            self.samples.set(FIRST_VIEW + kind, Item::in_handle(&*view));
        }
        // SAFETY: no script has seen the samples. Their copies are allocated at once, so neither needs a barrier, and are
        // whole and on the stack before `create_extension`, which may collect garbage.
        unsafe {
            let samples = |stack: &Self| {
                let view = stack.samples.get(FIRST_VIEW + kind);
                (view.read::<Item>(VIEW_BUFFER).words(), view.words())
            };
            let (buffer_words, view_words) = (samples(self).0.len(), samples(self).1.len());
            let mut buffer = self.young.allocate(&mut self.young.top(), buffer_words + view_words);
            let mut view = buffer.following(buffer_words);
            copy_words(buffer.slice(0, buffer_words), samples(self).0);
            copy_words(view.slice(0, view_words), samples(self).1);

            let (block, data) = Block::holding(contents);
            buffer.put(BUFFER_VIEWS / WORD, view.item().0 | WEAK);
            buffer.put(BUFFER_LENGTH / WORD, contents.len());
            buffer.put(BUFFER_MOST_LENGTH / WORD, contents.len());
            buffer.put(BUFFER_DATA / WORD, data);
            buffer.put(BUFFER_EXTENSION / WORD, 0_usize);
            view.put(VIEW_BUFFER / WORD, buffer.item());
            view.put(VIEW_LENGTH / WORD, contents.len());
            view.put(VIEW_DATA / WORD, data);
            self.values.push(view.item());
            create_extension(buffer.item().0 - OBJECT_TAG, self.young.isolate, (&raw mut (*block).store).cast(), block);
        }
        Some(())
    }
}
