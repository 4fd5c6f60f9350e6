//! One product, and the steps that are fused with it.

mod checks;
mod groups;
mod submit;

use hip::sys::hipDataType;
use hip::{Fp8, Slice, SliceMut};
use rocblas::{Matrix, MatrixMut, Order};
use submit::Goal;

use crate::{
    Activation, Algorithm, BiasElement, BiasGradient, BlasLt, Element, MatmulInput, Result,
};

/// `D = activation(alpha * A * B + beta * C + bias)`, ready to [`run`](Self::run).
///
/// Any operand but `D` that is no batch serves every member.
#[derive(Debug)]
#[must_use = "nothing is queued before `run`"]
pub struct Matmul<'a, A: MatmulInput<B, D>, B: Element, D: Element> {
    lt: &'a BlasLt,
    a: Matrix<'a, A>,
    b: Matrix<'a, B>,
    /// `None` stands for `D`.
    c: Option<Matrix<'a, D>>,
    d: MatrixMut<'a, D>,
    alpha: A::Compute,
    alpha_vector: Option<Line<'a>>,
    beta: A::Compute,
    bias: Option<Line<'a>>,
    activation: Activation,
    saved: Option<MatrixMut<'a, D>>,
    gradient_at: Option<Matrix<'a, D>>,
    scales: [Option<Slice<'a, f32>>; 3],
    /// Whether `A` has a scale for each row, and `B` for each column.
    has_scale_vectors: bool,
    pub(crate) amax: Option<SliceMut<'a, f32>>,
    sums: Option<Sums<'a>>,
    allows_tf32: bool,
}

/// Where the gradient of a bias goes.
#[derive(Debug)]
struct Sums<'a> {
    of: BiasGradient,
    len: usize,
    element: hipDataType,
    bytes: SliceMut<'a, u8>,
}

/// A number for each column or each row of `D`.
#[derive(Clone, Copy, Debug)]
struct Line<'a> {
    bytes: Slice<'a, u8>,
    len: usize,
    element: hipDataType,
    /// hipBLASLt runs it along the elements of `D` that are neighbours.
    needs: Order,
}

impl<'a> Line<'a> {
    fn new<T: Element>(values: Slice<'a, T>, needs: Order) -> Option<Self> {
        Some(Self {
            bytes: values.as_bytes(),
            len: values.len(),
            element: T::TYPE,
            needs,
        })
    }
}

impl BlasLt {
    /// Starts `D = A * B`. Each matrix may have either order.
    #[doc(alias = "hipblasLtMatmul")]
    pub fn matmul<'a, A: MatmulInput<B, D>, B: Element, D: Element>(
        &'a self,
        a: Matrix<'a, A>,
        b: Matrix<'a, B>,
        d: MatrixMut<'a, D>,
    ) -> Matmul<'a, A, B, D> {
        Matmul {
            lt: self,
            a,
            b,
            c: None,
            d,
            alpha: 1.into(),
            alpha_vector: None,
            beta: 0.into(),
            bias: None,
            activation: Activation::Identity,
            saved: None,
            gradient_at: None,
            scales: [None; 3],
            has_scale_vectors: false,
            amax: None,
            sums: None,
            allows_tf32: false,
        }
    }
}

impl<'a, A: MatmulInput<B, D>, B: Element, D: Element> Matmul<'a, A, B, D> {
    /// Multiplies `A * B` by `alpha`.
    pub fn alpha(self, alpha: A::Compute) -> Self {
        Self {
            alpha,
            alpha_vector: None,
            ..self
        }
    }

    /// Multiplies each column of `A * B` by its own factor instead. `D` must be row-major.
    pub fn alpha_per_column(self, factors: impl Into<Slice<'a, A::Compute>>) -> Self {
        Self {
            alpha_vector: Line::new(factors.into(), Order::RowMajor),
            ..self
        }
    }

    /// Multiplies each row of `A * B` by its own factor instead. `D` must be column-major.
    pub fn alpha_per_row(self, factors: impl Into<Slice<'a, A::Compute>>) -> Self {
        Self {
            alpha_vector: Line::new(factors.into(), Order::ColumnMajor),
            ..self
        }
    }

    /// Adds `beta * C`, where `C` has the shape and order of `D`.
    pub fn plus(self, beta: A::Compute, c: Matrix<'a, D>) -> Self {
        Self {
            beta,
            c: Some(c),
            ..self
        }
    }

    /// Adds `beta` times what `D` holds now.
    pub fn accumulate(self, beta: A::Compute) -> Self {
        Self {
            beta,
            c: None,
            ..self
        }
    }

    /// Adds a number for each column, as a linear layer does. `D` must be row-major.
    pub fn bias_per_column<T: BiasElement>(self, bias: impl Into<Slice<'a, T>>) -> Self {
        Self {
            bias: Line::new(bias.into(), Order::RowMajor),
            ..self
        }
    }

    /// Adds a number for each row. `D` must be column-major.
    pub fn bias_per_row<T: BiasElement>(self, bias: impl Into<Slice<'a, T>>) -> Self {
        Self {
            bias: Line::new(bias.into(), Order::ColumnMajor),
            ..self
        }
    }

    /// Applies this function last.
    pub fn activation(self, activation: Activation) -> Self {
        Self { activation, ..self }
    }

    /// Also stores what [`Activation::Gelu`] is applied to, for [`gelu_gradient`](Self::gelu_gradient).
    /// `input` has the shape, order and batch of `D`.
    pub fn save_activation_input(self, input: MatrixMut<'a, D>) -> Self {
        Self {
            saved: Some(input),
            gradient_at: None,
            ..self
        }
    }

    /// Multiplies each element of the result by GELU's slope at that of `input`.
    pub fn gelu_gradient(self, input: Matrix<'a, D>) -> Self {
        Self {
            gradient_at: Some(input),
            saved: None,
            ..self
        }
    }

    /// Multiplies `A` and `B` by a number each, which lie on the GPU.
    pub fn input_scales(
        mut self,
        a: impl Into<Slice<'a, f32>>,
        b: impl Into<Slice<'a, f32>>,
    ) -> Self
    where
        A: Fp8,
    {
        self.scales = [Some(a.into()), Some(b.into()), self.scales[2]];
        self.has_scale_vectors = false;
        self
    }

    /// Multiplies each row of `A` and each column of `B` by its own number instead: one for each
    /// token, and one for each output of a linear layer.
    #[doc(alias("rowwise", "HIPBLASLT_MATMUL_MATRIX_SCALE_OUTER_VEC_32F"))]
    pub fn input_scale_vectors(
        self,
        rows_of_a: impl Into<Slice<'a, f32>>,
        columns_of_b: impl Into<Slice<'a, f32>>,
    ) -> Self
    where
        A: Fp8,
    {
        Self {
            has_scale_vectors: true,
            ..self.input_scales(rows_of_a, columns_of_b)
        }
    }

    /// Also stores the sum of each row or column of a matrix, which in a backward pass is the
    /// gradient of a bias. The product cannot be a batch, and its matrices are `f32`, `f16` or `bf16`.
    #[doc(alias(
        "HIPBLASLT_EPILOGUE_BGRADA",
        "HIPBLASLT_EPILOGUE_BGRADB",
        "HIPBLASLT_EPILOGUE_DGELU_BGRAD"
    ))]
    pub fn save_bias_gradient<T: BiasElement>(
        self,
        of: BiasGradient,
        sums: impl Into<SliceMut<'a, T>>,
    ) -> Self
    where
        A: BiasElement,
    {
        let sums = sums.into();
        let (len, bytes) = (sums.len(), sums.into_slice().as_bytes());
        // SAFETY: they are the bytes of a `SliceMut`, which is used up.
        let bytes = unsafe { bytes.assume_exclusive() };
        Self {
            sums: Some(Sums {
                of,
                len,
                element: T::TYPE,
                bytes,
            }),
            ..self
        }
    }

    /// Multiplies the result by one number on the GPU, before it is rounded to 8 bits.
    pub fn output_scale(mut self, scale: impl Into<Slice<'a, f32>>) -> Self
    where
        D: Fp8,
    {
        self.scales[2] = Some(scale.into());
        self
    }

    /// Also stores the greatest magnitude of the result, from which the next scale is made. It is
    /// taken before the output's scale, of the elements that are numbers.
    pub fn save_amax(self, amax: impl Into<SliceMut<'a, f32>>) -> Self
    where
        A: Fp8,
    {
        Self {
            amax: Some(amax.into()),
            ..self
        }
    }

    /// Queues the product. The first of each problem asks hipBLASLt for a kernel, which is kept.
    ///
    /// # Errors
    ///
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) if the operands disagree, and [`NotSupported`](crate::ErrorKind::NotSupported) if
    /// hipBLASLt has no kernel for them on this GPU.
    pub fn run(mut self) -> Result<()> {
        self.submit(Goal::Run(None)).map(drop)
    }

    /// At most `limit` kernels for this product, the most promising first. Nothing is queued.
    #[doc(alias = "hipblasLtMatmulAlgoGetHeuristic")]
    pub fn algorithms(&mut self, limit: u16) -> Result<Vec<Algorithm>> {
        self.submit(Goal::List(limit))
    }

    /// Queues the product with a kernel from [`algorithms`](Self::algorithms), which the handle then
    /// keeps for this problem. So time each, and run the fastest last.
    ///
    /// # Errors
    ///
    /// Also if the kernel is for other shapes, types or epilogues, or needs more workspace.
    pub fn run_with(&mut self, algorithm: &Algorithm) -> Result<()> {
        self.submit(Goal::Run(Some(algorithm))).map(drop)
    }
}

impl Matmul<'_, f32, f32, f32> {
    /// Lets the GPU cut `A` and `B` to 10 bits of fraction, which is faster on MI300 and MI350.
    /// Where hipBLASLt has no such kernel, the product stays exact.
    #[doc(alias("xf32", "HIPBLAS_COMPUTE_32F_FAST_TF32"))]
    pub fn allow_tf32(self) -> Self {
        Self {
            allows_tf32: true,
            ..self
        }
    }
}
