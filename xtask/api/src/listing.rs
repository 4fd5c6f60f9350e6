//! Turns rustdoc's description of a library into the lines of its snapshot.

use std::collections::{BTreeMap, HashMap};

use anyhow::{Context, Result};
use public_api::PublicItem;
use public_api::tokens::Token;
use twox_hash::XxHash3_128;

use crate::rustdoc::Library;

/// Auto traits that stable Rust cannot name.
const UNSTABLE: [&str; 2] = ["core::marker::Freeze for", "core::marker::UnsafeUnpin for"];

pub(crate) fn of(library: &Library, all: &[Library]) -> Result<Vec<String>> {
    let api = public_api::Builder::from_rustdoc_json(&library.json)
        .omit_blanket_impls(true)
        .build()
        .context("after a change of Rust, xtask/api needs the `public-api` that reads its JSON")?;
    let is_sibling = |name: &str| name != library.name && all.iter().any(|it| it.name == name);
    let items = api.items().map(|item| (item, line(item, is_sibling)));
    let items = items.filter(|(_, line)| !UNSTABLE.iter().any(|name| line.contains(name)));

    let features = library.features.iter();
    let mut lines: Vec<_> = features.map(|name| format!("feature {name}")).collect();
    if library.package.ends_with("-sys") {
        lines.extend(digests(&items.collect::<Vec<_>>()));
    } else {
        lines.extend(items.map(|(_, line)| line));
    }
    Ok(lines)
}

/// Leaves out the modules of sibling crates. rustdoc names the private one that defines a type, so
/// moving a file would look like a break.
fn line(item: &PublicItem, is_sibling: impl Fn(&str) -> bool) -> String {
    let tokens: Vec<_> = item.tokens().collect();
    let (mut rest, mut line) = (&tokens[..], String::new());
    while let [token, tail @ ..] = rest {
        let starts_path = !line.ends_with("::");
        line += token.text();
        rest = tail;
        if starts_path && is_sibling(token.text()) {
            while let [_, Token::Identifier(_), next, ..] = rest
                && [rest[0], next].iter().all(|it| it.text() == "::")
            {
                rest = &rest[2..];
            }
        }
    }
    line
}

/// A line for each item of a module: its name, and a digest of its lines and those of its fields,
/// constants and impls. In full, a generated crate's listing would be longer than its source.
fn digests(items: &[(&PublicItem, String)]) -> Vec<String> {
    let by_id: HashMap<_, _> = items.iter().map(|(item, _)| (item.id(), *item)).collect();
    let mut groups: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    for (item, line) in items {
        let mut owner = *item;
        while let Some(parent) = owner.parent_id().and_then(|id| by_id.get(&id))
            && !is_module(parent)
        {
            owner = parent;
        }
        groups.entry(name_of(owner)).or_default().push(line);
    }
    let digest = |(name, mut lines): (String, Vec<&str>)| {
        lines.sort_unstable();
        let digest = XxHash3_128::oneshot(lines.join("\n").as_bytes());
        format!("{name} {:08x}", digest as u32)
    };
    groups.into_iter().map(digest).collect()
}

fn is_module(item: &PublicItem) -> bool {
    item.tokens()
        .any(|token| matches!(token, Token::Kind(kind) if kind == "mod"))
}

/// The item's path within its crate, which is the first path in its line.
fn name_of(item: &PublicItem) -> String {
    let in_path = |token: &&Token| match token {
        Token::Identifier(_) | Token::Function(_) | Token::Type(_) => true,
        other => other.text() == "::",
    };
    let path = item.tokens().skip_while(|token| !in_path(token));
    let path: String = path.take_while(in_path).map(Token::text).collect();
    let within = path.split_once("::").map(|(_, rest)| rest.to_owned());
    within.unwrap_or(path)
}
