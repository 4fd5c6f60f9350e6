//! A random matrix or vector, or a batch of them, with random canaries in every gap.

use hip::Buffer;
use rocblas::{Complex64, Matrix, MatrixMut, Order, PointersMut, Vector, VectorMut, View, ViewMut};

use super::{Case, Dense, Form, Number};

#[derive(Clone, Copy, Debug)]
struct Shape {
    shape: [usize; 2],
    strides: [usize; 2],
    is_reversed: bool,
    form: Form,
    count: usize,
    /// The distance between members, in `host`.
    stride: usize,
}

pub(crate) struct Operand<T> {
    at: Shape,
    /// All buffers, one after the other. Each ends with its last element.
    host: Vec<T>,
    buffers: Vec<Buffer<T>>,
    /// An error to allow beyond that of its own type.
    pub(crate) slack: f64,
}

impl Shape {
    fn index(&self, member: usize, i: usize, j: usize) -> usize {
        let i = if self.is_reversed {
            self.shape[0] - 1 - i
        } else {
            i
        };
        member * self.stride + i * self.strides[0] + j * self.strides[1]
    }

    fn increment(&self) -> isize {
        self.strides[0].cast_signed() * if self.is_reversed { -1 } else { 1 }
    }
}

impl<T: Number> Operand<T> {
    pub(crate) fn matrix(case: &mut Case<'_>, form: Form, shape: [usize; 2], order: Order) -> Self {
        let padding = case.rng.usize(0..4);
        let strides = match order {
            Order::RowMajor => [shape[1] + padding, 1],
            Order::ColumnMajor => [1, shape[0] + padding],
        };
        Self::new(case, form, shape, strides, false)
    }

    pub(crate) fn vector(case: &mut Case<'_>, form: Form, len: usize, increment: isize) -> Self {
        Self::new(
            case,
            form,
            [len, 1],
            [increment.unsigned_abs(), 0],
            increment < 0,
        )
    }

    fn new(
        case: &mut Case<'_>,
        form: Form,
        shape: [usize; 2],
        strides: [usize; 2],
        is_reversed: bool,
    ) -> Self {
        let span = match shape {
            [0, _] | [_, 0] => 0,
            [rows, columns] => (rows - 1) * strides[0] + (columns - 1) * strides[1] + 1,
        };
        let stride = match form {
            Form::Single | Form::Repeated => 0,
            Form::Strided => span + case.rng.usize(0..4),
            Form::Scattered => span,
        };
        let count = case.count;
        let host: Vec<T> = (0..(count - 1) * stride + span)
            .map(|_| T::narrow(case.number()))
            .collect();
        let upload = |part: &[T]| case.blas.stream().upload(part).unwrap();
        let buffers = match form {
            Form::Scattered => (0..count)
                .map(|member| upload(&host[member * span..][..span]))
                .collect(),
            _ => vec![upload(&host)],
        };
        let at = Shape {
            shape,
            strides,
            is_reversed,
            form,
            count,
            stride,
        };
        Self {
            at,
            host,
            buffers,
            slack: 0.0,
        }
    }

    /// Changes each element of each member, by its place.
    pub(crate) fn change(&mut self, change: impl Fn(usize, usize, usize, Complex64) -> Complex64) {
        let members = if self.at.stride == 0 {
            1
        } else {
            self.at.count
        };
        for (member, i, j) in self.places().filter(|(member, ..)| *member < members) {
            let element = &mut self.host[self.at.index(member, i, j)];
            *element = T::narrow(change(member, i, j, element.widen()));
        }
        let mut rest = &self.host[..];
        for buffer in &mut self.buffers {
            let part = rest.split_off(..buffer.len()).unwrap();
            buffer
                .stream()
                .clone()
                .copy_from_host(part, buffer)
                .unwrap();
        }
    }

    /// Makes a triangle of it well conditioned, given where its diagonal lies.
    pub(crate) fn dominate(&mut self, size: usize, is_diagonal: impl Fn(usize, usize) -> bool) {
        self.change(|_, i, j, value| {
            if is_diagonal(i, j) {
                value + 3.0
            } else {
                value / size as f64
            }
        });
    }

    fn places(&self) -> impl Iterator<Item = (usize, usize, usize)> + use<T> {
        let [rows, columns] = self.at.shape;
        (0..self.at.count)
            .flat_map(move |member| (0..rows * columns).map(move |n| (member, n % rows, n / rows)))
    }

    /// A member as it was before the routine. A vector is one column.
    pub(crate) fn dense(&self, member: usize) -> Dense {
        self.dense_in(&self.host, member)
    }

    /// A member as it is on the GPU now.
    pub(crate) fn fetch(&self, member: usize) -> Dense {
        self.dense_in(&self.download(), member)
    }

    fn dense_in(&self, elements: &[T], member: usize) -> Dense {
        let [rows, columns] = self.at.shape;
        Dense::from_fn(rows, columns, |i, j| {
            elements[self.at.index(member, i, j)].widen()
        })
    }

    fn download(&self) -> Vec<T> {
        self.buffers
            .iter()
            .flat_map(|buffer| buffer.to_vec().unwrap())
            .collect()
    }

    pub(crate) fn lend(&mut self) -> Loan<'_, T> {
        let stream = self.buffers[0].stream().clone();
        let memory = match self.at.form {
            Form::Scattered => {
                Lent::Pointers(PointersMut::new(&stream, &mut self.buffers).unwrap())
            }
            _ => Lent::Buffer(&mut self.buffers[0]),
        };
        Loan {
            at: self.at,
            memory,
        }
    }

    /// Checks every member against `expected`, and that nothing else has changed. Each element is
    /// a sum of `terms` products of numbers near one.
    #[track_caller]
    pub(crate) fn assert_is(&self, terms: usize, expected: impl Fn(usize) -> Dense) {
        self.assert_where(terms, |_, _| true, expected);
    }

    /// As [`assert_is`](Self::assert_is), for a routine that writes only some places.
    #[track_caller]
    pub(crate) fn assert_where(
        &self,
        terms: usize,
        is_written: impl Fn(usize, usize) -> bool,
        expected: impl Fn(usize) -> Dense,
    ) {
        let members: Vec<Dense> = (0..self.at.count).map(expected).collect();
        let mut wanted: Vec<_> = self.host.iter().map(|value| (value.widen(), 0.0)).collect();
        for (member, i, j) in self.places().filter(|&(_, i, j)| is_written(i, j)) {
            let value = members[member][(i, j)];
            // Some 16-bit kernels round `beta * C` by itself, before they round the sum.
            let rounding = T::EPSILON * (value.norm() + 2.0) + self.slack;
            wanted[self.at.index(member, i, j)] =
                (value, 32.0 * T::SUM_EPSILON * (terms + 1) as f64 + rounding);
        }
        for (index, (got, (wanted, tolerance))) in
            self.download().into_iter().zip(wanted).enumerate()
        {
            let is_close = (got.widen() - wanted).norm() <= tolerance;
            assert!(
                is_close,
                "[{index}] is {got:?}, not {wanted} within {tolerance:e}, in {:?}",
                self.at
            );
        }
    }
}

/// An operand, borrowed for one call.
pub(crate) struct Loan<'a, T> {
    at: Shape,
    memory: Lent<'a, T>,
}

enum Lent<'a, T> {
    Buffer(&'a mut Buffer<T>),
    Pointers(PointersMut<'a, T>),
}

macro_rules! views {
    ($($method:ident -> $view:ident = $constructor:ident($($argument:expr),*);)*) => {$(
        pub(crate) fn $method(&mut self) -> $view<'_, T> {
            let at = self.at;
            match &mut self.memory {
                Lent::Pointers(pointers) => pointers.$constructor($($argument(at)),*),
                Lent::Buffer(buffer) => buffer.$constructor($($argument(at)),*).and_then(|view| match at.form {
                    Form::Single => Ok(view),
                    _ => view.batched(at.count, at.stride),
                }),
            }
            .unwrap()
        }
    )*};
}

impl<T: Number> Loan<'_, T> {
    views! {
        matrix -> Matrix = strided(|at: Shape| at.shape, |at: Shape| at.strides);
        matrix_mut -> MatrixMut = strided_mut(|at: Shape| at.shape, |at: Shape| at.strides);
        vector -> Vector = vector(|at: Shape| at.shape[0], |at: Shape| at.increment());
        vector_mut -> VectorMut = vector_mut(|at: Shape| at.shape[0], |at: Shape| at.increment());
    }
}
