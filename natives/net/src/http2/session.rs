//! One connection. h2 gets its input a frame at a time, so that events keep the order of the wire.

use super::fields;
use super::frames::{self, HEAD_LENGTH, Head, PREFACE_LENGTH, Pipe};
use super::report::{Event, Report};
use super::streams::{Streams, context};
use bytes::{Bytes, BytesMut};
use h2::{Reason, client, server};
use std::collections::VecDeque;
use std::pin::{Pin, pin};
use std::task::Poll;
use std::time::Duration;

const MAX_WINDOW: u32 = u32::MAX >> 1;
const INITIAL_WINDOW_SIZE: u8 = 4;
const ENABLE_CONNECT_PROTOCOL: u8 = 8;
/// Frames that were under way when their stream was reset are ignored for this many streams, and for this long.
const REMEMBERED_RESETS: (usize, Duration) = (1000, Duration::from_secs(10));

pub struct Limits {
    pub window: u32,
    pub frame: u32,
    pub header_list: u32,
    pub header_table: u32,
    pub allows_connect_protocol: bool,
}

enum Connection {
    Client(client::Connection<Pipe, Bytes>, client::SendRequest<Bytes>),
    Accepting(server::Handshake<Pipe, Bytes>),
    Server(server::Connection<Pipe, Bytes>),
    Ended,
}

pub struct Session {
    connection: Connection,
    pub streams: Streams,
    pipe: Pipe,
    report: Report,
    /// Input that is not yet a whole frame.
    partial: BytesMut,
    preface_left: usize,
    max_frame: usize,
    is_in_header_block: bool,
    /// How much of the output has been looked at.
    scanned: usize,
    /// The payloads of SETTINGS frames that await their answer. `None` is the first, which h2 was built with.
    unacknowledged: VecDeque<Option<Vec<u8>>>,
    /// The size for the connection's window, until h2 has it.
    window: Option<u32>,
}

impl Session {
    /// The peer gets `settings` in place of h2's own frame, which cannot carry all of them.
    pub fn new(is_server: bool, settings: &[u8], limits: &Limits, streams_at_first: usize) -> Self {
        let max_frame = limits.frame.clamp(1 << 14, (1 << 24) - 1);
        macro_rules! configured {
            ($builder:expr) => {
                $builder
                    .initial_window_size(limits.window.min(MAX_WINDOW))
                    .max_frame_size(max_frame)
                    .max_header_list_size(limits.header_list)
                    .header_table_size(limits.header_table)
                    .max_concurrent_reset_streams(REMEMBERED_RESETS.0)
                    .reset_stream_duration(REMEMBERED_RESETS.1)
                    // JavaScript counts these, against `maxSessionInvalidFrames`.
                    .max_local_error_reset_streams(None)
            };
        }
        let pipe = Pipe::default();
        let connection = if is_server {
            let mut builder = server::Builder::new();
            if limits.allows_connect_protocol {
                builder.enable_connect_protocol();
            }
            Connection::Accepting(configured!(builder).handshake(pipe.clone()))
        } else {
            let mut builder = client::Builder::new();
            let handshake = configured!(builder).initial_max_send_streams(streams_at_first).handshake(pipe.clone());
            match pin!(handshake).poll(&mut context()) {
                Poll::Ready(Ok((sender, connection))) => Connection::Client(connection, sender),
                _ => Connection::Ended,
            }
        };
        let scanned = {
            let output = &mut pipe.0.borrow_mut().output;
            frames::write(output, frames::SETTINGS, 0, settings);
            output.len()
        };
        Self {
            connection,
            streams: Streams::default(),
            pipe,
            report: Report::default(),
            partial: BytesMut::new(),
            preface_left: if is_server { PREFACE_LENGTH } else { 0 },
            max_frame: max_frame as usize,
            is_in_header_block: false,
            scanned,
            unacknowledged: [None].into(),
            window: None,
        }
    }

    /// Takes input, and gives the events and the output since the last call.
    pub fn exchange(&mut self, mut input: &[u8]) -> (Report, Vec<u8>) {
        self.advance();
        if self.preface_left > 0 {
            let (preface, rest) = input.split_at(self.preface_left.min(input.len()));
            self.preface_left -= preface.len();
            self.feed(preface);
            input = rest;
        }
        let mut partial = std::mem::take(&mut self.partial);
        if partial.is_empty() {
            partial.extend_from_slice(self.receive_frames(input));
        } else {
            partial.extend_from_slice(input);
            let rest = self.receive_frames(&partial);
            if rest.len() < partial.len() {
                partial = rest.into();
            }
        }
        self.partial = partial;
        self.scanned = 0;
        (std::mem::take(&mut self.report), std::mem::take(&mut self.pipe.0.borrow_mut().output))
    }

    /// Gives what is left after the last whole frame.
    fn receive_frames<'a>(&mut self, mut input: &'a [u8]) -> &'a [u8] {
        while let Some(head) = Head::read(input) {
            if head.length > self.max_frame {
                self.fail(Reason::FRAME_SIZE_ERROR);
            }
            if matches!(self.connection, Connection::Ended) {
                return &[];
            }
            let Some((frame, rest)) = input.split_at_checked(HEAD_LENGTH + head.length) else { break };
            self.receive_frame(head, frame);
            input = rest;
        }
        input
    }

    fn receive_frame(&mut self, head: Head, frame: &[u8]) {
        let payload = &frame[HEAD_LENGTH..];
        let is_for_session = head.id == 0 && !self.is_in_header_block;
        let is_for_h2 = match head.kind {
            // h2 would close the connection with its last stream, which is JavaScript's to decide.
            frames::GOAWAY => !is_for_session || payload.len() < 8,
            frames::SETTINGS if is_for_session && head.has(frames::ACK) && payload.is_empty() => {
                if let Some(Some(settings)) = self.unacknowledged.pop_front() {
                    self.apply_settings(&settings, frame);
                    false
                } else {
                    true
                }
            }
            _ => true,
        };
        if is_for_h2 {
            self.feed(frame);
        }
        if matches!(self.connection, Connection::Ended) {
            return;
        }
        match head.kind {
            frames::DATA => self.streams.poll(head.id, &mut self.report),
            frames::HEADERS | frames::PUSH_PROMISE | frames::CONTINUATION => {
                self.is_in_header_block = !head.has(frames::END_HEADERS);
                if head.kind != frames::HEADERS {
                    self.streams.poll_promises(head.id, &mut self.report);
                }
                self.streams.poll(head.id, &mut self.report);
            }
            frames::RST_STREAM => self.report.add(Event::Reset, head.id, frames::code(payload), 1),
            frames::SETTINGS | frames::PING | frames::GOAWAY | frames::ALTSVC | frames::ORIGIN => {
                let detail = u32::from(head.kind) << 8 | u32::from(head.flags);
                self.report.add_bytes(Event::Control, head.id, payload, detail);
            }
            _ => {}
        }
    }

    /// h2 changes one setting at a time, so it learns of each only now that the peer has agreed.
    fn apply_settings(&mut self, settings: &[u8], acknowledgement: &[u8]) {
        if let Some(size) = frames::setting(settings, INITIAL_WINDOW_SIZE) {
            let changed = match &mut self.connection {
                Connection::Client(connection, _) => connection.set_initial_window_size(size.min(MAX_WINDOW)),
                Connection::Server(connection) => connection.set_initial_window_size(size.min(MAX_WINDOW)),
                _ => return,
            };
            if changed.is_ok() {
                self.feed(acknowledgement);
            }
        }
        if frames::setting(settings, ENABLE_CONNECT_PROTOCOL) == Some(1)
            && let Connection::Server(connection) = &mut self.connection
            && connection.enable_connect_protocol().is_ok()
        {
            self.feed(acknowledgement);
        }
    }

    fn feed(&mut self, bytes: &[u8]) {
        self.pipe.0.borrow_mut().input.extend_from_slice(bytes);
        self.advance();
    }

    fn fail(&mut self, reason: Reason) {
        if !matches!(std::mem::replace(&mut self.connection, Connection::Ended), Connection::Ended) {
            self.report.add(Event::Failed, 0, reason.into(), 0);
        }
    }

    /// Lets h2 read all that it has, and write all that flow control allows.
    fn advance(&mut self) {
        let outcome = self.poll();
        self.scan_output();
        if let Poll::Ready(error) = outcome {
            self.fail(error.and_then(|error| error.reason()).unwrap_or(Reason::PROTOCOL_ERROR));
        }
    }

    fn poll(&mut self) -> Poll<Option<h2::Error>> {
        let context = &mut context();
        loop {
            match &mut self.connection {
                Connection::Client(connection, _) => {
                    if let Some(size) = self.window.take() {
                        connection.set_target_window_size(size);
                    }
                    return Pin::new(connection).poll(context).map(Result::err);
                }
                Connection::Accepting(handshake) => match std::task::ready!(Pin::new(handshake).poll(context)) {
                    Ok(connection) => self.connection = Connection::Server(connection),
                    Err(error) => return Poll::Ready(Some(error)),
                },
                Connection::Server(connection) => {
                    if let Some(size) = self.window.take() {
                        connection.set_target_window_size(size);
                    }
                    match std::task::ready!(connection.poll_accept(context)) {
                        Some(Ok((request, responder))) => self.streams.accept(request, responder, &mut self.report),
                        ended => return Poll::Ready(ended.and_then(Result::err)),
                    }
                }
                Connection::Ended => return Poll::Pending,
            }
        }
    }

    fn scan_output(&mut self) {
        let output = &mut self.pipe.0.borrow_mut().output;
        while let Some(head) = Head::read(&output[self.scanned..]) {
            let end = self.scanned + HEAD_LENGTH + head.length;
            let Some(payload) = output.get(self.scanned + HEAD_LENGTH..end) else { break };
            let ends = head.has(frames::END_STREAM);
            match head.kind {
                frames::DATA => self.report.add(Event::Sent, head.id, head.length as u32, ends.into()),
                frames::HEADERS if ends => self.report.add(Event::Sent, head.id, 0, 1),
                frames::RST_STREAM => self.report.add(Event::Reset, head.id, frames::code(payload), 0),
                frames::SETTINGS if !head.has(frames::ACK) => {
                    output.drain(self.scanned..end);
                    continue;
                }
                _ => {}
            }
            self.scanned = end;
        }
    }

    /// Sends a frame that h2 has no call for, after all that can go now.
    pub fn send_frame(&mut self, kind: u8, id: u32, payload: &[u8]) {
        self.advance();
        if kind == frames::SETTINGS {
            self.unacknowledged.push_back(Some(payload.to_vec()));
        }
        let output = &mut self.pipe.0.borrow_mut().output;
        frames::write(output, kind, id, payload);
        self.scanned = output.len();
    }

    pub fn set_window(&mut self, size: u32) {
        self.window = Some(size.min(MAX_WINDOW));
    }

    pub fn request(&mut self, block: &[u8], ends: bool) -> Option<u32> {
        let Connection::Client(_, sender) = &self.connection else { return None };
        // Each sender may have only one request that waits for the peer's limit on streams.
        let (response, outgoing) = sender.clone().send_request(fields::parse_request(block)?, ends).ok()?;
        Some(self.streams.add_request(response, outgoing))
    }

    pub fn forget(&mut self, id: u32, code: Option<u32>) {
        if code.is_some() {
            // A reset discards what its stream has queued.
            self.advance();
        }
        self.streams.remove(id, code.map(Reason::from));
    }
}
