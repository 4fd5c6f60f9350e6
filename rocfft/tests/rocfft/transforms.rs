//! Dense complex and real transforms.

use rocfft::{Complex, Complex32, Complex64, ErrorKind, Normalization, Transform};
use rustfft::FftDirection::{Forward, Inverse};

use crate::support::{Precision, assert_close, narrow, random, reference, stream, widen};

fn complex_round<T: Precision>(shape: &[usize], batch: usize) {
    let stream = stream();
    let signal = random(shape.iter().product::<usize>() * batch);
    let mut input = stream.upload(&narrow::<T>(&signal)).unwrap();
    let mut output = stream.alloc(signal.len()).unwrap();

    let forward = Transform::forward(shape)
        .batch(batch)
        .plan(stream.device())
        .unwrap();
    forward
        .execute_preserving(&stream, &input, &mut output)
        .unwrap();
    assert_close::<T>(
        &widen(&output.to_vec().unwrap()),
        &reference(&signal, shape, Forward),
        1.0,
    );

    let inverse = Transform::<Complex<T>, _>::inverse(shape).batch(batch);
    inverse
        .plan_in_place(stream.device())
        .unwrap()
        .execute(&stream, &mut input)
        .unwrap();
    assert_close::<T>(
        &widen(&input.to_vec().unwrap()),
        &reference(&signal, shape, Inverse),
        1.0,
    );
}

/// A real signal as complex numbers, and the half of its spectrum that rocFFT keeps.
fn real_signal(shape: &[usize], batch: usize) -> (Vec<Complex64>, Vec<Complex64>) {
    let len = shape.iter().product::<usize>() * batch;
    let signal: Vec<Complex64> = random(len).iter().map(|z| z.re.into()).collect();
    let last = shape[shape.len() - 1];
    let spectrum = reference(&signal, shape, Forward);
    let half = spectrum
        .chunks(last)
        .flat_map(|row| &row[..=last / 2])
        .copied()
        .collect();
    (signal, half)
}

fn real_round<T: Precision>(shape: &[usize], batch: usize) {
    let stream = stream();
    let (signal, half) = real_signal(shape, batch);
    let mut reals = stream
        .upload(&Vec::from_iter(signal.iter().map(|z| T::narrow(z.re))))
        .unwrap();
    let mut spectrum = stream.alloc(half.len()).unwrap();

    let forward = Transform::real_forward(shape)
        .batch(batch)
        .plan(stream.device())
        .unwrap();
    forward.execute(&stream, &mut reals, &mut spectrum).unwrap();
    assert_close::<T>(&widen(&spectrum.to_vec().unwrap()), &half, 1.0);

    stream.fill(&mut reals, T::narrow(f64::NAN)).unwrap();
    let inverse = Transform::real_inverse(shape)
        .batch(batch)
        .normalization(Normalization::Backward);
    inverse
        .plan(stream.device())
        .unwrap()
        .execute(&stream, &mut spectrum, &mut reals)
        .unwrap();
    let back = Vec::from_iter(
        reals
            .to_vec()
            .unwrap()
            .into_iter()
            .map(|x| Complex64::from(x.into())),
    );
    assert_close::<T>(&back, &signal, 1.0);
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn complex_transforms_match_the_reference() {
    complex_round::<f32>(&[1], 2);
    complex_round::<f32>(&[64], 3);
    complex_round::<f32>(&[4, 6, 5], 1);
    complex_round::<f64>(&[6, 10], 2);
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_prime_length_matches_the_reference() {
    complex_round::<f32>(&[101], 2);
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn real_transforms_match_the_reference() {
    real_round::<f32>(&[15], 2);
    real_round::<f32>(&[4, 6, 10], 1);
    real_round::<f64>(&[64], 1);
    real_round::<f64>(&[6, 5], 2);
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_real_transform_in_place_reads_padded_rows() {
    let stream = stream();
    let (signal, half) = real_signal(&[6, 10], 2);
    let pad =
        |row: &[Complex64]| Vec::from_iter(row.iter().map(|z| z.re as f32).chain([f32::NAN; 2]));
    let mut data = stream
        .upload(&Vec::from_iter(signal.chunks(10).flat_map(pad)))
        .unwrap();
    let plan = Transform::<f32, _>::real_forward(&[6, 10])
        .batch(2)
        .plan_in_place(stream.device())
        .unwrap();
    let mut data = data.as_slice_mut().cast::<Complex32>().unwrap();
    plan.execute(&stream, &mut data).unwrap();
    assert_close::<f32>(&widen(&data.as_slice().to_vec().unwrap()), &half, 1.0);
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn plans_made_on_other_threads_scale_as_numpy_does() {
    let (stream, signal) = (stream(), random(64));
    let device = stream.device();
    let scales = [
        (Normalization::Backward, 1.0),
        (Normalization::Ortho, 0.125),
        (Normalization::Forward, 1.0 / 64.0),
    ];
    let planners = scales.map(|(normalization, scale)| {
        let transform = Transform::<Complex32, _>::forward(&[64]).normalization(normalization);
        (
            std::thread::spawn(move || transform.plan_in_place(device)),
            scale,
        )
    });
    for (planner, scale) in planners {
        let mut data = stream.upload(&narrow::<f32>(&signal)).unwrap();
        // The plan is dropped with its work still queued.
        planner
            .join()
            .unwrap()
            .unwrap()
            .execute(&stream, &mut data)
            .unwrap();
        assert_close::<f32>(
            &widen(&data.to_vec().unwrap()),
            &reference(&signal, &[64], Forward),
            scale,
        );
    }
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
fn wrong_shapes_and_lengths_are_refused_with_their_values() {
    let stream = stream();
    let plan = |shape: &[usize]| Transform::<Complex32, _>::forward(shape).plan(stream.device());
    assert_eq!(plan(&[]).unwrap_err().kind(), ErrorKind::InvalidArgument);
    assert_eq!(
        plan(&[2; 4]).unwrap_err().to_string(),
        "plan: the shape [2, 2, 2, 2] must have 1, 2 or 3 dimensions"
    );
    assert_eq!(
        plan(&[usize::MAX, 3]).unwrap_err().kind(),
        ErrorKind::OutOfMemory
    );

    let (mut input, mut output) = (stream.zeros(64).unwrap(), stream.zeros(63).unwrap());
    let error = plan(&[64])
        .unwrap()
        .execute(&stream, &mut input, &mut output)
        .unwrap_err();
    assert_eq!(
        error.to_string(),
        "execute: the output has 63 elements but the plan is for 64"
    );
}
