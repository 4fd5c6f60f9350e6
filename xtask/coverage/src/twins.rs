//! Which C functions are one routine, written out for several types.

use std::collections::BTreeSet;

/// BLAS and LAPACK's letters for the single and the double precision of one kind of number.
const PRECISIONS: [[&str; 2]; 6] = [
    ["s", "d"],
    ["c", "z"],
    ["sc", "dz"],
    ["cs", "zd"],
    ["is", "id"],
    ["ic", "iz"],
];

/// Letters for 16-bit floats and for integers, which come only beside `s` and `d`.
const OTHER_TYPES: [&str; 7] = ["h", "bf", "hsh", "hss", "tst", "tss", "i"];

/// What LAPACK calls a complex routine, and the real one that it corresponds to.
const COMPLEX_NAMES: [[&str; 2]; 2] = [["un", "or"], ["he", "sy"]];

/// The names of a library's functions.
pub(crate) struct Twins<'a>(BTreeSet<&'a str>);

impl<'a> Twins<'a> {
    pub(crate) fn among(names: impl IntoIterator<Item = &'a str>) -> Self {
        Self(names.into_iter().collect())
    }

    /// The name that a function shares with its twins, with `?` for the letters of the type.
    pub(crate) fn routine(&self, name: &str) -> String {
        let name = (name.strip_suffix("_64"))
            .filter(|narrow| self.0.contains(narrow))
            .unwrap_or(name);
        self.without_type(name).unwrap_or_else(|| name.into())
    }

    /// Whether the function is one for a type, or a stage such as `_clear` of a routine that is.
    pub(crate) fn is_per_type(&self, name: &str) -> bool {
        let first_word = |stem: &str| stem.split('_').next().map(String::from);
        let Some((library, stem)) = name.split_once('_') else {
            return false;
        };
        let typed = self.0.iter().filter_map(|other| self.without_type(other));
        let mut stems =
            typed.filter_map(|it| first_word(it.strip_prefix(&format!("{library}_?"))?));
        self.routine(name).contains('?') || stems.any(|other| Some(other) == first_word(stem))
    }

    fn without_type(&self, name: &str) -> Option<String> {
        let (library, rest) = name.split_once('_')?;
        let exists = |letters: [&str; 2], stem: &str| {
            (letters.iter()).all(|it| self.0.contains(&*format!("{library}_{it}{stem}")))
        };
        let [real, complex, ..] = PRECISIONS;
        let paired = PRECISIONS
            .into_iter()
            .flat_map(|pair| pair.map(|it| (it, pair)));
        let stem = (paired.chain(OTHER_TYPES.map(|it| (it, real))))
            .find_map(|(it, pair)| rest.strip_prefix(it).filter(|stem| exists(pair, stem)))?;
        // `hemm` is not `symm`, which has complex forms of its own.
        let counterpart = (COMPLEX_NAMES.iter())
            .filter_map(|[from, to]| Some(format!("{to}{}", stem.strip_prefix(from)?)))
            .find(|other| exists(real, other) && !exists(complex, other));
        Some(format!(
            "{library}_?{}",
            counterpart.as_deref().unwrap_or(stem)
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NAMES: &str = "x_sgemm x_dgemm x_hgemm x_sgemm_64 x_sgemm_batched x_dgemm_batched \
        x_ssyev x_dsyev x_cheev x_zheev x_ssymm x_dsymm x_csymm x_zsymm x_chemm x_zhemm \
        x_isamax x_idamax x_scsrmv x_dcsrmv x_csrmv_clear x_set_stream x_create_handle hipFree";

    #[test]
    fn only_the_type_and_the_width_of_sizes_make_twins() {
        let twins = Twins::among(NAMES.split_whitespace());
        let routines: BTreeSet<_> = twins.0.iter().map(|name| twins.routine(name)).collect();
        let expected = "hipFree x_?amax x_?csrmv x_?gemm x_?gemm_batched x_?hemm x_?syev x_?symm \
            x_create_handle x_csrmv_clear x_set_stream";
        assert_eq!(Vec::from_iter(routines).join(" "), expected);
        assert!(twins.is_per_type("x_csrmv_clear") && twins.is_per_type("x_sgemm_64"));
        assert!(!twins.is_per_type("x_set_stream") && !twins.is_per_type("hipFree"));
    }
}
