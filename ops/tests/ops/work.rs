//! What the GPU does for an operation, by the simulator's counters.

use ops::prelude::*;
use testing::simulator::{self, profile_of};
use testing::{exact_stream, in_own_process, in_own_process_with};

#[test]
#[ignore = "needs the simulator: run `cargo xtask test`"]
fn an_expression_is_one_launch_that_moves_each_byte_once_in_vectors() {
    in_own_process(|| {
        const LEN: u64 = 1 << 16;
        let stream = exact_stream();
        let [x, b, mut y] = [(); 3].map(|()| stream.filled(LEN as usize, 0.5f32).unwrap());
        stream.synchronize().unwrap();
        let profile = profile_of(|| {
            y.assign(3.0 * &x * &x + b.exp()).unwrap();
            stream.synchronize().unwrap();
        });
        let (kernel, waves) = (
            profile["ops_assign"],
            LEN / 4 / u64::from(stream.device().properties().unwrap().wave_size),
        );
        assert_eq!(
            (profile.len(), kernel.launches, kernel.bytes_written),
            (1, 1, 4 * LEN)
        );
        // Each wave also reads its arguments. One access for each element would make 12 without those.
        assert!(
            (8 * LEN..=8 * LEN + 64 * waves).contains(&kernel.bytes_read),
            "{kernel:?}"
        );
        assert!(kernel.memory < 12 * waves, "{kernel:?}");
    });
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_new_value_or_length_compiles_nothing() {
    let cache = tempfile::tempdir().unwrap();
    in_own_process_with(
        &[("ROCM_KERNEL_CACHE", cache.path().to_str().unwrap())],
        || {
            let (stream, cache) = (
                exact_stream(),
                std::env::var_os("ROCM_KERNEL_CACHE").unwrap(),
            );
            let entries = [(2, 5), (3, 500), (-7, 64)].map(|(factor, len)| {
                let x = stream.filled(len, 2).unwrap();
                assert_eq!((&x * factor).to_host().unwrap(), vec![2 * factor; len]);
                files_in(cache.as_ref())
            });
            assert!(entries[0] > 0 && entries == [entries[0]; 3], "{entries:?}");
        },
    );
}

fn files_in(path: &std::path::Path) -> usize {
    std::fs::read_dir(path).map_or(1, |entries| {
        entries.map(|entry| files_in(&entry.unwrap().path())).sum()
    })
}

#[test]
#[ignore = "needs the simulator: run `cargo xtask test`"]
fn no_kernel_races_whatever_the_order_of_its_waves() {
    in_own_process(|| {
        simulator::detect_races(1);
        simulator::shuffle_waves(1, 7);
        let host = Vec::from_iter((0..9000u32).map(|i| i * 7919 % 1000));
        let x = exact_stream().upload(&host).unwrap();
        let sum = host.iter().sum::<u32>();
        assert_eq!(
            (x.sum().item().unwrap(), x.cumsum().to_host().unwrap()[8999]),
            (sum.into(), sum)
        );
        assert_eq!(
            x.histogram(2, 0.0..=1000.0).to_host().unwrap(),
            [4500, 4500]
        );
        assert_eq!(
            x.unique().eval().unwrap().to_vec().unwrap(),
            Vec::from_iter(0..1000)
        );
        let order = x.convert::<f32>().argsort().to_host().unwrap();
        assert!(order.is_sorted_by_key(|&at| (host[at as usize], at)));
        assert_eq!(simulator::races(), [""; 0]);
    });
}
