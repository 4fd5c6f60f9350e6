//! Compares the bindings with another version's headers, and takes over what can be added.

use std::collections::{BTreeMap, BTreeSet};

use syn::{FnArg, Signature};

use crate::items::{Items, text, words};

/// The part of each item that matters to the ABI, by kind and name.
type Abi = BTreeMap<(&'static str, String), String>;

fn abi_of(items: &Items) -> Abi {
    let mut abi = Abi::new();
    for (name, signature) in &items.functions {
        abi.insert(("function", name.clone()), shape(signature));
    }
    for (name, assertions) in &items.layouts {
        let facts = Vec::from_iter(assertions.iter().map(|assertion| fact(assertion)));
        abi.insert(("struct", name.clone()), facts.join(", "));
    }
    for (name, value) in items.enums.values().flat_map(|known| &known.enumerators) {
        abi.insert(("enumerator", name.clone()), value.clone());
    }
    for (name, source) in &items.constants {
        let value = source.split_once('=').unwrap_or_default().1;
        abi.insert(
            ("constant", name.clone()),
            value.trim_matches([' ', ';']).into(),
        );
    }
    abi
}

/// The types of a function, in which `const` makes no difference.
fn shape(signature: &Signature) -> String {
    let types = signature.inputs.iter().map(|input| match input {
        FnArg::Typed(input) => text(&input.ty),
        FnArg::Receiver(_) => String::new(),
    });
    let shape = format!(
        "({}) {}",
        Vec::from_iter(types).join(", "),
        text(&signature.output)
    );
    shape.replace("* const ", "*").replace("* mut ", "*")
}

/// `size 16` or `x at 8`, from an assertion of the layout test.
fn fact(assertion: &str) -> String {
    match Vec::from_iter(words(assertion))[1..] {
        ["size_of", .., bytes] => format!("size {bytes}"),
        ["align_of", .., bytes] => format!("alignment {bytes}"),
        [.., field, offset] => format!("{field} at {offset}"),
        _ => assertion.to_owned(),
    }
}

/// What differs in `theirs`, a line to each change and to each kind of item that came or went.
pub(crate) fn report(ours: &Items, theirs: &Items) -> Vec<String> {
    let (ours, theirs) = (abi_of(ours), abi_of(theirs));
    let mut lines = Vec::new();
    for (key @ (kind, name), old) in &ours {
        match theirs.get(key) {
            Some(new) if new != old && *kind == "struct" => {
                let (old, new) = (facts_not_in(old, new), facts_not_in(new, old));
                lines.push(format!("changed struct {name}: {old} => {new}"));
            }
            Some(new) if new != old => lines.push(format!("changed {kind} {name}: {old} => {new}")),
            _ => {}
        }
    }
    for (state, these, those) in [("new", &theirs, &ours), ("absent", &ours, &theirs)] {
        let mut by_kind = BTreeMap::<_, Vec<&str>>::new();
        for (kind, name) in these.keys().filter(|key| !those.contains_key(key)) {
            by_kind.entry(kind).or_default().push(name);
        }
        for (kind, names) in by_kind {
            lines.push(format!(
                "{state} {kind}s ({}): {}",
                names.len(),
                names.join(" ")
            ));
        }
    }
    lines
}

fn facts_not_in(these: &str, those: &str) -> String {
    let is_own = |fact: &&str| !those.split(", ").any(|other| other == *fact);
    format!(
        "{{{}}}",
        Vec::from_iter(these.split(", ").filter(is_own)).join(", ")
    )
}

/// Adds to `ours` what only `theirs` has, and changes nothing: the safe crates rely on the layouts
/// that they were written for. Returns what is left out because it uses a struct that differs.
pub(crate) fn extend(ours: &mut Items, theirs: &Items) -> Vec<String> {
    let unfit = unfit_names(ours, theirs);
    let taken = BTreeSet::from_iter(sources(ours).into_keys());
    let is_new = |name: &String| !taken.contains(name) && !unfit.contains(name);
    fn add<T: Clone>(
        to: &mut BTreeMap<String, T>,
        from: &BTreeMap<String, T>,
        is_new: impl Fn(&String) -> bool,
    ) {
        let new = from.iter().filter(|(name, _)| is_new(name));
        to.extend(new.map(|(name, item)| (name.clone(), item.clone())));
    }
    for (name, known) in &mut ours.enums {
        let same = theirs
            .enums
            .get(name)
            .filter(|same| same.integer == known.integer);
        for enumerator in same.into_iter().flat_map(|same| &same.enumerators) {
            if known
                .enumerators
                .iter()
                .all(|(name, _)| *name != enumerator.0)
            {
                known.enumerators.push(enumerator.clone());
            }
        }
    }
    add(&mut ours.functions, &theirs.functions, is_new);
    add(&mut ours.enums, &theirs.enums, is_new);
    add(&mut ours.structs, &theirs.structs, is_new);
    add(&mut ours.support, &theirs.support, is_new);
    add(&mut ours.layouts, &theirs.layouts, is_new);
    add(&mut ours.aliases, &theirs.aliases, is_new);
    add(&mut ours.constants, &theirs.constants, is_new);
    add(&mut ours.imports, &theirs.imports, is_new);
    let deprecated = theirs.deprecated.iter().filter(|name| is_new(name));
    ours.deprecated.extend(deprecated.cloned());
    ours.copyrights.extend(theirs.copyrights.iter().cloned());
    Vec::from_iter(unfit.into_iter().filter(|name| !taken.contains(name)))
}

/// The structs that `theirs` lays out in another way, and all that is declared in terms of them.
fn unfit_names(ours: &Items, theirs: &Items) -> BTreeSet<String> {
    let layout = |items: &Items, name: &str| {
        let assertions = &items.layouts[items.struct_named(name)?];
        Some(Vec::from_iter(
            assertions.iter().map(|assertion| fact(assertion)),
        ))
    };
    let mut unfit = &ours.type_names() & &theirs.type_names();
    unfit.retain(|name| layout(ours, name) != layout(theirs, name));
    let sources = sources(theirs);
    loop {
        let before = unfit.len();
        for (name, source) in &sources {
            if words(source).any(|word| unfit.contains(word)) {
                unfit.insert(name.clone());
            }
        }
        if unfit.len() == before {
            return unfit;
        }
    }
}

/// Every name at the crate's root, with the source that may refer to others.
pub(crate) fn sources(items: &Items) -> BTreeMap<String, String> {
    let functions = (items.functions.iter()).map(|(name, signature)| (name, text(signature)));
    let blocks = items.structs.iter().chain(&items.support);
    let lines = items.aliases.iter().chain(&items.constants);
    let leaves = items.enums.keys().chain(items.imports.keys());
    functions
        .chain(blocks.map(|(name, blocks)| (name, blocks.concat())))
        .chain(lines.map(|(name, line)| (name, line.clone())))
        .chain(leaves.map(|name| (name, String::new())))
        .map(|(name, source)| (name.clone(), source))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::committed;
    use crate::output::Folder;

    fn items(functions: &str, enumerators: &str, size: usize) -> Items {
        let files = [
            (
                "functions/all.rs",
                format!("functions! {{ library = Hip, HISTORY; {functions} }}"),
            ),
            (
                "enums.rs",
                format!("enums! {{ pub enum Mode: c_uint {{ {enumerators} }} }}"),
            ),
            (
                "structs.rs",
                format!("pub struct Info {{ pub x: [u8; {size}] }}"),
            ),
            ("aliases.rs", "pub type info_t = Info;".into()),
            (
                "layout.rs",
                format!("fn layout_of_Info() {{ assert_eq!(size_of::<Info>(), {size}); }}"),
            ),
        ];
        let folder = Folder {
            files: files.map(|(name, source)| (name.into(), source)).into(),
            ..Folder::default()
        };
        committed::read(&folder).unwrap()
    }

    fn versions() -> (Items, Items) {
        let ours = "pub fn gone() -> (); pub fn same(a: *mut u8) -> (); pub fn grown(a: u8) -> ();";
        let theirs = "pub fn same(b: *const u8) -> (); pub fn grown(a: u8, b: u8) -> ();
            pub fn plain(mode: Mode) -> (); pub fn query(out: *mut info_t) -> ();";
        (
            items(ours, "A = 0, B = 1,", 8),
            items(theirs, "A = 0, C = 1, B = 2,", 16),
        )
    }

    #[test]
    fn the_report_has_what_matters_to_the_abi() {
        let (ours, theirs) = versions();
        assert_eq!(report(&ours, &ours), [""; 0]);
        assert_eq!(
            report(&ours, &theirs),
            [
                "changed enumerator B: 1 => 2",
                "changed function grown: (u8) -> () => (u8, u8) -> ()",
                "changed struct Info: {size 8} => {size 16}",
                "new enumerators (1): C",
                "new functions (2): plain query",
                "absent functions (1): gone",
            ]
        );
    }

    #[test]
    fn extending_adds_what_fits_and_changes_nothing() {
        let (before, theirs) = versions();
        let mut ours = before.clone();
        assert_eq!(extend(&mut ours, &theirs), ["query"]);
        assert_eq!(
            report(&before, &ours),
            ["new enumerators (1): C", "new functions (1): plain"]
        );
    }
}
