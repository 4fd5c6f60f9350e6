//! Products with a vector, after an analysis that balances the rows.

use std::marker::PhantomData;
use std::mem;
use std::sync::Arc;

use hip::Resource;
use hip::library::refuse_capture;
use rocblas::{Factor, Field, Vector, VectorMut};

use super::binned::Binned;
use super::warm::{Csrmv, Launched, Variant};
use crate::cures::adaptive::{self, Adaptive};
use crate::dense::check_vector;
use crate::descriptor::{Info, PLAIN, Properties};
use crate::matrix::{Pattern, Raw};
use crate::scalar::one;
use crate::{Csr, Result, Sparse, SparseView};

/// The analysis of a [`Csr`] matrix for a product that spreads long rows and gathers short ones. It
/// serves any values with those indices.
#[derive(Debug)]
pub struct SpmvPlan<T>(Method<T>);

#[derive(Debug)]
enum Method<T> {
    Adaptive(AdaptivePlan<T>),
    Binned(Binned),
}

impl<T: Field> SpmvPlan<T> {
    pub(super) fn binned(plan: Binned) -> Self {
        Self(Method::Binned(plan))
    }

    /// `y = alpha A x + beta y`, where `A` has the indices that were analysed.
    #[doc(alias = "csrmv")]
    #[inline]
    pub fn spmv<'a>(
        &self,
        alpha: impl Into<Factor<'a, T>>,
        a: impl Into<SparseView<'a, T>>,
        x: impl Into<Vector<'a, T>>,
        beta: impl Into<Factor<'a, T>>,
        y: impl Into<VectorMut<'a, T>>,
    ) -> Result<()> {
        match &self.0 {
            Method::Adaptive(plan) => plan.spmv(alpha, a, x, beta, y),
            Method::Binned(plan) => {
                plan.spmv([alpha.into(), beta.into()], a.into(), x.into(), y.into())
            }
        }
    }
}

#[derive(Debug)]
struct AdaptivePlan<T> {
    sparse: Sparse,
    pattern: Arc<Pattern>,
    adaptive: Adaptive,
    properties: Properties,
    info: Resource<Info>,
    launched: Launched,
    element: PhantomData<T>,
}

impl Sparse {
    /// Analyses the indices of `a` for many products with a vector, on this handle's stream.
    #[doc(alias = "csrmv_analysis")]
    pub fn plan_spmv<T: Field>(&self, a: &Csr<T>) -> Result<SpmvPlan<T>> {
        refuse_capture("plan_spmv")?;
        let (info, properties) = (Info::empty(self)?, Properties::general()?);
        let adaptive = Adaptive::new(self.stream(), &a.pattern)?;
        self.run(|handle, op| {
            let Raw {
                m,
                n,
                nnz,
                major,
                minor,
            } = a.pattern.read_with(op, adaptive.offsets.as_slice())?;
            let (values, info) = (op.read(a.values())?, op.keep(&info)?.as_raw());
            // SAFETY: the indices are checked.
            self.allocating(|| unsafe {
                typed!(
                    T,
                    csrmv_analysis(
                        handle,
                        PLAIN,
                        m,
                        n,
                        nnz,
                        properties.as_raw(),
                        values.cast(),
                        major,
                        minor,
                        info
                    )
                )
            })
        })?;
        Ok(SpmvPlan(Method::Adaptive(AdaptivePlan {
            sparse: self.clone(),
            pattern: a.pattern.clone(),
            adaptive,
            properties,
            info,
            launched: Launched::default(),
            element: PhantomData,
        })))
    }
}

impl<T: Field> AdaptivePlan<T> {
    #[inline]
    fn spmv<'a>(
        &self,
        alpha: impl Into<Factor<'a, T>>,
        a: impl Into<SparseView<'a, T>>,
        x: impl Into<Vector<'a, T>>,
        beta: impl Into<Factor<'a, T>>,
        y: impl Into<VectorMut<'a, T>>,
    ) -> Result<()> {
        let (a, x, y, mut factors) = (a.into(), x.into(), y.into(), [alpha.into(), beta.into()]);
        let own_beta =
            (self.adaptive.has_long_row).then(|| mem::replace(&mut factors[1], one::<T>().into()));
        a.ensure_analysed("spmv", &self.pattern, PLAIN)?;
        check_vector("spmv", "x", x, a.shape()[1])?;
        check_vector("spmv", "y", y.as_vector(), a.shape()[0])?;
        let sparse = &self.sparse;
        sparse.with_factors("spmv", factors, |handle, op, addresses| {
            let call = Csrmv {
                handle,
                operation: PLAIN,
                factors: addresses,
                properties: self.properties.as_raw(),
                pattern: self
                    .pattern
                    .read_with(op, self.adaptive.offsets.as_slice())?,
                values: op.read(a.values)?,
                info: op.keep(&self.info)?.as_raw(),
                x: x.read_in(op)?,
                y: y.write_in(op)?,
            };
            if let Some(beta) = own_beta {
                // SAFETY: this is the length of `y`, whose elements are neighbours.
                unsafe {
                    adaptive::scale("spmv", sparse.stream(), op, beta, call.y, a.shape()[0])?
                };
            }
            // SAFETY: the analysis is of these indices, and the lengths agree.
            unsafe { call.queue(&self.launched, Variant::of(sparse, op, PLAIN, factors)) }
        })
    }
}
