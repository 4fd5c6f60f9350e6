//! What chooses a generator's sequence. Each change restarts it.

use hip::library::Handle;
use rocrand_sys::uint4;

use super::raw::Raw;
use crate::{Algorithm, Error, ErrorKind, Generator, Ordering, Result, sobol};

/// What has been set, so that a new C generator can be given the same.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Settings {
    seed: Option<Seed>,
    offset: Option<u64>,
    ordering: Option<Ordering>,
    pub(super) dimensions: Option<u32>,
}

#[derive(Clone, Copy, Debug)]
enum Seed {
    Number(u64),
    Words([u32; 4]),
}

impl Settings {
    /// rocRAND only notes these, and restarts when it is next initialised.
    pub(super) fn apply(self, handle: &Handle<Raw>) -> Result<()> {
        let locked = handle.lock()?;
        let raw = locked.raw;
        // SAFETY: the generator is live and locked, and the rest are plain values.
        unsafe {
            // First, since it is the one that rocRAND may refuse.
            if let Some(ordering) = self.ordering {
                call!(rocrand_set_ordering(raw, ordering.raw()))?;
            }
            match self.seed {
                Some(Seed::Number(seed)) => call!(rocrand_set_seed(raw, seed))?,
                Some(Seed::Words([x, y, z, w])) => {
                    call!(rocrand_set_seed_uint4(raw, uint4 { x, y, z, w }))?
                }
                None => {}
            }
            if let Some(offset) = self.offset {
                call!(rocrand_set_offset(raw, offset))?;
            }
            if let Some(dimensions) = self.dimensions {
                call!(rocrand_set_quasi_random_generator_dimensions(
                    raw, dimensions
                ))?;
            }
        }
        Ok(())
    }
}

impl Generator {
    /// Restarts a pseudo-random generator with this seed, at the offset that was last set.
    #[doc(alias = "rocrand_set_seed")]
    pub fn set_seed(&self, seed: u64) -> Result<()> {
        self.ensure_has("set_seed", !self.algorithm.is_quasi_random(), "seed")?;
        self.change(|settings| settings.seed = Some(Seed::Number(seed)))
    }

    /// As [`set_seed`](Self::set_seed), with the four words of [`Lfsr113`](Algorithm::Lfsr113).
    #[doc(alias = "rocrand_set_seed_uint4")]
    pub fn set_seed_words(&self, words: [u32; 4]) -> Result<()> {
        self.ensure_has(
            "set_seed_words",
            self.algorithm == Algorithm::Lfsr113,
            "seed of four words",
        )?;
        self.change(|settings| settings.seed = Some(Seed::Words(words)))
    }

    /// Restarts it this far into its sequence, in words of the algorithm's own size, or in points
    /// for a quasi-random one.
    ///
    /// # Errors
    ///
    /// For the Mersenne Twisters, and past 32 bits for a quasi-random generator.
    #[doc(alias = "rocrand_set_offset")]
    pub fn set_offset(&self, offset: u64) -> Result<()> {
        self.ensure_has("set_offset", self.algorithm.has_offset(), "offset")?;
        if self.algorithm.is_quasi_random() && u32::try_from(offset).is_err() {
            let reason =
                format_args!("rocRAND would cut a quasi-random offset of {offset} to 32 bits");
            return Err(Error::invalid("set_offset", reason));
        }
        self.change(|settings| settings.offset = Some(offset))
    }

    /// How far it has come, for a checkpoint: a generator with the same settings and
    /// [this offset](Self::set_offset) goes on with the same numbers. It does not wait.
    ///
    /// # Errors
    ///
    /// For the Mersenne Twisters. [`ErrorKind::InvalidState`], until a setting restarts it, after
    /// [`with_raw`](Self::with_raw) or a captured draw, whose words are not counted. So it is if an
    /// algorithm with its [state on the GPU](Algorithm::can_be_captured) has drawn anything but
    /// `u32`s and uniform `f32`s, since no offset leads to that state. Philox and Threefry always
    /// have one.
    pub fn offset(&self) -> Result<u64> {
        self.ensure_has("offset", self.algorithm.has_offset(), "offset")?;
        let state = self.lock()?;
        if !state.is_position_known {
            let reason = format_args!(
                "no offset is known that leads to this state of {:?}",
                self.algorithm
            );
            return Err(Error::refused("offset", ErrorKind::InvalidState, reason));
        }
        Ok(state.position)
    }

    /// Restarts a pseudo-random generator with this ordering. Not every algorithm has each.
    #[doc(alias = "rocrand_set_ordering")]
    pub fn set_ordering(&self, ordering: Ordering) -> Result<()> {
        match self.change(|settings| settings.ordering = Some(ordering)) {
            Err(error) if error.kind() == ErrorKind::InvalidArgument => {
                self.ensure_has("set_ordering", false, &format!("{ordering:?} ordering"))
            }
            outcome => outcome,
        }
    }

    /// Restarts a quasi-random generator with points of this many coordinates. It starts with one.
    ///
    /// A buffer then gets whole points: all their first coordinates, then all their second ones.
    #[doc(alias = "rocrand_set_quasi_random_generator_dimensions")]
    pub fn set_dimensions(&self, dimensions: usize) -> Result<()> {
        self.ensure_has(
            "set_dimensions",
            self.algorithm.is_quasi_random(),
            "dimensions",
        )?;
        if !(1..=sobol::MAX_DIMENSIONS).contains(&dimensions) {
            let reason = format_args!("{dimensions} is not from 1 to {}", sobol::MAX_DIMENSIONS);
            return Err(Error::invalid("set_dimensions", reason));
        }
        self.change(|settings| settings.dimensions = Some(dimensions as u32))
    }

    pub(crate) fn ensure_has(&self, operation: &'static str, has: bool, what: &str) -> Result<()> {
        if !has {
            let reason = format_args!("{:?} has no {what}", self.algorithm);
            return Err(Error::refused(operation, ErrorKind::NotSupported, reason));
        }
        Ok(())
    }

    fn change(&self, edit: impl FnOnce(&mut Settings)) -> Result<()> {
        let mut state = self.lock()?;
        let mut settings = state.settings;
        edit(&mut settings);
        settings.apply(&state.handle)?;
        (state.settings, state.is_ready) = (settings, false);
        (state.position, state.is_position_known) = (settings.offset.unwrap_or(0), true);
        Ok(())
    }
}
