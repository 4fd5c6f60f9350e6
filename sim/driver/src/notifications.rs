//! KFD's stream of events for monitors. A listener writes a mask to its file, and reads lines.

use std::io::{Read, Write};
use std::os::fd::{IntoRawFd, RawFd};
use std::os::unix::net::UnixStream;
use std::sync::Mutex;

use crate::os::{Result, unpoisoned};
use crate::topology::Gpu;

#[derive(Debug)]
struct Listener {
    gpu: Gpu,
    mask: u64,
    socket: UnixStream,
}

#[derive(Debug, Default)]
pub(crate) struct Notifications(Mutex<Vec<Listener>>);

impl Notifications {
    /// A new file for a GPU's events, which the caller owns.
    pub(crate) fn listen(&self, gpu: Gpu) -> Result<RawFd> {
        let (socket, theirs) = UnixStream::pair()?;
        socket.set_nonblocking(true)?;
        theirs.set_nonblocking(true)?;
        let mut listeners = unpoisoned(self.0.lock());
        listeners.retain_mut(Listener::catch_up);
        listeners.push(Listener {
            gpu,
            mask: 0,
            socket,
        });
        Ok(theirs.into_raw_fd())
    }

    /// Tells those who listen for this kind of event, which is counted from 1.
    pub(crate) fn raise(&self, gpu: Gpu, kind: u32, message: &str) {
        let bit = 1u64.checked_shl(kind.wrapping_sub(1)).unwrap_or(0);
        let mut listeners = unpoisoned(self.0.lock());
        listeners.retain_mut(Listener::catch_up);
        for listener in listeners.iter_mut() {
            if listener.gpu == gpu && listener.mask & bit != 0 {
                // KFD too drops an event that finds the queue full.
                let _ = (listener.socket).write_all(format!("{kind:x} {message}\n").as_bytes());
            }
        }
    }
}

impl Listener {
    /// Takes the latest mask, and tells whether the file is still open.
    fn catch_up(&mut self) -> bool {
        let mut mask = [0; 8];
        loop {
            match self.socket.read_exact(&mut mask) {
                Ok(()) => self.mask = u64::from_ne_bytes(mask),
                Err(error) => return error.kind() == std::io::ErrorKind::WouldBlock,
            }
        }
    }
}
