//! Turns what C++ knows of a kernel at run time into an expression that names it.

/// `site` is the demangled name of a type that is local to the kernel: `ns::sum<4>(float*)::Site`.
pub(super) fn expression(site: &str) -> String {
    let site = site.replace("(anonymous namespace)::", "");
    let function = site.rsplit_once("::").map_or(&*site, |(outer, _)| outer);
    let mut name = bare_name(function).to_owned();
    // A function among the template's arguments is printed as `&(f(int))`.
    while let Some(start) = name.rfind("&(") {
        let Some(len) = group_len(name[start + 1..].bytes(), b'(', b')') else {
            break;
        };
        let address = format!("&{}", bare_name(&name[start + 2..start + len]));
        name.replace_range(start..=start + len, &address);
    }
    name
}

/// A function without its parameters, and without the return type that a template has.
fn bare_name(function: &str) -> &str {
    let parameters =
        (function.ends_with(')')).then(|| group_len(function.bytes().rev(), b')', b'('));
    let name = &function[..function.len() - parameters.flatten().unwrap_or(0)];
    let mut depth = 0;
    let start = name.rfind(|c| {
        depth += i32::from(c == '>' || c == ')') - i32::from(c == '<' || c == '(');
        depth == 0 && c == ' '
    });
    start.map_or(name, |space| &name[space + 1..])
}

/// The length of the bracketed group that `text` starts with.
fn group_len(mut text: impl Iterator<Item = u8>, open: u8, close: u8) -> Option<usize> {
    let mut depth = 0;
    let last = text.position(|byte| {
        depth += i32::from(byte == open) - i32::from(byte == close);
        depth == 0
    });
    last.map(|last| last + 1)
}

#[test]
fn demangled_names_become_expressions() {
    for (site, wanted) in [
        ("plain::Site", "plain"),
        ("(anonymous namespace)::k(int, void (*)(int))::Site", "k"),
        (
            "void a::k<unsigned int, (e)2, true>(a::b<1>)::Site",
            "a::k<unsigned int, (e)2, true>",
        ),
        (
            "k<&(dot(void const*, int const&)), &(float g<1, 2>(int))>(int)::Site",
            "k<&dot, &g<1, 2>>",
        ),
    ] {
        assert_eq!(expression(site), wanted);
    }
}
