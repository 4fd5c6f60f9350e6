//! Hard inputs for every routine.
//!
//! Results are judged as LAPACK defines them, by their backward error, on the CPU.

/// Tests of `$check::<T>` on the hard matrices, with these sizes around 256.
macro_rules! sweep_tests {
    ($($name:ident: $check:ident, $large:expr;)*) => {
        $(sweep_tests!(@one #[ignore = "needs a GPU: run `cargo xtask test`"] $name, $check, super::quick());)*
        mod full {
            mod kinds_and_scales {
                use super::super::*;
                $(sweep_tests!(@one #[ignore = "needs a GPU: run `cargo xtask test --full`"] $name, $check, crate::sweep::kinds_and_scales());)*
            }
            mod sizes {
                use super::super::*;
                $(sweep_tests!(@one #[ignore = "needs a GPU: run `cargo xtask test --full`"] $name, $check, crate::sweep::sizes($large));)*
            }
        }
    };
    (@one #[$needs:meta] $name:ident, $check:ident, $plans:expr) => {
        #[test]
        #[$needs]
        fn $name() {
            use rocsolver::{Complex32, Complex64};
            let checks = [$check::<f32>, $check::<f64>, $check::<Complex32>, $check::<Complex64>];
            crate::sweep::run(checks, $plans);
        }
    };
}

/// As `sweep_tests`, with only a few small cases by default: one of each type and form, or those named.
macro_rules! brief_sweep_tests {
    ($($name:ident: $check:ident, $large:expr;)*) => {
        brief_sweep_tests!(each_type_and_form = brief => $($name: $check, $large;)*);
    };
    ($usual:ident = $plans:ident => $($name:ident: $check:ident, $large:expr;)*) => {$(
        mod $name {
            use super::*;
            sweep_tests!(@one #[ignore = "needs a GPU: run `cargo xtask test`"] $usual, $check, crate::sweep::$plans());
            sweep_tests!(@one #[ignore = "needs a GPU: run `cargo xtask test --full`"] kinds_and_scales, $check, crate::sweep::kinds_and_scales());
            sweep_tests!(@one #[ignore = "needs a GPU: run `cargo xtask test --full`"] sizes, $check, crate::sweep::sizes($large));
        }
    )*};
}

mod factorisations;
mod indefinite;
mod matrices;
mod partial;
mod reductions;
mod sparse;
mod specials;
mod spectra;
mod steps;
mod triangles;
mod unblocked;

use std::panic::{AssertUnwindSafe, catch_unwind};

use matrices::{KINDS, Kind};
use rocblas::sys::rocblas_set_workspace;
use rocsolver::{Blocking, Complex64, Order, Solver};
use testing::hard;

use crate::support::{Case, Dense, FORMS, Form, Number, ORDERS, solver};

#[derive(Clone, Copy, Debug)]
struct Plan {
    /// Which of the four types.
    number: usize,
    kind: Kind,
    /// From the type's smallest normal number at 0 to its largest at 1.
    scale: f64,
    size: usize,
    /// These are random if they are not set.
    form: Option<Form>,
    order: Option<Order>,
    blocking: Blocking,
}

const SCALES: [f64; 9] = [0.5, 0.0, 1.0, 0.42, 0.22, 0.78, 0.6, 0.1, 0.9];

/// The size from which a matrix is thin, and no square one is tried.
const THIN: usize = 1000;

fn plan(index: usize, number: usize, size: usize) -> Plan {
    let (kind, scale) = (KINDS[index % KINDS.len()], SCALES[index % SCALES.len()]);
    Plan {
        number,
        kind,
        scale,
        size,
        form: None,
        order: None,
        blocking: Blocking::Automatic,
    }
}

fn brief() -> Vec<Plan> {
    let one = |i: usize| Plan {
        form: Some(FORMS[i / 4]),
        // In the other order, some routines take a copy, which is strided.
        order: (FORMS[i / 4] == Form::Pointers).then_some(Order::ColumnMajor),
        ..plan(5 * i, i % 4, [5, 3, 4][i % 3])
    };
    (0..12).map(one).collect()
}

/// For a routine that has one C function for each type.
fn each_type() -> Vec<Plan> {
    let one = |i: usize| Plan {
        form: Some(FORMS[i % 3]),
        order: Some(ORDERS[i / 4]),
        ..plan(5 * i, i % 4, [5, 3, 4][i % 3])
    };
    (0..8).map(one).collect()
}

fn each_type_and_form(size: usize) -> Vec<Plan> {
    Vec::from_iter(brief().into_iter().map(|plan| Plan { size, ..plan }))
}

/// Each kind in two types, and a tiny matrix of more rows than a wave has.
fn quick() -> Vec<Plan> {
    let small = (0..2 * KINDS.len()).map(|i| plan(i, i % 4, [3, 9, 6, 18, 5][i % 5]));
    let large = Plan {
        scale: 0.0,
        ..plan(0, 0, 66)
    };
    small.chain([large]).collect()
}

/// Each kind in each type at both ends of its range, and at a scale between.
fn kinds_and_scales() -> Vec<Plan> {
    let plans = (0..12 * KINDS.len()).map(|i| Plan {
        scale: [0.0, 1.0, SCALES[3 + i % 6]][i / KINDS.len() % 3],
        ..plan(i, i / KINDS.len() / 3, [2, 7, 12, 3, 20][i % 5])
    });
    plans.collect()
}

/// Both ends of the range of single precision, at a size that is worked on in blocks.
fn blocked_ends() -> impl Iterator<Item = Plan> {
    [(0, 0.0), (2, 1.0), (2, 0.0), (0, 1.0)]
        .into_iter()
        .map(|(number, scale)| Plan {
            scale,
            ..plan(0, number, 70)
        })
}

/// The small, the `large` and the thin sizes, and each kind at a size that is worked on in blocks.
fn sizes(large: &[usize]) -> Vec<Plan> {
    let sizes = hard::SIZES.into_iter();
    let sizes = sizes.filter(|size| !(100..THIN).contains(size) || large.contains(size));
    let each_size = sizes.enumerate().map(|(i, size)| Plan {
        kind: Kind::Random,
        ..plan(i, i % 4, size)
    });
    let each_kind = (0..KINDS.len()).map(|i| plan(i, (i + 1) % 4, [65, 33, 60][i % 3]));
    each_size.chain(each_kind).chain(blocked_ends()).collect()
}

/// A handle whose workspace can be filled with what an earlier call might have left there.
pub(crate) struct Dirty {
    solver: Solver,
    workspace: hip::Buffer<u8>,
}

impl Dirty {
    pub(crate) fn new() -> Self {
        let solver = solver();
        let workspace: hip::Buffer<u8> = solver
            .stream()
            .alloc(solver.blas().workspace_bytes().unwrap())
            .unwrap();
        let lent = solver.blas().with_raw(|handle, _| {
            // SAFETY: it is as large as the one that it replaces, on the same stream, and outlives the handle.
            let status = unsafe {
                rocblas_set_workspace(handle, workspace.as_raw().cast(), workspace.len())
            };
            rocblas::Error::check("rocblas_set_workspace", status)
        });
        lent.unwrap();
        Self { solver, workspace }
    }

    /// These bytes are NaNs, and negative indices.
    pub(crate) fn soiled(&mut self, size: usize) -> &Solver {
        let len = self
            .workspace
            .len()
            .min((1 << 16) + 256 * size.min(257).pow(2));
        self.solver
            .stream()
            .fill(self.workspace.slice_mut(..len).unwrap(), 0xff)
            .unwrap();
        &self.solver
    }
}

/// Runs all plans, on two handles in turn, and then names those that failed.
fn run(checks: [fn(&mut Trial<'_>); 4], plans: Vec<Plan>) {
    let mut handles = [Dirty::new(), Dirty::new()];
    let mut failed = Vec::new();
    for (seed, plan) in plans.into_iter().enumerate() {
        let mut random = fastrand::Rng::with_seed(seed as u64);
        let form = match plan.size {
            100..THIN => Form::Single,
            _ => plan.form.unwrap_or(FORMS[random.usize(..3)]),
        };
        let order = plan.order.unwrap_or(ORDERS[random.usize(..2)]);
        println!("case {seed}: {plan:?}, {form:?}, {order:?}");
        let case = Case {
            solver: &(handles[seed % 2].soiled(plan.size)).with_blocking(plan.blocking),
            random,
            form,
            order,
            size: plan.size,
        };
        let check = || checks[plan.number](&mut Trial { case, plan });
        if catch_unwind(AssertUnwindSafe(check)).is_err() {
            failed.push(seed);
        }
    }
    assert!(failed.is_empty(), "cases {failed:?} failed");
}

struct Trial<'a> {
    case: Case<'a>,
    plan: Plan,
}

impl Trial<'_> {
    /// Tall, wide or square, and sometimes far from square.
    fn shape(&mut self) -> [usize; 2] {
        match self.case.size {
            n @ THIN.. => self.case.pick([[n, 5], [5, n]]),
            n @ 100.. => [n, n],
            n => self.case.pick([
                [n, n],
                [n, n],
                [n + 2, n],
                [n, n + 1],
                [2 * n, n],
                [n, 2 * n],
            ]),
        }
    }

    /// The plan's scale, with room for results that are `room` times larger or smaller.
    fn scale<T: Number>(&self, [below, above]: [f64; 2]) -> f64 {
        let top = if is_double::<T>() { 1023.0 } else { 127.0 };
        let (least, most) = (1.0 - top + below.log2().ceil(), top - above.log2().ceil());
        2f64.powi((least + self.plan.scale * (most - least)).round() as i32)
    }

    /// One for each member, with elements of at most one.
    fn matrices<T: Number>(&mut self, shape: [usize; 2]) -> Vec<Dense> {
        let members = 0..self.case.count();
        let make = |_| {
            self.plan
                .kind
                .make::<T>(&mut self.case.random, shape, false)
        };
        members.map(make).collect()
    }

    fn hermitian<T: Number>(&mut self) -> Vec<Dense> {
        let (members, shape) = (0..self.case.count(), [self.case.size; 2]);
        let make = |_| self.plan.kind.make::<T>(&mut self.case.random, shape, true);
        members.map(make).collect()
    }

    /// Positive definite, with elements of at most one. At the ends of the range, where the inverse
    /// of any other would overflow, it is well conditioned.
    fn definite<T: Number>(&mut self) -> Vec<Dense> {
        let n = self.case.size;
        let is_moderate = (0.2..0.8).contains(&self.plan.scale) && n < 100;
        let members = self.hermitian::<T>().into_iter().map(|a| {
            let a = match is_moderate {
                true => &a * &a + Dense::identity(n, n).scale(1e-3 * a.norm_squared().max(1.0)),
                false => &a + Dense::identity(n, n).scale(2.0 * a.norm().max(1.0)),
            };
            a.hermitian_part().unscale(a.camax())
        });
        members.collect()
    }

    /// What a product of size `n` is tried on: everything, or for a large one a few vectors.
    fn probe(&mut self, n: usize) -> Dense {
        let random = &mut self.case.random;
        match n {
            ..=12 => Dense::identity(n, n),
            _ => Dense::from_fn(n, 2, |_, _| {
                Complex64::cis(7.0 * random.f64()) / 2f64.sqrt()
            }),
        }
    }

    /// That the two products differ by a few rounding errors of a matrix with this norm.
    #[track_caller]
    fn assert_same<T: Number>(&mut self, left: &[&Dense], right: &[&Dense], norm: f64) {
        let probe = self.probe(left[left.len() - 1].ncols());
        let product = |factors: &[&Dense]| factors.iter().rfold(probe.clone(), |x, &a| a * x);
        let size = left.iter().map(|a| a.nrows().max(a.ncols())).max().unwrap();
        let error = (product(left) - product(right)).norm();
        let tolerance = 16.0 * (size as f64).sqrt() * T::EPSILON * norm;
        assert!(error <= tolerance, "off by {error:e}, past {tolerance:e}");
    }

    #[track_caller]
    fn assert_orthonormal<T: Number>(&mut self, columns: &Dense) {
        let norm = (columns.ncols() as f64).sqrt();
        self.assert_same::<T>(&[&columns.adjoint(), columns], &[], norm);
    }
}

fn is_double<T: Number>() -> bool {
    T::EPSILON < 1e-10
}

/// Rounds `members` to what `T` holds at this scale, and gives them at that scale.
fn scaled<T: Number>(members: &mut [Dense], scale: f64) -> Vec<Dense> {
    let narrow = |a: &Dense| a.map(|x| T::narrow(x * scale).widen());
    let result = Vec::from_iter(members.iter().map(narrow));
    for (member, scaled) in members.iter_mut().zip(&result) {
        *member = scaled.unscale(scale);
    }
    result
}
