//! Sequences that are known to the bit.

use rocrand::{Algorithm, Generator, Result, sobol};

use crate::{bits, generator, stream};

fn philox(mut counter: [u32; 4], mut key: [u32; 2]) -> [u32; 4] {
    for _ in 0..10 {
        let [a, b] = [(0xd251_1f53, 0), (0xcd9e_8d57, 2)]
            .map(|(m, i): (u64, usize)| m * u64::from(counter[i]));
        let high = |product: u64| (product >> 32) as u32;
        counter = [
            high(b) ^ counter[1] ^ key[0],
            b as u32,
            high(a) ^ counter[3] ^ key[1],
            a as u32,
        ];
        key = [
            key[0].wrapping_add(0x9e37_79b9),
            key[1].wrapping_add(0xbb67_ae85),
        ];
    }
    counter
}

const PHILOX_OF_ZERO: [u32; 4] = [0x6627_e8d5, 0xe169_c58d, 0xbc57_ac4c, 0x9b00_dbd8];

/// rocRAND's host API cannot reach the upper half of the counter, which two of the vectors set.
#[test]
fn the_philox_reference_gives_the_vectors_of_random123() {
    assert_eq!(philox([0; 4], [0; 2]), PHILOX_OF_ZERO);
    assert_eq!(
        philox([!0; 4], [!0; 2]),
        [0x408f_276d, 0x41c8_3b0e, 0xa20b_c7c6, 0x6d54_51fd]
    );
    assert_eq!(
        philox(
            [0x243f_6a88, 0x85a3_08d3, 0x1319_8a2e, 0x0370_7344],
            [0xa409_3822, 0x299f_31d0]
        ),
        [0xd16c_fe09, 0x94fd_cceb, 0x5001_e420, 0x2412_6ea1]
    );
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn philox_matches_its_reference_at_any_seed_and_offset() -> Result<()> {
    let generator = Generator::seeded(&stream(), Algorithm::Philox4x32, 0)?;
    assert_eq!(bits::<u32>(&generator, 4), PHILOX_OF_ZERO);
    for (seed, offset) in [(u64::MAX, 3), (0x299f_31d0_a409_3822, (1 << 34) - 6)] {
        generator.set_seed(seed)?;
        generator.set_offset(offset)?;
        let word = |index: u64| {
            let counter = [(index / 4) as u32, (index >> 34) as u32, 0, 0];
            philox(counter, [seed as u32, (seed >> 32) as u32])[index as usize % 4]
        };
        let drawn = [bits::<u32>(&generator, 7), bits(&generator, 1030)].concat();
        assert_eq!(drawn, Vec::from_iter((offset..offset + 1037).map(word)));
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn two_word_threefry_starts_with_the_vectors_of_random123() -> Result<()> {
    let zero = |algorithm| Generator::seeded(&stream(), algorithm, 0);
    assert_eq!(
        bits::<u32>(&zero(Algorithm::Threefry2x32)?, 2),
        [0x6b20_0159, 0x99ba_4efe]
    );
    assert_eq!(
        bits::<u64>(&zero(Algorithm::Threefry2x64)?, 2),
        [0xc2b6_e3a8_c2c6_9865, 0x6f81_ed42_f350_084d]
    );
    Ok(())
}

/// The first block of four-word Threefry with a zero key. A round pairs its words crosswise if its
/// number has the bit `crossing`, which in Random123 is 1.
fn threefry4(width: u32, crossing: usize) -> [u64; 4] {
    let (parity, rotations) = match width {
        32 => (
            0x1bd1_1bda,
            [10, 26, 11, 21, 13, 27, 23, 5, 6, 20, 17, 11, 25, 10, 18, 20],
        ),
        _ => (
            0x1bd1_1bda_a9fc_1a22,
            [
                14, 16, 52, 57, 23, 40, 5, 37, 25, 33, 46, 12, 58, 22, 32, 32,
            ],
        ),
    };
    let (mask, keys, mut x) = (u64::MAX >> (64 - width), [0, 0, 0, 0, parity], [0u64; 4]);
    for round in 0..20 {
        let pairs = if round & crossing == 0 {
            [(0, 1), (2, 3)]
        } else {
            [(0, 3), (2, 1)]
        };
        for ((a, b), by) in pairs.into_iter().zip(&rotations[round % 8 * 2..]) {
            x[a] = x[a].wrapping_add(x[b]) & mask;
            x[b] = (x[b] << by | x[b] >> (width - by)) & mask ^ x[a];
        }
        if round % 4 == 3 {
            let injection = round / 4 + 1;
            x[3] = x[3].wrapping_add(injection as u64);
            x = std::array::from_fn(|i| x[i].wrapping_add(keys[(injection + i) % 5]) & mask);
        }
    }
    x
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn four_word_threefry_is_that_of_random123_with_other_pairs() -> Result<()> {
    assert_eq!(
        threefry4(32, 1),
        [0x9c6c_a96a, 0xe17e_ae66, 0xfc10_ecd4, 0x5256_a7d8]
    );
    assert_eq!(
        threefry4(64, 1)[..2],
        [0x0921_8ebd_e6c8_5537, 0x5594_1f52_66d8_6105]
    );
    let zero = |algorithm| Generator::seeded(&stream(), algorithm, 0);
    assert_eq!(
        bits::<u32>(&zero(Algorithm::Threefry4x32)?, 4),
        threefry4(32, 2).map(|word| word as u32)
    );
    assert_eq!(
        bits::<u64>(&zero(Algorithm::Threefry4x64)?, 4),
        threefry4(64, 2)
    );
    Ok(())
}

/// The coordinates of points 5 to 304 in each of three dimensions, in the order of Gray's code.
fn sobol_points<T: Copy + std::ops::BitXor<Output = T>, const N: usize>(
    directions: &[[T; N]],
    starts: &[T],
) -> Vec<T> {
    let coordinate = |dimension: usize, point: usize| {
        let set = (0..N).filter(|bit| (point ^ point >> 1) >> bit & 1 == 1);
        set.fold(starts[dimension], |sum, bit| {
            sum ^ directions[dimension][bit]
        })
    };
    (0..900).map(|i| coordinate(i / 300, 5 + i % 300)).collect()
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn sobol_points_follow_their_tables() -> Result<()> {
    let plane = generator(Algorithm::Sobol32);
    plane.set_dimensions(2)?;
    assert_eq!(
        bits::<u32>(&plane, 8),
        [0, 2, 3, 1, 0, 2, 1, 3].map(|quarters| quarters << 30)
    );

    let space = |algorithm| {
        let generator = generator(algorithm);
        generator
            .set_dimensions(3)
            .and(generator.set_offset(5))
            .map(|()| generator)
    };
    let wanted = sobol_points(sobol::directions32(false)?, &[0; 3]);
    assert_eq!(bits::<u32>(&space(Algorithm::Sobol32)?, 900), wanted);
    let wanted = sobol_points(sobol::directions64(false)?, &[0; 3]);
    assert_eq!(bits::<u64>(&space(Algorithm::Sobol64)?, 900), wanted);

    // rocRAND's host API starts scrambled points from its first direction vectors by mistake.
    let (directions, drawn) = (
        sobol::directions32(true)?,
        bits::<u32>(&space(Algorithm::ScrambledSobol32)?, 900),
    );
    let starts = [sobol::scramble_constants32()?, directions.as_flattened()];
    assert!(
        starts
            .iter()
            .any(|starts| drawn == sobol_points(directions, starts))
    );
    let (directions, drawn) = (
        sobol::directions64(true)?,
        bits::<u64>(&space(Algorithm::ScrambledSobol64)?, 900),
    );
    let starts = [sobol::scramble_constants64()?, directions.as_flattened()];
    assert!(
        starts
            .iter()
            .any(|starts| drawn == sobol_points(directions, starts))
    );
    Ok(())
}
