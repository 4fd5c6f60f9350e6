//! One seeded problem: its form of batch, and the making of its operands.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use fastrand::Rng;
use hip::Buffer;
use rocblas::{Blas, Complex64, Factor, IndexWidth, Order, Side, Triangle};

use super::{Number, Operand};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Form {
    Single,
    Strided,
    /// Strided, with a stride of zero.
    Repeated,
    Scattered,
}

pub(crate) struct Case<'a> {
    pub(crate) blas: &'a Blas,
    pub(crate) rng: Rng,
    pub(crate) form: Form,
    pub(crate) count: usize,
    /// Whether this case may have sizes of zero and one.
    is_degenerate: bool,
}

/// Runs `check` on a few cases of each form, at both index widths.
pub(crate) fn sweep(blas: &Blas, types: &str, check: fn(&mut Case<'_>)) {
    let rounds = std::env::var("ROCBLAS_TEST_ROUNDS").map_or(2, |rounds| rounds.parse().unwrap());
    let mut seed = types.bytes().map(u64::from).sum::<u64>() << 16;
    for width in [IndexWidth::BySize, IndexWidth::Always64] {
        blas.set_index_width(width).unwrap();
        for form in [Form::Single, Form::Strided, Form::Scattered] {
            for round in 0..rounds {
                seed += 1;
                let mut case = Case::new(blas, seed, form);
                case.is_degenerate = round % 2 == 1;
                if let Err(panic) = catch_unwind(AssertUnwindSafe(|| check(&mut case))) {
                    eprintln!("in the case of {types}, {width:?}, {form:?}, seed {seed}");
                    resume_unwind(panic);
                }
            }
        }
    }
}

/// A factor, on the host or on the device.
pub(crate) struct Scale<T> {
    pub(crate) value: Complex64,
    on_host: T,
    on_device: Option<Buffer<T>>,
}

impl<T: Number> Scale<T> {
    pub(crate) fn get(&self) -> Factor<'_, T> {
        self.on_device
            .as_ref()
            .map_or(self.on_host.into(), Factor::from)
    }
}

impl<'a> Case<'a> {
    pub(crate) fn new(blas: &'a Blas, seed: u64, form: Form) -> Self {
        Self {
            blas,
            rng: Rng::with_seed(seed),
            form,
            count: if form == Form::Single { 1 } else { 2 },
            is_degenerate: false,
        }
    }

    pub(crate) fn size(&mut self) -> usize {
        match self.is_degenerate {
            true => self.pick([0, 1, 1, 2, 3, 6]),
            false => self.pick([2, 5, 5, 7, 7, 17, 35, 67]),
        }
    }

    pub(crate) fn pick<T, const N: usize>(&mut self, choices: [T; N]) -> T {
        self.rng.choice(choices).unwrap()
    }

    pub(crate) fn order(&mut self) -> Order {
        self.pick([Order::RowMajor, Order::ColumnMajor])
    }

    /// Any order for real elements, and `needed` for complex ones.
    pub(crate) fn order_if_complex<T: Number>(&mut self, needed: Order) -> Order {
        if T::is_complex() {
            needed
        } else {
            self.order()
        }
    }

    pub(crate) fn triangle(&mut self) -> Triangle {
        self.pick([Triangle::Upper, Triangle::Lower])
    }

    pub(crate) fn side(&mut self) -> Side {
        self.pick([Side::Left, Side::Right])
    }

    /// A number that is far enough from zero not to be flushed in any type.
    pub(crate) fn number(&mut self) -> Complex64 {
        let mut part = || (0.1 + self.rng.f64()) * if self.rng.bool() { 1.0 } else { -1.0 };
        Complex64::new(part(), part())
    }

    pub(crate) fn factor<T: Number>(&mut self) -> Scale<T> {
        let on_host = T::narrow(self.number());
        Scale {
            value: on_host.widen(),
            on_host,
            on_device: (self.rng.u8(0..3) == 0)
                .then(|| self.blas.stream().upload(&[on_host]).unwrap()),
        }
    }

    /// An operand in the case's form.
    pub(crate) fn output<T: Number>(&mut self, shape: [usize; 2], order: Order) -> Operand<T> {
        Operand::matrix(self, self.form, shape, order)
    }

    /// An operand in any form that can go with the case's.
    pub(crate) fn input<T: Number>(&mut self, shape: [usize; 2], order: Order) -> Operand<T> {
        let form = self.input_form();
        Operand::matrix(self, form, shape, order)
    }

    pub(crate) fn output_vector<T: Number>(&mut self, len: usize) -> Operand<T> {
        let increment = self.pick([1, 1, 3, -1, -2]);
        Operand::vector(self, self.form, len, increment)
    }

    pub(crate) fn input_vector<T: Number>(&mut self, len: usize) -> Operand<T> {
        let (form, increment) = (self.input_form(), self.pick([1, 1, 2, -1, -3]));
        Operand::vector(self, form, len, increment)
    }

    pub(crate) fn input_form(&mut self) -> Form {
        match self.form {
            Form::Single => Form::Single,
            form => self.pick([form, form, Form::Strided, Form::Repeated, Form::Single]),
        }
    }
}
