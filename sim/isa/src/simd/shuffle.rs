//! Moves between memory's order, in which a lane's dwords lie together, and that of the registers.
//!
//! These name their instructions, as the compiler would move one dword at a time. They belong in
//! the body of [`Simd::run_with_self`].

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::*;

#[cfg(target_arch = "x86_64")]
use bytemuck::cast;

use super::{Level, Simd};

/// The lanes that are moved at once.
pub(crate) const RUN: usize = 16;
/// The dwords that [`Simd::pick`] chooses among.
pub(crate) const WINDOW: usize = 32;

/// The lanes of [`Simd::pick_octet`], and the dwords that it chooses among.
pub(crate) const OCTET: usize = 8;

/// A dword for each lane of a run.
pub(crate) type Run = [u32; RUN];

impl Simd {
    /// For each run of byte addresses, how many dwords each lies past the first. There is an answer
    /// only if all those distances are whole and less than [`WINDOW`].
    #[inline(always)]
    pub(crate) fn window_indexes<const RUNS: usize>(
        self,
        addresses: &[Run; RUNS],
    ) -> Option<[Run; RUNS]> {
        const STRAY_BITS: u32 = !(4 * (WINDOW as u32 - 1));
        let mut indexes = [[0; RUN]; RUNS];
        let runs = addresses.iter().zip(&mut indexes);
        let fit = match self.0 {
            // SAFETY: this level exists only where AVX-512F was detected, and a run is 64 bytes.
            #[cfg(target_arch = "x86_64")]
            Level::Avx512 => unsafe {
                let mut all = _mm512_setzero_si512();
                for (run, indexes) in runs {
                    let whole = _mm512_loadu_si512(run.as_ptr().cast());
                    let distances = _mm512_sub_epi32(whole, _mm512_set1_epi32(run[0] as i32));
                    all = _mm512_or_si512(all, distances);
                    *indexes = cast(_mm512_srli_epi32::<2>(distances));
                }
                _mm512_test_epi32_mask(all, cast([STRAY_BITS; RUN])) == 0
            },
            // SAFETY: this level exists only where AVX2 was detected, and half a run is 32 bytes.
            #[cfg(target_arch = "x86_64")]
            Level::Avx2 => unsafe {
                let mut all = _mm256_setzero_si256();
                for (run, indexes) in runs {
                    let mut halves = [all; 2];
                    for (half, from) in halves.iter_mut().zip(run.as_chunks::<8>().0) {
                        let whole = _mm256_loadu_si256(from.as_ptr().cast());
                        let distances = _mm256_sub_epi32(whole, _mm256_set1_epi32(run[0] as i32));
                        all = _mm256_or_si256(all, distances);
                        *half = _mm256_srli_epi32::<2>(distances);
                    }
                    *indexes = cast(halves);
                }
                _mm256_testz_si256(all, cast([STRAY_BITS; RUN / 2])) != 0
            },
            Level::Baseline => {
                let mut all = 0;
                for (run, indexes) in runs {
                    for (address, index) in run.iter().zip(indexes) {
                        let distance = address.wrapping_sub(run[0]);
                        all |= distance;
                        *index = distance / 4;
                    }
                }
                all & STRAY_BITS == 0
            }
        };
        fit.then_some(indexes)
    }

    /// `window[index % WINDOW]` for each of the indexes.
    #[inline(always)]
    pub(crate) fn pick(self, window: &[[u8; 4]; WINDOW], indexes: Run) -> Run {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            Level::Avx512 => {
                let [low, high] = cast(*window);
                // SAFETY: this level exists only where AVX-512F was detected.
                cast(unsafe { _mm512_permutex2var_epi32(low, cast(indexes), high) })
            }
            #[cfg(target_arch = "x86_64")]
            Level::Avx2 => {
                let [a, b, c, d] = cast(*window);
                let mut halves: [__m256i; 2] = cast(indexes);
                for at in &mut halves {
                    // SAFETY: this level exists only where AVX2 was detected.
                    *at = cast(unsafe {
                        let bit_3 = cast(_mm256_slli_epi32::<28>(*at));
                        let (a, b) = (
                            _mm256_permutevar8x32_ps(a, *at),
                            _mm256_permutevar8x32_ps(b, *at),
                        );
                        let (c, d) = (
                            _mm256_permutevar8x32_ps(c, *at),
                            _mm256_permutevar8x32_ps(d, *at),
                        );
                        let (low, high) =
                            (_mm256_blendv_ps(a, b, bit_3), _mm256_blendv_ps(c, d, bit_3));
                        _mm256_blendv_ps(low, high, cast(_mm256_slli_epi32::<27>(*at)))
                    });
                }
                cast(halves)
            }
            Level::Baseline => {
                indexes.map(|index| u32::from_le_bytes(window[index as usize % WINDOW]))
            }
        }
    }

    /// `window[index % OCTET]` for each of the indexes.
    #[inline(always)]
    pub(crate) fn pick_octet(
        self,
        window: &[[u8; 4]; OCTET],
        indexes: [u32; OCTET],
    ) -> [u32; OCTET] {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            Level::Avx2 | Level::Avx512 => {
                // SAFETY: these levels exist only where AVX2 was detected.
                cast(unsafe { _mm256_permutevar8x32_epi32(cast(*window), cast(indexes)) })
            }
            Level::Baseline => {
                indexes.map(|index| u32::from_le_bytes(window[index as usize % OCTET]))
            }
        }
    }

    /// The first `WORDS` dwords of what `read` gives for each lane, dealt out to a run for each.
    #[inline(always)]
    pub(crate) fn deal<const WORDS: usize>(self, read: impl Fn(usize) -> [u32; 4]) -> [Run; WORDS] {
        let mut runs = [[0; RUN]; WORDS];
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            Level::Avx512 if WORDS == 2 => {
                let mut pairs = [0_u64; RUN];
                for (lane, pair) in pairs.iter_mut().enumerate() {
                    *pair = cast::<_, [u64; 2]>(read(lane))[0];
                }
                for (word, run) in (0..).zip(&mut runs) {
                    let indexes = std::array::from_fn(|lane| 2 * lane as u32 + word);
                    *run = self.pick(&cast(pairs), indexes);
                }
            }
            #[cfg(target_arch = "x86_64")]
            Level::Avx512 if WORDS > 2 => {
                let mut vectors = [cast([0; RUN]); 4];
                for (lane, vector) in vectors.iter_mut().enumerate() {
                    // SAFETY: this level exists only where AVX-512F was detected.
                    unsafe {
                        *vector = _mm512_castsi128_si512(cast(read(lane)));
                        *vector = _mm512_inserti32x4::<1>(*vector, cast(read(lane + 4)));
                        *vector = _mm512_inserti32x4::<2>(*vector, cast(read(lane + 8)));
                        *vector = _mm512_inserti32x4::<3>(*vector, cast(read(lane + 12)));
                    }
                }
                // SAFETY: as above.
                let all: [Run; 4] = cast(unsafe { transpose_quarters(vectors) });
                runs.copy_from_slice(&all[..WORDS]);
            }
            _ => {
                let mut pieces = [[0; WORDS]; RUN];
                for (lane, piece) in pieces.iter_mut().enumerate() {
                    piece.copy_from_slice(&read(lane)[..WORDS]);
                }
                for (lane, piece) in pieces.iter().enumerate() {
                    for word in 0..WORDS {
                        runs[word][lane] = piece[word];
                    }
                }
            }
        }
        runs
    }

    /// The reverse of [`deal`](Self::deal): hands `write` each lane's dwords, in ascending order.
    #[inline(always)]
    pub(crate) fn collect<const WORDS: usize>(
        self,
        runs: [Run; WORDS],
        mut write: impl FnMut(usize, [u32; 4]),
    ) {
        let mut all = [[0; RUN]; 4];
        all[..WORDS].copy_from_slice(&runs);
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            Level::Avx512 if WORDS > 2 => {
                // SAFETY: this level exists only where AVX-512F was detected.
                let pieces: [[[u32; 4]; 4]; 4] = cast(unsafe { transpose_quarters(cast(all)) });
                for lane in 0..RUN {
                    write(lane, pieces[lane % 4][lane / 4]);
                }
            }
            _ => {
                let [a, b, c, d] = all;
                for lane in 0..RUN {
                    write(lane, [a[lane], b[lane], c[lane], d[lane]]);
                }
            }
        }
    }
}

/// Transposes the 4 × 4 dwords that four vectors have in each of their quarters.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx512f")]
#[inline]
fn transpose_quarters([a, b, c, d]: [__m512i; 4]) -> [__m512i; 4] {
    let (ab_low, ab_high) = (_mm512_unpacklo_epi32(a, b), _mm512_unpackhi_epi32(a, b));
    let (cd_low, cd_high) = (_mm512_unpacklo_epi32(c, d), _mm512_unpackhi_epi32(c, d));
    [
        _mm512_unpacklo_epi64(ab_low, cd_low),
        _mm512_unpackhi_epi64(ab_low, cd_low),
        _mm512_unpacklo_epi64(ab_high, cd_high),
        _mm512_unpackhi_epi64(ab_high, cd_high),
    ]
}
