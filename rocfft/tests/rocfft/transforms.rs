//! Dense transforms of every kind, precision and format.

use rocfft::{Complex, Complex32, Complex64, ErrorKind, Normalization, Planar, Transform, f16};
use rustfft::FftDirection::{Forward, Inverse};

use crate::case::{Case, Stored};
use crate::support::{Precision, assert_close, narrow, random, reference, stream, widen};

#[track_caller]
fn check<I: Stored, O: Stored>(transform: Transform<I, O>, case: Case) {
    let stream = stream();
    let transform = transform.batch(case.places[0].sizes[0]);
    case.check(&stream, &transform.plan(stream.device()).unwrap());
}

#[track_caller]
fn check_forward<T: Precision>(shape: &[usize], batch: usize) {
    let transform = Transform::<Complex<T>, _>::forward(shape);
    check(transform, Case::complex(shape, batch, Forward));
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn complex_transforms_match_the_reference() {
    check_forward::<f16>(&[15], 3);
    check_forward::<f32>(&[1], 2);
    check_forward::<f32>(&[3, 5, 3], 2);
    let inverse = Transform::<Complex64, _>::inverse(&[15]);
    check(inverse, Case::complex(&[15], 7, Inverse));
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_prime_length_matches_the_reference() {
    check_forward::<f32>(&[101], 2);
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_length_that_needs_several_kernels_matches_the_reference() {
    check_forward::<f32>(&[1 << 18], 1);
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn real_transforms_match_the_reference_in_half_and_double_precision() {
    let forward = Transform::<f16, _>::real_forward(&[6]);
    check(forward, Case::real(&[6], 5, Forward));
    let inverse = Transform::<_, f64>::real_inverse(&[6]).normalization(Normalization::Backward);
    check(inverse, Case::real(&[6], 5, Inverse));
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn planar_data_works_on_either_side() {
    let forward = || Transform::<Complex32, _>::forward(&[15]);
    let case = || Case::complex(&[15], 3, Forward);
    check(forward().planar_input(), case());
    check(forward().planar_output(), case());
    let real = Transform::<f32, _>::real_forward(&[10]).planar_output();
    check(real, Case::real(&[10], 3, Forward));

    let (stream, case) = (stream(), case());
    let plan = forward().planar().batch(3).plan_in_place(stream.device());
    case.check_in_place::<_, Planar<_>, Planar<_>>(&stream, &plan.unwrap(), &case.places[0]);
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn plans_made_on_other_threads_scale_as_numpy_does() {
    let (stream, signal) = (stream(), random(15));
    let device = stream.device();
    let scales = [
        (Normalization::None, -3.0, -3.0),
        (Normalization::Backward, 1.0, 1.0),
        (Normalization::Ortho, 1.0, 15f64.sqrt().recip()),
        (Normalization::Forward, 1.0, 1.0 / 15.0),
        (Normalization::Forward, 30.0, 2.0),
    ];
    let planners = scales.map(|(normalization, factor, scale)| {
        let transform = Transform::<Complex32, _>::forward(&[15]);
        let transform = transform.normalization(normalization).scale(factor);
        let planner = std::thread::spawn(move || transform.plan_in_place(device));
        (planner, scale)
    });
    for (planner, scale) in planners {
        let mut data = stream.upload(&narrow::<f32>(&signal)).unwrap();
        let plan = planner.join().unwrap().unwrap();
        plan.execute(&stream, &mut data).unwrap();
        // Its work may still be queued.
        drop(plan);
        let wanted = reference(&signal, &[15], Forward);
        assert_close::<f32>(&widen(&data.to_vec().unwrap()), &wanted, scale);
    }
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn threads_share_a_plan_that_has_a_workspace() {
    let transform = Transform::<f32, _>::real_forward(&[15]).batch(40);
    let plan = transform.plan(stream().device()).unwrap();
    assert!(plan.workspace_bytes() > 0);
    let case = Case::real(&[15], 40, Forward);
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| (0..3).for_each(|_| case.check(&stream(), &plan)));
        }
    });
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn an_empty_transform_takes_empty_buffers() {
    let stream = stream();
    for transform in [
        Transform::real_forward(&[4, 0]),
        Transform::real_forward(&[8]).batch(0),
    ] {
        let plan = transform.plan(stream.device()).unwrap();
        assert_eq!((plan.input_len(), plan.output_len()), (0, 0));
        let (mut input, mut output) = (stream.alloc::<f32>(0).unwrap(), stream.alloc(0).unwrap());
        plan.execute(&stream, &mut input, &mut output).unwrap();
    }
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn wrong_shapes_scales_and_lengths_are_refused_with_their_values() {
    let stream = stream();
    let forward = Transform::<Complex32, _>::forward;
    let plan = |shape: &[usize]| forward(shape).plan(stream.device());
    assert_eq!(plan(&[]).unwrap_err().kind(), ErrorKind::InvalidArgument);
    assert_eq!(
        plan(&[2; 4]).unwrap_err().to_string(),
        "plan: the shape [2, 2, 2, 2] must have 1, 2 or 3 dimensions"
    );
    let huge = plan(&[usize::MAX, 3]).unwrap_err();
    assert_eq!(huge.kind(), ErrorKind::OutOfMemory);
    let unscaled = forward(&[15]).scale(f64::NAN).plan(stream.device());
    assert!(unscaled.unwrap_err().to_string().contains("NaN"));

    let plan = plan(&[15]).unwrap();
    for len in [14, 16] {
        let (mut input, mut output) = (stream.zeros(15).unwrap(), stream.zeros(len).unwrap());
        let error = plan.execute(&stream, &mut input, &mut output).unwrap_err();
        let wanted = format!("execute: the output has {len} elements but the plan is for 15");
        assert_eq!(error.to_string(), wanted);
    }

    let plan = forward(&[15]).planar().plan_in_place(stream.device());
    let (mut re, mut im) = (stream.zeros(15).unwrap(), stream.zeros(14).unwrap());
    let error = plan.unwrap().execute(&stream, (&mut re, &mut im));
    assert!(error.unwrap_err().to_string().contains("has 14 elements"));
}
