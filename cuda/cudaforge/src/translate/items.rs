//! Finds the function definitions and the device variables of a text.

use std::ops::Range;

use super::tokens::Text;

/// Words whose parentheses hold no parameters.
const ATTRIBUTES: [&str; 12] = [
    "__align__",
    "__attribute__",
    "__cluster_dims__",
    "__declspec",
    "__launch_bounds__",
    "__maxnreg__",
    "alignas",
    "decltype",
    "noexcept",
    "requires",
    "sizeof",
    "throw",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Runs {
    AsKernel,
    OnDevice,
    OnHost,
    /// `__host__ __device__`, or `constexpr`, which either side may need for a type.
    OnBoth,
}

/// All ranges are of tokens.
#[derive(Debug)]
pub(super) struct Function {
    pub(super) runs: Runs,
    pub(super) whole: Range<usize>,
    /// Between the parentheses.
    pub(super) parameters: Range<usize>,
    /// With a constructor's initialisers.
    pub(super) body: Range<usize>,
    pub(super) is_template: bool,
    pub(super) is_member: bool,
    pub(super) has_c_linkage: bool,
}

impl Function {
    /// The index of its name, or of the end of that for an operator.
    pub(super) fn name(&self, text: &Text<'_>) -> usize {
        let last = self.parameters.start.saturating_sub(2);
        match text.at(last) {
            ">" if self.is_template => text.opening(last).saturating_sub(1),
            _ => last,
        }
    }

    /// Whether its name has a class or a namespace before it, and so it is declared elsewhere.
    pub(super) fn is_qualified(&self, text: &Text<'_>) -> bool {
        let head = self.whole.start..self.parameters.start;
        let name = head.clone().find(|&index| text.at(index) == "operator");
        let name = name.unwrap_or_else(|| self.name(text));
        let name = name - usize::from(name > 0 && text.at(name - 1) == "~");
        name >= head.start + 2 && text.spells(name - 2, "::")
    }
}

#[derive(Debug, Default)]
pub(super) struct Items {
    pub(super) functions: Vec<Function>,
    /// Whether a variable on the device can be changed, so that kernels may share it.
    pub(super) has_globals: bool,
}

#[derive(Clone, Copy, Default)]
struct Scope {
    is_class: bool,
    has_c_linkage: bool,
}

/// What a declaration has shown so far.
#[derive(Default)]
struct Head {
    start: usize,
    /// The first token after `template <...>`.
    after_templates: usize,
    parameters: Option<Range<usize>>,
    /// The colon before a constructor's initialisers.
    colon: Option<usize>,
    has_initialiser: bool,
}

impl Items {
    pub(super) fn of(text: &Text<'_>) -> Self {
        let mut items = Self::default();
        items.read_scope(text, 0..text.tokens.len(), Scope::default());
        items
    }

    fn read_scope(&mut self, text: &Text<'_>, range: Range<usize>, scope: Scope) {
        let mut next = range.start;
        while next < range.end {
            next = self.read_declaration(text, next..range.end, scope);
        }
    }

    /// Returns where the next begins.
    fn read_declaration(&mut self, text: &Text<'_>, range: Range<usize>, scope: Scope) -> usize {
        let start = range.start;
        if matches!(text.at(start), "public" | "protected" | "private") {
            return start + 2;
        }
        let after_templates = skip_templates(text, start);
        let mut head = Head {
            start,
            after_templates,
            ..Head::default()
        };
        let (mut index, mut angles) = (after_templates, 0);
        while index < range.end {
            let is_open = !head.has_initialiser && head.colon.is_none();
            match text.at(index) {
                ";" => {
                    self.has_globals |= head.is_device_variable(text, index);
                    return index + 1;
                }
                "operator" => index = operator_end(text, index),
                "<" if is_open => angles += 1,
                ">" if is_open && angles > 0 => angles -= 1,
                "=" if angles == 0 => head.has_initialiser = true,
                ":" if text.at(index + 1) == ":" => index += 1,
                ":" if head.parameters.is_some() && is_open => head.colon = Some(index),
                "[" => index = text.closing(index),
                "(" => {
                    let is_attribute = index > 0 && ATTRIBUTES.contains(&text.at(index - 1));
                    let close = text.closing(index);
                    if is_open && angles == 0 && !is_attribute && head.parameters.is_none() {
                        head.parameters = Some(index + 1..close.max(index + 1));
                    }
                    index = close;
                }
                "{" => {
                    let close = text.closing(index);
                    if self.read_braces(text, &head, index..close + 1, scope) {
                        return close + 1;
                    }
                    index = close;
                }
                _ => {}
            }
            index += 1;
        }
        range.end
    }

    /// Returns whether the braces end the declaration.
    fn read_braces(
        &mut self,
        text: &Text<'_>,
        head: &Head,
        braces: Range<usize>,
        scope: Scope,
    ) -> bool {
        let (words, inside) = (
            head.after_templates..braces.start,
            braces.start + 1..braces.end - 1,
        );
        let has = |word| text.has(words.clone(), word);
        let before = braces
            .start
            .checked_sub(1)
            .map_or("", |index| text.at(index));
        let has_c_linkage = scope.has_c_linkage || has("\"C\"");
        if head.has_initialiser || head.colon.is_some() && !matches!(before, ")" | "}" | ".") {
            return false;
        }
        let Some(parameters) = head.parameters.clone() else {
            let is_class = !has("enum") && (has("struct") || has("class") || has("union"));
            let is_block = has("namespace") || before.starts_with('"');
            if is_class || is_block {
                self.read_scope(
                    text,
                    inside,
                    Scope {
                        is_class,
                        has_c_linkage,
                    },
                );
            }
            return is_block;
        };
        self.functions.push(Function {
            runs: match (has("__global__"), has("__device__"), has("__host__")) {
                (true, ..) => Runs::AsKernel,
                _ if has("constexpr") || has("consteval") => Runs::OnBoth,
                (_, true, true) => Runs::OnBoth,
                (_, true, false) => Runs::OnDevice,
                _ => Runs::OnHost,
            },
            whole: head.start..braces.end,
            parameters,
            body: head.colon.unwrap_or(braces.start)..braces.end,
            is_template: head.after_templates > head.start,
            is_member: scope.is_class,
            has_c_linkage,
        });
        true
    }
}

impl Head {
    fn is_device_variable(&self, text: &Text<'_>, end: usize) -> bool {
        let value = (self.after_templates..end).find(|&index| matches!(text.at(index), "=" | "{"));
        let has = |word| text.has(self.after_templates..value.unwrap_or(end), word);
        let is_constant = has("constexpr") || has("const") && !has("*") && value.is_some();
        ["__device__", "__constant__", "__managed__"]
            .into_iter()
            .any(has)
            && self.parameters.is_none()
            && !is_constant
    }
}

fn skip_templates(text: &Text<'_>, mut index: usize) -> usize {
    while text.at(index) == "template" && text.at(index + 1) == "<" {
        let mut depth = 0;
        index += 1;
        loop {
            match text.at(index) {
                "<" => depth += 1,
                ">" => depth -= 1,
                "(" => index = text.closing(index),
                "" | ";" => return index,
                _ => {}
            }
            index += 1;
            if depth == 0 {
                break;
            }
        }
    }
    index
}

/// The last token of an operator's name.
fn operator_end(text: &Text<'_>, operator: usize) -> usize {
    let parameters =
        (operator + 2..text.tokens.len()).find(|&index| matches!(text.at(index), "(" | ";"));
    parameters.map_or(operator, |open| open - 1)
}
