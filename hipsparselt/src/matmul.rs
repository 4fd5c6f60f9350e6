//! One product, from its operands to its call.

use std::collections::hash_map::Entry;
use std::ptr;

use hip::Slice;
use hip::library::refuse_capture;
use rocblas::{Matrix, MatrixMut};

use crate::cures::{prune_rows, without_negative_zero};
use crate::descriptor::Layout;
use crate::plan::{Addresses, Plan, Problem};
use crate::{Compressed, Element, Error, Input, MatmulInput, Result, SparseLt};

const NAME: &str = "matmul";

/// Each takes 80 kB.
const MOST_PLANS: usize = 256;

/// `D = alpha * A * B + beta * C + bias` for a sparse `A`, ready to [`run`](Self::run).
///
/// `D` may be a strided batch. An operand that is no batch serves every member.
#[derive(Debug)]
#[must_use = "nothing is queued before `run`"]
pub struct Matmul<'a, T: MatmulInput<D>, D: Element> {
    lt: &'a SparseLt,
    a: Sparse<'a, T>,
    b: Matrix<'a, T>,
    /// `None` stands for `D`.
    c: Option<Matrix<'a, D>>,
    d: MatrixMut<'a, D>,
    alpha: f32,
    alpha_vector: Option<Slice<'a, f32>>,
    beta: f32,
    bias: Option<Slice<'a, T::Bias>>,
}

#[derive(Clone, Copy, Debug)]
enum Sparse<'a, T: Input> {
    Compressed(&'a Compressed<T>),
    /// It is pruned and compressed in each run.
    Dense(Matrix<'a, T>),
}

/// What to do once the plan is at hand.
#[derive(Clone, Copy, PartialEq)]
enum Goal {
    Count,
    Search,
    Run(Option<usize>),
}

impl SparseLt {
    /// Starts `D = A * B`. Each matrix may have either order, so for a linear layer with row-major
    /// activations, pass their transposes.
    ///
    /// An infinity or NaN in `B` may or may not reach `D` where it meets a zero of `A`.
    #[doc(alias = "hipsparseLtMatmul")]
    pub fn matmul<'a, T: MatmulInput<D>, D: Element>(
        &'a self,
        a: &'a Compressed<T>,
        b: Matrix<'a, T>,
        d: MatrixMut<'a, D>,
    ) -> Matmul<'a, T, D> {
        Matmul::new(self, Sparse::Compressed(a), b, d)
    }

    /// As [`matmul`](Self::matmul), for an `A` that changes between products, as weights do in
    /// training. It may be a batch.
    ///
    /// Each run prunes a copy by [`Pruning::Rows`](crate::Pruning::Rows) and compresses it. Unlike
    /// [`compress`](Self::compress), that does not wait, so a graph can hold it.
    #[doc(alias("hipsparseLtSpMMACompress", "hipsparseLtSpMMACompressedSize"))]
    pub fn prune_and_matmul<'a, T: MatmulInput<D>, D: Element>(
        &'a self,
        a: Matrix<'a, T>,
        b: Matrix<'a, T>,
        d: MatrixMut<'a, D>,
    ) -> Matmul<'a, T, D> {
        Matmul::new(self, Sparse::Dense(a), b, d)
    }
}

impl<'a, T: MatmulInput<D>, D: Element> Matmul<'a, T, D> {
    fn new(lt: &'a SparseLt, a: Sparse<'a, T>, b: Matrix<'a, T>, d: MatrixMut<'a, D>) -> Self {
        Self {
            lt,
            a,
            b,
            c: None,
            d,
            alpha: 1.0,
            alpha_vector: None,
            beta: 0.0,
            bias: None,
        }
    }

    /// Multiplies `A * B` by `alpha`.
    pub fn alpha(self, alpha: f32) -> Self {
        Self {
            alpha,
            alpha_vector: None,
            ..self
        }
    }

    /// Multiplies each row of `A * B` by its own factor instead, which is the scale of each output
    /// of a quantised linear layer.
    #[doc(alias = "HIPSPARSELT_MATMUL_ALPHA_VECTOR_SCALING")]
    pub fn alpha_per_row(self, factors: impl Into<Slice<'a, f32>>) -> Self {
        Self {
            alpha_vector: Some(factors.into()),
            ..self
        }
    }

    /// Adds `beta * C`, where `C` has the shape and order of `D`.
    pub fn plus(self, beta: f32, c: Matrix<'a, D>) -> Self {
        Self {
            beta,
            c: Some(c),
            ..self
        }
    }

    /// Adds `beta` times what `D` holds now.
    pub fn accumulate(self, beta: f32) -> Self {
        Self {
            beta,
            c: None,
            ..self
        }
    }

    /// Adds a number for each row, which is one for each output of a linear layer.
    pub fn bias_per_row(self, bias: impl Into<Slice<'a, T::Bias>>) -> Self {
        Self {
            bias: Some(bias.into()),
            ..self
        }
    }

    /// Queues the product. The first of each problem asks hipSPARSELt for a kernel, which is kept.
    ///
    /// # Errors
    ///
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) if the operands disagree, and
    /// [`NotSupported`](crate::ErrorKind::NotSupported) if hipSPARSELt has no kernel for them.
    pub fn run(mut self) -> Result<()> {
        self.submit(Goal::Run(None)).map(drop)
    }

    /// The number of kernels that hipSPARSELt offers for this product. Nothing is queued.
    pub fn kernel_count(&mut self) -> Result<usize> {
        self.submit(Goal::Count)
    }

    /// Queues the product with one of [those](Self::kernel_count), which the handle then keeps for
    /// this problem.
    pub fn run_with(&mut self, kernel: usize) -> Result<()> {
        self.submit(Goal::Run(Some(kernel))).map(drop)
    }

    /// Times the kernels that need no more workspace than the present one, and keeps the fastest
    /// for this problem. It waits for the GPU, and leaves `D` as it is.
    #[doc(alias = "hipsparseLtMatmulSearch")]
    pub fn search(&mut self) -> Result<()> {
        refuse_capture("search")?;
        self.submit(Goal::Search).map(drop)
    }

    fn problem(&self) -> Result<Problem> {
        let d = self.d.as_matrix();
        let (c, count) = (self.c.unwrap_or(d), d.batch().count());
        let a = match self.a {
            Sparse::Compressed(a) => a.layout.repeated(count),
            Sparse::Dense(a) => Layout::of::<T, T>(NAME, "A", a, count)?.packed(),
        };
        let ([m, k], [inner, n]) = (a.shape, self.b.shape());
        if k != inner {
            return Err(Error::invalid(
                NAME,
                format_args!("A is {m}x{k} but B is {inner}x{n}"),
            ));
        }
        Error::ensure_shape(NAME, "D", d.shape(), [m, n])?;
        Error::ensure_shape(NAME, "C", c.shape(), [m, n])?;
        if let Some(bias) = self.bias {
            Error::ensure_len(NAME, "the bias", bias.len(), m)?;
        }
        if let Some(factors) = self.alpha_vector {
            Error::ensure_len(NAME, "the vector of alphas", factors.len(), m)?;
        }
        if c.order() != d.order() {
            return Err(Error::unsupported(
                NAME,
                "C must be stored in the order of D",
            ));
        }
        let matrices = [
            a,
            Layout::of::<T, T>(NAME, "B", self.b, count)?,
            Layout::of::<T, D>(NAME, "C", c, count)?,
            Layout::of::<T, D>(NAME, "D", d, count)?,
        ];
        Ok(Problem {
            matrices,
            has_bias: self.bias.is_some(),
            has_alpha_vector: self.alpha_vector.is_some(),
        })
    }

    /// Returns the number of kernels, if that is the goal.
    fn submit(&mut self, goal: Goal) -> Result<usize> {
        let (problem, stream) = (self.problem()?, self.lt.stream());
        if problem.matrices[3].count == 0 {
            return Ok(0);
        }
        let span = self.d.as_matrix().memory().map_or(0, |memory| memory.len());
        self.lt.0.submit(|state, op| {
            let b = self.b.read_in(op)?.cast();
            let d = self.d.reborrow().write_in(op)?;
            let c = self.c.map_or(Ok(d.cast_const()), |c| c.read_in(op))?.cast();
            let bias = self
                .bias
                .map_or(Ok(ptr::null()), |bias| op.read(bias))?
                .cast();
            let alpha = (self.alpha_vector).map_or(Ok(&raw const self.alpha), |it| op.read(it))?;
            let (handle, beta) = (state.raw(), without_negative_zero(self.beta));
            if state.plans.len() >= MOST_PLANS && !state.plans.contains_key(&problem) {
                state.plans.clear();
            }
            // SAFETY: the handle is locked, and owns the plan. The problem is that of the views,
            // whose shapes agree, and the other buffers are fresh from this stream.
            unsafe {
                let plan = match state.plans.entry(problem) {
                    Entry::Occupied(known) => known.into_mut(),
                    Entry::Vacant(room) => room.insert(Plan::new(handle, &problem, bias)?),
                };
                match goal {
                    Goal::Count => return plan.kernel_count(handle),
                    Goal::Run(Some(index)) => plan.select(handle, index)?,
                    Goal::Run(None) | Goal::Search => {}
                }
                let bytes = plan.aim(handle, bias)?;
                let compressed;
                let a = match self.a {
                    Sparse::Compressed(a) => op.read(&a.bytes)?.cast(),
                    Sparse::Dense(a) => {
                        let packed = problem.matrices[0];
                        let given = Layout::of::<T, T>(NAME, "A", a, packed.count)?;
                        let len = packed.distinct_members() * packed.shape[0] * packed.shape[1];
                        let pruned = stream.alloc::<T>(len)?;
                        prune_rows(stream, (a.read_in(op)?, given), (pruned.as_raw(), packed))?;
                        compressed = plan.compress(handle, &pruned, packed, op.raw_stream())?;
                        compressed.as_raw().cast_const().cast()
                    }
                };
                let workspace = (bytes > 0).then(|| stream.alloc::<u8>(bytes)).transpose()?;
                // A search runs the product many times.
                let aside = (goal == Goal::Search)
                    .then(|| stream.alloc::<D>(span))
                    .transpose()?;
                let addresses = Addresses {
                    factors: [alpha.cast(), (&raw const beta).cast()],
                    inputs: [a, b, c],
                    output: aside.as_ref().map_or(d, |aside| aside.as_raw()).cast(),
                    workspace: workspace
                        .as_ref()
                        .map_or(ptr::null_mut(), |it| it.as_raw().cast()),
                };
                plan.run(handle, addresses, op.raw_stream(), aside.is_some())
                    .map(|()| 0)
            }
        })
    }
}
