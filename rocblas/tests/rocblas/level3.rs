//! Routines on matrices.

use rocblas::{
    Complex32, Complex64, Field, Float, GemmInput, HalfFloat, Order, Real, Semiring, Side,
    Triangle, bf16, f16,
};

use crate::support::{Case, Dense, Form, Number, Operand, Reading, Turn, is_in, turned};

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

/// A product's sizes and operands.
fn product<T: Number, O: Number>(
    case: &mut Case<'_>,
    [m, n]: [usize; 2],
) -> (usize, Input<T>, Input<T>, Operand<O>) {
    let (k, order) = (case.size(), case.order());
    (
        k,
        Input::new(case, [m, k], order),
        Input::new(case, [k, n], order),
        case.output([m, n], order),
    )
}

fn on_side(side: Side, a: Dense, b: Dense) -> Dense {
    if side == Side::Left { a * b } else { b * a }
}

fn gemm<T: Number + GemmInput<O, Compute: Number>, O: Number>(case: &mut Case<'_>) {
    let (shape, alpha, beta) = (
        [case.size(), case.size()],
        case.factor::<T::Compute>(),
        case.factor::<T::Compute>(),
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
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn the_solutions_of_a_product_each_compute_it() {
    let blas = crate::support::blas();
    for form in [Form::Single, Form::Strided, Form::Scattered] {
        let case = &mut Case::new(&blas, 1, form);
        let (k, mut a, mut b, mut c) = product::<f32, f32>(case, [20, 9]);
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
    let (n, triangle, alpha, beta) = (
        case.size(),
        case.triangle(),
        case.factor::<T>(),
        case.factor::<T>(),
    );
    let (k, mut a, mut b, mut c) = product::<T, T>(case, [n, n]);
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
    let (blas, shape, order, side) = (
        case.blas,
        [case.size(), case.size()],
        case.order(),
        case.side(),
    );
    let (alpha, beta) = (case.factor::<T>(), case.factor::<T>());
    let [mut a, mut b] = [(); 2].map(|()| Input::<T>::new(case, shape, order));
    let [mut sum, mut updated, mut scaled] = [(); 3].map(|()| case.output::<T>(shape, order));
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
    blas.dgmm(
        side,
        x.lend().vector(),
        a.lend().matrix(),
        scaled.lend().matrix_mut(),
    )
    .unwrap();
    scaled.assert_is(1, |m| {
        on_side(
            side,
            Dense::from_diagonal(&x.dense(m).column(0)),
            a.dense(m),
        )
    });
}
routine_test!(geam_and_dgmm_match, geam_and_dgmm, fields);

fn geam_ex<T: Number + Real>(case: &mut Case<'_>) {
    (case.form, case.count) = (Form::Single, 1);
    let (shape, alpha, beta) = (
        [case.size(), case.size()],
        case.factor::<T>(),
        case.factor::<T>(),
    );
    let semiring = case.pick([Semiring::MinPlus, Semiring::PlusMin]);
    let (k, mut a, mut b, mut c) = product::<T, T>(case, shape);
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
    let (a, b) = (a.dense(0) * alpha.value, b.dense(0) * alpha.value);
    let element = |i, j, old: Complex64| {
        let (pairs, start) = (
            (0..k).map(|l| (a[(i, l)].re, b[(l, j)].re)),
            (old * beta.value).re,
        );
        Complex64::from(match semiring {
            Semiring::MinPlus => pairs.fold(start, |least, (a, b)| least.min(a + b)),
            _ => pairs.fold(start, |sum, (a, b)| sum + a.min(b)),
        })
    };
    // rocBLAS takes each minimum in f32.
    let terms = (k + 1) * (f32::SUM_EPSILON / T::SUM_EPSILON) as usize;
    c.assert_is(terms, |m| c.dense(m).map_with_location(element));
}
routine_test!(geam_ex_matches, geam_ex, <f32>, <f64>);

fn symm_and_hemm<T: Number + Field>(case: &mut Case<'_>) {
    let (blas, shape, order, side, triangle) = (
        case.blas,
        [case.size(), case.size()],
        case.order(),
        case.side(),
        case.triangle(),
    );
    let (n, alpha, beta) = (
        shape[usize::from(side == Side::Right)],
        case.factor::<T>(),
        case.factor::<T>(),
    );
    let [mut a, mut h] = [case.order(), case.order_if_complex::<T>(order)]
        .map(|order| case.input::<T>([n, n], order));
    let (mut b, mut c, mut d) = (
        case.input::<T>(shape, order),
        case.output::<T>(shape, order),
        case.output::<T>(shape, order),
    );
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
    fn new(case: &mut Case<'_>, reading: Reading) -> Self {
        let (n, k, order) = (case.size(), case.size(), case.order());
        let (turn, stored) = match reading {
            Reading::Hermitian => (
                case.pick([Turn::None, Turn::Adjoint]),
                case.order_if_complex::<T>(order),
            ),
            _ => (case.pick([Turn::None, Turn::Transpose]), case.order()),
        };
        let [a, b] = [(); 2].map(|()| Input::stored_as(case, [n, k], turn, stored));
        let (mut c, triangle) = (case.output([n, n], order), case.triangle());
        c.change(|_, i, j, value| {
            if i == j && reading == Reading::Hermitian {
                value.re.into()
            } else {
                value
            }
        });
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
                case.factor::<$real>(),
                case.factor::<T>(),
                case.factor::<$real>(),
            );
            let [mut one, mut two, mut mixed] =
                [(); 3].map(|()| RankUpdate::<T, T>::new(case, Reading::$reading));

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
        case.factor::<f32>(),
        case.factor::<f32>(),
        RankUpdate::<T, O>::new(case, Reading::Symmetric),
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

    fn inverse(&self, member: usize) -> Dense {
        self.dense(member).try_inverse().unwrap()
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
    let (blas, shape, order, side) = (
        case.blas,
        [case.size(), case.size()],
        case.order(),
        case.side(),
    );
    let (n, alpha) = (shape[usize::from(side == Side::Right)], case.factor::<T>());
    let input = Input::<T>::new(case, [n, n], order);
    let (mut a, mut b) = (Half::new(case, n, input), case.input::<T>(shape, order));
    let [mut product, mut in_place, mut solved] = [(); 3].map(|()| case.output::<T>(shape, order));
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
    solved.assert_is(n, |m| {
        on_side(side, a.inverse(m), solved.dense(m)) * alpha.value
    });
}
routine_test!(trmm_and_trsm_match, trmm_and_trsm, fields);

fn trtri<T: Number + Field>(case: &mut Case<'_>) {
    let (n, order) = (case.size(), case.order());
    let input = Input::<T>::stored_as(case, [n, n], Turn::None, order);
    let (mut a, mut inverse) = (Half::new(case, n, input), case.output::<T>([n, n], order));
    case.blas
        .trtri(triangle!(a), inverse.lend().matrix_mut())
        .unwrap();
    // The other triangle is unspecified, so there any value is the expected one.
    let expected = |m| {
        inverse
            .fetch(m)
            .zip_map(&a.inverse(m), |got, wanted| (got, wanted))
    };
    inverse.assert_is(n, |m| {
        expected(m).map_with_location(
            |i, j, (got, wanted)| if is_in(a.triangle, i, j) { wanted } else { got },
        )
    });
}
routine_test!(trtri_matches, trtri, fields);

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn trsm_ex_solves_with_the_inverses_that_it_is_given() {
    let (blas, n) = (crate::support::blas(), 131);
    for (seed, form) in [(1, Form::Single), (2, Form::Strided), (3, Form::Scattered)] {
        let case = &mut Case::new(&blas, seed, form);
        let (order, mut inverses) = (
            case.order(),
            Operand::<f64>::vector(case, form, 2 * 128 * 128, 1),
        );
        let input = Input::<f64>::stored_as(case, [n, n], Turn::None, order);
        let (mut a, mut b) = (
            Half::new(case, n, input),
            case.output::<f64>([n, 3], Order::ColumnMajor),
        );
        // A diagonal block of a triangle's inverse is the inverse of that block.
        let whole: Vec<Dense> = (0..case.count).map(|m| a.inverse(m)).collect();
        inverses.change(|m, index, _, _| {
            let (start, inner, outer) = (index / (128 * 128) * 128, index % 128, index / 128 % 128);
            let (i, j) = if order == Order::ColumnMajor {
                (inner, outer)
            } else {
                (outer, inner)
            };
            whole[m]
                .get((start + i, start + j))
                .copied()
                .unwrap_or_default()
        });
        blas.trsm_ex(
            Side::Left,
            1.0,
            triangle!(a),
            inverses.lend().vector(),
            b.lend().matrix_mut(),
        )
        .unwrap();
        b.assert_is(n, |m| &whole[m] * b.dense(m));
    }
}
