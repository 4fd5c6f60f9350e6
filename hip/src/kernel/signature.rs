//! Compares a launch's arguments with what its kernel takes.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::code::{Declared, Parameter, Scalar};
use crate::{Error, Result};

/// One argument: its [`Parameter`], then its kind of number, then whether it may only be read.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Given(u32);

impl Given {
    /// For which any pointer will do.
    pub(super) const ADDRESS: Self = Self(Parameter::POINTER.to_bits());
    const IS_SHARED: u32 = 1 << 31;

    #[inline(always)]
    fn new<T: 'static>(shape: Parameter) -> Self {
        let scalar = Scalar::of::<T>().map_or(0, |scalar| scalar as u32 + 1);
        Self(shape.to_bits() | scalar << Parameter::BITS)
    }

    #[inline(always)]
    pub(super) fn value<T: 'static>() -> Self {
        const { assert!(size_of::<T>() < Parameter::POINTER.to_bits() as usize) };
        Self::new::<T>(Parameter::value(size_of::<T>() as u32))
    }

    #[inline(always)]
    pub(super) fn written<T: 'static>() -> Self {
        Self::new::<T>(Parameter::POINTER)
    }

    #[inline(always)]
    pub(super) fn read<T: 'static>() -> Self {
        Self(Self::written::<T>().0 | Self::IS_SHARED)
    }

    #[inline]
    pub(super) fn shape(self) -> Parameter {
        Parameter::from_bits(self.0)
    }

    fn scalar(self) -> Option<Scalar> {
        let number = (self.0 & !Self::IS_SHARED) >> Parameter::BITS;
        Scalar::ALL.get(number.checked_sub(1)? as usize).copied()
    }
}

/// A hash of a list of arguments. Where the list is written out, it is known at compile time.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Fingerprint(u64);

impl Fingerprint {
    #[inline(always)]
    pub(super) fn add(&mut self, given: Given) {
        let mixed = self.0.rotate_left(29) ^ (u64::from(given.0) + 1);
        self.0 = mixed.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    }
}

/// What is known of a kernel's parameters.
#[derive(Debug)]
pub(super) struct Signature {
    /// Unknown for a kernel whose code object we have not seen.
    shapes: Option<Arc<[Parameter]>>,
    /// Unknown without the source.
    declared: Option<Arc<[Declared]>>,
    /// Of the last list that passed, which need not be looked at again.
    accepted: AtomicU64,
}

impl Signature {
    pub(super) fn new(shapes: Option<Arc<[Parameter]>>, declared: Option<Arc<[Declared]>>) -> Self {
        // SPIR-V has no metadata.
        let shapes = shapes.or_else(|| declared.as_ref()?.iter().map(|it| it.shape).collect());
        let agrees = |declared: &Arc<[Declared]>| {
            let fits =
                |(it, shape): (&Declared, &Parameter)| it.shape.is_none_or(|it| it == *shape);
            shapes.as_ref().is_some_and(|shapes| {
                shapes.len() == declared.len() && declared.iter().zip(&**shapes).all(fits)
            })
        };
        Self {
            declared: declared.filter(agrees),
            shapes,
            accepted: AtomicU64::new(u64::MAX),
        }
    }

    #[inline]
    pub(super) fn has_accepted(&self, list: Fingerprint) -> bool {
        self.accepted.load(Ordering::Relaxed) == list.0
    }

    #[cold]
    pub(super) fn check(&self, kernel: &str, given: &[Given], list: Fingerprint) -> Result<()> {
        if let Some(reason) = self
            .shapes
            .as_ref()
            .and_then(|shapes| self.fault(kernel, shapes, given))
        {
            return Err(Error::invalid("launch", reason));
        }
        self.accepted.store(list.0, Ordering::Relaxed);
        Ok(())
    }

    fn fault(&self, kernel: &str, shapes: &[Parameter], given: &[Given]) -> Option<String> {
        let joined = |words: &mut dyn Iterator<Item = String>| Vec::from_iter(words).join(", ");
        let wanted = || match &self.declared {
            Some(declared) => joined(&mut declared.iter().map(|it| it.text.clone())),
            None => joined(&mut shapes.iter().map(Parameter::to_string)),
        };
        if shapes.len() != given.len() {
            return Some(format!(
                "{kernel} takes {} arguments ({}), but was given {} ({})",
                shapes.len(),
                wanted(),
                given.len(),
                joined(&mut given.iter().map(|it| it.shape().to_string()))
            ));
        }
        (shapes.iter().zip(given).enumerate()).find_map(|(index, (&shape, &given))| {
            let (number, declared) = (index + 1, self.declared.as_ref().map(|all| &all[index]));
            let Some(declared) = declared else {
                let given = Some(given.shape()).filter(|given| *given != shape)?;
                let list = wanted();
                return Some(format!(
                    "argument {number} of {kernel}({list}) takes {shape}, but was given {given}"
                ));
            };
            let fault = fault_of(declared, shape, given)?;
            Some(format!(
                "argument {number} of {kernel}, `{}`, {fault}",
                declared.text
            ))
        })
    }
}

fn fault_of(declared: &Declared, shape: Parameter, given: Given) -> Option<String> {
    if shape != given.shape() {
        return Some(format!("takes {shape}, but was given {}", given.shape()));
    }
    if let Some((scalar, (lane, _))) = given.scalar().zip(declared.lanes)
        && !declared.takes(scalar)
    {
        let what = if shape == Parameter::POINTER {
            "a buffer of "
        } else {
            ""
        };
        return Some(format!(
            "takes {what}{}, but was given {what}{}",
            lane.name(),
            scalar.name()
        ));
    }
    (declared.is_mutable && given.0 & Given::IS_SHARED != 0).then(|| {
        "may be written, but was given a shared borrow; pass `&mut`, or declare it `const`".into()
    })
}
