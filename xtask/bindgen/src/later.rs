//! Holds the bindings against the release that AMD's wheels declare, and takes over what it adds.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use crate::abi::{self, Abi, Change, Difference};
use crate::headers::Headers;
use crate::items::{Items, words};
use crate::survey::Libclang;
use crate::table::Package;
use crate::{drift, handled, wheels};

/// Prints each difference between `headers` and `declared`, and fails on one that nothing handles.
///
/// `ours` gains the new enumerators and constants, and the new functions that its history dates.
pub(crate) fn reconcile(
    libclang: &Libclang,
    headers: &Headers,
    declared: &Headers,
    package: &Package,
    ours: &mut Items,
) -> Result<()> {
    let row = wheels::as_declared(package);
    let theirs = Items::translate(libclang, declared, &row)?;
    let abi = Abi::read(libclang, declared, &row)?;
    let mut differences = Abi::read(libclang, headers, package)?.differences(&abi);
    let constants = abi::compare("constant", &numbers(ours), &numbers(&theirs));
    // The wheels have only some of the macros.
    differences.extend((constants.into_iter()).filter(|it| it.change != Change::Absent));

    let (library, release) = (package.library(), wheels::RELEASE);
    println!("{library} {} against ROCm {release}:", ours.version);
    for line in handled::explain(&differences, handled::in_bindings(library))? {
        println!("  {line}");
    }
    if !package.history.is_older_than(release) {
        return Ok(());
    }
    let new = (differences.iter()).filter(|it| it.kind == "function" && it.change == Change::New);
    let names = new.map(|it| it.name.clone());
    let (mut wanted, others): (Vec<_>, Vec<_>) = names.partition(|it| package.history.dates(it));
    if !others.is_empty() {
        println!("  not bound: {}", others.join(" "));
    }
    for Difference { name, .. } in differences.iter().filter(|it| it.only_adds_fields()) {
        // A new field would break a struct's literals, but a new member breaks no union's.
        if ours.structs[name][0].contains("pub union") {
            ours.structs.remove(name);
            ours.layouts.remove(name);
            wanted.push(name.clone());
        }
    }
    let additions = additions(ours, theirs, &wanted);
    drift::extend(ours, &additions);
    // A value is shown by its first name, and an end marker's value has a meaning there.
    let has_moved = |name: &str| {
        (differences.iter()).any(|it| it.name == name && matches!(it.change, Change::Changed(..)))
    };
    for known in ours.enums.values_mut() {
        known.enumerators.sort_by_key(|(name, _)| has_moved(name));
    }
    Ok(())
}

/// The constants that are integers, but for versions. The wheels do not keep their signs.
fn numbers(items: &Items) -> BTreeMap<String, String> {
    let is_version = |name: &str| {
        let name = name.to_uppercase();
        (["VERSION", "_MAJOR", "_MINOR", "_PATCH"].iter()).any(|word| name.contains(word))
    };
    let numbers = items.constants.iter().filter_map(|(name, source)| {
        let value = source.split_once('=')?.1.replace([' ', ';'], "");
        let value = value.parse::<i128>().ok().filter(|_| !is_version(name))?;
        Some((name.clone(), (value as u32).to_string()))
    });
    numbers.collect()
}

/// Of `theirs`: the constants, the enums that we have, and `wanted` with the types that it needs.
fn additions(ours: &Items, mut theirs: Items, wanted: &[String]) -> Items {
    let (known, sources) = (drift::sources(ours), drift::sources(&theirs));
    let mut needed = BTreeSet::from_iter(wanted.iter().cloned());
    loop {
        let used = needed.iter().flat_map(|name| words(&sources[name]));
        // The wheels spell out what a `typedef` stands for, but a caller looks for its name.
        let aliases = (theirs.aliases.iter())
            .filter(|(_, source)| words(source).any(|word| needed.contains(word)))
            .map(|(name, _)| name.as_str());
        let is_new = |name: &&str| {
            sources.contains_key(*name) && !known.contains_key(*name) && !needed.contains(*name)
        };
        let more = Vec::from_iter(used.chain(aliases).filter(is_new).map(String::from));
        if more.is_empty() {
            break;
        }
        needed.extend(more);
    }
    theirs.functions.retain(|name, _| needed.contains(name));
    theirs.structs.retain(|name, _| needed.contains(name));
    theirs.support.retain(|name, _| needed.contains(name));
    theirs.layouts.retain(|name, _| needed.contains(name));
    theirs.aliases.retain(|name, _| needed.contains(name));
    // Flags are passed as plain integers, so no signature leads to their enum.
    if wanted.is_empty() {
        theirs.enums.retain(|name, _| ours.enums.contains_key(name));
        theirs.copyrights.clear();
    }
    let numbers = numbers(&theirs);
    (theirs.constants).retain(|name, _| numbers.contains_key(name));
    theirs
}
