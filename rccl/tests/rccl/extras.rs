//! The bias of an all-reduce, windows, estimates and the log.

use std::fmt::Debug;

use rccl::{Collectives, Communicator, Element, ErrorKind, Reduction, Result, bf16, f16};
use testing::hard::{SIZES, SPECIALS};
use testing::{assert_refused, in_own_process};

use crate::support::{config, on_threads, streams, sums, turn, values, with_pair};

/// Each rank has a bias of its own. With `beside`, a plain all-reduce is in the same group.
fn check_bias<T: Element + Debug>(
    ranks: &[Communicator],
    len: usize,
    beside: bool,
    from: impl Fn(f64) -> T,
    wide: impl Fn(T) -> f64,
) -> Result<()> {
    // Small enough to be exact in every type. One that has no special values makes others of them.
    let source = |rank: usize, at: usize| wide(from((at * (rank + 2) % 13) as f64));
    let bias = |rank: usize, at: usize| match SPECIALS.get(at / 2) {
        Some(&special) if at % 2 == 1 && wide(from(f64::NAN)).is_nan() => special,
        _ => ((at + 5 * rank) % 11) as f64,
    };
    let upload = |value: &dyn Fn(usize, usize) -> f64| {
        let one = |it: &Communicator| {
            (it.stream()).upload(&Vec::from_iter(
                (0..len).map(|at| from(value(it.rank(), at))),
            ))
        };
        ranks.iter().map(one).collect::<hip::Result<Vec<_>>>()
    };
    let (sources, biases) = (upload(&source)?, upload(&bias)?);
    let (mut targets, mut plain) = (upload(&|_, _| 99.0)?, upload(&source)?);
    rccl::group(|group| {
        for ((rank, target), plain) in ranks.iter().zip(&mut targets).zip(&mut plain) {
            let (source, bias) = (&sources[rank.rank()], &biases[rank.rank()]);
            group.on(rank).all_reduce_with_bias(source, bias, target)?;
            if beside {
                group.on(rank).all_reduce_in_place(plain, Reduction::Sum)?;
            }
        }
        Ok::<_, rccl::Error>(())
    })?;
    for (index, rank) in ranks.iter().enumerate() {
        rank.synchronize()?;
        let (got, plain) = (targets[index].to_vec()?, plain[index].to_vec()?);
        for at in 0..len {
            let sum: f64 = (0..ranks.len()).map(|rank| source(rank, at)).sum();
            let (got, wanted) = (wide(got[at]), sum + bias(index, at));
            let name = std::any::type_name::<T>();
            assert!(
                got == wanted || (got.is_nan() && wanted.is_nan()),
                "{name}[{at}] of {len}: {got}, not {wanted}"
            );
            assert!(!beside || wide(plain[at]) == sum);
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs 2 GPUs: run `cargo xtask test`"]
fn a_bias_is_added_to_the_sum() {
    with_pair(|ranks| check_bias(ranks, 33, false, |x| x as f32, f64::from).unwrap());
}

fn check_each_bias() -> Result<()> {
    with_pair(|ranks| {
        for (index, len) in [0, 70_001].into_iter().chain(SIZES).enumerate() {
            let beside = index % 5 == 4;
            match index % 8 {
                0 => check_bias(ranks, len, beside, |x| x, |x| x),
                1 => check_bias(ranks, len, beside, |x| x as f32, f64::from),
                2 => check_bias(ranks, len, beside, |x| x as i8, f64::from),
                3 => check_bias(ranks, len, beside, |x| x as u32, f64::from),
                4 => check_bias(ranks, len, beside, |x| x as i64, |x| x as f64),
                5 => check_bias(ranks, len, beside, f16::from_f64, f64::from),
                6 => check_bias(ranks, len, beside, bf16::from_f64, f64::from),
                _ => check_bias(ranks, len, beside, |x| x as u8, f64::from),
            }
            .unwrap();
        }
    });
    let _turn = turn();
    check_bias(
        &config().connect_all(&streams(1))?,
        33,
        false,
        |x| x as f32,
        f64::from,
    )
}

#[test]
#[ignore = "needs 2 GPUs: run `cargo xtask test --full`"]
fn a_bias_is_added_for_each_type_and_size_and_for_one_rank() -> Result<()> {
    check_each_bias()
}

#[test]
#[ignore = "needs 2 GPUs, gfx942, ROCm 7: run `cargo xtask test --full`"]
fn a_bias_is_added_by_rccls_own_kernel() -> Result<()> {
    check_each_bias()
}

#[test]
#[ignore = "needs 2 GPUs: run `cargo xtask test`"]
fn a_bias_that_does_not_fit_is_refused() {
    with_pair(|ranks| {
        let zeros = |len| ranks[0].stream().zeros::<f32>(len).unwrap();
        let outcome = ranks[0].all_reduce_with_bias(&zeros(4), &zeros(3), &mut zeros(4));
        assert_refused(
            outcome,
            ErrorKind::InvalidArgument,
            "needs a bias of 4, not 3",
        );
        let far = ranks[1].stream().zeros::<f32>(4).unwrap();
        let outcome = ranks[0].all_reduce_with_bias(&zeros(4), &far, &mut zeros(4));
        assert_refused(outcome, ErrorKind::InvalidArgument, "a buffer is on");
    });
}

#[test]
#[ignore = "needs 2 GPUs, ROCm 7: run `cargo xtask test`"]
fn an_estimate_grows_with_the_size_and_leaves_the_ranks_usable() {
    with_pair(|ranks| {
        on_threads(ranks, |rank| {
            let mut data = rank.stream().upload(&values(rank.rank(), 64)).unwrap();
            let mut large = rank.stream().alloc::<i32>(1 << 22).unwrap();
            let [short, long] = [&mut data, &mut large].map(|data| {
                rccl::estimate(|group| group.on(rank).all_reduce_in_place(data, Reduction::Sum))
                    .unwrap()
            });
            assert!(!short.is_zero() && long > 2 * short, "{short:?}, {long:?}");
            let message = rccl::estimate(|group| group.on(rank).send(&large, 1 - rank.rank()));
            assert_refused(message, ErrorKind::NotSupported, "no estimate of send");
            rank.all_reduce_in_place(&mut data, Reduction::Sum).unwrap();
            assert_eq!(data.to_vec().unwrap(), sums(0..2, 64));
        });
    });
}

#[test]
#[ignore = "needs 2 GPUs, ROCm 7: run `cargo xtask test`"]
fn a_window_is_a_buffer_like_any_other() {
    with_pair(|ranks| {
        on_threads(ranks, |rank| {
            // SAFETY: both ranks ask for this length, and then use all of it in the same call.
            let mut data = unsafe { rank.window_zeros::<i32>(64) }.unwrap();
            assert_eq!(data.to_vec().unwrap(), [0; 64]);
            (rank
                .stream()
                .copy_from_host(&values(rank.rank(), 64), &mut data))
            .unwrap();
            rank.all_reduce_in_place(&mut data, Reduction::Sum).unwrap();
            assert_eq!(data.to_vec().unwrap(), sums(0..2, 64));
        });
    });
}

#[test]
#[ignore = "needs a GPU, ROCm 7: run `cargo xtask test`"]
fn the_log_follows_its_variables_once_they_are_reloaded() {
    in_own_process(|| {
        let path = std::env::temp_dir().join(format!("rccl-log-{}", std::process::id()));
        let is_logged = || {
            // SAFETY: it has no arguments. With no group open it warns.
            let _ = unsafe { rccl::sys::ncclGroupEnd() };
            std::fs::read_to_string(&path).is_ok_and(|log| log.contains("not in a group"))
        };
        assert!(!is_logged());
        // SAFETY: this process runs only this test, which has started no thread.
        unsafe {
            std::env::set_var("NCCL_DEBUG", "WARN");
            std::env::set_var("NCCL_DEBUG_FILE", &path);
        }
        assert!(!is_logged());
        // SAFETY: as before.
        unsafe { rccl::reload_log_settings() }.unwrap();
        assert!(is_logged());
        std::fs::remove_file(&path).unwrap();
    });
}
