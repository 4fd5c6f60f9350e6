//! The C++ for the host: no device code, and kernels that hand their arguments to the drop-in.

use std::ops::Range;

use super::items::{Function, Items, Runs};
use super::tokens::{Text, nesting};

/// How the names of CUDA's headers start. `host/cuda_runtime.h` stands in for them.
const CUDA_HEADERS: [&str; 11] = [
    "builtin_types.h",
    "cooperative_groups",
    "cub/",
    "cuda",
    "device_",
    "driver_types.h",
    "math_constants.h",
    "math_functions.h",
    "mma.h",
    "sm_",
    "vector_",
];

/// Words that can end a parameter and are not its name.
const TYPE_WORDS: [&str; 13] = [
    "__restrict",
    "__restrict__",
    "bool",
    "char",
    "const",
    "double",
    "float",
    "int",
    "long",
    "short",
    "signed",
    "unsigned",
    "void",
];

pub(crate) fn for_host(preprocessed: &str) -> String {
    let mut text = Text::new(preprocessed);
    for function in Items::of(&text).functions {
        match function.runs {
            Runs::AsKernel => {
                let names = parameter_names(&mut text, function.parameters.clone()).join(", ");
                let body = format!(
                    "{{ struct Site {{}}; ::rocm_cuda::launch<Site>(rocm_cuda_source).with({names}); }}"
                );
                text.replace(function.body, &body);
            }
            Runs::OnDevice if function.is_qualified(&text) => text.replace(function.whole, ""),
            Runs::OnDevice => text.replace(function.body, ";"),
            Runs::OnHost | Runs::OnBoth => {}
        }
    }
    for index in 0..text.tokens.len() {
        let is_after = |word| index > 0 && text.at(index - 1) == word;
        if text.spells(index, "<<<") && index > 0 && !is_after("operator") {
            rewrite_launch(&mut text, index);
        } else if text.at(index) == "__noinline__" && !is_after("(") {
            // It cannot be a macro, as the standard library has it for an attribute.
            text.replace(index..index + 1, "");
        }
    }
    text.finish(|name| match name {
        _ if name.starts_with("thrust/") => "#include \"thrust.h\"".into(),
        _ if CUDA_HEADERS.iter().any(|start| name.starts_with(start)) => String::new(),
        _ => format!("#include <{name}>"),
    })
}

/// Gives a name to each parameter that has none.
fn parameter_names(text: &mut Text<'_>, list: Range<usize>) -> Vec<String> {
    let (mut names, mut start, mut depth) = (Vec::new(), list.start, 0);
    if list.is_empty() || list.len() == 1 && text.at(start) == "void" {
        return names;
    }
    for index in list.start..=list.end {
        let token = text.at(index);
        if index == list.end || depth == 0 && token == "," {
            names.push(parameter_name(text, start..index));
            start = index + 1;
        }
        depth += nesting(token) + i32::from(token == "<") - i32::from(token == ">");
    }
    names
}

fn parameter_name(text: &mut Text<'_>, range: Range<usize>) -> String {
    let end = range
        .clone()
        .find(|&index| matches!(text.at(index), "=" | "["))
        .unwrap_or(range.end);
    let is_name =
        |index: usize| text.tokens[index].is_word() && !TYPE_WORDS.contains(&text.at(index));
    let is_type = |index| !matches!(text.at(index), "const" | "volatile" | "struct" | "typename");
    let is_pack = (range.start..end).any(|index| text.spells(index, "..."));
    let last = end - 1;
    let name = match (range.start..end).find(|&index| text.spells(index, "(*")) {
        Some(open) if is_name(open + 2) => text.at(open + 2).to_owned(),
        _ if is_name(last) && (range.start..last).any(is_type) && text.at(last - 1) != ":" => {
            text.at(last).to_owned()
        }
        _ => {
            let name = format!("rocm_cuda_parameter_{last}");
            text.insert_after(last, format!(" {name}"));
            name
        }
    };
    name + if is_pack { "..." } else { "" }
}

/// `kernel<<<shape>>>(arguments)` becomes `(configure(shape), kernel(arguments))`.
fn rewrite_launch(text: &mut Text<'_>, chevrons: usize) {
    let mut end = chevrons + 3;
    while !(text.spells(end, ">>>(") || text.at(end).is_empty()) {
        end = if nesting(text.at(end)) > 0 {
            text.closing(end)
        } else {
            end
        } + 1;
    }
    if text.at(end).is_empty() {
        return;
    }
    let shape = text.joined(chevrons + 3..end);
    text.insert_before(
        callee_start(text, chevrons),
        format!("(::rocm_cuda::configure({shape}), "),
    );
    text.replace(chevrons..end + 3, "");
    text.insert_after(text.closing(end + 3), ")".into());
}

/// The start of a name with its scopes, template arguments and indices, or of a parenthesis.
fn callee_start(text: &Text<'_>, end: usize) -> usize {
    let mut start = end;
    while start > 0 {
        match text.at(start - 1) {
            ")" => return text.opening(start - 1),
            ">" | "]" => start = text.opening(start - 1),
            _ if !text.tokens[start - 1].is_word()
                || matches!(text.at(start - 1), "else" | "return" | "do") =>
            {
                break;
            }
            _ if start >= 3 && text.spells(start - 3, "::") => start -= 3,
            _ if start >= 2 && text.at(start - 2) == "." => start -= 2,
            _ => return start - 1,
        }
    }
    start
}

/// C++ that defines the file's `extern "C"` functions, to report `cause`. Each must return nothing or a
/// status, or else there is no way to.
pub(crate) fn refusing_launchers(preprocessed: &str, cause: &str) -> Option<String> {
    let text = Text::new(preprocessed);
    let is_launcher = |function: &&Function| {
        let head = function.whole.start..function.parameters.start;
        function.runs == Runs::OnHost
            && function.has_c_linkage
            && !function.is_member
            && !text.has(head, "static")
    };
    let mut code = String::from("extern \"C\" int rocm_cuda_refuse(const char*);\n");
    for function in Items::of(&text).functions.iter().filter(is_launcher) {
        let name = function.name(&text);
        matches!(text.at(name - 1), "void" | "int" | "cudaError_t").then_some(())?;
        code += &format!(
            "extern \"C\" int {0}() {{ return rocm_cuda_refuse(R\"rocm_cuda({0} {cause})rocm_cuda\"); }}\n",
            text.at(name)
        );
    }
    Some(code)
}
