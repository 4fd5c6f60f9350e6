//! Which products go to hipBLASLt by default. `docs/internals/performance.md` has the figures.

use hip::Version;

/// A product with fewer multiply-adds is not worth the loading of a second library.
const LEAST_WORK: usize = 1 << 17;

/// The products that hipBLASLt gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Share {
    None,
    /// Those whose output has at least 512 rows and columns.
    Wide,
    /// All but the smallest.
    Most,
    All,
}

impl Share {
    /// The GPUs are those for which PyTorch prefers hipBLASLt.
    pub(super) fn on(architecture: &str, rocm: Version) -> Self {
        match architecture {
            _ if !rocm.is_at_least(7, 0) => Self::None,
            // For narrow outputs, its kernels take up to four times the instructions of rocBLAS's.
            "gfx90a" => Self::Wide,
            "gfx942" | "gfx950" | "gfx1200" | "gfx1201" => Self::Most,
            "gfx1100" | "gfx1101" | "gfx1151" if rocm.is_at_least(7, 13) => Self::Most,
            _ => Self::None,
        }
    }

    #[inline]
    pub(super) fn includes(self, [m, n, k]: [usize; 3], count: usize) -> bool {
        let work = [n, k, count].into_iter().fold(m, usize::saturating_mul);
        match self {
            Self::None => false,
            Self::Wide => m.min(n) >= 512 && work >= LEAST_WORK,
            Self::Most => work >= LEAST_WORK,
            Self::All => work > 0,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_share_depends_on_the_gpu_and_the_release() {
        let takes = |gpu, [major, minor]: [u32; 2]| {
            let share = Share::on(gpu, Version::new(major, minor, 0));
            [[32, 32, 32], [4096, 1, 4096], [4096, 512, 4096]].map(|it| share.includes(it, 1))
        };
        assert_eq!(takes("gfx90a", [7, 2]), [false, false, true]);
        assert_eq!(takes("gfx942", [7, 2]), [false, true, true]);
        assert_eq!(takes("gfx942", [6, 4]), [false; 3]);
        assert_eq!(takes("gfx1100", [7, 2]), [false; 3]);
        assert_eq!(takes("gfx1100", [10, 0]), [false, true, true]);
        assert_eq!(takes("gfx1030", [10, 0]), [false; 3]);
    }
}
