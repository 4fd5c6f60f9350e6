//! cuBLASLt's log, which here has a line for each product.

use std::fmt;
use std::fs::File;
use std::io::{self, Write};
use std::sync::Mutex;
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};

use crate::status::lock;

/// The level from which cuBLASLt logs the calls that launch kernels.
const TRACE: i32 = 2;

pub(super) static LEVEL: AtomicI32 = AtomicI32::new(0);
/// Standard output if there is none.
pub(super) static FILE: Mutex<Option<File>> = Mutex::new(None);

pub(super) fn trace(line: fmt::Arguments<'_>) {
    if LEVEL.load(Relaxed) >= TRACE {
        let _ = match &mut *lock(&FILE) {
            Some(file) => writeln!(file, "{line}"),
            None => writeln!(io::stdout(), "{line}"),
        };
    }
}
