//! The untyped memory behind a buffer, and the stream on which it is ordered.

use std::ffi::c_void;

use super::cache::Block;
use crate::{Result, Stream, runtime};

#[derive(Debug)]
pub(crate) struct Allocation {
    home: Stream,
    /// `None` for an empty buffer.
    block: Option<Block>,
}

impl Allocation {
    pub(super) fn new(home: &Stream, bytes: usize) -> Result<Self> {
        runtime::ensure_callable()?;
        let block = match bytes {
            0 => None,
            _ => Some(home.device().cache().allocate(home, bytes)?),
        };
        let home = home.clone();
        Ok(Self { home, block })
    }

    pub(super) fn address(&self) -> *mut c_void {
        self.block
            .as_ref()
            .map_or(std::ptr::null_mut(), Block::address)
    }

    #[inline]
    pub(crate) fn home(&self) -> &Stream {
        &self.home
    }

    pub(super) fn move_to(&mut self, stream: &Stream) -> Result<()> {
        stream.wait_for(&self.home)?;
        self.home = stream.clone();
        Ok(())
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        if let Some(block) = self.block.take() {
            let home = self.home.clone();
            runtime::release(move || home.device().cache().recycle(&home, block));
        }
    }
}
