//! Chooses the host's vector instructions at run time.
//!
//! Loops over lanes are plain Rust. [`Simd::run`] has the compiler build one for each instruction
//! set, and picks among them.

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
        baseline(output, body)
    }
}

#[inline(never)]
fn baseline<O: ?Sized, R>(output: &mut O, body: impl FnOnce(&mut O) -> R) -> R {
    body(output)
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,fma,f16c")]
fn avx2<O: ?Sized, R>(output: &mut O, body: impl FnOnce(&mut O) -> R) -> R {
    body(output)
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,fma,f16c,avx512f,avx512bw,avx512dq,avx512vl")]
fn avx512<O: ?Sized, R>(output: &mut O, body: impl FnOnce(&mut O) -> R) -> R {
    body(output)
}
