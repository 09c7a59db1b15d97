//! What happened in a session, in order, for `js/node/internal/http2/link.js`.

#[derive(Clone, Copy)]
pub enum Event {
    /// The length of a header block, and whether it ends the stream.
    Headers,
    /// The length of a header block, and the stream that it came on.
    Promise,
    /// The length of the bytes.
    Data,
    End,
    /// The code, and whether the peer sent it.
    Reset,
    /// The length of the payload, and the frame's type above its eight bits of flags.
    Control,
    /// How many bytes of the body are now in the output, and whether its end is.
    Sent,
    /// The code with which h2 ended the connection.
    Failed,
}

#[derive(Default)]
pub struct Report {
    /// Four numbers each: the event, its stream, and two details.
    pub events: Vec<u32>,
    pub text: Vec<u8>,
    pub bytes: Vec<u8>,
}

impl Report {
    pub fn add(&mut self, event: Event, id: u32, first: u32, second: u32) {
        self.events.extend([event as u32, id, first, second]);
    }

    pub fn add_bytes(&mut self, event: Event, id: u32, bytes: &[u8], detail: u32) {
        self.bytes.extend_from_slice(bytes);
        self.add(event, id, bytes.len() as u32, detail);
    }

    pub fn add_text(&mut self, event: Event, id: u32, detail: u32, write: impl FnOnce(&mut Vec<u8>)) {
        let start = self.text.len();
        write(&mut self.text);
        self.add(event, id, (self.text.len() - start) as u32, detail);
    }
}
