//! Kernels that use each part of `rocm-kernel`.

#![no_std]
#![cfg_attr(
    target_arch = "amdgpu",
    allow(internal_features),
    feature(core_intrinsics)
)]

use rocm_kernel::*;

/// A value that does not fill its last word.
pub type Odd = [u16; 11];

/// Gives back values of several shapes.
#[kernel]
pub fn values(
    flag: bool,
    odd: Odd,
    small: i8,
    large: [f64; 32],
    nothing: &[u32],
    mut out: Each<f64>,
) {
    let all = [
        f64::from(u8::from(flag && odd[..3 + nothing.len()] != odd[3..6])),
        small.into(),
        nothing.len() as f64,
    ];
    let all = all.into_iter().chain(odd.map(f64::from)).chain(large);
    for (index, out) in out.strided() {
        *out = all.clone().nth(index).unwrap_or(-1.0);
    }
}

macro_rules! math {
    ($x:expr, $($one:ident)*; $($two:ident)*) => {
        [$(Float::$one($x),)* $(Float::$two($x, 1.5),)* Float::acosh($x + 1.0), Float::mul_add($x, 3.0, 1.0), 1e9 * $x % 0.7]
    };
    ($x:expr) => {
        math!($x, acos asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 exp_m1 floor gamma ln
            ln_1p log10 log2 round round_ties_even sin sinh sqrt tan tanh trunc; atan2 hypot powf)
    };
}

/// Every function of `x`, in both precisions.
pub fn functions(x: f64) -> ([f32; 34], [f64; 34]) {
    (math!(x as f32), math!(x))
}

/// Writes the [`functions`] of each `x`.
#[kernel]
pub fn math(x: &[f64], mut single: Each<f32>, mut double: Each<f64>) {
    if let (Some(single), Some(double)) = (single.get(), double.get()) {
        let (all, which) = (functions(x[global_index() / 34]), global_index() % 34);
        (*single, *double) = (all.0[which], all.1[which]);
    }
    #[cfg(target_arch = "amdgpu")]
    match (double.get(), option_env!("WRONG_MATH").map(str::as_bytes)) {
        (Some(double), Some([b'e', ..])) => *double = core::intrinsics::expf64(x[0]),
        (Some(double), Some(_)) => *double = core::intrinsics::sinf32(x[0] as f32).into(),
        _ => {}
    }
}

fn meet(value: u64) -> u64 {
    barrier();
    wave::reduce(value, |a, b| a + b)
}

/// Writes what each thread learns from its wave and its block.
#[kernel]
pub fn together(tags: Shared<u8, 3>, numbers: SharedSlice<u64>, out: Output<[u64; 7]>) {
    let (thread, size) = (thread_index(), block_size());
    let own = thread.y * size.x + thread.x;
    let value = (own as u64) << 32 | block_index().z as u64;
    // SAFETY: each thread writes its own elements, and reads others' after the barrier.
    unsafe {
        numbers.write(own, value);
        if own < tags.len() {
            tags.write(own, 0xff);
        }
        let sum = meet(value);
        let row = [
            numbers.read(numbers.len() - 1 - own) + u64::from(tags.read(2)),
            sum,
            wave::shuffle_up(value, 3),
            wave::shuffle_down(value, 3),
            wave::ballot(own % 3 == 0),
            u64::from(wave::any(own == 40)) + 2 * u64::from(wave::all(own != 40)),
            (wave::size() * grid_size().z) as u64,
        ];
        if own < tags.len() || block_index().z == 1 {
            out.write(block_index().z * numbers.len() + own, row);
        }
    }
}

/// Combines the threads' numbers in each way.
#[kernel]
pub fn atomics(integers: Atomics<i64>, bits: Atomics<u32>, floats: Atomics<f32>) {
    let own = global_index();
    integers.fetch_add(0, own as i64);
    integers.fetch_min(1, -(own as i64));
    let mut old = integers.load(2);
    while let found = integers.compare_and_swap(2, old, old + 2)
        && found != old
    {
        old = found;
    }
    bits.fetch_or(0, 1 << (own % 20));
    bits.fetch_xor(1, own as u32);
    bits.fetch_add(3, bits.swap(2, 1));
    floats.fetch_add(0, 0.5);
    floats.fetch_max(1, own as f32);
}

/// Copies the element at `index`, which is checked.
///
/// # Safety
///
/// `to` has one element.
#[kernel]
pub unsafe fn pick(from: &[u32], index: usize, to: *mut u32) {
    // SAFETY: the caller's promise.
    unsafe { to.write(from[index]) }
}
