//! Random problems that exist both on the GPU and as nalgebra matrices.

use hip::{Buffer, SliceMut};
use nalgebra::DMatrix;
use rocsolver::{
    Complex32, Complex64, Field, MatrixMut, Order, PointersMut, Solver, Triangle, ViewMut,
};

/// The reference holds every type as complex doubles.
pub(crate) type Dense = DMatrix<Complex64>;

/// What lies between the elements of a matrix, and in the half that is not stored.
pub(crate) const CANARY: Complex64 = Complex64::new(777.0, 0.0);

/// A handle whose buffers are exact allocations, so that the simulator sees any overrun.
pub(crate) fn solver() -> Solver {
    Solver::new(&testing::exact_stream()).unwrap()
}

pub(crate) trait Number: Field {
    const EPSILON: f64;
    fn narrow(value: Complex64) -> Self;
    fn widen(self) -> Complex64;
    fn narrow_real(value: f64) -> Self::Real;
    fn widen_real(real: Self::Real) -> f64;
}

macro_rules! numbers {
    ($($type:ty: $real:ty, $narrow:expr, $widen:expr;)*) => {$(
        impl Number for $type {
            const EPSILON: f64 = <$real>::EPSILON as f64;
            fn narrow(value: Complex64) -> Self {
                $narrow(value)
            }
            fn widen(self) -> Complex64 {
                $widen(self).into()
            }
            fn narrow_real(value: f64) -> $real {
                value as $real
            }
            fn widen_real(real: $real) -> f64 {
                real.into()
            }
        }
    )*};
}

numbers! {
    f32: f32, |z: Complex64| z.re as f32, f64::from;
    f64: f64, |z: Complex64| z.re, f64::from;
    Complex32: f32,
        |z: Complex64| Complex32::new(z.re as f32, z.im as f32),
        |z: Complex32| Complex64::new(z.re.into(), z.im.into());
    Complex64: f64, Complex64::from, Complex64::from;
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Form {
    Single,
    Strided,
    Pointers,
}

pub(crate) const FORMS: [Form; 3] = [Form::Single, Form::Strided, Form::Pointers];
pub(crate) const ORDERS: [Order; 2] = [Order::ColumnMajor, Order::RowMajor];

pub(crate) struct Case<'a> {
    pub(crate) solver: &'a Solver,
    pub(crate) random: fastrand::Rng,
    /// The form and the order of the main operand. The others' are random.
    pub(crate) form: Form,
    pub(crate) order: Order,
    pub(crate) size: usize,
}

type Checks = [fn(&mut Case<'_>); 4];

/// Each type in each form and order.
pub(crate) fn slice(checks: Checks) {
    let cases = (0..24).map(|i| (i % 4, FORMS[i / 4 % 3], ORDERS[i / 12], 3 + i % 3));
    run(checks, cases);
}

/// The same at more sizes, also empty, and once at a size that is worked on in blocks.
pub(crate) fn sweep(checks: Checks) {
    let sizes = [0, 1, 2, 7];
    let small = (0..96).map(|i| (i % 4, FORMS[i / 4 % 3], ORDERS[i / 12 % 2], sizes[i / 24]));
    run(
        checks,
        small.chain([(2, Form::Single, Order::RowMajor, 65)]),
    );
}

fn run(checks: Checks, cases: impl Iterator<Item = (usize, Form, Order, usize)>) {
    let solver = solver();
    for (seed, (check, form, order, size)) in cases.enumerate() {
        println!("case {seed}: type {check}, {form:?}, {order:?}, size {size}");
        let random = fastrand::Rng::with_seed(seed as u64);
        checks[check](&mut Case {
            solver: &solver,
            random,
            form,
            order,
            size,
        });
    }
}

impl Case<'_> {
    pub(crate) fn count(&self) -> usize {
        if self.form == Form::Single { 1 } else { 2 }
    }

    pub(crate) fn pick<T: Copy, const N: usize>(&mut self, choices: [T; N]) -> T {
        choices[self.random.usize(..N)]
    }

    pub(crate) fn triangle(&mut self) -> Triangle {
        self.pick([Triangle::Upper, Triangle::Lower])
    }

    /// Tall, wide or square.
    pub(crate) fn shape(&mut self) -> [usize; 2] {
        let n = self.size;
        self.pick([[n + 2, n], [n, n + 2], [n, n]])
    }

    /// One random matrix for each member, in the precision of `T`.
    pub(crate) fn random<T: Number>(&mut self, [rows, columns]: [usize; 2]) -> Vec<Dense> {
        let count = self.count();
        let mut part = || 2.0 * self.random.f64() - 1.0;
        let mut element = |_, _| T::narrow(Complex64::new(part(), part())).widen();
        (0..count)
            .map(|_| Dense::from_fn(rows, columns, &mut element))
            .collect()
    }

    /// Random ones whose diagonal dominates, so that they are well conditioned.
    pub(crate) fn dominant<T: Number>(
        &mut self,
        shape @ [rows, columns]: [usize; 2],
    ) -> Vec<Dense> {
        let diagonal = Dense::identity(rows, columns).scale(2.0 * rows.max(columns) as f64);
        self.random::<T>(shape)
            .iter()
            .map(|a| a + &diagonal)
            .collect()
    }

    pub(crate) fn positive_definite<T: Number>(&mut self) -> Vec<Dense> {
        self.dominant::<T>([self.size; 2])
            .iter()
            .map(Dense::hermitian_part)
            .collect()
    }

    pub(crate) fn main<T: Number>(&mut self, members: &[Dense]) -> Gpu<T> {
        Gpu::new(
            self.solver,
            members,
            self.form,
            self.order,
            self.pick([0, 1, 3]),
        )
    }

    pub(crate) fn other<T: Number>(&mut self, members: &[Dense]) -> Gpu<T> {
        let form = match self.form {
            Form::Single => Form::Single,
            _ => self.pick([Form::Strided, Form::Pointers]),
        };
        Gpu::new(
            self.solver,
            members,
            form,
            self.pick(ORDERS),
            self.pick([0, 1, 3]),
        )
    }
}

/// A batch of matrices on the GPU.
pub(crate) struct Gpu<T: Number> {
    buffers: Vec<Buffer<T>>,
    layout: Layout,
}

#[derive(Clone, Copy)]
struct Layout {
    form: Form,
    count: usize,
    shape: [usize; 2],
    strides: [usize; 2],
    /// The gap before each member.
    offset: usize,
    /// With that gap.
    span: usize,
}

impl Layout {
    /// The member, row and column of each element, and its place among all the buffers' elements.
    fn places(self) -> impl Iterator<Item = (usize, (usize, usize), usize)> {
        let ([rows, columns], [down, across]) = (self.shape, self.strides);
        (0..self.count * rows * columns).map(move |index| {
            let (member, i, j) = (
                index / (rows * columns),
                index / columns % rows,
                index % columns,
            );
            (
                member,
                (i, j),
                member * self.span + self.offset + i * down + j * across,
            )
        })
    }
}

impl<T: Number> Gpu<T> {
    fn new(solver: &Solver, members: &[Dense], form: Form, order: Order, padding: usize) -> Self {
        let (rows, columns) = members[0].shape();
        let strides = match order {
            Order::ColumnMajor => [1, rows + padding],
            Order::RowMajor => [columns + padding, 1],
        };
        let (offset, span) = match rows * columns {
            0 => (0, 0),
            _ => (
                padding,
                padding + (rows - 1) * strides[0] + (columns - 1) * strides[1] + 1,
            ),
        };
        let (count, shape) = (members.len(), [rows, columns]);
        let layout = Layout {
            form,
            count,
            shape,
            strides,
            offset,
            span,
        };
        let mut host = vec![T::narrow(CANARY); count * span];
        for (member, index, place) in layout.places() {
            host[place] = T::narrow(members[member][index]);
        }
        let upload = |part: &[T]| solver.stream().upload(part).unwrap();
        let buffers = match form {
            Form::Pointers => (0..count)
                .map(|m| upload(&host[m * span..][..span]))
                .collect(),
            _ => vec![upload(&host)],
        };
        Self { buffers, layout }
    }

    pub(crate) fn lend(&mut self) -> Lent<'_, T> {
        let stream = self.buffers[0].stream().clone();
        let offset = self.layout.offset;
        let mut parts = (self.buffers.iter_mut()).map(|buffer| buffer.slice_mut(offset..).unwrap());
        let storage = match self.layout.form {
            Form::Pointers => Err(PointersMut::new(&stream, parts).unwrap()),
            _ => Ok(parts.next().unwrap()),
        };
        Lent(storage, self.layout)
    }

    /// Its members, after a look at the canaries between their elements.
    pub(crate) fn download(&self) -> Vec<Dense> {
        let parts = self
            .buffers
            .iter()
            .flat_map(|buffer| buffer.to_vec().unwrap());
        let mut host: Vec<_> = parts.map(T::widen).collect();
        let [rows, columns] = self.layout.shape;
        let mut members = vec![Dense::zeros(rows, columns); self.layout.count];
        for (member, index, place) in self.layout.places() {
            members[member][index] = std::mem::replace(&mut host[place], CANARY);
        }
        assert!(
            host.iter().all(|&value| value == CANARY),
            "padding was written"
        );
        members
    }
}

pub(crate) struct Lent<'a, T: Number>(Result<SliceMut<'a, T>, PointersMut<'a, T>>, Layout);

impl<T: Number> Lent<'_, T> {
    pub(crate) fn view(&mut self) -> MatrixMut<'_, T> {
        let Layout {
            form,
            count,
            shape,
            strides,
            span,
            ..
        } = self.1;
        let view = match &mut self.0 {
            Ok(slice) => slice.strided_mut(shape, strides),
            Err(pointers) => pointers.strided_mut(shape, strides),
        };
        match form {
            Form::Strided => view.unwrap().batched(count, span).unwrap(),
            _ => view.unwrap(),
        }
    }
}

/// One triangle of `a`, with `rest` in the other.
pub(crate) fn half(a: &Dense, triangle: Triangle, rest: Complex64) -> Dense {
    a.map_with_location(|i, j, value| match triangle {
        Triangle::Upper if i <= j => value,
        Triangle::Lower if i >= j => value,
        _ => rest,
    })
}

pub(crate) fn stored(members: &[Dense], triangle: Triangle) -> Vec<Dense> {
    members.iter().map(|a| half(a, triangle, CANARY)).collect()
}

#[track_caller]
pub(crate) fn assert_close<T: Number>(got: &Dense, wanted: &Dense) {
    assert_eq!(got.shape(), wanted.shape());
    let size = got.nrows().max(got.ncols()) as f64;
    let (error, tolerance) = (
        (got - wanted).norm(),
        32.0 * size * T::EPSILON * wanted.norm(),
    );
    assert!(
        error <= tolerance,
        "off by {error}, past {tolerance}: {got:.3} {wanted:.3}"
    );
}

#[track_caller]
pub(crate) fn assert_orthonormal<T: Number>(columns: &Dense) {
    let n = columns.ncols();
    assert_close::<T>(&(columns.adjoint() * columns), &Dense::identity(n, n));
}
