//! Sets one crate's bindings against its code, its reasons and the trace.

use std::collections::{BTreeMap, BTreeSet};

use crate::bindings::Bindings;
use crate::expansion::Expansion;
use crate::reasons::Reason;
use crate::sources::Sources;
use crate::trace::Call;
use crate::twins::Twins;

const UNEXPLAINED: &str = "not reached yet";

#[derive(Debug, Default)]
pub(crate) struct Row {
    pub(crate) bound: usize,
    pub(crate) reached: usize,
    pub(crate) run: usize,
    /// The routines that count, and whether each is reached.
    pub(crate) routines: BTreeMap<String, bool>,
    /// The functions, by reason.
    pub(crate) left_out: BTreeMap<String, Vec<String>>,
}

impl Row {
    pub(crate) fn reached_routines(&self) -> usize {
        self.routines.values().filter(|reached| **reached).count()
    }

    /// In whole percent, rounded down.
    pub(crate) fn share(&self) -> usize {
        100 * self.reached_routines() / self.routines.len().max(1)
    }
}

#[derive(Debug, Default)]
pub(crate) struct Report {
    /// By library.
    pub(crate) rows: BTreeMap<String, Row>,
    pub(crate) faults: Vec<String>,
}

impl Report {
    /// `calls` is `None` if the tests were not run.
    pub(crate) fn new(
        bindings: &Bindings,
        expansion: &Expansion,
        sources: &Sources,
        reasons: &[Reason],
        calls: Option<&[Call]>,
    ) -> Self {
        let run: BTreeSet<_> = (calls.unwrap_or_default().iter())
            .filter(|call| call.is_through_pointer() || sources.include(&call.file, call.line))
            .map(|call| &call.function)
            .collect();
        let twins = Twins::among(bindings.0.keys().map(String::as_str));
        let is_reached = |name: &str| {
            let names = bindings.0.get(name).map(|function| &function.names);
            names.is_some_and(|names| names.iter().any(|name| expansion.names(name)))
        };
        let reached = bindings.0.keys().filter(|name| is_reached(name));
        let reached: BTreeSet<_> = reached.map(|name| twins.routine(name)).collect();
        let mut report = Self::default();
        let mut fault = |text| report.faults.push(text);
        for (name, function) in &bindings.0 {
            let row = report.rows.entry(function.library.clone()).or_default();
            let reason = reasons.iter().find(|reason| reason.pattern.matches(name));
            let routine = twins.routine(name);
            let is_excused = reason.is_some_and(Reason::excuses_tests);
            row.bound += 1;
            if is_reached(name) {
                row.reached += 1;
                if !function.is_deprecated {
                    row.routines.insert(routine, true);
                }
                if run.contains(name) {
                    row.run += 1;
                } else if calls.is_some() && !is_excused {
                    fault(format!("{name} is reached, but no test runs it that way"));
                }
                match reason {
                    Some(Reason { text, .. }) if is_excused && !run.contains(name) => {
                        let names = row.left_out.entry(text.clone()).or_default();
                        names.push(name.clone());
                    }
                    Some(Reason { pattern, .. }) => {
                        fault(format!("{name} is reached, yet `{pattern}` leaves it out"));
                    }
                    None => {}
                }
                continue;
            }
            let has_reached_twin = reached.contains(&routine);
            let generic = reason.and_then(Reason::generic_function);
            if let Some(generic) = generic.filter(|_| !function.is_deprecated) {
                if !is_reached(generic) {
                    fault(format!(
                        "{name} is a twin of {generic}, which is not reached"
                    ));
                } else if !twins.is_per_type(name) {
                    fault(format!("{name} is not for one type, so it is no twin"));
                }
            }
            if !function.is_deprecated && generic.is_none() {
                row.routines.insert(routine, has_reached_twin);
            }
            let why = match reason {
                _ if function.is_deprecated => "deprecated",
                Some(reason) if !is_excused => &reason.text,
                None if has_reached_twin => "a twin for another type or width of sizes is reached",
                _ => {
                    fault(format!("{name} is neither reached nor explained"));
                    UNEXPLAINED
                }
            };
            let names = row.left_out.entry(why.into()).or_default();
            names.push(name.clone());
        }
        for Reason { pattern, .. } in reasons {
            let mut current = bindings.0.iter().filter(|(_, found)| !found.is_deprecated);
            if !current.any(|(name, _)| pattern.matches(name)) {
                fault(format!("`{pattern}` matches nothing that needs a reason"));
            }
        }
        report
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{reasons, trace};

    const SYS: &str = "rocm_loader::functions! { library = Hip;
        pub fn called() -> (); pub fn tabled(x: u8) -> (); pub fn renamedR6() -> ();
        pub fn mentioned() -> (); pub fn tested() -> (); #[deprecated] pub fn old() -> ();
    }";
    const LIB: &str = r#"//! mentioned
        #[doc(alias = "mentioned")] fn f() { called(); renamed("mentioned"); } // mentioned
        table! { f32: tabled }
        #[cfg(test)] mod apart;
        #[cfg(test)] mod tests {
            fn t() { tested(); called() }
        }"#;
    const EXPANDED: &str = r#"//! mentioned
        #[doc(alias = "mentioned")] fn f() { called(); renamed("mentioned"); } // mentioned
        macro_rules! unused { () => { mentioned() } }
        const TABLE: [fn(); 1] = [tabled];"#;
    const REASONS: &str = "# A comment\nof no use\n  mention* tested\n";
    const TRACE: &str = "renamedR6 2 x/src/lib.rs\ntabled 8 x/sys/src/generated/functions/a.rs\n";

    fn report(reasons: &str, trace: &str) -> Report {
        let mut bindings = Bindings::default();
        bindings.add_functions(SYS.parse().unwrap());
        bindings.add_aliases("pub use super::renamedR6 as renamed;".parse().unwrap());
        let files = [("x/src/lib.rs", LIB), ("x/src/apart.rs", "tested();")];
        let sources = Sources::new(files.map(|(path, text)| (path.into(), text.parse().unwrap())));
        let (reasons, calls) = (reasons::parse(reasons), trace::parse(trace));
        Report::new(
            &bindings,
            &Expansion::new(EXPANDED.parse().unwrap()),
            &sources,
            &reasons.unwrap(),
            Some(&calls.unwrap()),
        )
    }

    #[test]
    fn only_the_code_outside_tests_reaches_a_function() {
        let report = report(REASONS, &format!("{TRACE}called 2 x/src/lib.rs"));
        let row = &report.rows["Hip"];
        assert_eq!((row.bound, row.reached, row.run), (6, 3, 3));
        assert_eq!(row.left_out["of no use"], ["mentioned", "tested"]);
        assert_eq!(row.left_out["deprecated"], ["old"]);
        assert_eq!((row.routines.len(), row.share()), (5, 60));
        assert_eq!(report.faults, [""; 0]);
    }

    #[test]
    fn a_test_that_calls_c_itself_does_not_count() {
        for site in ["6 x/src/lib.rs", "1 x/src/apart.rs", "2 x/tests/a.rs"] {
            let faults = report(REASONS, &format!("{TRACE}called {site}")).faults;
            assert_eq!(faults, ["called is reached, but no test runs it that way"]);
        }
    }

    #[test]
    fn missing_and_stale_reasons_are_faults() {
        let trace = format!("{TRACE}called 2 x/src/lib.rs");
        let expected = [
            "mentioned is neither reached nor explained",
            "tabled is reached, yet `t*` leaves it out",
            "`gone` matches nothing that needs a reason",
        ];
        assert_eq!(report("why\n  t* gone", &trace).faults, expected);
        assert!(reasons::parse("  orphan").is_err());
    }

    #[test]
    fn only_a_function_that_is_reached_and_not_run_can_be_excused() {
        let excusing = |names| format!("not run: too new\n  {names}\n{REASONS}");
        let excused = report(&excusing("called"), TRACE);
        let row = &excused.rows["Hip"];
        assert_eq!((row.reached, row.run, excused.faults.len()), (3, 2, 0));
        assert_eq!(row.left_out["not run: too new"], ["called"]);
        let expected = [
            "tabled is reached, yet `tabled` leaves it out",
            "tested is neither reached nor explained",
        ];
        let faults = report(&excusing("called tabled tested"), TRACE).faults;
        assert_eq!(faults, expected);
    }

    #[test]
    fn a_twin_is_for_one_type_of_a_function_that_is_reached() {
        let trace = format!("{TRACE}called 2 x/src/lib.rs");
        let reasons = "twin of called\n  mentioned\ntwin of mentioned\n  tested";
        let expected = [
            "mentioned is not for one type, so it is no twin",
            "tested is a twin of mentioned, which is not reached",
        ];
        assert_eq!(report(reasons, &trace).faults, expected);
    }
}
