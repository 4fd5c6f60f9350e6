use miopen::Layout::ChannelsFirst;
use miopen::{Dnn, Dropout};

use crate::support::{Data, Number, assert_refused, dnn, shape};

const SEED: u64 = 0x0123_4567_89ab_cdef;

fn philox(mut counter: [u32; 4], mut key: [u32; 2]) -> [u32; 4] {
    for _ in 0..10 {
        let [a, b] =
            [(0xd251_1f53, 0), (0xcd9e_8d57, 2)].map(|(by, at)| by * u64::from(counter[at]));
        let [high_a, high_b] = [a, b].map(|product| (product >> 32) as u32);
        counter = [
            high_b ^ counter[1] ^ key[0],
            b as u32,
            high_a ^ counter[3] ^ key[1],
            a as u32,
        ];
        key = [
            key[0].wrapping_add(0x9e37_79b9),
            key[1].wrapping_add(0xbb67_ae85),
        ];
    }
    counter
}

fn on_cpu(x: &[f64], probability: f64, number: u64) -> Vec<f64> {
    let element = |(at, x): (usize, &f64)| {
        let counter = [at as u32 / 4, 0, number as u32, (number >> 32) as u32];
        let word = philox(counter, [SEED as u32, (SEED >> 32) as u32])[at % 4];
        match f64::from(word) / 2f64.powi(32) < probability {
            true => x * 0.0,
            false => x / (1.0 - probability),
        }
    };
    x.iter().enumerate().map(element).collect()
}

fn check<T: Number>(dnn: &Dnn, len: usize, probability: f64) {
    let row = shape(&[len], ChannelsFirst);
    let [x, dy] = [1, 2].map(|seed| Data::<T>::random(dnn, row, seed));
    let (mut y, mut dx) = (Data::output(dnn, row), Data::output(dnn, row));
    let mut masks = Dropout::new(dnn.stream(), probability, SEED).unwrap();
    let first = dnn.dropout(&mut masks, x.view(), y.view_mut()).unwrap();
    y.assert_is(&on_cpu(&x.host, probability, 0), probability);

    masks.seek(1 << 40).unwrap();
    let run = || dnn.dropout(&mut masks, x.view(), y.view_mut());
    let graph = dnn.stream().capture(run).unwrap().0;
    for number in [1 << 40, (1 << 40) + 1] {
        graph.launch().unwrap();
        y.assert_is(&on_cpu(&x.host, probability, number), probability);
    }
    assert_eq!(masks.position().unwrap(), (1 << 40) + 2);
    dnn.dropout_backward(&first, dy.view(), dx.view_mut())
        .unwrap();
    dx.assert_is(&on_cpu(&dy.host, probability, 0), probability);
}

#[test]
fn the_reference_is_philox_and_drops_its_share() {
    // Random123's known answer.
    assert_eq!(
        philox([0; 4], [0; 2]),
        [0x6627_e8d5, 0xe169_c58d, 0xbc57_ac4c, 0x9b00_dbd8]
    );
    let dropped = on_cpu(&[1.0; 10_000], 0.3, 0)
        .into_iter()
        .filter(|&y| y == 0.0);
    assert!((2850..3150).contains(&dropped.count()));
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn each_dropout_and_each_launch_has_a_new_mask() {
    let dnn = dnn();
    for (len, probability) in [(1027, 0.3), (5, 0.0), (5, 1.0), (0, 0.5)] {
        check::<f32>(&dnn, len, probability);
    }
    for probability in [-0.1, 1.5, f64::NAN] {
        assert_refused(
            Dropout::new(dnn.stream(), probability, 0),
            "a probability is 0 to 1",
        );
    }
    let [x, mut y] = [3, 4].map(|len| Data::<f32>::output(&dnn, shape(&[len], ChannelsFirst)));
    let mut masks = Dropout::new(dnn.stream(), 0.5, 0).unwrap();
    assert_refused(dnn.dropout(&mut masks, x.view(), y.view_mut()), "y is 4");
}

mod full {
    use super::*;

    #[test]
    #[ignore = "needs a GPU: run `cargo xtask test --full`"]
    fn dropout_in_16_bits() {
        check::<miopen::f16>(&dnn(), 1027, 0.1);
        check::<miopen::bf16>(&dnn(), 1027, 0.9);
    }
}
