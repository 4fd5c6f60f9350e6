//! A dense matrix on the host, as the reference.

use std::ops::Add;

use hip::Buffer;
use rocsparse::*;

pub(crate) type C = Complex64;

/// Runs `$body` with `$a` as `$csr` in each format.
macro_rules! in_each_format {
    ($sparse:expr, $csr:expr, [$($convert:ident($($argument:expr)?)),*], |$a:pat_param| $body:expr) => {$({
        let $a = $sparse.$convert(&$csr $(, $argument)?).unwrap();
        $body;
    })*};
}

pub(crate) trait Number: Field + Add<Output = Self> + std::fmt::Debug {
    const TOLERANCE: f64;
    /// That of its greatest power of two.
    const EXPONENT: i32 = if size_of::<Self::Real>() == 4 {
        127
    } else {
        1023
    };
    fn narrow(value: C) -> Self;
    fn widen(self) -> C;
}

macro_rules! numbers {
    ($($type:ty: $tolerance:expr, $narrow:expr, $widen:expr;)*) => {$(
        impl Number for $type {
            const TOLERANCE: f64 = $tolerance;
            fn narrow(value: C) -> Self {
                $narrow(value)
            }
            fn widen(self) -> C {
                $widen(self)
            }
        }
    )*};
}

numbers! {
    f32: 1e-4, |c: C| c.re as f32, |x| C::from(f64::from(x));
    f64: 1e-12, |c: C| c.re, C::from;
    Complex32: 1e-4, |c: C| Complex32::new(c.re as f32, c.im as f32), |c: Complex32| C::new(c.re.into(), c.im.into());
    Complex64: 1e-12, |c| c, |c| c;
}

/// With the cache off, so that the simulator checks each buffer to the byte.
pub(crate) fn sparse() -> Sparse {
    Sparse::new(&testing::exact_stream()).unwrap()
}

#[derive(Clone, Debug)]
pub(crate) struct Dense {
    pub(crate) shape: [usize; 2],
    elements: Vec<C>,
}

impl Dense {
    pub(crate) fn new(shape @ [m, n]: [usize; 2], mut at: impl FnMut(usize, usize) -> C) -> Self {
        let elements = (0..m * n).map(|k| at(k / n, k % n)).collect();
        Self { shape, elements }
    }

    /// `density` of its elements are numbers of type `T`, and the others zero.
    pub(crate) fn random<T: Number>(seed: u64, shape: [usize; 2], density: f64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        Self::new(shape, |_, _| match random.f64() < density {
            true => T::narrow(C::new(random.f64() - 0.5, random.f64() - 0.5)).widen(),
            false => C::ZERO,
        })
    }

    pub(crate) fn of<T: Number>(a: &Csr<T>) -> Self {
        let (offsets, columns) = (a.offsets().to_vec().unwrap(), a.columns().to_vec().unwrap());
        let (values, shape @ [m, n]) = (a.values().to_vec().unwrap(), a.shape());
        let mut elements = vec![C::ZERO; m * n];
        for (i, k) in
            (0..m).flat_map(|i| (offsets[i]..offsets[i + 1]).map(move |k| (i, k as usize)))
        {
            elements[i * n + columns[k] as usize] = values[k].widen();
        }
        Self { shape, elements }
    }

    /// Times a power of two.
    pub(crate) fn scaled(&self, exponent: i32) -> Self {
        let (mut scaled, scale) = (self.clone(), 2f64.powi(exponent));
        scaled.elements.iter_mut().for_each(|value| *value *= scale);
        scaled
    }

    pub(crate) fn at(&self, i: usize, j: usize) -> C {
        self.elements[i * self.shape[1] + j]
    }

    pub(crate) fn map(&self, change: impl Fn(usize, usize, C) -> C) -> Self {
        Self::new(self.shape, |i, j| change(i, j, self.at(i, j)))
    }

    pub(crate) fn keep(&self, is_kept: impl Fn(usize, usize) -> bool) -> Self {
        self.map(|i, j, value| if is_kept(i, j) { value } else { C::ZERO })
    }

    pub(crate) fn t(&self) -> Self {
        Self::new([self.shape[1], self.shape[0]], |i, j| self.at(j, i))
    }

    pub(crate) fn adjoint(&self) -> Self {
        self.t().map(|_, _, value| value.conj())
    }

    /// Zeros are taken for missing entries, which a NaN does not reach through.
    pub(crate) fn times(&self, b: &Self) -> Self {
        let (shape @ [m, n], inner) = ([self.shape[0], b.shape[1]], b.shape[0]);
        let entries_of = |row: &[C]| {
            Vec::from_iter(
                row.iter()
                    .copied()
                    .enumerate()
                    .filter(|(_, it)| *it != C::ZERO),
            )
        };
        let rows = Vec::from_iter((0..inner).map(|k| entries_of(&b.elements[k * n..][..n])));
        let mut elements = vec![C::ZERO; m * n];
        for i in 0..m {
            for (k, left) in entries_of(&self.elements[i * inner..][..inner]) {
                rows[k]
                    .iter()
                    .for_each(|&(j, right)| elements[i * n + j] += left * right);
            }
        }
        Self { shape, elements }
    }

    /// `alpha self + beta other`.
    pub(crate) fn mix(&self, alpha: impl Number, beta: impl Number, other: &Self) -> Self {
        self.map(|i, j, value| alpha.widen() * value + beta.widen() * other.at(i, j))
    }

    pub(crate) fn triplets<T: Number>(&self) -> Vec<(usize, usize, T)> {
        let entries = (self.elements.iter().enumerate()).filter(|(_, value)| **value != C::ZERO);
        let n = self.shape[1];
        entries
            .map(|(k, &value)| (k / n, k % n, T::narrow(value)))
            .collect()
    }

    pub(crate) fn csr<T: Number>(&self, sparse: &Sparse) -> Csr<T> {
        Csr::from_triplets(sparse.stream(), self.shape, self.triplets()).unwrap()
    }

    /// With gaps of NaN before it and between its lines.
    pub(crate) fn upload<T: Number>(&self, sparse: &Sparse, order: Order) -> Operand<T> {
        let shape @ [m, n] = self.shape;
        let (strides, span) = match order {
            Order::RowMajor => ([n + 3, 1], (m * (n + 3)).saturating_sub(3)),
            Order::ColumnMajor => ([1, m + 3], (n * (m + 3)).saturating_sub(3)),
        };
        let mut elements = vec![T::narrow(f64::NAN.into()); OFFSET + span];
        for (k, &value) in self.elements.iter().enumerate() {
            elements[OFFSET + k / n * strides[0] + k % n * strides[1]] = T::narrow(value);
        }
        let buffer = sparse.stream().upload(&elements).unwrap();
        Operand {
            buffer,
            shape,
            strides,
        }
    }

    pub(crate) fn vector<T: Number>(&self, sparse: &Sparse) -> Buffer<T> {
        let elements = Vec::from_iter(self.elements.iter().copied().map(T::narrow));
        sparse.stream().upload(&elements).unwrap()
    }

    pub(crate) fn column<T: Number>(vector: &Buffer<T>) -> Self {
        let elements = vector.to_vec().unwrap();
        Self::new([elements.len(), 1], |i, _| elements[i].widen())
    }

    #[track_caller]
    pub(crate) fn assert_near<T: Number>(&self, wanted: &Self, case: &str) {
        assert_eq!(self.shape, wanted.shape, "{case}");
        for (k, (got, wanted)) in self.elements.iter().zip(&wanted.elements).enumerate() {
            let is_near = match wanted.is_finite() {
                true => {
                    got == wanted || (got - wanted).norm() <= T::TOLERANCE * (1.0 + wanted.norm())
                }
                false => !got.is_finite(),
            };
            assert!(is_near, "{case}: element {k} is {got:e}, not {wanted:e}");
        }
    }
}

/// A matrix in one of the formats without blocks that a triangular solver takes.
pub(crate) enum Solvable<T: Number> {
    Csr(Csr<T>),
    Csr64(Csr64<T>),
    Coo(Coo<T>),
    Coo64(Coo64<T>),
}

impl<T: Number> Solvable<T> {
    /// The formats are numbered from 0 to 3.
    pub(crate) fn new(sparse: &Sparse, host: &Dense, format: usize) -> Self {
        let (stream, shape, entries) = (sparse.stream(), host.shape, host.triplets());
        match format {
            0 => Self::Csr(host.csr(sparse)),
            1 => Self::Csr64(Csr64::from_triplets(stream, shape, entries).unwrap()),
            2 => Self::Coo(Coo::from_triplets(stream, shape, entries).unwrap()),
            _ => Self::Coo64(Coo64::from_triplets(stream, shape, entries).unwrap()),
        }
    }

    pub(crate) fn view(&self) -> SparseView<'_, T> {
        match self {
            Self::Csr(a) => a.view(),
            Self::Csr64(a) => a.view(),
            Self::Coo(a) => a.view(),
            Self::Coo64(a) => a.view(),
        }
    }
}

/// A dense matrix on the GPU.
pub(crate) struct Operand<T: Number> {
    buffer: Buffer<T>,
    shape: [usize; 2],
    strides: [usize; 2],
}

const OFFSET: usize = 1;

impl<T: Number> Operand<T> {
    pub(crate) fn view(&self) -> Matrix<'_, T> {
        let memory = self.buffer.slice(OFFSET..).unwrap();
        memory.strided(self.shape, self.strides).unwrap()
    }

    pub(crate) fn view_mut(&mut self) -> MatrixMut<'_, T> {
        let memory = self.buffer.slice_mut(OFFSET..).unwrap();
        memory.strided_mut(self.shape, self.strides).unwrap()
    }

    /// Also demands that its gaps are untouched.
    #[track_caller]
    pub(crate) fn download(&self) -> Dense {
        let (mut elements, gap) = (self.buffer.to_vec().unwrap(), T::narrow(f64::NAN.into()));
        let dense = Dense::new(self.shape, |i, j| {
            let at = OFFSET + i * self.strides[0] + j * self.strides[1];
            std::mem::replace(&mut elements[at], gap).widen()
        });
        let is_gap = |it| bytemuck::bytes_of::<T>(it) == bytemuck::bytes_of(&gap);
        assert!(elements.iter().all(is_gap), "a gap has been written");
        dense
    }
}

pub(crate) const ORDERS: [Order; 2] = [Order::RowMajor, Order::ColumnMajor];

pub(crate) fn factors<T: Number>() -> [T; 2] {
    [C::new(1.5, -0.5), C::new(-0.75, 0.25)].map(T::narrow)
}

/// Demands that indices which rocSPARSE made would pass the check that a user's do.
pub(crate) fn assert_well_formed<T: Number>(sparse: &Sparse, a: &Csr<T>) {
    Csr::from_device(
        sparse.stream(),
        a.shape(),
        a.offsets(),
        a.columns(),
        a.values(),
    )
    .unwrap();
}

/// A batch of matrices in one buffer, with NaN between them.
pub(crate) struct Members<T: Number> {
    buffer: Buffer<T>,
    shape: [usize; 2],
    strides: [usize; 2],
    count: usize,
    stride: usize,
}

impl<T: Number> Members<T> {
    /// Interleaved members take turns line by line.
    pub(crate) fn upload(
        sparse: &Sparse,
        members: &[Dense],
        order: Order,
        are_interleaved: bool,
    ) -> Self {
        let (shape @ [m, n], count) = (members[0].shape, members.len());
        let (lines, len) = if order == Order::RowMajor {
            (m, n)
        } else {
            (n, m)
        };
        let (leading, stride) = match are_interleaved {
            true => (count * (len + 1), len + 1),
            false => (len + 1, lines * (len + 1) + 2),
        };
        let strides = if order == Order::RowMajor {
            [leading, 1]
        } else {
            [1, leading]
        };
        let span = (count - 1) * stride + (lines.max(1) - 1) * leading + len;
        let mut elements = vec![T::narrow(f64::NAN.into()); span];
        for (b, member) in members.iter().enumerate() {
            for (k, &value) in member.elements.iter().enumerate() {
                elements[b * stride + k / n * strides[0] + k % n * strides[1]] = T::narrow(value);
            }
        }
        let buffer = sparse.stream().upload(&elements).unwrap();
        Self {
            buffer,
            shape,
            strides,
            count,
            stride,
        }
    }

    pub(crate) fn first(&self) -> Matrix<'_, T> {
        self.buffer.strided(self.shape, self.strides).unwrap()
    }

    pub(crate) fn view(&self) -> Matrix<'_, T> {
        self.first().batched(self.count, self.stride).unwrap()
    }

    pub(crate) fn view_mut(&mut self) -> MatrixMut<'_, T> {
        let first = self.buffer.strided_mut(self.shape, self.strides).unwrap();
        first.batched(self.count, self.stride).unwrap()
    }

    /// Also demands that its gaps are untouched.
    #[track_caller]
    pub(crate) fn download(&self) -> Vec<Dense> {
        let (mut elements, gap) = (self.buffer.to_vec().unwrap(), T::narrow(f64::NAN.into()));
        let members = Vec::from_iter((0..self.count).map(|b| {
            Dense::new(self.shape, |i, j| {
                let at = b * self.stride + i * self.strides[0] + j * self.strides[1];
                std::mem::replace(&mut elements[at], gap).widen()
            })
        }));
        let is_gap = |it| bytemuck::bytes_of::<T>(it) == bytemuck::bytes_of(&gap);
        assert!(elements.iter().all(is_gap), "a gap has been written");
        members
    }
}
