//! Chooses the host's vector instructions at run time.
//!
//! Loops over lanes are plain Rust. [`Simd::run`] has the compiler build one for each instruction
//! set, and picks among them.

mod shuffle;

pub(crate) use self::shuffle::{OCTET, RUN, Run, WINDOW};

/// A set of vector instructions that this processor has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Simd(Level);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Level {
    Baseline,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(target_arch = "x86_64")]
    Avx512,
}

impl Simd {
    /// Every set that the interpreter can use here, the slowest first. All give the same results,
    /// apart from the payloads of NaNs.
    pub fn available() -> impl Iterator<Item = Self> {
        #[cfg(target_arch = "x86_64")]
        let levels = {
            use std::arch::is_x86_feature_detected as has;
            let avx2 = has!("avx2") && has!("fma") && has!("f16c");
            let avx512 =
                has!("avx512f") && has!("avx512bw") && has!("avx512dq") && has!("avx512vl");
            [
                avx2.then_some(Level::Avx2),
                (avx2 && avx512).then_some(Level::Avx512),
            ]
        };
        #[cfg(not(target_arch = "x86_64"))]
        let levels = [None];
        std::iter::once(Level::Baseline)
            .chain(levels.into_iter().flatten())
            .map(Self)
    }

    pub(crate) fn fastest() -> Self {
        Self::available().last().unwrap_or(Self(Level::Baseline))
    }

    /// Runs `body`, which must be `#[inline(always)]`, compiled for this instruction set.
    ///
    /// What the body writes is passed as `output` and not captured: only of a function's parameter
    /// does the compiler know that nothing overlaps it, and without that it does not vectorise.
    #[inline(always)]
    pub(crate) fn run<O: ?Sized, R>(self, output: &mut O, body: impl FnOnce(&mut O) -> R) -> R {
        self.run_with_self(
            output,
            #[inline(always)]
            |_, output| body(output),
        )
    }

    /// Like [`run`](Self::run), and hands the body this value as a constant, so that the choice in
    /// [`MultiplyAdd`] costs nothing.
    #[inline(always)]
    pub(crate) fn run_with_self<O: ?Sized, R>(
        self,
        output: &mut O,
        body: impl FnOnce(Self, &mut O) -> R,
    ) -> R {
        match self.0 {
            Level::Baseline => baseline(output, body),
            // SAFETY: only `available` makes this level, after it has detected the features.
            #[cfg(target_arch = "x86_64")]
            Level::Avx2 => unsafe { avx2(output, body) },
            // SAFETY: only `available` makes this level, after it has detected the features.
            #[cfg(target_arch = "x86_64")]
            Level::Avx512 => unsafe { avx512(output, body) },
        }
    }

    /// Like [`run`](Self::run), for code too rare to be worth compiling more than once.
    #[inline(always)]
    pub(crate) fn run_baseline<O, R>(self, output: &mut O, body: impl FnOnce(&mut O) -> R) -> R {
        baseline(
            output,
            #[inline(always)]
            |_, output| body(output),
        )
    }
}

/// Asks the host to bring an address into its cache. That is no access, so any address will do.
#[inline(always)]
pub(crate) fn prefetch(address: u64) {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        // SAFETY: every x86-64 processor has SSE, and a prefetch neither faults nor reads a value.
        unsafe { _mm_prefetch::<_MM_HINT_T1>(std::ptr::without_provenance(address as usize)) };
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}

#[inline(never)]
fn baseline<O: ?Sized, R>(output: &mut O, body: impl FnOnce(Simd, &mut O) -> R) -> R {
    body(Simd(Level::Baseline), output)
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,fma,f16c")]
fn avx2<O: ?Sized, R>(output: &mut O, body: impl FnOnce(Simd, &mut O) -> R) -> R {
    body(Simd(Level::Avx2), output)
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,fma,f16c,avx512f,avx512bw,avx512dq,avx512vl")]
fn avx512<O: ?Sized, R>(output: &mut O, body: impl FnOnce(Simd, &mut O) -> R) -> R {
    body(Simd(Level::Avx512), output)
}

/// The inner step of a matrix product. It names its instructions, because left to itself the
/// compiler vectorises the loops around it instead.
pub(crate) trait MultiplyAdd: bytemuck::Pod {
    /// `sums += self * factors`, with one rounding.
    fn multiply_add<const N: usize>(self, simd: Simd, factors: &[Self; N], sums: &mut [Self; N]);
}

/// Implements [`MultiplyAdd`] from its form for one element, and those for vectors of some widths.
macro_rules! multiply_add {
    ($($type:ty: |$x:ident, $y:ident, $sum:ident| $one:expr, { $($levels:pat, $width:literal => $many:expr;)* })*) => {$(
        impl MultiplyAdd for $type {
            #[inline(always)]
            fn multiply_add<const N: usize>(self, simd: Simd, factors: &[Self; N], sums: &mut [Self; N]) {
                let $x = self;
                match simd.0 {
                    $(#[cfg(target_arch = "x86_64")]
                    $levels if N.is_multiple_of($width) => {
                        use std::arch::x86_64::*;
                        use bytemuck::cast;
                        let sums = sums.as_chunks_mut::<$width>().0;
                        for (sum, &factor) in sums.iter_mut().zip(factors.as_chunks::<$width>().0) {
                            let ($y, $sum) = (cast(factor), cast(*sum));
                            // SAFETY: a level exists only where its features were detected, and
                            // each level's rows use no others.
                            *sum = cast(unsafe { $many });
                        }
                    })*
                    _ => {
                        for (sum, &$y) in sums.iter_mut().zip(factors) {
                            let $sum = *sum;
                            *sum = $one;
                        }
                    }
                }
            }
        }
    )*};
}

multiply_add! {
    f32: |x, y, z| x.mul_add(y, z), {
        Level::Avx512, 16 => _mm512_fmadd_ps(_mm512_set1_ps(x), y, z);
        Level::Avx2, 8 => _mm256_fmadd_ps(_mm256_set1_ps(x), y, z);
        Level::Avx2 | Level::Avx512, 4 => _mm_fmadd_ps(_mm_set1_ps(x), y, z);
    }
    f64: |x, y, z| x.mul_add(y, z), {
        Level::Avx512, 8 => _mm512_fmadd_pd(_mm512_set1_pd(x), y, z);
        Level::Avx2 | Level::Avx512, 4 => _mm256_fmadd_pd(_mm256_set1_pd(x), y, z);
    }
    i32: |x, y, z| x.wrapping_mul(y).wrapping_add(z), {
        Level::Avx512, 16 => _mm512_add_epi32(_mm512_mullo_epi32(_mm512_set1_epi32(x), y), z);
        Level::Avx2, 8 => _mm256_add_epi32(_mm256_mullo_epi32(_mm256_set1_epi32(x), y), z);
    }
}
