//! The text for the GPU: no host functions, and each kernel in an `#if` of its own.

use super::cures::add_missing_barriers;
use super::items::{Items, Runs};
use super::tokens::Text;

pub(crate) struct DeviceText {
    pub(crate) text: String,
    pub(crate) has_globals: bool,
    pub(crate) has_assembly: bool,
}

pub(crate) fn for_device(preprocessed: &str) -> DeviceText {
    let mut text = Text::new(preprocessed);
    let items = Items::of(&text);
    let (mut has_assembly, mut uses_thrust) = (false, false);
    for function in &items.functions {
        let whole = function.whole.clone();
        if function.runs != Runs::OnHost {
            let has = |word| text.has(whole.clone(), word);
            has_assembly |= ["asm", "__asm", "__asm__"].into_iter().any(has);
            uses_thrust |= has("thrust");
        }
        if function.runs == Runs::AsKernel {
            add_missing_barriers(&mut text, function);
        }
        match function.runs {
            Runs::OnHost if function.is_member => text.replace(function.body.clone(), ";"),
            Runs::OnHost => text.replace(whole, ""),
            // A template is compiled only where it is asked for.
            Runs::AsKernel if !function.is_template => {
                let name = text.at(function.name(&text));
                let [first, last] = [whole.start, whole.end - 1].map(|index| text.tokens[index]);
                let guard = format!(
                    "\n#if !defined(ROCM_ONE_KERNEL) || defined(ROCM_KERNEL_{name})\n#line {} {}\n",
                    first.line, first.file
                );
                text.insert_before(whole.start, guard);
                text.insert_after(
                    whole.end - 1,
                    format!("\n#endif\n#line {} {}\n", last.line, last.file),
                );
            }
            _ => {}
        }
    }
    // A header that only the host's code needs may not be there.
    let include = |name: &str| match name.starts_with("thrust/") && !uses_thrust {
        true => String::new(),
        false => format!("#if __has_include(<{name}>)\n#include <{name}>\n#endif"),
    };
    DeviceText {
        text: text.finish(include),
        has_globals: items.has_globals,
        has_assembly,
    }
}
