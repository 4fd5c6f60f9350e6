//! An error that arose where none could be returned, kept for the next call.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::driver::DriverError;
use crate::status::lock;

#[derive(Debug, Default)]
pub(crate) struct Failure {
    is_set: AtomicBool,
    first: Mutex<Option<(DriverError, Option<String>)>>,
}

impl Failure {
    pub(crate) fn set(&self, error: DriverError) {
        let mut first = lock(&self.first);
        first.get_or_insert_with(|| (error, error.cause()));
        self.is_set.store(true, Ordering::Relaxed);
    }

    /// Returns the error, once.
    #[inline]
    pub(crate) fn take(&self) -> Result<(), DriverError> {
        match self.is_set.load(Ordering::Relaxed) {
            true => self.take_first(),
            false => Ok(()),
        }
    }

    #[cold]
    fn take_first(&self) -> Result<(), DriverError> {
        let mut first = lock(&self.first);
        self.is_set.store(false, Ordering::Relaxed);
        match first.take() {
            Some((error, Some(cause))) => Err(DriverError::because(error.0, cause)),
            Some((error, None)) => Err(error),
            None => Ok(()),
        }
    }
}
