//! A WebSocket that one thread reads while others write.

use parking_lot::Mutex;
use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::Arc;
use tungstenite::protocol::Role;
use tungstenite::{Message, WebSocket};

/// The reader writes too, in answer to a ping or a close. So each write is whole, under one lock.
#[derive(Clone)]
struct Stream(Arc<(TcpStream, Mutex<()>)>);

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            match (&self.0.0).read(buffer) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                outcome => return outcome,
            }
        }
    }
}

impl Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let _turn = self.0.1.lock();
        (&self.0.0).write_all(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub struct Reader(WebSocket<Stream>);

/// Nothing is queued, so what an agent has said is on its way even if the process ends next. `None` once closed.
pub struct Writer(Mutex<Option<WebSocket<Stream>>>);

/// For a stream whose handshake is done. `unread` came with that.
pub fn split(stream: TcpStream, unread: Vec<u8>) -> (Reader, Writer) {
    let stream = Stream(Arc::new((stream, Mutex::new(()))));
    let writer = WebSocket::from_raw_socket(stream.clone(), Role::Server, None);
    (Reader(WebSocket::from_partially_read(stream, unread, Role::Server, None)), Writer(Mutex::new(Some(writer))))
}

impl Reader {
    /// `None` once the connection has ended.
    pub fn next_text(&mut self) -> Option<String> {
        loop {
            if let Message::Text(text) = self.0.read().ok()? {
                return Some(text.to_string());
            }
        }
    }
}

impl Writer {
    /// A peer that has stopped reading is cut off.
    pub fn send(&self, text: String) {
        let has_failed = self.0.lock().as_mut().is_some_and(|socket| socket.send(Message::text(text)).is_err());
        if has_failed {
            self.close();
        }
    }

    pub fn close(&self) {
        if let Some(mut socket) = self.0.lock().take() {
            if socket.get_ref().0.0.set_nonblocking(true).is_ok() {
                _ = socket.close(None);
            }
            _ = socket.get_ref().0.0.shutdown(Shutdown::Both);
        }
    }
}
