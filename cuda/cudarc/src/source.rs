//! What stands in for PTX: CUDA source with its options, compiled for the GPU that loads it.
//!
//! The text is a first line that marks it, a comment line for each setting, an empty line and the
//! source. The stand-in for cudaforge writes the same.

#![cfg_attr(not(all(feature = "driver", feature = "nvrtc")), allow(dead_code))]

use hip::rtc::Program;

const MARK: &str = "// CUDA source for ROCm, format 1\n";

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Source {
    pub(crate) name: Option<String>,
    /// As nvcc or NVRTC takes them.
    pub(crate) options: Vec<String>,
    /// Whether each kernel may be compiled alone, which its `#if` in the text then picks.
    pub(crate) is_split: bool,
    /// Whether it has variables that its kernels share.
    pub(crate) has_globals: bool,
    pub(crate) text: String,
}

impl Source {
    /// `None` for any other text, such as NVIDIA's PTX.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let mut rest = text.strip_prefix(MARK)?;
        let mut source = Self::default();
        loop {
            let line;
            (line, rest) = rest.split_once('\n')?;
            if line.is_empty() {
                source.text = rest.into();
                return Some(source);
            }
            match line.strip_prefix("// ")?.split_once(": ")? {
                ("name", name) => source.name = Some(name.into()),
                ("option", option) => source.options.push(option.into()),
                ("kernels", "one at a time") => source.is_split = true,
                ("kernels", "share variables") => source.has_globals = true,
                _ => return None,
            }
        }
    }

    pub(crate) fn to_text(&self) -> String {
        let line = |key, value: &String| format!("// {key}: {}\n", value.replace('\n', " "));
        let name = self.name.iter().map(|name| line("name", name));
        let options = self.options.iter().map(|option| line("option", option));
        let settings: String = name.chain(options).collect();
        format!("{MARK}{settings}\n{}", self.text)
    }

    /// The program of all its kernels that are no templates.
    pub(crate) fn whole(&self) -> Result<Program, String> {
        let file = (self.name.as_deref()).and_then(|name| std::path::Path::new(name).file_name());
        let file = file.map_or("default_program.cu".into(), |file| file.to_string_lossy());
        let program = Program::new(&*self.text).name(file).cuda();
        // Pairing operations changes what is fused, and differently in each copy of an unrolled loop.
        // Equal rows of one product then differ in their last bits, as they do not with nvcc.
        let program = program.option("-fno-slp-vectorize");
        Ok(program.options(clang_options(&self.options)?))
    }

    /// Whether [`only`](Self::only) can pick this kernel by its symbol.
    pub(crate) fn can_pick(&self, symbol: &str) -> bool {
        self.is_split && (self.text).contains(&format!("defined(ROCM_KERNEL_{symbol})"))
    }

    /// The program of the one kernel that a C++ expression names.
    pub(crate) fn only(&self, expression: &str) -> Result<Program, String> {
        let path = expression.split('<').next().unwrap_or_default();
        let name = path.rsplit("::").next().unwrap_or_default().trim();
        let program = self.whole()?.define("ROCM_ONE_KERNEL", 1);
        Ok((program.define(&format!("ROCM_KERNEL_{name}"), 1)).name_expression(expression))
    }
}

/// Options that choose NVIDIA's hardware, tune its compiler, or allow a precision that we exceed.
const WITHOUT_EFFECT: &[&str] = &[
    "G",
    "Wno-deprecated-gpu-targets",
    "device-debug",
    "expt-extended-lambda",
    "expt-relaxed-constexpr",
    "extended-lambda",
    "extra-device-vectorization",
    "generate-line-info",
    "lineinfo",
    "restrict",
    "v",
    "verbose",
];
const WITHOUT_EFFECT_WITH_VALUE: &[&str] = &[
    "Xfatbin",
    "Xptxas",
    "arch",
    "code",
    "default-stream",
    "diag-suppress",
    "gencode",
    "gpu-architecture",
    "maxrregcount",
    "prec-div",
    "prec-sqrt",
    "ptxas-options",
    "threads",
];

fn clang_options(options: &[String]) -> Result<Vec<String>, String> {
    const FLUSH: &str = "-fgpu-flush-denormals-to-zero";
    let (mut options, mut ours) = (options.iter().map(|option| option.trim()), Vec::new());
    while let Some(option) = options.next() {
        let unknown = || format!("the option {option:?} has no translation for AMD's compiler");
        let (name, value) = match option.split_at_checked(2) {
            Some((flag @ ("-D" | "-U" | "-I" | "-O"), rest)) => {
                (&flag[1..], Some(rest.trim()).filter(|it| !it.is_empty()))
            }
            _ => {
                let word = option.strip_prefix('-').ok_or_else(unknown)?;
                let word = word.trim_start_matches('-');
                (word.split_once(['=', ' '])).map_or((word, None), |(name, it)| (name, Some(it)))
            }
        };
        let mut value =
            || (value.or_else(|| options.next())).ok_or_else(|| format!("{option} needs a value"));
        match name {
            "D" | "define-macro" => ours.push(format!("-D{}", value()?)),
            "U" | "undefine-macro" => ours.push(format!("-U{}", value()?)),
            // Last, so that a CUDA toolkit's folder does not hide the headers that stand in for it.
            "I" | "include-path" => ours.extend(["-idirafter".into(), value()?.into()]),
            "include" | "pre-include" => ours.extend(["-include".into(), value()?.into()]),
            "std" => ours.push(format!("-std={}", value()?)),
            // nvcc's level is the host code's.
            "O" => _ = value()?,
            "w" | "disable-warnings" => ours.push("-w".into()),
            "use_fast_math" => ours.push(FLUSH.into()),
            "ftz" => ours.extend((value()? == "true").then(|| FLUSH.into())),
            "fmad" => ours.extend((value()? == "false").then(|| "-ffp-contract=off".into())),
            _ if WITHOUT_EFFECT.contains(&name) => {}
            _ if WITHOUT_EFFECT_WITH_VALUE.contains(&name) => _ = value()?,
            _ => return Err(unknown()),
        }
    }
    Ok(ours)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn translated(options: &str) -> Result<String, String> {
        let options: Vec<_> = options.split('|').map(String::from).collect();
        clang_options(&options).map(|options| options.join("|"))
    }

    #[test]
    fn a_source_survives_as_text_and_ptx_is_not_taken_for_one() {
        let source = Source {
            name: Some("a: b.cu".into()),
            options: vec!["-DA=1".into(), "--ftz=true".into()],
            text: "\n// name: no setting\n\nint x;".into(),
            ..Source::default()
        };
        assert_eq!(Source::parse(&source.to_text()), Some(source));
        assert_eq!(Source::parse("//\n.version 8.0\n.target sm_80\n"), None);
    }

    #[test]
    fn options_are_translated_in_each_spelling_or_refused_by_name() {
        assert_eq!(
            translated("-DA=1|-D|B|--define-macro=C=2|-arch|sm_80|-I a b|--fmad=false|-O3")
                .unwrap(),
            "-DA=1|-DB|-DC=2|-idirafter|a b|-ffp-contract=off"
        );
        assert_eq!(translated("--ftz=false|--fmad=true").unwrap(), "");
        assert!(
            translated("-rdc=true")
                .unwrap_err()
                .contains("\"-rdc=true\"")
        );
        assert!(translated("-D").unwrap_err().contains("needs a value"));
    }
}
