//! Whether code that was built for one target runs on a GPU.

/// The target of code that HIP compiles for whichever GPU loads it.
pub const SPIRV: &str = "amdgcnspirv";

/// How closely code for `code` fits `gpu`, where more is closer, or `None` if it does not run.
///
/// Both are target ids such as `gfx90a:sramecc+:xnack-`. Code that leaves a feature out runs with
/// either setting of it.
fn fit(code: &str, gpu: &str) -> Option<(usize, usize)> {
    let (mut wanted, mut offered) = (code.split(':'), gpu.split(':'));
    let closeness = match (wanted.next()?, offered.next()?) {
        (built_for, processor) if built_for == processor => usize::MAX,
        (SPIRV, _) => 0,
        (built_for, processor) => {
            let family = built_for.strip_prefix("gfx")?.strip_suffix("-generic")?;
            is_in_family(processor.strip_prefix("gfx")?, family).then_some(family.len())?
        }
    };
    let is_offered = |feature| offered.clone().any(|setting| setting == feature);
    let features = wanted.clone().count();
    wanted.all(is_offered).then_some((closeness, features))
}

/// Of several targets, each with its code, the one that fits `gpu` most closely.
pub(crate) fn best_fit<'a, T>(
    codes: impl Iterator<Item = (&'a str, T)>,
    gpu: &str,
) -> Option<(&'a str, T)> {
    let fitting = codes.filter(|(target, _)| runs_on(target, gpu));
    fitting.max_by_key(|(target, _)| fit(target, gpu))
}

pub(crate) fn runs_on(code: &str, gpu: &str) -> bool {
    fit(code, gpu).is_some()
}

/// Goes by the digits, so that a later member of a family is tried too. HIP has the last word.
fn is_in_family(processor: &str, family: &str) -> bool {
    let Some((major, rest)) = processor.split_at_checked(processor.len().saturating_sub(2)) else {
        return false;
    };
    match family.split_once('-') {
        Some(("9", "4")) => major == "9" && rest.starts_with(['4', '5']),
        Some((wanted, minor)) => major == wanted && rest.starts_with(minor),
        // The Instinct GPUs from gfx908 on left the family.
        None if family == "9" => {
            major == "9" && rest.starts_with('0') && !rest.ends_with(['8', 'a'])
        }
        None if family == "12" => major == "12" && rest.starts_with('0'),
        None => major == family,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn features_must_agree_where_the_code_names_them() {
        let gpu = "gfx90a:sramecc+:xnack-";
        for code in ["gfx90a", "gfx90a:xnack-", "gfx90a:sramecc+", gpu] {
            assert!(fit(code, gpu).is_some(), "{code}");
        }
        for code in [
            "gfx90a:xnack+",
            "gfx90a:sramecc-:xnack-",
            "gfx908",
            "gfx90",
            "",
        ] {
            assert!(fit(code, gpu).is_none(), "{code}");
        }
        assert!(fit("gfx90a:xnack-", gpu) > fit("gfx90a", gpu));
        assert!(fit("gfx9999", "gfx9999").is_some());
    }

    #[test]
    fn generic_code_runs_on_its_family_and_loses_to_exact_code() {
        let families = [
            ("gfx9-generic", &["gfx900", "gfx906:xnack-", "gfx90c"][..]),
            ("gfx9-4-generic", &["gfx942", "gfx950"]),
            ("gfx10-1-generic", &["gfx1010", "gfx1013"]),
            ("gfx10-3-generic", &["gfx1030", "gfx1036"]),
            ("gfx11-generic", &["gfx1100", "gfx1151"]),
            ("gfx12-generic", &["gfx1200", "gfx1201"]),
            ("none", &["gfx908", "gfx90a", "gfx1250", "gfx", "gfxé1"]),
        ];
        for (code, _) in families {
            for (family, gpus) in families {
                for gpu in gpus {
                    let runs = code == family && code != "none";
                    assert_eq!(fit(code, gpu).is_some(), runs, "{code} on {gpu}");
                }
            }
        }
        let gpu = "gfx942:sramecc+:xnack-";
        assert!(fit("gfx942", gpu) > fit("gfx9-4-generic:sramecc+:xnack-", gpu));
    }
}
