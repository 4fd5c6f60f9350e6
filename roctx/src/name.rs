//! Turns any text into a C string, in a buffer that the thread keeps.

use std::cell::Cell;
use std::ffi::c_char;
use std::fmt::{Display, Write};

thread_local!(static SPARE: Cell<String> = const { Cell::new(String::new()) });

/// Lends `name` to `call`. A NUL, at which C would stop, becomes the two characters `\0`.
pub(crate) fn with_c_string<R>(name: &dyn Display, call: impl FnOnce(*const c_char) -> R) -> R {
    // Taken and not borrowed, since formatting may set a mark of its own. A thread that is ending
    // has no buffer.
    let mut text = SPARE.try_with(Cell::take).unwrap_or_default();
    text.clear();
    // A name that fails to format keeps what it wrote.
    let _ = write!(text, "{name}");
    if text.contains('\0') {
        text = text.replace('\0', r"\0");
    }
    text.push('\0');
    let outcome = call(text.as_ptr().cast());
    let _ = SPARE.try_with(|spare| spare.set(text));
    outcome
}
