//! h2's handles for the streams of one session. Sending gives `None` if h2 refuses.

use super::fields;
use super::report::{Event, Report};
use bytes::Bytes;
use h2::client::{PushPromises, PushedResponseFuture, ResponseFuture};
use h2::server::{SendPushedResponse, SendResponse};
use h2::{Reason, RecvStream, SendStream};
use hyper::Request;
use rustc_hash::FxHashMap;
use std::pin::Pin;
use std::task::{Context, Poll, Waker};

/// Nothing needs waking: a stream is polled after each frame that names it.
pub fn context() -> Context<'static> {
    Context::from_waker(Waker::noop())
}

#[derive(Default)]
enum Incoming {
    Response(ResponseFuture),
    PushedResponse(PushedResponseFuture),
    Body(RecvStream),
    /// Kept, so that the window can still be released.
    Ended(RecvStream),
    #[default]
    Nothing,
}

#[derive(Default)]
struct Stream {
    incoming: Incoming,
    promises: Option<PushPromises>,
    responder: Option<SendResponse<Bytes>>,
    push_responder: Option<SendPushedResponse<Bytes>>,
    outgoing: Option<SendStream<Bytes>>,
}

#[derive(Default)]
pub struct Streams(FxHashMap<u32, Stream>);

impl Streams {
    pub fn add_request(&mut self, mut response: ResponseFuture, outgoing: SendStream<Bytes>) -> u32 {
        let (id, promises) = (response.stream_id().as_u32(), Some(response.push_promises()));
        let incoming = Incoming::Response(response);
        self.0.insert(id, Stream { incoming, promises, outgoing: Some(outgoing), ..Stream::default() });
        id
    }

    pub fn accept(&mut self, request: Request<RecvStream>, responder: SendResponse<Bytes>, report: &mut Report) {
        let (id, (head, body)) = (responder.stream_id().as_u32(), request.into_parts());
        report.add_text(Event::Headers, id, body.is_end_stream().into(), |text| fields::write_request(text, &head));
        self.0.insert(id, Stream { incoming: Incoming::Body(body), responder: Some(responder), ..Stream::default() });
    }

    pub fn poll_promises(&mut self, parent: u32, report: &mut Report) -> Option<()> {
        loop {
            let promises = self.0.get_mut(&parent)?.promises.as_mut()?;
            let Poll::Ready(promise) = promises.poll_push_promise(&mut context()) else { return None };
            let (request, response) = promise?.ok()?.into_parts();
            let id = response.stream_id().as_u32();
            report.add_text(Event::Promise, id, parent, |text| fields::write_request(text, &request.into_parts().0));
            self.0.insert(id, Stream { incoming: Incoming::PushedResponse(response), ..Stream::default() });
        }
    }

    /// Reports what has arrived. Errors are left out, since the frame that resets the stream is reported.
    pub fn poll(&mut self, id: u32, report: &mut Report) {
        let Some(Stream { incoming, .. }) = self.0.get_mut(&id) else { return };
        let context = &mut context();
        let response = match incoming {
            Incoming::Response(response) => {
                while let Poll::Ready(Some(Ok(interim))) = response.poll_informational(context) {
                    let head = interim.into_parts().0;
                    report.add_text(Event::Headers, id, 0, |text| fields::write_response(text, &head));
                }
                Pin::new(response).poll(context)
            }
            Incoming::PushedResponse(response) => Pin::new(response).poll(context),
            _ => Poll::Pending,
        };
        if let Poll::Ready(Ok(response)) = response {
            let (head, body) = response.into_parts();
            let ends = body.is_end_stream().into();
            report.add_text(Event::Headers, id, ends, |text| fields::write_response(text, &head));
            *incoming = Incoming::Body(body);
        }
        let Incoming::Body(body) = incoming else { return };
        loop {
            match body.poll_data(context) {
                Poll::Ready(Some(Ok(data))) if data.is_empty() => {}
                Poll::Ready(Some(Ok(data))) => report.add_bytes(Event::Data, id, &data, 0),
                Poll::Ready(None) => break,
                _ => return,
            }
        }
        let Poll::Ready(Ok(trailers)) = body.poll_trailers(context) else { return };
        if let Some(trailers) = trailers {
            report.add_text(Event::Headers, id, 1, |text| fields::write(text, &trailers));
        }
        report.add(Event::End, id, 0, 0);
        if let Incoming::Body(body) = std::mem::take(incoming) {
            *incoming = Incoming::Ended(body);
        }
    }

    pub fn push(&mut self, parent: u32, block: &[u8]) -> Option<u32> {
        let responder = self.0.get_mut(&parent)?.responder.as_mut()?;
        let pushed = responder.push_request(fields::parse_request(block)?).ok()?;
        let id = pushed.stream_id().as_u32();
        self.0.insert(id, Stream { push_responder: Some(pushed), ..Stream::default() });
        Some(id)
    }

    /// Sends a response, an interim one or, once the body has begun, trailers.
    pub fn send_headers(&mut self, id: u32, block: &[u8], ends: bool) -> Option<()> {
        let stream = self.0.get_mut(&id)?;
        if let Some(outgoing) = &mut stream.outgoing {
            return outgoing.send_trailers(fields::parse(block, |_, _| None)?).ok();
        }
        let response = fields::parse_response(block)?;
        if response.status().is_informational() {
            return stream.responder.as_mut()?.send_informational(response).ok();
        }
        let outgoing = match &mut stream.responder {
            Some(responder) => responder.send_response(response, ends),
            None => stream.push_responder.as_mut()?.send_response(response, ends),
        };
        stream.outgoing = Some(outgoing.ok()?);
        Some(())
    }

    pub fn send_data(&mut self, id: u32, data: Vec<u8>, ends: bool) -> Option<()> {
        self.0.get_mut(&id)?.outgoing.as_mut()?.send_data(data.into(), ends).ok()
    }

    pub fn release(&mut self, id: u32, count: usize) {
        if let Some(Stream { incoming: Incoming::Body(body) | Incoming::Ended(body), .. }) = self.0.get_mut(&id) {
            // It fails only for a stream whose window h2 has already taken back.
            let _ = body.flow_control().release_capacity(count);
        }
    }

    /// h2 cancels a stream that is dropped while it is open.
    pub fn remove(&mut self, id: u32, reason: Option<Reason>) {
        let (Some(stream), Some(reason)) = (self.0.remove(&id), reason) else { return };
        match stream {
            Stream { outgoing: Some(mut outgoing), .. } => outgoing.send_reset(reason),
            Stream { responder: Some(mut responder), .. } => responder.send_reset(reason),
            Stream { push_responder: Some(mut responder), .. } => responder.send_reset(reason),
            _ => {}
        }
    }
}
