//! A module's global variables.
//!
//! Any kernel of a module may touch any of its globals, and no launch says so. While the host has
//! a global, all of them therefore count as one allocation that each launch writes. At other times
//! launches are not ordered by them, so a constant table costs no overlap.

use std::fmt;
use std::ops::{Range, RangeBounds};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, Weak};

use crate::call::{Handle, c_string};
use crate::memory::{Allocation, Backing, Order, Storage};
use crate::runtime::{self, lock};
use crate::{Error, Module, Op, Pod, Result, Slice, SliceMut, Stream};

/// A `__device__` or `__constant__` variable of a [`Module`], as an array with one owner.
///
/// It is an operand like a [`Buffer`](crate::Buffer). While it lives, each launch of the module's
/// kernels is ordered as if it wrote the variable, which on another stream than its home costs a
/// fence. Dropping the module's last one waits for its home stream, and ends that.
pub struct Global<T> {
    allocation: Arc<Allocation>,
    address: Handle<T>,
    len: usize,
    _claim: Arc<Range<usize>>,
}

/// Which of a module's globals the host has.
#[derive(Default)]
pub(super) struct Globals {
    /// Spares launches the lock in a module whose globals nobody asks for.
    were_taken: AtomicBool,
    taken: Mutex<Taken>,
    /// Each graph whose launches are not ordered by the globals has a share in this.
    unordered_graphs: Arc<()>,
}

#[derive(Default)]
struct Taken {
    allocation: Weak<Allocation>,
    /// Addresses and not names, since one variable can have several.
    claims: Vec<Weak<Range<usize>>>,
}

impl Globals {
    /// What a launch must count as written, if anything.
    #[inline]
    pub(super) fn allocation(&self) -> Result<Option<Arc<Allocation>>> {
        if !self.were_taken() {
            return Ok(None);
        }
        self.taken_allocation()
    }

    #[inline]
    pub(super) fn were_taken(&self) -> bool {
        self.were_taken.load(Ordering::Acquire)
    }

    #[cold]
    fn taken_allocation(&self) -> Result<Option<Arc<Allocation>>> {
        crate::ensure_callable()?;
        Ok(lock(&self.taken).allocation.upgrade())
    }

    /// Notes a launch for which there was no [`allocation`](Self::allocation).
    #[inline]
    pub(super) fn note_unordered(&self, op: &Op<'_>) {
        if let Some(capture) = op.capture() {
            capture.holdings().own(self.unordered_graphs.clone());
        }
    }
}

#[derive(Debug)]
struct InModule(Module);

impl Backing for InModule {
    fn release(self: Box<Self>, order: Order) {
        if let Order::Home(home) = order {
            // Later launches no longer wait for it. If this fails, the device is lost.
            let _ = home.queue().drain();
        }
        drop(self.0);
    }
}

impl Module {
    /// The global variable with this symbol or name expression, as elements of `T`.
    ///
    /// A module's globals share a home. The first to be taken waits for the module's queued
    /// kernels and makes it `stream`, until all have been dropped.
    ///
    /// # Errors
    ///
    /// If there is no such variable, its bytes do not divide into aligned `T`s, or it is already
    /// taken. Also if a graph holds a launch from a time when none was: take it before the capture.
    #[doc(alias = "hipModuleGetGlobal")]
    pub fn global<T: Pod>(&self, stream: &Stream, name: &str) -> Result<Global<T>> {
        let symbol = self.symbol("global", name)?;
        let missing =
            || Error::invalid("global", format_args!("the module has no global {name:?}"));
        // HIP takes a kernel's descriptor for a variable, and then aborts.
        if symbol.as_bytes().ends_with(b".kd") {
            return Err(missing());
        }
        // HIP 6.0 aborts when it unloads a module in which it has found one address by two names.
        let image = self.listed_image().filter(|_| runtime::is_before(6, 4));
        let (symbol, own_bytes) =
            match image.and_then(|it| it.variable_under(symbol.to_str().ok()?)) {
                Some((name, bytes)) => (c_string("global", "the name", name)?, Some(bytes)),
                None => (symbol, None),
            };
        let _current = self.device().enter()?;
        let (mut address, mut bytes) = (std::ptr::null_mut(), 0);
        let module = self.as_raw();
        // SAFETY: the module is loaded on the current device, and HIP writes an address and a size.
        unsafe {
            call!(hipModuleGetGlobal(
                &raw mut address,
                &raw mut bytes,
                module,
                symbol.as_ptr()
            ))
        }
        .map_err(|error| match error.status() {
            Some(hip_sys::hipError_t::hipErrorNotFound) => missing(),
            _ => error,
        })?;
        let bytes = own_bytes.map_or(bytes, |own| own.min(bytes));

        let mut taken = lock(&self.0.globals.taken);
        taken.claims.retain(|claim| claim.strong_count() > 0);
        let claim = Arc::new(address.addr()..address.addr() + bytes);
        let mut others = taken.claims.iter().filter_map(Weak::upgrade);
        if others.any(|other| other.start < claim.end && claim.start < other.end) {
            let reason = format_args!("{name:?} is already taken; it has one owner at a time");
            return Err(Error::not_now("global", reason));
        }
        let allocation = self.allocation_of_globals(&mut taken, stream)?;
        // SAFETY: the allocation stands for all of the module's globals, and nobody has this one.
        let whole = unsafe { Slice::<u8>::new(&allocation, address.cast(), bytes) };
        let len = whole.cast::<T>().map(|elements| elements.len());
        taken.claims.push(Arc::downgrade(&claim));
        drop(taken);
        Ok(Global {
            len: len?,
            allocation,
            address: Handle(address.cast()),
            _claim: claim,
        })
    }

    fn allocation_of_globals(&self, taken: &mut Taken, home: &Stream) -> Result<Arc<Allocation>> {
        self.0.note_use(home)?;
        if let Some(allocation) = taken.allocation.upgrade() {
            return Ok(allocation);
        }
        let globals = &self.0.globals;
        if Arc::strong_count(&globals.unordered_graphs) > 1 {
            let reason =
                "a graph launches this module's kernels; take the global before the capture";
            return Err(Error::not_now("global", reason));
        }
        globals.were_taken.store(true, Ordering::Release);
        self.0.wait_for_users()?;
        let storage = Storage::Other(Box::new(InModule(self.clone())));
        // SAFETY: the storage keeps the module loaded, and the earlier launches are done. Each
        // global has an address of its own.
        let allocation =
            unsafe { Allocation::new(std::ptr::null_mut(), Order::Home(home.clone()), storage) };
        taken.allocation = Arc::downgrade(&allocation);
        Ok(allocation)
    }
}

impl<T: Pod> Global<T> {
    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Borrows all of it for reading.
    pub fn as_slice(&self) -> Slice<'_, T> {
        // SAFETY: the variable has `len` aligned elements, and this is its one owner.
        unsafe { Slice::new(&self.allocation, self.address.0, self.len) }
    }

    /// Borrows all of it for writing.
    pub fn as_slice_mut(&mut self) -> SliceMut<'_, T> {
        // SAFETY: `&mut self` keeps out every other borrow.
        unsafe { SliceMut::new(self.as_slice()) }
    }

    /// Borrows a range for reading. A range that leaves the variable is an error.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<Slice<'_, T>> {
        self.as_slice().slice(range)
    }

    /// Borrows a range for writing. A range that leaves the variable is an error.
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> Result<SliceMut<'_, T>> {
        self.as_slice_mut().slice_mut(range)
    }

    /// Waits for the module's kernels and the other work on it, and copies it to the host.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        self.as_slice().to_vec()
    }

    /// Its device address, with no ordering.
    pub fn as_raw(&self) -> *mut T {
        self.address.0
    }
}

impl<'a, T: Pod> From<&'a Global<T>> for Slice<'a, T> {
    fn from(global: &'a Global<T>) -> Self {
        global.as_slice()
    }
}

impl<'a, T: Pod> From<&'a mut Global<T>> for SliceMut<'a, T> {
    fn from(global: &'a mut Global<T>) -> Self {
        global.as_slice_mut()
    }
}

impl<T: Pod> fmt::Debug for Global<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Global").field(&self.as_slice()).finish()
    }
}
