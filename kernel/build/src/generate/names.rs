//! C++'s names as Rust's.

/// Rust's keywords and types, and what generated code has a use for itself.
const TAKEN: &str = "_ Self abstract as async await become box break const continue crate do dyn else \
    enum extern false final fn for gen if impl in let loop macro match mod move mut override priv pub \
    ref return self static struct super trait true try type typeof unsafe unsized use virtual where \
    while yield bool f32 f64 i8 i16 i32 i64 isize u8 u16 u32 u64 usize Err None Ok Some BUNDLE \
    stream grid";

/// `ops::sum<float, -4>` becomes `ops_sum_float_minus_4`, and `in` becomes `in_`.
pub(super) fn identifier(name: &str) -> String {
    let name = name.replace('-', " minus ").replace('*', " pointer ");
    let words = name.split(|c: char| !c.is_alphanumeric() && c != '_');
    let name = Vec::from_iter(words.filter(|word| !word.is_empty())).join("_");
    match TAKEN.split(' ').any(|taken| taken == name) {
        true => name + "_",
        false => name,
    }
}

/// An identifier for each of a list of names, some of which may be missing. No two are the same.
pub(super) fn distinct<'a>(names: impl Iterator<Item = Option<&'a str>>) -> Vec<String> {
    let mut all = Vec::new();
    for (index, name) in names.enumerate() {
        let mut name = name.map_or(format!("argument_{}", index + 1), identifier);
        while all.contains(&name) {
            name.push('_');
        }
        all.push(name);
    }
    all
}
