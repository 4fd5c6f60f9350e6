//! Matrices with gaps, on the GPU and on the CPU.

use hip::{Buffer, Stream};
use hipsparselt::{
    Element, F8E4M3, F8E5M2, Matrix, MatrixMut, Order, SparseLt, View, ViewMut, bf16, f16,
};

pub(crate) const ORDERS: [Order; 2] = [Order::RowMajor, Order::ColumnMajor];

/// A handle whose buffers are exact allocations, so that the simulator sees any overrun.
pub(crate) fn handle() -> SparseLt {
    SparseLt::new(&testing::exact_stream()).unwrap()
}

pub(crate) trait Number: Element + Into<f32> {
    fn narrow(value: f32) -> Self;
}

macro_rules! numbers {
    ($($type:ty: $narrow:expr;)*) => {$(
        impl Number for $type {
            fn narrow(value: f32) -> Self {
                $narrow(value)
            }
        }
    )*};
}

numbers! {
    f32: |value| value;
    f16: f16::from_f32;
    bf16: bf16::from_f32;
    i8: |value: f32| value.round_ties_even() as i8;
    F8E4M3: F8E4M3::from_f32;
    F8E5M2: F8E5M2::from_f32;
}

/// A strided batch in a buffer that ends with its last element.
pub(crate) struct Operand<T: Number> {
    buffer: Buffer<T>,
    shape: [usize; 3],
    strides: [usize; 3],
}

/// What lies between the rows, columns and members.
const GAP: f32 = 7.0;

impl<T: Number> Operand<T> {
    /// `shape` and the arguments of `value` are the member, the row and the column.
    pub(crate) fn new(
        stream: &Stream,
        shape: [usize; 3],
        order: Order,
        value: impl Fn(usize, usize, usize) -> f32,
    ) -> Self {
        let [_, rows, columns] = shape;
        let strides = match order {
            Order::RowMajor => [rows * (columns + 3) + 1, columns + 3, 1],
            Order::ColumnMajor => [columns * (rows + 1) + 2, 1, rows + 1],
        };
        let buffer = stream
            .upload(&Self::lay_out(shape, strides, value))
            .unwrap();
        Self {
            buffer,
            shape,
            strides,
        }
    }

    fn lay_out(
        shape: [usize; 3],
        strides: [usize; 3],
        value: impl Fn(usize, usize, usize) -> f32,
    ) -> Vec<T> {
        let index = |at: [usize; 3]| (0..3).map(|axis| at[axis] * strides[axis]).sum::<usize>();
        let mut memory = vec![T::narrow(GAP); index(shape.map(|size| size - 1)) + 1];
        for at in 0..shape.iter().product() {
            let [member, i, j] = [
                at / shape[2] / shape[1],
                at / shape[2] % shape[1],
                at % shape[2],
            ];
            memory[index([member, i, j])] = T::narrow(value(member, i, j));
        }
        memory
    }

    pub(crate) fn view(&self) -> Matrix<'_, T> {
        let ([count, shape @ ..], [stride, strides @ ..]) = (self.shape, self.strides);
        let single = self.buffer.strided(shape, strides).unwrap();
        if count == 1 {
            single
        } else {
            single.batched(count, stride).unwrap()
        }
    }

    pub(crate) fn view_mut(&mut self) -> MatrixMut<'_, T> {
        let ([count, shape @ ..], [stride, strides @ ..]) = (self.shape, self.strides);
        self.buffer
            .strided_mut(shape, strides)
            .unwrap()
            .batched(count, stride)
            .unwrap()
    }

    /// The first member as it is now.
    pub(crate) fn download(&self) -> impl Fn(usize, usize) -> f32 + use<T> {
        let (memory, [_, down, across]) = (self.buffer.to_vec().unwrap(), self.strides);
        move |i, j| memory[i * down + j * across].into()
    }

    /// Demands the rounded values exactly, and that the gaps are as they were.
    #[track_caller]
    pub(crate) fn assert_is(&self, what: &str, value: impl Fn(usize, usize, usize) -> f32) {
        let wanted = Self::lay_out(self.shape, self.strides, value);
        for (index, (got, wanted)) in self
            .buffer
            .to_vec()
            .unwrap()
            .into_iter()
            .zip(wanted)
            .enumerate()
        {
            let (got, wanted, name): (f32, f32, _) =
                (got.into(), wanted.into(), std::any::type_name::<T>());
            assert!(
                got == wanted || (got.is_nan() && wanted.is_nan()),
                "{what} in {name}: [{index}] is {got}, not {wanted}"
            );
        }
    }
}

/// Whole numbers from -3 to 3, which every type holds.
pub(crate) fn dense(member: usize, i: usize, j: usize) -> f32 {
    f32::from(fastrand::Rng::with_seed((member << 40 | i << 20 | j) as u64).i8(-3..=3))
}

/// The same with two zeros, at any of the six pairs of places, among every four of a row.
pub(crate) fn sparse(_: usize, i: usize, j: usize) -> f32 {
    let zeros = [[0, 1], [0, 2], [0, 3], [1, 2], [1, 3], [2, 3]][(i + j / 4) % 6];
    if zeros.contains(&(j % 4)) {
        0.0
    } else {
        dense(9, i, j)
    }
}
