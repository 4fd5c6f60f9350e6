//! Every numeric routine, on inputs that tend to go wrong.

use fastrand::Rng;
use hip::Buffer;
use rocsparse::*;
use testing::hard::{SIZES, SPECIALS};

use crate::solves::triangle_of;
use crate::support::*;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Hardship {
    /// One of the sizes is this, and the others are small.
    Size(usize),
    /// Whether each of two inputs is at the least scale of its type, near one, or at the greatest.
    Scales([i32; 2]),
    /// `beta` is zero, on the device or not, and the output holds NaN and infinities.
    Overwritten {
        on_device: bool,
    },
    /// The same with a sparse matrix that has no entries, or a sum of no terms.
    Cleared {
        on_device: bool,
    },
    /// One element of the first input is this, or of the second.
    Special(f64, usize),
    Identity,
    /// Its entries are all one: of rank one, where it is full.
    Flat,
    Graded,
    BlockDiagonal,
}

struct Case<'a> {
    sparse: &'a Sparse,
    rng: Rng,
    hardship: Hardship,
}

struct Scale<T: Number>(T, Option<Buffer<T>>);

impl<T: Number> Scale<T> {
    fn get(&self) -> Factor<'_, T> {
        self.1.as_ref().map_or(self.0.into(), Factor::from)
    }
}

impl Case<'_> {
    fn sizes<const N: usize>(&mut self) -> [usize; N] {
        let mut sizes = [(); N].map(|()| self.rng.choice([1, 2, 5, 9, 18]).unwrap());
        if let Hardship::Size(size) = self.hardship {
            sizes[self.rng.usize(..N)] = size;
        }
        sizes
    }

    fn order(&mut self) -> Order {
        self.rng.choice(ORDERS).unwrap()
    }

    fn dense<T: Number>(&mut self, shape: [usize; 2]) -> Dense {
        Dense::random::<T>(self.rng.u64(..), shape, 1.0)
    }

    /// With one full row and one full column, so that their lengths are the sizes.
    fn entries<T: Number>(&mut self, shape @ [m, n]: [usize; 2]) -> Dense {
        let (all, rng, hardship) = (self.dense::<T>(shape), &mut self.rng, self.hardship);
        let (row, column, period) = (
            rng.usize(..m.max(1)),
            rng.usize(..n.max(1)),
            m.min(n) / 3 + 2,
        );
        Dense::new(shape, |i, j| match hardship {
            Hardship::Cleared { .. } => C::ZERO,
            Hardship::Identity => f64::from(i == j).into(),
            Hardship::Flat => C::ONE / 2.0,
            Hardship::Graded => all.at(i, j) / f64::from(1 << ((i + j) % 10)),
            Hardship::BlockDiagonal => all.at(i, j) * f64::from(i / 3 == j / 3),
            _ => all.at(i, j) * f64::from(i == row || j == column || rng.usize(..period) == 0),
        })
    }

    /// Puts the special value in the place of one that is not zero, if it is for this input.
    fn spoil(&mut self, input: usize, matrix: Dense) -> Dense {
        let (Hardship::Special(special, target), entries) = (self.hardship, matrix.triplets::<C>())
        else {
            return matrix;
        };
        let place = self.rng.choice(entries).filter(|_| target == input);
        let place = place.map(|(i, j, _)| (i, j));
        matrix.map(|i, j, value| {
            if Some((i, j)) == place {
                special.into()
            } else {
                value
            }
        })
    }

    /// Those of two inputs whose products are summed.
    fn exponents<T: Number>(&self) -> [i32; 2] {
        let Hardship::Scales(signs) = self.hardship else {
            return [0, 0];
        };
        let shares = if signs[0] == signs[1] { 2 } else { 1 };
        signs.map(|sign| sign * (T::EXPONENT - 7) / shares)
    }

    fn factors<T: Number>(&mut self) -> [Scale<T>; 2] {
        let [alpha, beta] = factors::<T>();
        let beta = match self.hardship {
            Hardship::Overwritten { on_device } | Hardship::Cleared { on_device } => {
                (T::zeroed(), on_device)
            }
            _ => (beta, self.rng.bool()),
        };
        let is_mixed = self.rng.u8(..4) == 0;
        [(alpha, beta.1 != is_mixed), beta].map(|(value, on_device)| {
            Scale(
                value,
                on_device.then(|| self.sparse.stream().upload(&[value]).unwrap()),
            )
        })
    }

    /// What an output holds on the GPU, if the reference takes it for `old`.
    fn start(&self, old: &Dense, exponent: i32) -> Dense {
        match self.hardship {
            Hardship::Overwritten { .. } | Hardship::Cleared { .. } => old.map(|i, j, value| {
                if value == C::ZERO {
                    value
                } else {
                    SPECIALS[(i + j) % 3].into()
                }
            }),
            _ => old.scaled(exponent),
        }
    }

    /// Gives `check` a matrix that it scales by `exponent`, in each format and turned each way.
    fn each_view<T: Number>(
        &mut self,
        shape: [usize; 2],
        exponent: i32,
        mut check: impl FnMut(&mut Self, SparseView<'_, T>, &Dense, &str),
    ) {
        let (sparse, host) = (self.sparse, self.entries::<T>(shape));
        let host = self.spoil(0, host);
        let csr = host.scaled(exponent).csr::<T>(sparse);
        in_each_format!(sparse, csr, [to_csr(), to_csc(), to_coo()], |a| {
            check(self, a.view(), &host, &format!("{a:?}"));
            match self.rng.bool() {
                true => check(self, a.t(), &host.t(), &format!("{a:?} transposed")),
                false => check(
                    self,
                    a.adjoint(),
                    &host.adjoint(),
                    &format!("{a:?} adjoint"),
                ),
            }
        });
        // The zeros in a block are entries, so a special value beside them would spread.
        if matches!(self.hardship, Hardship::Special(_, 1)) {
            return;
        }
        for block in [5, 8, self.rng.choice([1, 2, 3, 4, 7, 16, 17, 33]).unwrap()] {
            let host = self.entries::<T>(shape.map(|size| size.next_multiple_of(block)));
            let host = self.spoil(0, host);
            let a = sparse
                .to_bsr(&host.scaled(exponent).csr::<T>(sparse), block)
                .unwrap();
            check(
                self,
                a.view(),
                &host,
                &format!("{a:?} in blocks of {block}"),
            );
        }
    }

    /// The dense operands of a product with `host`, what `C` holds on the GPU, and the result.
    fn product<T: Number>(
        &mut self,
        host: &Dense,
        n: usize,
        [alpha, beta]: &[Scale<T>; 2],
    ) -> [Dense; 3] {
        let ([m, k], [p, q]) = (host.shape, self.exponents::<T>());
        let (b, c) = (self.dense::<T>([k, n]), self.dense::<T>([m, n]));
        let b = self.spoil(1, b);
        [
            b.scaled(q),
            self.start(&c, p + q),
            host.times(&b).mix(alpha.0, beta.0, &c),
        ]
    }

    /// A matrix whose triangles are well conditioned.
    fn dominant<T: Number>(&mut self, n: usize, is_hermitian: bool) -> Dense {
        let all = self.entries::<T>([n, n]);
        let phase = if is_hermitian {
            C::ONE
        } else {
            T::narrow(C::new(0.75, 0.5)).widen()
        };
        let shrink = (n as f64).sqrt().log2().ceil().exp2() * 2.0;
        all.map(|i, j, value| match i.cmp(&j) {
            std::cmp::Ordering::Equal => phase * (1 + i % 2) as f64,
            std::cmp::Ordering::Less if is_hermitian => all.at(j, i).conj() / shrink,
            _ => value / shrink,
        })
    }
}

fn spmv<T: Number>(case: &mut Case<'_>) {
    let (sparse, shape, [p, q]) = (case.sparse, case.sizes(), case.exponents::<T>());
    let check = |case: &mut Case<'_>,
                 a: SparseView<'_, T>,
                 host: &Dense,
                 plan: Option<&SpmvPlan<T>>,
                 what: &str| {
        let factors = case.factors::<T>();
        let [x, y, wanted] = case.product(host, 1, &factors);
        let [x, mut y] = [x, y].map(|it| it.upload::<T>(sparse, Order::ColumnMajor));
        let (from, to) = (
            x.view().column(0).unwrap(),
            y.view_mut().column_mut(0).unwrap(),
        );
        let [alpha, beta] = factors.each_ref().map(Scale::get);
        match plan {
            Some(plan) => plan.spmv(alpha, a, from, beta, to).unwrap(),
            None => sparse.spmv(alpha, a, from, beta, to).unwrap(),
        }
        y.download().scaled(-p - q).assert_near::<T>(&wanted, what);
    };
    case.each_view::<T>(shape, p, |case, a, host, what| {
        check(case, a, host, None, what)
    });
    let host = case.entries::<T>(shape);
    let host = case.spoil(0, host);
    let a = host.scaled(p).csr::<T>(sparse);
    check(
        case,
        a.view(),
        &host,
        Some(&sparse.plan_spmv(&a).unwrap()),
        "planned",
    );
}

fn spmm<T: Number>(case: &mut Case<'_>) {
    let (sparse, [m, n, k], [p, q]) = (case.sparse, case.sizes(), case.exponents::<T>());
    case.each_view::<T>([m, k], p, |case, a, host, what| {
        let (factors, orders) = (case.factors::<T>(), [case.order(), case.order()]);
        let [b, c, wanted] = case.product(host, n, &factors);
        let (b, mut c) = (
            b.upload::<T>(sparse, orders[0]),
            c.upload::<T>(sparse, orders[1]),
        );
        let [alpha, beta] = factors.each_ref().map(Scale::get);
        sparse.spmm(alpha, a, b.view(), beta, c.view_mut()).unwrap();
        let what = format!("{what}, {n} columns, {orders:?}");
        c.download().scaled(-p - q).assert_near::<T>(&wanted, &what);
    });
}

fn sddmm<T: Number>(case: &mut Case<'_>) {
    let (sparse, [m, n, mut k], [p, q]) = (case.sparse, case.sizes(), case.exponents::<T>());
    let mut c = case.entries::<T>([m, n]);
    if let Hardship::Cleared { .. } = case.hardship {
        (k, c) = (0, case.dense::<T>([m, n]));
    }
    let (a, b) = (case.dense::<T>([m, k]), case.dense::<T>([k, n]));
    let (a, b) = (case.spoil(0, a), case.spoil(1, b));
    let sampled = a.times(&b).keep(|i, j| c.at(i, j) != C::ZERO);
    let csr = case.start(&c, p + q).csr::<T>(sparse);
    in_each_format!(sparse, csr, [to_csr(), to_csc(), to_coo()], |mut result| {
        let ([alpha, beta], orders) = (case.factors::<T>(), [case.order(), case.order()]);
        let (a, b) = (
            a.scaled(p).upload::<T>(sparse, orders[0]),
            b.scaled(q).upload::<T>(sparse, orders[1]),
        );
        sparse
            .sddmm(alpha.get(), a.view(), b.view(), beta.get(), &mut result)
            .unwrap();
        let got = Dense::of(&sparse.to_csr(&result).unwrap()).scaled(-p - q);
        got.assert_near::<T>(
            &sampled.mix(alpha.0, beta.0, &c),
            &format!("{result:?}, {k} terms, {orders:?}"),
        )
    });
}

fn spgemm<T: Number>(case: &mut Case<'_>) {
    let (sparse, [m, n, k], [p, q]) = (case.sparse, case.sizes(), case.exponents::<T>());
    let [a, b] = [[m, k], [k, n]].map(|shape| case.entries::<T>(shape));
    let (a, b, [alpha, beta]) = (case.spoil(0, a), case.spoil(1, b), case.factors::<T>());
    let (d, product) = (
        Dense::random::<T>(case.rng.u64(..), [m, n], 0.3),
        a.times(&b),
    );
    let [a, b, addend] =
        [a.scaled(p), b.scaled(q), case.start(&d, p + q)].map(|it| it.csr::<T>(sparse));
    let plain = sparse.spgemm(alpha.0, &a, &b).unwrap();
    let sum = sparse.spgemm_add(alpha.0, &a, &b, beta.0, &addend).unwrap();
    for (result, beta) in [(plain, T::zeroed()), (sum, beta.0)] {
        assert_well_formed(sparse, &result);
        let wanted = product.mix(alpha.0, beta, &d);
        Dense::of(&result)
            .scaled(-p - q)
            .assert_near::<T>(&wanted, "spgemm");
    }
}

fn conversions<T: Number>(case: &mut Case<'_>) {
    let (sparse, block, [p, _]) = (case.sparse, case.rng.usize(1..6), case.exponents::<T>());
    let shape = case.sizes().map(|size| size.next_multiple_of(block));
    let host = case.entries::<T>(shape);
    let host = case.spoil(0, host);
    let dense = host.scaled(p).upload::<T>(sparse, case.order());
    let csr = sparse.sparsify(dense.view()).unwrap();
    assert_eq!(csr.nnz(), dense.download().triplets::<T>().len());
    let transposed = Dense::of(&sparse.transpose(&csr).unwrap());
    transposed
        .scaled(-p)
        .assert_near::<T>(&host.t(), "transpose");
    in_each_format!(
        sparse,
        csr,
        [to_csr(), to_csc(), to_coo(), to_bsr(block)],
        |a| {
            let (order, back) = (case.order(), sparse.to_csr(&a).unwrap());
            assert_well_formed(sparse, &back);
            let mut dense = host
                .map(|_, _, _| f64::INFINITY.into())
                .upload::<T>(sparse, order);
            sparse.to_dense(&a, dense.view_mut()).unwrap();
            for got in [dense.download(), Dense::of(&back)] {
                got.scaled(-p)
                    .assert_near::<T>(&host, &format!("{a:?}, {order:?}"));
            }
        }
    );
}

/// By substitution, in which a NaN reaches only what depends on it.
fn solution(a: &Dense, triangle: Triangle, b: &Dense) -> Dense {
    let [n, columns] = b.shape;
    let mut x = vec![vec![C::ZERO; columns]; n];
    for i in (0..n).map(|step| {
        if triangle == Triangle::Lower {
            step
        } else {
            n - 1 - step
        }
    }) {
        let known = Vec::from_iter((0..n).filter(|&k| k != i && a.at(i, k) != C::ZERO));
        let sum = |j: usize| known.iter().map(|&k| a.at(i, k) * x[k][j]).sum::<C>();
        x[i] = Vec::from_iter((0..columns).map(|j| (b.at(i, j) - sum(j)) / a.at(i, i)));
    }
    Dense::new(b.shape, |i, j| x[i][j])
}

fn solves<T: Number>(case: &mut Case<'_>) {
    solves_in::<T>(case, 0);
}

fn solves_in_other_formats<T: Number>(case: &mut Case<'_>) {
    // `Csr64` half of the time.
    let format = case.rng.choice([1, 1, 2, 3]).unwrap();
    solves_in::<T>(case, format);
}

fn solves_in<T: Number>(case: &mut Case<'_>, format: usize) {
    let (sparse, [n, columns], [p, q]) = (case.sparse, case.sizes(), case.exponents::<T>());
    let whole = case.dominant::<T>(n, false);
    // One on the diagonal is a pivot like any other.
    let whole = case
        .spoil(0, whole.keep(|i, j| i != j))
        .map(|i, j, it| if i == j { whole.at(i, j) } else { it });
    for (triangle, diagonal) in [
        (Triangle::Lower, Diagonal::Stored),
        (Triangle::Upper, Diagonal::Stored),
        (
            case.rng.choice([Triangle::Lower, Triangle::Upper]).unwrap(),
            Diagonal::Unit,
        ),
    ] {
        let p = if diagonal == Diagonal::Unit { 0 } else { p };
        let (stored, turn) = (
            Solvable::<T>::new(sparse, &whole.scaled(p), format),
            case.rng.u8(..4),
        );
        let (a, host) = match turn {
            0 => (stored.view().t(), whole.t()),
            1 => (stored.view().adjoint(), whole.adjoint()),
            _ => (stored.view(), whole.clone()),
        };
        let solver = sparse
            .triangular_solver(a, triangle, diagonal)
            .unwrap()
            .unwrap();
        let (b, [alpha, _], order) = (
            case.dense::<T>([n, columns]),
            case.factors::<T>(),
            case.order(),
        );
        let b = case.spoil(1, b);
        let wanted = solution(&triangle_of(&host, triangle, diagonal), triangle, &b)
            .map(|_, _, it| it * alpha.0.widen());
        let what = format!("{n}x{columns}, {triangle:?}, {diagonal:?}, turn {turn}, {order:?}");
        let first = |matrix: &Dense| Dense::new([n, 1], |i, _| matrix.at(i, 0));

        let mut x = first(&b)
            .map(|_, _, _| f64::NAN.into())
            .upload::<T>(sparse, Order::ColumnMajor);
        let (from, to) = (
            first(&b).scaled(p + q).vector::<T>(sparse),
            x.view_mut().column_mut(0).unwrap(),
        );
        solver.solve(alpha.get(), a, &from, to).unwrap();
        x.download()
            .scaled(-q)
            .assert_near::<T>(&first(&wanted), &what);
        let mut x = b.scaled(p + q).upload::<T>(sparse, order);
        solver.solve_matrix(alpha.get(), a, x.view_mut()).unwrap();
        x.download()
            .scaled(-q)
            .assert_near::<T>(&wanted, &format!("matrix of {what}"));
    }
}

/// An incomplete factorisation is defined by agreeing with the matrix at its entries.
fn factorisations<T: Number>(case: &mut Case<'_>) {
    let (sparse, [n], [p, q]) = (case.sparse, case.sizes(), case.exponents::<T>());
    let p = p / 2 * 2;
    for is_hermitian in [false, true] {
        let a = case.dominant::<T>(n, is_hermitian);
        if let Hardship::Special(special, 0) = case.hardship
            && !special.is_finite()
            && n > 1
        {
            let a = a
                .map(|i, j, it| if i + j == 1 { special.into() } else { it })
                .csr::<T>(sparse);
            match is_hermitian {
                true => assert_eq!(sparse.ic0(&a).unwrap().unwrap_err().row, 1),
                false => assert!(
                    !Dense::of(sparse.ilu0(&a).unwrap().unwrap().factors())
                        .at(1, 1)
                        .is_finite()
                ),
            }
        }
        let csr = a.scaled(p).csr::<T>(sparse);
        let solver = if is_hermitian {
            sparse.ic0(&csr)
        } else {
            sparse.ilu0(&csr)
        };
        let solver = solver.unwrap().unwrap();
        let both = Dense::of(solver.factors());
        let [l, u] = match is_hermitian {
            true => [both.scaled(-p / 2), both.scaled(-p / 2).adjoint()],
            false => [
                triangle_of(&both, Triangle::Lower, Diagonal::Unit),
                triangle_of(&both, Triangle::Upper, Diagonal::Stored).scaled(-p),
            ],
        };
        let what = format!("{n} rows, Hermitian: {is_hermitian}");
        l.times(&u)
            .keep(|i, j| a.at(i, j) != C::ZERO)
            .assert_near::<T>(&a, &what);
        let b = case.dense::<T>([n, 1]);
        let (b, mut x) = (
            case.spoil(1, b),
            sparse
                .stream()
                .filled(n, T::narrow(f64::NAN.into()))
                .unwrap(),
        );
        solver
            .solve(&b.scaled(p + q).vector(sparse), &mut x)
            .unwrap();
        let wanted = solution(&u, Triangle::Upper, &solution(&l, Triangle::Lower, &b));
        Dense::column(&x)
            .scaled(-q)
            .assert_near::<T>(&wanted, &what);
    }
}

/// Runs each hardship with one of the types in turn, or with them all.
fn sweep(
    checks: [fn(&mut Case<'_>); 4],
    hardships: &[Hardship],
    with_all: impl Fn(Hardship) -> bool,
) {
    let (sparse, mut failures) = (sparse(), Vec::new());
    let test = std::thread::current()
        .name()
        .unwrap()
        .bytes()
        .map(u64::from)
        .sum::<u64>();
    for (index, &hardship) in hardships.iter().enumerate() {
        for turn in (0..4).filter(|turn| index % 4 == *turn || with_all(hardship)) {
            let rng = Rng::with_seed(test << 16 | (4 * index + turn) as u64);
            let mut case = Case {
                sparse: &sparse,
                rng,
                hardship,
            };
            if std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| checks[turn](&mut case)))
                .is_err()
            {
                failures.push((["f32", "f64", "Complex32", "Complex64"][turn], hardship));
            }
        }
    }
    assert!(failures.is_empty(), "{failures:?}");
}

/// In the order of the types that they are hardest for.
const QUICK: [Hardship; 6] = [
    Hardship::Overwritten { on_device: true },
    Hardship::Special(f64::NAN, 0),
    Hardship::Scales([1, 0]),
    Hardship::Scales([-1, 0]),
    Hardship::Cleared { on_device: true },
    Hardship::Size(33),
];

fn all_hardships() -> Vec<Hardship> {
    use Hardship::*;
    let scales = [
        [1, 0],
        [-1, 0],
        [0, 1],
        [0, -1],
        [1, -1],
        [-1, 1],
        [1, 1],
        [-1, -1],
    ];
    let zeros = [true, false].map(|on_device| [Overwritten { on_device }, Cleared { on_device }]);
    let specials = SPECIALS.map(|special| [Special(special, 0), Special(special, 1)]);
    (scales.map(Scales).into_iter())
        .chain(zeros.concat())
        .chain(specials.concat())
        .chain([Identity, Flat, Graded, BlockDiagonal])
        .chain(SIZES[3..12].iter().chain(&SIZES[3..]).copied().map(Size))
        .collect()
}

/// The harness reads a reason before macros in it are expanded, so each is written out.
macro_rules! ignored {
    (usual, $test:item) => {
        #[test]
        #[ignore = "needs a GPU: run `cargo xtask test`"]
        $test
    };
    (full, $test:item) => {
        #[test]
        #[ignore = "needs a GPU: run `cargo xtask test --full`"]
        $test
    };
    (usual 7, $test:item) => {
        #[test]
        #[ignore = "needs a GPU, ROCm 7: run `cargo xtask test`"]
        $test
    };
    (full 7, $test:item) => {
        #[test]
        #[ignore = "needs a GPU, ROCm 7: run `cargo xtask test --full`"]
        $test
    };
}

macro_rules! sweeps {
    ($($test:ident: $check:ident $(from ROCm $series:tt)?,)*) => {
        $(ignored!(usual $($series)?, fn $test() {
            let checks = [$check::<f32>, $check::<f64>, $check::<Complex32>, $check::<Complex64>];
            sweep(checks, &QUICK, |_| false);
        });)*

        mod full {
            use super::*;

            $(ignored!(full $($series)?, fn $test() {
                use Hardship::*;
                let checks = [$check::<f32>, $check::<f64>, $check::<Complex32>, $check::<Complex64>];
                sweep(checks, &all_hardships(), |it| matches!(it, Scales([_, 0]) | Overwritten { .. }));
            });)*
        }
    };
}

mod formats;
mod iterated;
mod iterative;
mod products;
mod structures;

sweeps! {
    products_with_a_vector: spmv,
    products_with_a_matrix: spmm,
    sampled_products: sddmm,
    sparse_products: spgemm,
    conversions_there_and_back: conversions,
    triangular_solves: solves,
    triangular_solves_in_other_formats: solves_in_other_formats,
    incomplete_factors: factorisations,
}
