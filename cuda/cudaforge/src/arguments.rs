//! nvcc's arguments, sorted by who needs them.

use std::path::PathBuf;

use crate::{Error, Result};

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Arguments {
    pub(crate) include_dirs: Vec<PathBuf>,
    /// Macros and the standard, which both compilers take as they are.
    pub(crate) language: Vec<String>,
    pub(crate) for_host: Vec<String>,
    /// The drop-in for cudarc translates these.
    pub(crate) for_device: Vec<String>,
}

impl Arguments {
    pub(crate) fn sort(words: &[String]) -> Result<Self> {
        let (mut words, mut sorted) = (words.iter().map(String::as_str), Self::default());
        sorted.language.push("-std=c++17".into());
        while let Some(word) = words.next() {
            let (name, value) = match word.split_at_checked(2) {
                Some((flag @ ("-D" | "-U" | "-I"), rest)) => (&flag[1..], rest),
                _ => word.split_once(['=', ' ']).unwrap_or((word, "")),
            };
            let mut value = || {
                let value = Some(value.trim())
                    .filter(|it| !it.is_empty())
                    .or_else(|| words.next());
                value.ok_or_else(|| Error::InvalidConfig(format!("{word} needs a value")))
            };
            match name.trim_start_matches('-') {
                "I" | "include-path" | "isystem" => sorted.include_dirs.push(value()?.into()),
                "D" | "define-macro" => sorted.language.push(format!("-D{}", value()?)),
                "U" | "undefine-macro" => sorted.language.push(format!("-U{}", value()?)),
                "std" => {
                    // Our headers need C++17, which takes what earlier standards did.
                    let is_newer = |standard: &&str| *standard > "c++17" && *standard < "c++9";
                    let standard = Some(value()?).filter(is_newer);
                    sorted
                        .language
                        .extend(standard.map(|it| format!("-std={it}")));
                }
                "Xcompiler" | "compiler-options" => {
                    sorted
                        .for_host
                        .extend(value()?.split([',', ' ']).map(String::from));
                }
                _ => sorted.for_device.push(word.into()),
            }
        }
        Ok(sorted)
    }
}

#[test]
fn each_argument_goes_to_its_compiler() {
    let sort = |words: &str| Arguments::sort(&Vec::from_iter(words.split('|').map(String::from)));
    let sorted = sort("-Xcompiler|-fPIC,-g|-I|a b|-Ic|-DA=1|-std=c++14|--std=c++20|-O3").unwrap();
    assert_eq!(sorted.include_dirs, ["a b", "c"].map(PathBuf::from));
    assert_eq!(sorted.language, ["-std=c++17", "-DA=1", "-std=c++20"]);
    assert_eq!(sorted.for_host, ["-fPIC", "-g"]);
    assert_eq!(sorted.for_device, ["-O3"]);
    assert_eq!(sort("-I").unwrap_err().to_string(), "-I needs a value");
}
