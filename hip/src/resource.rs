//! Things other than memory that queued work depends on.

use std::any::Any;
use std::fmt;
use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use crate::runtime::{self, lock};
use crate::stream::Queue;
use crate::{Device, Error, Result, Stream};

/// A shared value, such as a library's plan, that outlives the work which uses it.
///
/// Name it to each operation with [`Op::keep`](crate::Op::keep). When the last clone goes, the
/// streams that used it are waited for, and the value is dropped with its GPU as the current
/// device; while a graph is being captured, that is put off. In a forked child and during exit it is leaked instead.
pub struct Resource<R: Send + Sync + 'static>(Arc<Tracked<R>>);

struct Tracked<R: Send + Sync + 'static> {
    device: Device,
    /// The id of a stream that is in `users`, so that a run of work on one stream takes no lock.
    last_user: AtomicU64,
    users: Mutex<Vec<Arc<Queue>>>,
    value: ManuallyDrop<R>,
}

impl<R: Send + Sync> Resource<R> {
    /// Wraps a value that belongs to `device`.
    pub fn new(device: Device, value: R) -> Self {
        Self(Arc::new(Tracked {
            device,
            last_user: AtomicU64::new(0),
            users: Mutex::default(),
            value: ManuallyDrop::new(value),
        }))
    }

    /// The GPU that the value belongs to.
    pub fn device(&self) -> Device {
        self.0.device
    }

    /// Blocks until the work that has used it is done.
    pub(crate) fn wait_for_users(&self) -> Result<()> {
        runtime::ensure_callable()?;
        let users = lock(&self.0.users).clone();
        users.iter().try_for_each(|user| user.drain())
    }

    pub(crate) fn share(&self) -> Arc<dyn Any + Send + Sync> {
        self.0.clone()
    }

    #[inline]
    pub(crate) fn note_use(&self, stream: &Stream) -> Result<()> {
        if self.was_last_used_by(stream) {
            return Ok(());
        }
        self.note_other_user(stream)
    }

    #[inline]
    pub(crate) fn was_last_used_by(&self, stream: &Stream) -> bool {
        self.0.last_user.load(Ordering::Relaxed) == stream.id().get()
    }

    #[cold]
    fn note_other_user(&self, stream: &Stream) -> Result<()> {
        let (theirs, ours) = (self.device(), stream.device());
        if theirs != ours {
            let reason =
                format_args!("what was made for {theirs} cannot run on a stream of {ours}");
            return Err(Error::invalid("submit", reason));
        }
        stream.queue().add_to(&mut lock(&self.0.users));
        self.0.last_user.store(stream.id().get(), Ordering::Relaxed);
        Ok(())
    }
}

impl<R: Send + Sync> Drop for Tracked<R> {
    fn drop(&mut self) {
        // SAFETY: this is the value's last use.
        let value = unsafe { ManuallyDrop::take(&mut self.value) };
        let (device, users) = (self.device, std::mem::take(&mut self.users));
        runtime::release_draining(move || {
            for user in lock(&users).iter() {
                // If this fails, the device is lost and runs nothing more.
                let _ = user.drain();
            }
            let _current = device.enter();
            drop(value);
        });
    }
}

impl<R: Send + Sync> Clone for Resource<R> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<R: Send + Sync> Deref for Resource<R> {
    type Target = R;

    fn deref(&self) -> &R {
        &self.0.value
    }
}

impl<R: Send + Sync + fmt::Debug> fmt::Debug for Resource<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        R::fmt(self, f)
    }
}
