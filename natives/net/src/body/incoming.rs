//! A body that is being received. It is taken from the socket only as fast as a script asks for it.

use super::Source;
use crate::executor::{self, TaskId};
use crate::failure::failure;
use crate::time::timeout;
use crate::wire::Payload;
use heddle_runtime::Agent;
use heddle_runtime::bind::{self, Call, Callback, Error, Resource, Result, Scope, ToJs, Value};
use hyper::body::Body;
use std::cell::Cell;
use std::future::poll_fn;
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

/// The most that a script can read in one piece.
const MAX_WHOLE_BODY: usize = i32::MAX as usize;
/// A declared length is trusted with this much memory before the bytes come. A larger block would get huge pages.
const MAX_RESERVATION: usize = 15 << 20;
/// The waiting that each byte earns, so a sender must average 1,000 bytes a second.
const TIME_PER_BYTE: Duration = Duration::from_millis(1);

/// What a server allows a client.
#[derive(Clone, Copy)]
pub struct Limits {
    pub max_bytes: u64,
    pub timeout: Duration,
}

pub struct Gatherer {
    /// Absent once it has ended or failed.
    source: Option<Source>,
    gathered: Vec<u8>,
    /// The length that `gathered` had when it was lent to the connection.
    lent_length: usize,
    failure: Option<Error>,
    received: u64,
    /// Until then, a client that said "Expect: 100-continue" is not sending it.
    was_asked_for: bool,
    /// With the time that the sender has left.
    limits: Option<(Limits, Duration)>,
    /// The bytes are counted and dropped.
    pub discards: bool,
}

impl Gatherer {
    pub fn new(source: impl Into<Source>, limits: Option<Limits>) -> Self {
        let source = Some(source.into()).filter(|source| !source.is_end_stream());
        let limits = limits.map(|limits| (limits, limits.timeout));
        Self {
            source,
            gathered: Vec::new(),
            lent_length: 0,
            failure: None,
            received: 0,
            was_asked_for: false,
            limits,
            discards: false,
        }
    }

    pub fn received(&self) -> u64 {
        self.received
    }

    pub fn failure(&self) -> Option<&Error> {
        self.failure.as_ref()
    }

    /// Ready once the body is over, or `wanted` bytes are at hand.
    pub fn poll_gather(&mut self, context: &mut Context, wanted: usize) -> Poll<()> {
        self.was_asked_for = true;
        if let Some(Source::Http1(receiver)) = &self.source
            && let Some(gathered) = receiver.take_back()
        {
            self.received += (gathered.len() - self.lent_length) as u64;
            self.gathered = gathered;
        }
        while let Some(source) = &mut self.source {
            if source.is_end_stream() {
                self.source = None;
                break;
            }
            if self.gathered.len() >= wanted {
                break;
            }
            let Poll::Ready(frame) = Pin::new(&mut *source).poll_frame(context) else {
                self.lend_buffer(wanted);
                return Poll::Pending;
            };
            let outcome = match frame {
                Some(Ok(frame)) => {
                    let expected = (source.size_hint().lower() as usize).min(wanted - 1).min(MAX_RESERVATION);
                    frame.data_ref().map_or(Ok(()), |data| self.append(data, expected))
                }
                Some(Err(error)) => Err(error),
                None => {
                    self.source = None;
                    Ok(())
                }
            };
            if let Err(error) = outcome {
                self.fail(error);
            }
        }
        Poll::Ready(())
    }

    /// Saves a copy, if all the rest is wanted and within the limits.
    fn lend_buffer(&mut self, wanted: usize) {
        let Some(Source::Http1(receiver)) = &self.source else { return };
        let Some(rest) = receiver.size_hint().exact().filter(|&rest| rest <= MAX_RESERVATION as u64) else { return };
        let is_allowed = self.limits.is_none_or(|(limits, _)| self.received + rest <= limits.max_bytes);
        let is_wanted = !self.discards && self.gathered.len() + (rest as usize) < wanted.min(MAX_WHOLE_BODY);
        if is_allowed && is_wanted && self.gathered.try_reserve_exact(rest as usize).is_ok() {
            self.lent_length = self.gathered.len();
            receiver.lend(std::mem::take(&mut self.gathered));
        }
    }

    fn append(&mut self, data: &[u8], more_expected: usize) -> Result<()> {
        let too_large = |limit| failure("ERR_BODY_TOO_LARGE", format!("The body is larger than {limit} bytes"));
        self.received += data.len() as u64;
        if let Some((Limits { max_bytes, .. }, _)) = self.limits
            && self.received > max_bytes
        {
            return Err(too_large(max_bytes));
        }
        if self.discards {
            return Ok(());
        }
        if self.gathered.len() + data.len() > MAX_WHOLE_BODY {
            return Err(too_large(MAX_WHOLE_BODY as u64));
        }
        let room = self.gathered.try_reserve(data.len() + more_expected);
        room.map_err(|_| failure("ENOMEM", "Not enough memory for the body"))?;
        self.gathered.extend_from_slice(data);
        Ok(())
    }

    fn fail(&mut self, error: Error) {
        (self.source, self.failure) = (None, Some(error));
    }

    pub async fn gather(&mut self, wanted: usize) {
        while let Some((limits, time_left)) = self.limits {
            let (start, received) = (Instant::now(), self.received);
            let finished = timeout(time_left, poll_fn(|context| self.poll_gather(context, wanted))).await.is_some();
            let earned = TIME_PER_BYTE * u32::try_from(self.received - received).unwrap_or(u32::MAX);
            let time_left = (time_left + earned).saturating_sub(start.elapsed()).min(limits.timeout);
            self.limits = Some((limits, time_left));
            if finished {
                return;
            }
            if time_left.is_zero() {
                return self.fail(failure("ERR_BODY_TIMEOUT", "The body arrived too slowly"));
            }
        }
        poll_fn(|context| self.poll_gather(context, wanted)).await;
    }

    pub fn into_arrived(self) -> Arrived {
        if self.source.is_none() && self.failure.is_none() {
            Arrived::Whole(Payload(self.gathered))
        } else {
            Arrived::Partial(Resource::new(Reader { idle: Cell::new(Some(self)), reading: Cell::default() }))
        }
    }
}

/// A body as a script first meets it: its contents, or a handle for [`read`].
pub enum Arrived {
    Whole(Payload),
    Partial(Resource<Reader>),
}

impl ToJs for Arrived {
    fn to_js<'s>(self, scope: &mut Scope<'s, '_>) -> Result<Value<'s>> {
        match self {
            Self::Whole(payload) => payload.to_js(scope),
            Self::Partial(reader) => reader.to_js(scope),
        }
    }
}

pub struct Reader {
    idle: Cell<Option<Gatherer>>,
    reading: Cell<TaskId>,
}

/// `read(reader, whole, callback)` gives `(error, bytes, isLast)`: the next bytes, or all the rest.
pub fn read(call: &mut Call) -> Result<()> {
    let Resource::<Reader>(reader) = call.arg(0)?;
    let wanted = if call.arg(1)? { usize::MAX } else { 1 };
    let callback: Callback = call.arg(2)?;
    let mut gatherer = reader.idle.take().ok_or_else(|| Error::type_error("The body cannot be read now"))?;
    let (hold, owner) = (Agent::current().hold(), reader.clone());
    reader.reading.set(executor::spawn(async move {
        gatherer.gather(wanted).await;
        let bytes = std::mem::take(&mut gatherer.gathered);
        // What came before a failure is still delivered to a script that streams.
        let failure = gatherer.failure.clone().filter(|_| wanted > 1 || bytes.is_empty());
        let is_last = gatherer.source.is_none() && gatherer.failure.is_none();
        owner.idle.set(Some(gatherer));
        executor::emit(move |scope| {
            match failure.map_or_else(|| bind::Bytes(bytes).to_js(scope), Err) {
                Ok(bytes) => callback.run(scope, ((), bytes, is_last)),
                Err(error) => callback.run(scope, (error,)),
            }
            drop(hold);
        });
    }));
    Ok(())
}

/// Gives up the rest of a body. A read in progress may never call back.
pub fn cancel(call: &mut Call) -> Result<()> {
    let reader: Resource<Reader> = call.arg(0)?;
    executor::cancel(reader.reading.get());
    // A server discards the rest, which keeps the connection usable, and suits clients that write before they read.
    if let Some(mut gatherer) =
        reader.idle.take().filter(|gatherer| gatherer.limits.is_some() && gatherer.was_asked_for)
    {
        executor::spawn(async move {
            while gatherer.source.is_some() {
                gatherer.gathered.clear();
                gatherer.gather(1).await;
            }
        });
    }
    Ok(())
}
