//! `bf16` is `f32`, rounded.

use hip::bf16;
use rocrand::Algorithm;

use crate::{draw, generator};

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn bf16_numbers_are_those_of_f32_rounded() {
    let [mean, deviation] = [0.5, 3.0].map(bf16::from_f32);
    for (algorithm, lengths) in [
        (Algorithm::Philox4x32, &[0, 1, 257][..]),
        (Algorithm::Sobol32, &[65]),
    ] {
        let [narrow, wide] = [algorithm; 2].map(generator);
        for &len in lengths {
            let got = [
                draw(&narrow, len, |to| narrow.uniform::<bf16>(to)),
                draw(&narrow, len, |to| narrow.normal(to, mean, deviation)),
                draw(&narrow, len, |to| narrow.log_normal(to, mean, deviation)),
            ];
            let wanted = [
                draw(&wide, len, |to| wide.uniform::<f32>(to)),
                draw(&wide, len, |to| wide.normal(to, 0.5, 3.0)),
                draw(&wide, len, |to| wide.log_normal(to, 0.5, 3.0)),
            ];
            let round = |numbers: Vec<f32>| Vec::from_iter(numbers.into_iter().map(bf16::from_f32));
            assert_eq!(got, wanted.map(round), "{len} of {algorithm:?}");
            assert!(got[0].iter().all(|x| *x > bf16::ZERO && *x <= bf16::ONE));
        }
    }
}
