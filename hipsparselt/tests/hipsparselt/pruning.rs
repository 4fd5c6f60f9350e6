//! Which elements are kept.

use hipsparselt::{ErrorKind, F8E4M3, Input, Pruning, Result, SparseLt, bf16, f16};
use testing::assert_refused;

use crate::case::{Number, ORDERS, Operand, dense, handle};

fn check_rows<T: Number + Input>(lt: &SparseLt) -> Result<()> {
    let hard = [
        f32::NAN,
        f32::INFINITY,
        f32::NEG_INFINITY,
        3e38,
        -128.0,
        1e-7,
        -0.0,
    ];
    let value = |_, i: usize, j: usize| -> f32 {
        let choice = fastrand::Rng::with_seed((i * 100 + j) as u64).usize(..20);
        T::narrow(hard.get(choice).copied().unwrap_or(dense(0, i, j))).into()
    };
    for order in ORDERS {
        let mut a = Operand::<T>::new(lt.stream(), [1, 48, 80], order, value);
        assert!(!lt.is_pruned(a.view())?);
        lt.prune(Pruning::Rows, a.view_mut())?;
        assert!(lt.is_pruned(a.view())?);
        a.assert_is("rows", |_, i, j| {
            let mut four = [0, 1, 2, 3].map(|step| j / 4 * 4 + step);
            four.sort_by(|&x, &y| value(0, i, y).abs().total_cmp(&value(0, i, x).abs()));
            if four[..2].contains(&j) {
                value(0, i, j)
            } else {
                0.0
            }
        });
    }
    Ok(())
}

#[test]
#[ignore = "needs gfx942 or gfx950: run `cargo xtask test`"]
fn the_two_greatest_of_four_are_kept_whatever_they_are() -> Result<()> {
    let lt = handle();
    check_rows::<f16>(&lt)?;
    check_rows::<bf16>(&lt)?;
    check_rows::<i8>(&lt)
}

#[test]
#[ignore = "needs gfx950: run `cargo xtask test`"]
fn floats_of_8_bits_are_pruned() -> Result<()> {
    check_rows::<F8E4M3>(&handle())
}

#[test]
#[ignore = "needs gfx942 or gfx950: run `cargo xtask test`"]
fn each_tile_keeps_the_greatest_sum() -> Result<()> {
    let (lt, [rows, columns]) = (handle(), [24, 40]);
    let is_balanced = |mask: &u16| {
        (0..4).all(|at| {
            (mask >> (4 * at) & 0xf).count_ones() == 2 && (mask >> at & 0x1111).count_ones() == 2
        })
    };
    let masks = Vec::from_iter((0..=u16::MAX).filter(is_balanced));
    for order in ORDERS {
        let mut a = Operand::<f16>::new(lt.stream(), [1, rows, columns], order, dense);
        lt.prune(Pruning::Tiles, a.view_mut())?;
        assert!(lt.is_pruned(a.view())? && lt.is_pruned(a.view().t())?);
        let pruned = a.download();
        a.assert_is("tiles", |_, i, j| {
            if pruned(i, j) == 0.0 {
                0.0
            } else {
                dense(0, i, j)
            }
        });
        for tile in 0..rows * columns / 16 {
            let place = |at: usize| {
                (
                    tile % (rows / 4) * 4 + at / 4,
                    tile / (rows / 4) * 4 + at % 4,
                )
            };
            let sum = |mask: &u16| {
                (0..16)
                    .filter(|at| mask >> at & 1 == 1)
                    .map(place)
                    .map(|(i, j)| dense(0, i, j).abs())
                    .sum()
            };
            let kept: f32 = (0..16).map(place).map(|(i, j)| pruned(i, j).abs()).sum();
            assert_eq!(kept, masks.iter().map(sum).fold(0.0, f32::max));
        }
        for special in [f32::NAN, f32::NEG_INFINITY] {
            let value = |_, i, j| if [i, j] == [23, 39] { special } else { 1.0 };
            let mut a = Operand::<f16>::new(lt.stream(), [1, rows, columns], order, value);
            assert_refused(
                lt.prune(Pruning::Tiles, a.view_mut()),
                ErrorKind::InvalidArgument,
                "NaN or an infinity",
            );
        }
    }
    Ok(())
}
