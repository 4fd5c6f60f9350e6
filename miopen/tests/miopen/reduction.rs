use miopen::Layout::{ChannelsFirst, ChannelsLast};
use miopen::{Dnn, ErrorKind, Reduction, Shape};

use crate::support::{Data, Number, assert_refused, dnn, groups, shape};

const SUMS: [Reduction; 6] = [
    Reduction::Sum,
    Reduction::Mean,
    Reduction::Product,
    Reduction::Norm1,
    Reduction::Norm2,
    Reduction::MaxAbs,
];

/// The index of the first NaN, or else of the first greatest.
fn first_greatest(values: &[f64]) -> usize {
    let greatest = values.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let find = |is_it: &dyn Fn(f64) -> bool| values.iter().position(|&x| is_it(x));
    find(&f64::is_nan).or(find(&|x| x == greatest)).unwrap()
}

fn on_cpu(kind: Reduction, values: &[f64]) -> f64 {
    let each = |function: fn(f64) -> f64| Vec::from_iter(values.iter().copied().map(function));
    match kind {
        Reduction::Sum => values.iter().sum(),
        Reduction::Mean => on_cpu(Reduction::Sum, values) / values.len() as f64,
        Reduction::Product => values.iter().product(),
        Reduction::Norm1 => on_cpu(Reduction::Sum, &each(f64::abs)),
        Reduction::Norm2 => on_cpu(Reduction::Sum, &each(|x| x * x)).sqrt(),
        Reduction::MaxAbs => on_cpu(Reduction::Max, &[each(f64::abs), vec![0.0]].concat()),
        Reduction::Min => -on_cpu(Reduction::Max, &each(|x| -x)),
        _ => values[first_greatest(values)],
    }
}

/// The values that go into each element of the result.
fn parts<T: Number>(x: &Data<T>, axes: &[usize]) -> Vec<Vec<f64>> {
    let key = |mut position: Vec<usize>| {
        axes.iter().for_each(|&axis| position[axis] = 0);
        position
    };
    let values = |group: Vec<usize>| group.into_iter().map(|at| x.host[at]).collect();
    groups(x.shape, key).into_iter().map(values).collect()
}

fn check<T: Number>(dnn: &Dnn, kind: Reduction, x: &Data<T>, axes: &[usize]) {
    let mut y = Data::output(dnn, x.shape.reduced(axes).unwrap());
    dnn.reduce(kind, x.view(), y.view_mut()).unwrap();
    let wanted = Vec::from_iter(parts(x, axes).iter().map(|values| on_cpu(kind, values)));
    y.assert_is(&wanted, (kind, x.shape));
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn reductions_of_nothing_and_of_other_shapes() {
    let dnn = dnn();
    let data = |sizes: &[usize]| Data::<f32>::output(&dnn, shape(sizes, ChannelsFirst));
    let (empty, mut y) = (data(&[2, 0]), data(&[2, 1]));
    for kind in SUMS {
        dnn.reduce(kind, empty.view(), y.view_mut()).unwrap();
        y.assert_is(&[on_cpu(kind, &[]); 2], kind);
    }
    let mut indices = dnn.stream().zeros(2).unwrap();
    assert_refused(
        dnn.reduce(Reduction::Max, empty.view(), y.view_mut()),
        "an empty axis",
    );
    assert_refused(
        dnn.min_along(1, empty.view(), y.view_mut(), &mut indices),
        "an empty axis",
    );
    let x = data(&[3, 2]);
    assert_refused(
        dnn.reduce(Reduction::Sum, x.view(), y.view_mut()),
        "y is 2x1, which is not x (3x2)",
    );
    assert_refused(
        dnn.max_along(1, x.view(), y.view_mut(), &mut indices),
        "where 3x1 is needed",
    );
    assert_refused(Shape::reduced(x.shape, &[2]), "has no axis 2");
    let (x, mut y) = (data(&[2; 7]), data(&[1, 2, 1, 2, 1, 2, 1]));
    let outcome = dnn.reduce(Reduction::Sum, x.view(), y.view_mut());
    testing::assert_refused(outcome, ErrorKind::NotSupported, "alternate too often");
}

mod full {
    use miopen::{bf16, f16};

    use super::*;

    /// Row 0 is plain, row 1 has a NaN, row 2 an infinity, and the last two nothing but infinities.
    fn special<T: Number>(dnn: &Dnn, columns: usize) -> Data<T> {
        let rows = shape(&[5, columns], ChannelsFirst);
        let mut values = Data::<T>::random(dnn, rows, 1).host;
        values[columns + columns / 2] = f64::NAN;
        values[3 * columns - 1] = f64::INFINITY;
        values[3 * columns..].fill(f64::NEG_INFINITY);
        values[4 * columns..].fill(f64::INFINITY);
        Data::new(dnn, rows, values)
    }

    #[test]
    #[ignore = "needs a GPU: run `cargo xtask test --full`"]
    fn each_reduction_of_special_values() {
        let dnn = dnn();
        for kind in SUMS {
            check(&dnn, kind, &special::<f32>(&dnn, 7), &[1]);
        }
        check(&dnn, Reduction::Sum, &special::<bf16>(&dnn, 7), &[1]);
        check(&dnn, Reduction::Mean, &special::<f16>(&dnn, 7), &[1]);
        check(
            &dnn,
            Reduction::Norm1,
            &Data::<f32>::random(&dnn, shape(&[5, 1], ChannelsFirst), 1),
            &[],
        );
    }

    #[test]
    #[ignore = "needs a GPU: run `cargo xtask test --full`"]
    fn reductions_over_several_axes_and_many_terms() {
        let dnn = dnn();
        for layout in [ChannelsFirst, ChannelsLast] {
            let x = Data::<f32>::random(&dnn, shape(&[3, 4, 5, 7], layout), 1);
            check(&dnn, Reduction::Sum, &x, &[0, 2, 3]);
        }
        // The sum of any long part of these is past the range of `f16`.
        let x = Data::<f16>::new(&dnn, shape(&[5000], ChannelsFirst), vec![1000.0; 5000]);
        check(&dnn, Reduction::Mean, &x, &[0]);
    }

    fn check_indices<T: Number>(dnn: &Dnn, x: &Data<T>, axis: usize) {
        let mut y = Data::output(dnn, x.shape.reduced(&[axis]).unwrap());
        let mut indices = dnn.stream().filled(y.shape.len(), u32::MAX).unwrap();
        for (kind, sign) in [(Reduction::Max, 1.0), (Reduction::Min, -1.0)] {
            match kind {
                Reduction::Max => dnn.max_along(axis, x.view(), y.view_mut(), &mut indices),
                _ => dnn.min_along(axis, x.view(), y.view_mut(), &mut indices),
            }
            .unwrap();
            let lines = parts(x, &[axis]);
            y.assert_is(
                &Vec::from_iter(lines.iter().map(|line| on_cpu(kind, line))),
                kind,
            );
            let index = |line: Vec<f64>| {
                first_greatest(&Vec::from_iter(line.iter().map(|x| sign * x))) as u32
            };
            assert_eq!(
                indices.to_vec().unwrap(),
                Vec::from_iter(lines.into_iter().map(index))
            );
        }
    }

    #[test]
    #[ignore = "needs a GPU: run `cargo xtask test --full`"]
    fn extremes_of_special_values() {
        let dnn = dnn();
        for columns in [1, 7, 300, 8193] {
            check_indices(&dnn, &special::<f32>(&dnn, columns), 1);
        }
        check_indices(&dnn, &special::<f16>(&dnn, 33), 0);
        check_indices(
            &dnn,
            &Data::<bf16>::random(&dnn, shape(&[2, 8200, 3], ChannelsFirst), 1),
            1,
        );
        for layout in [ChannelsFirst, ChannelsLast] {
            let x = Data::<f32>::random(&dnn, shape(&[3, 4, 1, 5, 7], layout), 1);
            for axes in [&[][..], &[1], &[0, 3], &[0, 1, 4], &[0, 1, 2, 3, 4]] {
                check(&dnn, Reduction::Max, &x, axes);
                check(&dnn, Reduction::Min, &x, axes);
            }
        }
    }
}
