//! Reads through a block that the thread's connections share, so that one that waits keeps no buffer.
#![allow(unsafe_code, reason = "reads into memory that is not initialised")]

use super::Stream;
use bytes::BytesMut;
use hyper::rt::{Read, ReadBuf};
use std::cell::RefCell;
use std::io;
use std::mem::MaybeUninit;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

const BLOCK_SIZE: usize = 256 * 1024;
const LEAST_READ: usize = 32 * 1024;
/// Smaller pieces are copied, so that they do not keep a whole block.
const LEAST_SHARED: usize = 2 * LEAST_READ;

thread_local!(static BLOCK: RefCell<BytesMut> = RefCell::default());

impl Stream {
    /// Gives how much of `room` is now initialised.
    fn poll_into(&mut self, room: &mut [MaybeUninit<u8>], context: &mut Context) -> Poll<io::Result<usize>> {
        let mut room = ReadBuf::uninit(room);
        Pin::new(self).poll_read(context, room.unfilled()).map_ok(|()| room.filled().len())
    }

    /// Appends up to about `wanted` bytes, and gives their count, which is 0 at the end of the input.
    pub fn poll_more(&mut self, input: &mut BytesMut, wanted: usize, context: &mut Context) -> Poll<io::Result<usize>> {
        let wanted = wanted.clamp(LEAST_READ, BLOCK_SIZE);
        BLOCK.with_borrow_mut(|block| {
            // Going back to the start keeps the reads in the processor's cache.
            if !block.try_reclaim(BLOCK_SIZE) && block.capacity() < wanted {
                *block = BytesMut::with_capacity(BLOCK_SIZE);
            }
            let count = ready!(self.poll_into(&mut block.spare_capacity_mut()[..wanted], context))?;
            // SAFETY: the block was empty, and that many bytes have been read into its start.
            unsafe { block.set_len(count) };
            if count < LEAST_SHARED {
                input.extend_from_slice(block);
                block.clear();
            } else {
                input.unsplit(block.split());
            }
            Poll::Ready(Ok(count))
        })
    }

    /// The same for at most `most` bytes, with no copy.
    pub fn poll_append(&mut self, bytes: &mut Vec<u8>, most: usize, context: &mut Context) -> Poll<io::Result<usize>> {
        bytes.reserve(most);
        let count = ready!(self.poll_into(&mut bytes.spare_capacity_mut()[..most], context))?;
        // SAFETY: that many bytes have been read into the spare capacity.
        unsafe { bytes.set_len(bytes.len() + count) };
        Poll::Ready(Ok(count))
    }
}
