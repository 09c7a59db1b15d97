//! Where the bytes of a body that is being received come from.

use crate::codec::Receiver;
use crate::failure::from_http;
use heddle_runtime::bind::{Error, Result};
use hyper::body::{Body, Bytes, Frame, Incoming, SizeHint};
use std::pin::Pin;
use std::task::{Context, Poll};

pub enum Source {
    Empty,
    Http1(Receiver),
    Hyper(Incoming),
    Other(Pin<Box<dyn Body<Data = Bytes, Error = Error>>>),
}

impl From<Incoming> for Source {
    fn from(body: Incoming) -> Self {
        Self::Hyper(body)
    }
}

impl Body for Source {
    type Data = Bytes;
    type Error = Error;

    fn poll_frame(self: Pin<&mut Self>, context: &mut Context) -> Poll<Option<Result<Frame<Bytes>>>> {
        match self.get_mut() {
            Self::Empty => Poll::Ready(None),
            Self::Http1(body) => Pin::new(body).poll_frame(context),
            Self::Hyper(body) => Pin::new(body).poll_frame(context).map_err(|error| from_http(&error, "read the body")),
            Self::Other(body) => body.as_mut().poll_frame(context),
        }
    }

    fn is_end_stream(&self) -> bool {
        match self {
            Self::Empty => true,
            Self::Http1(body) => body.is_end_stream(),
            Self::Hyper(body) => body.is_end_stream(),
            Self::Other(body) => body.is_end_stream(),
        }
    }

    fn size_hint(&self) -> SizeHint {
        match self {
            Self::Empty => SizeHint::with_exact(0),
            Self::Http1(body) => body.size_hint(),
            Self::Hyper(body) => body.size_hint(),
            Self::Other(body) => body.size_hint(),
        }
    }
}
