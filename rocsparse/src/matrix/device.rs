//! The checks of indices that are on the GPU. They look at a copy, so it does not matter who writes
//! the originals meanwhile.
//!
//! rocSPARSE's own would pass offsets that do not start at zero, and coordinates whose rows fall or
//! that are repeated.

use hip::library::Kernels;
use hip::{Buffer, Grid, Slice, Stream};

use super::{Index, Kind, Stored, check};
use crate::{Error, Result};

static KERNELS: Kernels = Kernels::new(concat!(
    include_str!("../search.hip"),
    include_str!("device.hip")
));

/// Indices of any type that have not been checked.
#[derive(Clone, Copy)]
pub(crate) struct Given<'a> {
    pub(crate) bytes: Slice<'a, u8>,
    /// That of each, which is 2, 4 or 8. They are aligned to it.
    pub(crate) size: usize,
    pub(crate) is_signed: bool,
    /// The number of the first row or column.
    pub(crate) base: i64,
}

impl<'a> Given<'a> {
    pub(crate) fn of<I: Index>(indices: Slice<'a, I>) -> Self {
        Self {
            bytes: indices.as_bytes(),
            size: size_of::<I>(),
            is_signed: I::IS_SIGNED,
            base: 0,
        }
    }

    pub(crate) fn len(self) -> usize {
        self.bytes.len() / self.size
    }

    /// A copy that counts from zero, in which those at even and at odd places are below their `ends`,
    /// or are -1 if it `may_pad`.
    pub(crate) fn below<S: Stored>(
        self,
        (operation, stream): (&'static str, &Stream),
        name: &str,
        ends: [usize; 2],
        may_pad: bool,
    ) -> Result<Buffer<S>> {
        let mut copy = stream.alloc::<S>(self.len())?;
        if copy.is_empty() {
            return Ok(copy);
        }
        let mut stray = stream.filled(1, u64::MAX)?;
        let mut launch = KERNELS
            .get(stream.device(), "copy_in_range", &[S::NAME])?
            .on(stream);
        launch.arg(self.bytes).arg(self.size).arg(self.is_signed);
        launch
            .arg(self.len())
            .arg(self.base)
            .arg(ends[0])
            .arg(ends[1]);
        launch.arg(may_pad).arg(&mut copy).arg(&mut stray);
        // SAFETY: both have this length.
        unsafe { launch.launch(Grid::strided(self.len()))? };
        let at = match stray.to_vec()?[0] {
            u64::MAX => return Ok(copy),
            at => at as usize,
        };
        let bytes = stream.download(self.bytes.slice(at * self.size..(at + 1) * self.size)?)?;
        let is_negative = self.is_signed && bytes[self.size - 1] >= 0x80;
        let index = (bytes.iter().rev()).fold(-i128::from(is_negative), |high, &low| {
            high << 8 | i128::from(low)
        });
        let base = i128::from(self.base);
        Err(check::outside(
            operation,
            name,
            at,
            index,
            base..base + ends[at % 2] as i128,
        ))
    }
}

/// Indices that are in range, with offsets that are right. They may be out of order or repeated.
pub(crate) struct InRange<S: Stored> {
    pub(crate) indices: [Buffer<S>; 2],
    pub(crate) is_rising: bool,
    pub(crate) kind: Kind,
    pub(crate) blocks: [usize; 2],
}

impl<S: Stored> InRange<S> {
    /// For a matrix of `m` by `n` blocks, which fit `S`, in a format without padding.
    pub(crate) fn new(
        at @ (operation, stream): (&'static str, &Stream),
        kind: Kind,
        blocks @ [m, n]: [usize; 2],
        [major, minor]: [Given<'_>; 2],
    ) -> Result<Self> {
        let (count, device) = (minor.len(), stream.device());
        let (name, [lines, line_len]) = match kind {
            Kind::Csc => ("rows", [n, m]),
            _ => ("columns", blocks),
        };
        let indices: [Buffer<S>; 2] = match kind {
            Kind::Coo => {
                S::ensure_size(operation, "entries", major.len())?;
                Error::ensure_len(operation, name, count, major.len())?;
                [
                    major.below(at, "rows", [m; 2], false)?,
                    minor.below(at, name, [n; 2], false)?,
                ]
            }
            Kind::CooPairs => {
                S::ensure_size(operation, "indices", count)?;
                [stream.alloc(0)?, minor.below(at, "pairs", blocks, false)?]
            }
            _ => {
                Error::ensure_len(operation, "offsets", major.len(), lines + 1)?;
                S::ensure_entries(operation, name, count)?;
                let minor = minor.below(at, name, [line_len; 2], false)?;
                [major.below(at, "offsets", [count + 1; 2], false)?, minor]
            }
        };
        let (mut faults, [major, minor]) = (stream.zeros::<i32>(2)?, &indices);
        let coordinates = || KERNELS.get(device, "check_coordinates", &[S::NAME]);
        let mut launch = match kind {
            Kind::Coo | Kind::CooPairs => coordinates()?.on(stream),
            _ => KERNELS
                .get(device, "check_compressed", &[S::NAME])?
                .on(stream),
        };
        match kind {
            Kind::Coo => launch.arg(major).arg(minor).arg(1usize).arg(count),
            Kind::CooPairs => (launch.arg(minor).arg(minor.slice(count.min(1)..)?))
                .arg(2usize)
                .arg(count / 2),
            _ => launch.arg(major).arg(lines).arg(minor).arg(count),
        };
        // SAFETY: these are their lengths, and no index serves as a place.
        unsafe {
            launch
                .arg(&mut faults)
                .launch(Grid::strided(count.max(major.len()).max(1)))?
        };
        let faults = faults.to_vec()?;
        if faults[0] != 0 {
            check::offsets(operation, &major.to_vec()?, count)?;
        }
        Ok(Self {
            indices,
            is_rising: faults[1] == 0,
            kind,
            blocks,
        })
    }

    /// Refuses them unless they rise. Only then are they downloaded, to name the fault.
    pub(crate) fn rising(self, operation: &'static str) -> Result<[Buffer<S>; 2]> {
        if !self.is_rising {
            let (major, minor) = (self.indices[0].to_vec()?, self.indices[1].to_vec()?);
            check::of_kind::<S>(operation, self.kind, self.blocks, &major, &minor)?;
        }
        Ok(self.indices)
    }
}

/// Checks the indices of a vector of `len` elements, as the places on a diagonal.
pub(crate) fn rising<S: Stored>(
    at @ (operation, stream): (&'static str, &Stream),
    indices: Given<'_>,
    len: usize,
) -> Result<Buffer<S>> {
    S::ensure_size(operation, "elements", len)?;
    let indices = indices.below::<S>(at, "indices", [len; 2], false)?;
    let mut faults = stream.zeros::<i32>(2)?;
    let mut launch = KERNELS
        .get(stream.device(), "check_coordinates", &[S::NAME])?
        .on(stream);
    launch
        .arg(&indices)
        .arg(&indices)
        .arg(1usize)
        .arg(indices.len());
    // SAFETY: these are their lengths, and no index serves as a place.
    unsafe {
        launch
            .arg(&mut faults)
            .launch(Grid::strided(indices.len().max(1)))?
    };
    if faults.to_vec()?[1] != 0 {
        check::rising::<S>(operation, &indices.to_vec()?, len)?;
    }
    Ok(indices)
}
