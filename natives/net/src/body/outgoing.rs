//! A body that is being sent: whole, or through a pipe that a script fills as fast as the socket empties it.

use super::borrowed::borrow;
use crate::executor::{self, TaskId};
use crate::wire::{copy_of, utf8_of};
use heddle_runtime::bind::{self, Call, Callback, Error, FromJs, Resource, Result, Scope, Value};
use hyper::HeaderMap;
use hyper::body::{Body, Bytes, Frame, SizeHint};
use hyper::header::{CONTENT_LENGTH, TRANSFER_ENCODING};
use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll};

/// With this much queued, the script is asked to wait.
const HIGH_WATER_MARK: usize = 256 * 1024;
/// Smaller chunks are joined while they wait, and so share a frame and a system call.
const JOIN_LIMIT: usize = 64 * 1024;
/// How much of a stream is kept in case it has to be sent again.
const MAX_REPLAY_BYTES: usize = 1 << 20;

/// Counts, for as long as it lives, as one reason why a connection is waiting for a script and not for its peer.
pub struct Busy(Rc<Cell<u32>>);

impl Busy {
    pub fn new(count: &Rc<Cell<u32>>) -> Self {
        count.set(count.get() + 1);
        Self(count.clone())
    }
}

impl Drop for Busy {
    fn drop(&mut self) {
        self.0.set(self.0.get() - 1);
    }
}

#[derive(Default)]
pub struct Pipe(RefCell<PipeState>);

#[derive(Default)]
struct PipeState {
    chunks: VecDeque<Vec<u8>>,
    queued: usize,
    /// Whether the script ended it well, once it has ended it.
    ending: Option<bool>,
    consumer: TaskId,
    writer_is_waiting: bool,
    /// Hears `true` when there is room again, and `false` when nothing more will be taken.
    listener: Option<Callback>,
    busy_count: Option<Rc<Cell<u32>>>,
    starved: Option<Busy>,
    /// How many `Outgoing` refer to it besides the first.
    spare_count: u32,
    /// How often it has been rewound. Only the `Outgoing` of the latest attempt may take chunks.
    attempt: u32,
    /// The chunks that this attempt has taken, and their total length, while they are being kept.
    taken: Option<(Vec<Bytes>, usize)>,
}

pub enum Outgoing {
    Whole(Bytes),
    /// With the attempt that it belongs to.
    Piped(Rc<Pipe>, u32),
}

impl Outgoing {
    pub const EMPTY: Self = Self::Whole(Bytes::new());

    pub fn is_whole(&self) -> bool {
        matches!(self, Self::Whole(_))
    }

    /// Whether all of it has been taken.
    pub fn is_exhausted(&self) -> bool {
        match self {
            Self::Whole(bytes) => bytes.is_empty(),
            Self::Piped(pipe, _) => {
                let state = pipe.0.borrow();
                state.chunks.is_empty() && state.ending == Some(true)
            }
        }
    }

    /// A copy to [`rewind`](Self::rewind) and send again. While that of a stream lives, the stream's start is kept.
    pub fn spare(&self) -> Self {
        match self {
            Self::Whole(bytes) => Self::Whole(bytes.clone()),
            Self::Piped(pipe, attempt) => {
                let mut state = pipe.0.borrow_mut();
                state.spare_count += 1;
                state.taken = Some((Vec::new(), 0));
                Self::Piped(pipe.clone(), *attempt)
            }
        }
    }

    /// Makes a spare start from the beginning. Gives nothing if too much of a stream has gone.
    pub fn rewind(mut self) -> Option<Self> {
        if let Self::Piped(pipe, attempt) = &mut self {
            let mut state = pipe.0.borrow_mut();
            let (chunks, length) = state.taken.take()?;
            chunks.into_iter().rev().for_each(|chunk| state.chunks.push_front(chunk.into()));
            state.queued += length;
            state.attempt += 1;
            *attempt = state.attempt;
            state.wake_consumer();
        }
        Some(self)
    }

    /// Removes framing headers that could contradict the body. The protocol adds the true ones.
    pub fn correct_framing(&self, headers: &mut HeaderMap) {
        headers.remove(TRANSFER_ENCODING);
        if self.is_whole() {
            headers.remove(CONTENT_LENGTH);
        }
    }

    /// Has `count` include the times when this body is waiting for the script.
    pub fn count_waits_in(&self, count: &Rc<Cell<u32>>) {
        if let Self::Piped(pipe, _) = self {
            pipe.0.borrow_mut().busy_count = Some(count.clone());
        }
    }
}

impl<'s> FromJs<'s> for Outgoing {
    fn from_js(scope: &mut Scope<'s, '_>, value: Value<'s>) -> Result<Self> {
        if let Ok(text) = value.try_cast() {
            Ok(Self::Whole(utf8_of(scope, text)))
        } else if let Ok(view) = value.try_cast() {
            borrow(view).map_or_else(|| bind::bytes_of(value).map(copy_of), Ok).map(Self::Whole)
        } else {
            Ok(Option::<Resource<Pipe>>::from_js(scope, value)?.map_or(Self::EMPTY, |pipe| Self::Piped(pipe.0, 0)))
        }
    }
}

impl Drop for Outgoing {
    fn drop(&mut self) {
        let Self::Piped(pipe, _) = self else { return };
        if pipe.0.borrow_mut().drop_spare() {
            return;
        }
        let state = pipe.0.replace(PipeState { ending: Some(false), ..PipeState::default() });
        if let Some(listener) = state.listener {
            executor::emit(move |scope| listener.run(scope, (false,)));
        }
    }
}

impl Body for Outgoing {
    type Data = Bytes;
    type Error = Error;

    fn poll_frame(self: Pin<&mut Self>, _: &mut Context) -> Poll<Option<Result<Frame<Bytes>>>> {
        match self.get_mut() {
            Self::Whole(bytes) => Poll::Ready((!bytes.is_empty()).then(|| Ok(Frame::data(std::mem::take(bytes))))),
            Self::Piped(pipe, attempt) => pipe.0.borrow_mut().poll_chunk(*attempt).map_ok(Frame::data),
        }
    }

    fn is_end_stream(&self) -> bool {
        matches!(self, Self::Whole(bytes) if bytes.is_empty())
    }

    fn size_hint(&self) -> SizeHint {
        match self {
            Self::Whole(bytes) => SizeHint::with_exact(bytes.len() as u64),
            Self::Piped(..) => SizeHint::default(),
        }
    }
}

impl PipeState {
    fn drop_spare(&mut self) -> bool {
        self.spare_count.checked_sub(1).map(|count| self.spare_count = count).is_some()
    }

    fn poll_chunk(&mut self, attempt: u32) -> Poll<Option<Result<Bytes>>> {
        if attempt != self.attempt {
            return Poll::Ready(Some(Err(Error::new("the body is being sent elsewhere"))));
        }
        if let Some(chunk) = self.chunks.pop_front().map(Bytes::from) {
            self.queued -= chunk.len();
            if let Some((chunks, length)) = &mut self.taken {
                chunks.push(chunk.clone());
                *length += chunk.len();
            }
            self.taken.take_if(|(_, length)| *length > MAX_REPLAY_BYTES || self.spare_count == 0);
            if self.chunks.is_empty()
                && std::mem::take(&mut self.writer_is_waiting)
                && let Some(listener) = self.listener.clone()
            {
                executor::emit(move |scope| listener.run(scope, (true,)));
            }
            return Poll::Ready(Some(Ok(chunk)));
        }
        match self.ending {
            Some(true) => Poll::Ready(None),
            Some(false) => Poll::Ready(Some(Err(Error::new("the body's stream failed")))),
            None => {
                self.consumer = executor::current_task();
                self.starved = self.busy_count.as_ref().map(Busy::new);
                Poll::Pending
            }
        }
    }

    fn wake_consumer(&mut self) {
        self.starved = None;
        self.consumer.wake();
    }
}

pub fn create_pipe(call: &mut Call) -> Result<()> {
    let state = PipeState { listener: Some(call.arg(0)?), ..PipeState::default() };
    call.reply(Resource::new(Pipe(RefCell::new(state))))
}

/// `writePipe(pipe, bytes)` returns whether there is room for more.
pub fn write(call: &mut Call) -> Result<()> {
    let pipe: Resource<Pipe> = call.arg(0)?;
    let bytes = call.bytes(1)?;
    let mut state = pipe.0.0.borrow_mut();
    if state.ending.is_none() && !bytes.is_empty() {
        match state.chunks.back_mut() {
            Some(last) if last.len() + bytes.len() <= JOIN_LIMIT => {
                last.reserve(JOIN_LIMIT - last.len());
                last.extend_from_slice(bytes);
            }
            _ => state.chunks.push_back(bytes.to_vec()),
        }
        state.queued += bytes.len();
        state.wake_consumer();
    }
    let has_room = state.ending.is_none() && state.queued < HIGH_WATER_MARK;
    state.writer_is_waiting = !has_room;
    drop(state);
    call.reply(has_room)
}

/// `endPipe(pipe, complete)`. An incomplete body breaks its connection or stream, so the peer can tell.
pub fn end(call: &mut Call) -> Result<()> {
    let pipe: Resource<Pipe> = call.arg(0)?;
    let complete = call.arg(1)?;
    let mut state = pipe.0.0.borrow_mut();
    state.ending.get_or_insert(complete);
    state.listener = None;
    state.wake_consumer();
    Ok(())
}
