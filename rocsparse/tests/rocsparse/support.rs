//! A dense matrix on the host, as the reference.

use std::ops::Add;

use hip::{Buffer, Device};
use rocsparse::*;

pub(crate) type C = Complex64;

/// Runs `$body` with `$a` as `$csr` in each format.
macro_rules! in_each_format {
    ($sparse:expr, $csr:expr, [$($convert:ident($($argument:expr)?)),*], |$a:pat_param| $body:expr) => {$({
        let $a = $sparse.$convert(&$csr $(, $argument)?).unwrap();
        $body;
    })*};
}

pub(crate) trait Number: Field + Add<Output = Self> {
    const TOLERANCE: f64;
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
    let device = Device::new(0).unwrap();
    device.set_cache_limit(Some(0)).unwrap();
    Sparse::new(&device.create_stream().unwrap()).unwrap()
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
        let values = a.values().to_vec().unwrap();
        Self::new(a.shape(), |i, j| {
            let mut row = offsets[i] as usize..offsets[i + 1] as usize;
            (row.find(|&k| columns[k] as usize == j)).map_or(C::ZERO, |k| values[k].widen())
        })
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

    pub(crate) fn times(&self, b: &Self) -> Self {
        let sum = |i, j| (0..b.shape[0]).map(|k| self.at(i, k) * b.at(k, j)).sum();
        Self::new([self.shape[0], b.shape[1]], sum)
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

    fn laid_out(&self, order: Order) -> Vec<C> {
        match order {
            Order::RowMajor => self.elements.clone(),
            Order::ColumnMajor => self.t().elements,
        }
    }

    pub(crate) fn upload<T: Number>(&self, sparse: &Sparse, order: Order) -> Operand<T> {
        let elements: Vec<_> = self.laid_out(order).into_iter().map(T::narrow).collect();
        let (buffer, shape) = (sparse.stream().upload(&elements).unwrap(), self.shape);
        Operand {
            buffer,
            shape,
            order,
        }
    }

    pub(crate) fn vector<T: Number>(&self, sparse: &Sparse) -> Buffer<T> {
        self.upload(sparse, Order::RowMajor).buffer
    }

    pub(crate) fn column<T: Number>(vector: &Buffer<T>) -> Self {
        let elements = vector.to_vec().unwrap();
        Self::new([elements.len(), 1], |i, _| elements[i].widen())
    }

    #[track_caller]
    pub(crate) fn assert_near<T: Number>(&self, wanted: &Self, case: &str) {
        assert_eq!(self.shape, wanted.shape, "{case}");
        for (k, (got, wanted)) in self.elements.iter().zip(&wanted.elements).enumerate() {
            let is_near = (got - wanted).norm() <= T::TOLERANCE * (1.0 + wanted.norm());
            assert!(is_near, "{case}: element {k} is {got}, not {wanted}");
        }
    }
}

/// A dense matrix on the GPU.
pub(crate) struct Operand<T: Number> {
    buffer: Buffer<T>,
    shape: [usize; 2],
    order: Order,
}

impl<T: Number> Operand<T> {
    pub(crate) fn view(&self) -> Matrix<'_, T> {
        match (self.order, self.shape) {
            (Order::RowMajor, [m, n]) => self.buffer.row_major(m, n).unwrap(),
            (Order::ColumnMajor, [m, n]) => self.buffer.column_major(m, n).unwrap(),
        }
    }

    pub(crate) fn view_mut(&mut self) -> MatrixMut<'_, T> {
        match (self.order, self.shape) {
            (Order::RowMajor, [m, n]) => self.buffer.row_major_mut(m, n).unwrap(),
            (Order::ColumnMajor, [m, n]) => self.buffer.column_major_mut(m, n).unwrap(),
        }
    }

    pub(crate) fn download(&self) -> Dense {
        let (elements, [m, n]) = (self.buffer.to_vec().unwrap(), self.shape);
        Dense::new(self.shape, |i, j| match self.order {
            Order::RowMajor => elements[i * n + j].widen(),
            Order::ColumnMajor => elements[j * m + i].widen(),
        })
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
