//! Routines on matrices.

use rocblas::{
    Complex32, Complex64, Field, Float, GemmInput, HalfFloat, Order, Real, Semiring, Side,
    Triangle, bf16, f16,
};

use crate::support::{
    Case, Dense, Form, Number, Operand, Reading, Scale, Turn, is_in, solve, turned,
};

/// An input that `turn` brings to `shape`, stored in an order that can go with an output's.
struct Input<T> {
    stored: Operand<T>,
    turn: Turn,
}

impl<T: Number> Input<T> {
    fn new(case: &mut Case<'_>, shape: [usize; 2], output: Order) -> Self {
        let turn = Turn::random(case);
        let order = if turn == Turn::Adjoint {
            case.order_if_complex::<T>(output)
        } else {
            case.order()
        };
        Self::stored_as(case, shape, turn, order)
    }

    fn stored_as(case: &mut Case<'_>, shape: [usize; 2], turn: Turn, order: Order) -> Self {
        let stored = case.input(turn.shape(shape), order);
        Self { stored, turn }
    }

    fn dense(&self, member: usize) -> Dense {
        self.turn.of(self.stored.dense(member))
    }
}

macro_rules! view {
    ($input:ident) => {
        turned!($input.turn, $input.stored.lend().matrix())
    };
}

/// A product's operands.
fn product<T: Number, O: Number>(
    case: &mut Case<'_>,
    [m, n, k]: [usize; 3],
) -> (usize, Input<T>, Input<T>, Operand<O>) {
    let order = case.order();
    let [mut a, mut b] = [[m, k], [k, n]].map(|shape| Input::new(case, shape, order));
    let mut c = case.output([m, n], order);
    case.harden(k, &mut a.stored, Some(&mut b.stored), &mut c);
    (k, a, b, c)
}

fn on_side(side: Side, a: Dense, b: Dense) -> Dense {
    if side == Side::Left { a * b } else { b * a }
}

fn gemm<T: Number + GemmInput<O, Compute: Number>, O: Number>(case: &mut Case<'_>) {
    let (shape, alpha, beta) = (
        case.sizes(),
        case.alpha::<T::Compute>(),
        case.beta::<T::Compute>(),
    );
    let (k, mut a, mut b, mut c) = product::<T, O>(case, shape);
    case.blas
        .gemm(
            alpha.get(),
            view!(a),
            view!(b),
            beta.get(),
            c.lend().matrix_mut(),
        )
        .unwrap();
    c.assert_is(k, |m| {
        a.dense(m) * b.dense(m) * alpha.value + c.dense(m) * beta.value
    });
}
routine_test!(gemm_matches, gemm, <f32, f32>, <f64, f64>, <Complex32, Complex32>, <Complex64, Complex64>);
routine_test!(mixed_gemm_matches, gemm, <f16, f16>, <f16, f32>, <bf16, bf16>, <bf16, f32>, <i8, i32>);

#[test]
#[ignore = "needs a GPU, hipblaslt: run `cargo xtask test --full`"]
fn gemm_matches_through_hipblaslt() {
    let blas = crate::support::blas();
    blas.set_gemm_library(rocblas::GemmLibrary::Hipblaslt)
        .unwrap();
    let checks: [(_, fn(&mut Case<'_>)); 4] = [
        ("f16", gemm::<f16, f16>),
        ("f16, f32", gemm::<f16, f32>),
        ("bf16", gemm::<bf16, bf16>),
        ("bf16, f32", gemm::<bf16, f32>),
    ];
    for (turn, (types, check)) in checks.into_iter().enumerate() {
        crate::support::sweep(&blas, types, check);
        crate::support::hard::sweep(&blas, true, [turn, checks.len()], types, check);
    }
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_product_is_right_under_each_performance_metric() {
    use rocblas::PerformanceMetric::{PerComputeUnit, WholeGpu};
    let blas = crate::support::blas();
    assert_eq!(blas.performance_metric().unwrap(), WholeGpu);
    for metric in [PerComputeUnit, WholeGpu] {
        blas.set_performance_metric(metric).unwrap();
        assert_eq!(blas.performance_metric().unwrap(), metric);
        gemm::<f32, f32>(&mut Case::new(&blas, 3, Form::Strided));
    }
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn the_solutions_of_a_product_each_compute_it() {
    let blas = crate::support::blas();
    for form in [Form::Single, Form::Strided, Form::Scattered] {
        let case = &mut Case::new(&blas, 1, form);
        let (k, mut a, mut b, mut c) = product::<f32, f32>(case, [20, 9, 17]);
        let solutions = blas
            .gemm_solutions(view!(a), view!(b), c.lend().matrix_mut())
            .unwrap();
        assert!(solutions.len() > 1, "{solutions:?}");
        for solution in [
            solutions[0],
            solutions[solutions.len() / 2],
            solutions[solutions.len() - 1],
        ] {
            c.change(|_, _, _, value| value);
            blas.gemm_with(
                solution,
                2.0,
                view!(a),
                view!(b),
                1.0,
                c.lend().matrix_mut(),
            )
            .unwrap();
            c.assert_is(k, |m| (a.dense(m) * b.dense(m)).scale(2.0) + c.dense(m));
        }
        let unknown = rocblas::Solution::from_raw(i32::MAX);
        assert!(
            blas.gemm_with(unknown, 2.0, view!(a), view!(b), 1.0, c.lend().matrix_mut())
                .is_err()
        );
    }
}

fn gemmt<T: Number + Field>(case: &mut Case<'_>) {
    let ([n, k], triangle, alpha, beta) = (
        case.sizes(),
        case.triangle(),
        case.alpha::<T>(),
        case.beta::<T>(),
    );
    let (k, mut a, mut b, mut c) = product::<T, T>(case, [n, n, k]);
    case.blas
        .gemmt(
            alpha.get(),
            view!(a),
            view!(b),
            beta.get(),
            c.lend().matrix_mut().triangular(triangle).unwrap(),
        )
        .unwrap();
    c.assert_where(
        k,
        |i, j| is_in(triangle, i, j),
        |m| a.dense(m) * b.dense(m) * alpha.value + c.dense(m) * beta.value,
    );
}
routine_test!(gemmt_matches, gemmt, fields);

fn geam_and_dgmm<T: Number + Field>(case: &mut Case<'_>) {
    let (blas, shape, order, side) = (case.blas, case.sizes(), case.order(), case.side());
    let (alpha, beta) = (case.alpha::<T>(), case.beta::<T>());
    let [mut a, mut b] = [(); 2].map(|()| Input::<T>::new(case, shape, order));
    let [mut sum, mut updated, mut scaled] = [(); 3].map(|()| case.output::<T>(shape, order));
    let [exponent, _] = case.exponents::<T, T>(2);
    case.harden_input(&mut a.stored, exponent);
    case.harden_output(&mut b.stored, exponent);
    case.harden_output(&mut updated, exponent);
    case.overwrites(true);
    case.harden_output(&mut sum, exponent);
    blas.geam(
        alpha.get(),
        view!(a),
        beta.get(),
        view!(b),
        sum.lend().matrix_mut(),
    )
    .unwrap();
    sum.assert_is(2, |m| a.dense(m) * alpha.value + b.dense(m) * beta.value);
    blas.geam_in_place(
        alpha.get(),
        view!(a),
        beta.get(),
        updated.lend().matrix_mut(),
    )
    .unwrap();
    updated.assert_is(2, |m| {
        a.dense(m) * alpha.value + updated.dense(m) * beta.value
    });

    let (mut a, mut x) = (
        case.input::<T>(shape, order),
        case.input_vector::<T>(shape[usize::from(side == Side::Right)]),
    );
    case.factor_that_spares_nothing::<T>();
    case.harden(1, &mut x, Some(&mut a), &mut scaled);
    blas.dgmm(
        side,
        x.lend().vector(),
        a.lend().matrix(),
        scaled.lend().matrix_mut(),
    )
    .unwrap();
    scaled.assert_is(1, |m| {
        let x = x.dense(m);
        (a.dense(m))
            .map_with_location(|i, j, value| value * x[if side == Side::Left { i } else { j }])
    });
}
routine_test!(geam_and_dgmm_match, geam_and_dgmm, fields);

fn geam_ex<T: Number + Real>(case: &mut Case<'_>) {
    let ([m, n, k], alpha, beta) = (case.sizes(), case.alpha::<T>(), case.beta::<T>());
    let (semiring, order) = (
        case.pick([Semiring::MinPlus, Semiring::PlusMin]),
        case.order(),
    );
    let [mut a, mut b] = [[m, k], [k, n]].map(|shape| Input::<T>::new(case, shape, order));
    let (mut c, [exponent, _]) = (case.output::<T>([m, n], order), case.exponents::<T, T>(k));
    case.harden_input(&mut a.stored, exponent);
    case.harden_input(&mut b.stored, exponent);
    case.harden_output(&mut c, exponent);
    case.blas
        .geam_ex(
            semiring,
            alpha.get(),
            view!(a),
            view!(b),
            beta.get(),
            c.lend().matrix_mut(),
        )
        .unwrap();
    let min = |a: f64, b: f64| if a < b || a.is_nan() { a } else { b };
    c.assert_is(k, |m| {
        let [a, b] = [&a, &b].map(|input| input.dense(m).map(|value| value.re * alpha.value.re));
        c.dense(m).map_with_location(|i, j, old| {
            let (pairs, start) = (
                (0..k).map(|l| (a[(i, l)], b[(l, j)])),
                old.re * beta.value.re,
            );
            Complex64::from(match semiring {
                Semiring::MinPlus => pairs.fold(start, |least, (a, b)| min(least, a + b)),
                _ => pairs.fold(start, |sum, (a, b)| sum + min(a, b)),
            })
        })
    });
}
routine_test!(geam_ex_matches, geam_ex, <f32>, <f64>);

fn symm_and_hemm<T: Number + Field>(case: &mut Case<'_>) {
    let (blas, shape, order, side, triangle) = (
        case.blas,
        case.sizes(),
        case.order(),
        case.side(),
        case.triangle(),
    );
    let (n, alpha, beta) = (
        shape[usize::from(side == Side::Right)],
        case.alpha::<T>(),
        case.beta::<T>(),
    );
    let [mut a, mut h] = [case.order(), case.order_if_complex::<T>(order)]
        .map(|order| case.input::<T>([n, n], order));
    let (mut b, mut c, mut d) = (
        case.input::<T>(shape, order),
        case.output::<T>(shape, order),
        case.output::<T>(shape, order),
    );
    case.harden(n, &mut a, Some(&mut b), &mut c);
    case.harden_input(&mut h, a.result_exponent);
    case.harden_output(&mut d, c.result_exponent);
    for half in [&mut a, &mut h] {
        half.hide(|i, j| !is_in(triangle, i, j));
    }
    blas.symm(
        side,
        alpha.get(),
        a.lend().matrix().symmetric(triangle).unwrap(),
        b.lend().matrix(),
        beta.get(),
        c.lend().matrix_mut(),
    )
    .unwrap();
    blas.hemm(
        side,
        alpha.get(),
        h.lend().matrix().hermitian(triangle).unwrap(),
        b.lend().matrix(),
        beta.get(),
        d.lend().matrix_mut(),
    )
    .unwrap();
    for (a, reading, c) in [(a, Reading::Symmetric, c), (h, Reading::Hermitian, d)] {
        c.assert_is(n, |m| {
            on_side(side, reading.of(&a.dense(m), triangle), b.dense(m)) * alpha.value
                + c.dense(m) * beta.value
        });
    }
}
routine_test!(symm_and_hemm_match, symm_and_hemm, fields);

/// The operands of an update of rank k. `B` equals `A` unless the routine allows any.
struct RankUpdate<T, O> {
    k: usize,
    a: Input<T>,
    b: Input<T>,
    c: Operand<O>,
    triangle: Triangle,
    reading: Reading,
}

impl<T: Number, O: Number> RankUpdate<T, O> {
    fn new(case: &mut Case<'_>, reading: Reading, uses_b: bool) -> Self {
        let ([n, k], order) = (case.sizes(), case.order());
        let (turn, stored) = match reading {
            Reading::Hermitian => (
                case.pick([Turn::None, Turn::Adjoint]),
                case.order_if_complex::<T>(order),
            ),
            _ => (case.pick([Turn::None, Turn::Transpose]), case.order()),
        };
        let [mut a, mut b] = [(); 2].map(|()| Input::stored_as(case, [n, k], turn, stored));
        let (mut c, triangle) = (case.output([n, n], order), case.triangle());
        c.change(|_, i, j, value| {
            if i == j && reading == Reading::Hermitian {
                value.re.into()
            } else {
                value
            }
        });
        case.harden(
            2 * k,
            &mut a.stored,
            uses_b.then_some(&mut b.stored),
            &mut c,
        );
        Self {
            k,
            a,
            b,
            c,
            triangle,
            reading,
        }
    }

    fn mirrored(&self, matrix: Dense) -> Dense {
        if self.reading == Reading::Hermitian {
            matrix.adjoint()
        } else {
            matrix.transpose()
        }
    }

    #[track_caller]
    fn assert_adds(&self, beta: Complex64, change: impl Fn(usize) -> Dense) {
        let is_written = |i, j| is_in(self.triangle, i, j);
        self.c.assert_where(2 * self.k, is_written, |m| {
            change(m) + self.c.dense(m) * beta
        });
    }
}

macro_rules! rank_updates {
    ($test:ident, $one:ident, $two:ident, $mixed:ident, $structure:ident, $reading:ident, $real:ty) => {
        fn $one<T: Number + Field<Real: Number>>(case: &mut Case<'_>) {
            let (blas, real, alpha, beta) = (
                case.blas,
                case.alpha::<$real>(),
                case.alpha::<T>(),
                case.beta::<$real>(),
            );
            let [mut one, mut two, mut mixed] = [false, true, true]
                .map(|uses_b| RankUpdate::<T, T>::new(case, Reading::$reading, uses_b));

            let RankUpdate { a, c, triangle, .. } = &mut one;
            blas.$one(
                real.get(),
                view!(a),
                beta.get(),
                c.lend().matrix_mut().$structure(*triangle).unwrap(),
            )
            .unwrap();
            one.assert_adds(beta.value, |m| {
                one.a.dense(m) * one.mirrored(one.a.dense(m)) * real.value
            });

            let RankUpdate {
                a, b, c, triangle, ..
            } = &mut two;
            blas.$two(
                alpha.get(),
                view!(a),
                view!(b),
                beta.get(),
                c.lend().matrix_mut().$structure(*triangle).unwrap(),
            )
            .unwrap();
            let half = |m| two.a.dense(m) * two.mirrored(two.b.dense(m)) * alpha.value;
            two.assert_adds(beta.value, |m| half(m) + two.mirrored(half(m)));

            // The product is taken for symmetric, so the triangle is that of the plain product.
            let RankUpdate {
                a, b, c, triangle, ..
            } = &mut mixed;
            blas.$mixed(
                alpha.get(),
                view!(a),
                view!(b),
                beta.get(),
                c.lend().matrix_mut().$structure(*triangle).unwrap(),
            )
            .unwrap();
            let product = |m| mixed.a.dense(m) * mixed.mirrored(mixed.b.dense(m)) * alpha.value;
            mixed.assert_adds(beta.value, |m| {
                Reading::$reading.of(&product(m), mixed.triangle)
            });
        }
        routine_test!($test, $one, fields);
    };
}

rank_updates!(
    syrk_syr2k_and_syrkx_match,
    syrk,
    syr2k,
    syrkx,
    symmetric,
    Symmetric,
    T
);
rank_updates!(
    herk_her2k_and_herkx_match,
    herk,
    her2k,
    herkx,
    hermitian,
    Hermitian,
    T::Real
);

fn syrk_ex<T: Number + HalfFloat + GemmInput<O>, O: Number + Float>(case: &mut Case<'_>) {
    (case.form, case.count) = (Form::Single, 1);
    let (alpha, beta, mut update) = (
        case.alpha::<f32>(),
        case.beta::<f32>(),
        RankUpdate::<T, O>::new(case, Reading::Symmetric, false),
    );
    let RankUpdate { a, c, triangle, .. } = &mut update;
    match case.blas.syrk_ex(
        alpha.get(),
        view!(a),
        beta.get(),
        c.lend().matrix_mut().symmetric(*triangle).unwrap(),
    ) {
        Err(error) if !hip::runtime_version().unwrap().is_at_least(7, 1) => {
            return assert_eq!(error.kind(), hip::ErrorKind::UnsupportedVersion);
        }
        outcome => outcome.unwrap(),
    }
    update.assert_adds(beta.value, |m| {
        update.a.dense(m) * update.a.dense(m).transpose() * alpha.value
    });
}
routine_test!(syrk_ex_matches, syrk_ex, <f16, f16>, <f16, f32>, <bf16, bf16>, <bf16, f32>);

/// A well-conditioned triangle.
struct Half<T> {
    input: Input<T>,
    triangle: Triangle,
    reading: Reading,
}

impl<T: Number> Half<T> {
    fn new(case: &mut Case<'_>, n: usize, mut input: Input<T>) -> Self {
        input.stored.dominate(n, |i, j| i == j);
        let (triangle, reading) = (
            case.triangle(),
            case.pick([Reading::Triangular, Reading::UnitTriangular]),
        );
        Self {
            input,
            triangle,
            reading,
        }
    }

    fn dense(&self, member: usize) -> Dense {
        self.reading.of(&self.input.dense(member), self.triangle)
    }

    /// The solution with it on this side.
    fn solve(&self, side: Side, member: usize, b: Dense) -> Dense {
        match side {
            Side::Left => solve(&self.dense(member), b),
            Side::Right => solve(&self.dense(member).transpose(), b.transpose()).transpose(),
        }
    }

    /// Makes it hard, with the right-hand side of a solve.
    fn harden(&mut self, case: &mut Case<'_>, b: &mut Operand<T>) {
        let (stored, is_turned) = (&mut self.input.stored, self.input.turn != Turn::None);
        case.harden_solve(self.reading == Reading::UnitTriangular, stored, b);
        let place = |i, j| Some(if is_turned { (j, i) } else { (i, j) });
        self.reading.hide_unread(stored, self.triangle, place);
    }
}

macro_rules! triangle {
    ($half:ident) => {
        match (
            turned!($half.input.turn, $half.input.stored.lend().matrix())
                .triangular($half.triangle)
                .unwrap(),
            $half.reading,
        ) {
            (view, Reading::UnitTriangular) => view.unit_diagonal(),
            (view, _) => view,
        }
    };
}

fn trmm_and_trsm<T: Number + Field>(case: &mut Case<'_>) {
    let (blas, shape, order, side) = (case.blas, case.sizes(), case.order(), case.side());
    let (n, alpha) = (shape[usize::from(side == Side::Right)], case.alpha::<T>());
    let input = Input::<T>::new(case, [n, n], order);
    let (mut a, mut b) = (Half::new(case, n, input), case.input::<T>(shape, order));
    let [mut product, mut in_place, mut solved] = [(); 3].map(|()| case.output::<T>(shape, order));
    a.harden(case, &mut solved);
    let (of_a, of_b) = (a.input.stored.result_exponent, solved.result_exponent);
    for input in [&mut b, &mut in_place] {
        input.rescale(of_b);
        case.hide_if_unread(input);
    }
    in_place.result_exponent += of_a;
    case.overwrites(true);
    case.harden_output(&mut product, of_a + of_b);
    blas.trmm(
        side,
        alpha.get(),
        triangle!(a),
        b.lend().matrix(),
        product.lend().matrix_mut(),
    )
    .unwrap();
    product.assert_is(n, |m| on_side(side, a.dense(m), b.dense(m)) * alpha.value);
    blas.trmm_in_place(
        side,
        alpha.get(),
        triangle!(a),
        in_place.lend().matrix_mut(),
    )
    .unwrap();
    in_place.assert_is(n, |m| {
        on_side(side, a.dense(m), in_place.dense(m)) * alpha.value
    });
    blas.trsm(side, alpha.get(), triangle!(a), solved.lend().matrix_mut())
        .unwrap();
    solved.assert_is(n, |m| a.solve(side, m, solved.dense(m)) * alpha.value);
}
routine_test!(trmm_and_trsm_match, trmm_and_trsm, fields);

fn trtri<T: Number + Field>(case: &mut Case<'_>) {
    let ([n], order) = (case.sizes(), case.order());
    let input = Input::<T>::stored_as(case, [n, n], Turn::None, order);
    let (mut a, mut inverse) = (Half::new(case, n, input), case.output::<T>([n, n], order));
    a.harden(case, &mut inverse);
    case.overwrites(true);
    case.harden_output(&mut inverse, -a.input.stored.result_exponent);
    inverse.may_spread = false;
    case.blas
        .trtri(triangle!(a), inverse.lend().matrix_mut())
        .unwrap();
    inverse.forget(|i, j| !is_in(a.triangle, i, j));
    // Of a large one, a column of each block must do.
    let is_known = |j: usize| n < 100 || j.is_multiple_of(64) || j + 1 == n;
    inverse.forget(|_, j| !is_known(j));
    let known = Dense::from_fn(n, n, |i, j| f64::from(i == j && is_known(j)).into());
    inverse.assert_where(
        n,
        |i, j| is_in(a.triangle, i, j) && is_known(j),
        |m| solve(&a.dense(m), known.clone()),
    );
}
routine_test!(trtri_matches, trtri, fields);

fn trsm_ex<T: Number + Field>(case: &mut Case<'_>) {
    let ([n], order, alpha) = (case.sizes(), case.order(), case.alpha::<T>());
    assert_trsm_ex_solves::<T>(case, n, order, alpha);
}
routine_test!(trsm_ex_matches, trsm_ex, <f32>, <Complex64>);

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn trsm_ex_solves_with_the_inverses_that_it_is_given() {
    let blas = crate::support::blas();
    for (seed, form) in [(1, Form::Single), (2, Form::Strided), (3, Form::Scattered)] {
        let case = &mut Case::new(&blas, seed, form);
        let (order, alpha) = (case.order(), case.alpha());
        assert_trsm_ex_solves::<f64>(case, 131, order, alpha);
    }
}

fn assert_trsm_ex_solves<T: Number + Field>(
    case: &mut Case<'_>,
    n: usize,
    order: Order,
    alpha: Scale<T>,
) {
    const BLOCK: usize = 128;
    let len = n.next_multiple_of(BLOCK) * BLOCK;
    let mut inverses = Operand::<T>::vector(case, case.form, len, 1);
    let input = Input::<T>::stored_as(case, [n, n], Turn::None, order);
    let mut a = Half::new(case, n, input);
    let mut b = case.output::<T>([n, 3], Order::ColumnMajor);
    a.harden(case, &mut b);
    let blocks_of = |m| {
        let whole = a.dense(m);
        Vec::from_iter((0..n).step_by(BLOCK).map(|start| {
            let size = BLOCK.min(n - start);
            let block = whole.view((start, start), (size, size)).into_owned();
            solve(&block, Dense::identity(size, size))
        }))
    };
    let blocks = Vec::from_iter((0..case.count).map(blocks_of));
    inverses.rescale(-a.input.stored.result_exponent);
    inverses.change(|m, index, _, _| {
        let (inner, outer) = (index % BLOCK, index / BLOCK % BLOCK);
        let place = match order {
            Order::ColumnMajor => (inner, outer),
            Order::RowMajor => (outer, inner),
        };
        let block = &blocks[m][index / (BLOCK * BLOCK)];
        block.get(place).copied().unwrap_or_default()
    });
    case.blas
        .trsm_ex(
            Side::Left,
            alpha.get(),
            triangle!(a),
            inverses.lend().vector(),
            b.lend().matrix_mut(),
        )
        .unwrap();
    b.assert_is(n, |m| a.solve(Side::Left, m, b.dense(m)) * alpha.value);
}
