//! Follows a source's directives, as far as that is possible with no compiler.
//!
//! Where a condition depends on the compiler or the GPU, every branch is read. What the branches
//! disagree on is then unknown.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs;
use std::path::{Component, Path, PathBuf};

use super::constant;
use super::macros::{Macro, Macros};
use super::tokens::{self, Token, at};
use crate::rtc::{cache, cuda, toolchain};

const MOST_DEPTH: usize = 64;
const MOST_FILES: usize = 4096;
/// Stands in the output where structs may no longer have their natural layout.
pub(super) const PACKED: &str = "__pragma_pack";

const OF_BOTH: &str = "__cplusplus=201703 __HIP__=1 __HIP_DEVICE_COMPILE__=1 __clang__=1";
const OF_HIP: &str = "__HIPCC__=1 __HIP_PLATFORM_AMD__=1";
const OF_CUDA: &str = "__CUDACC__=1 __CUDA_ARCH_LIST__=890 __CUDA_ARCH__=__CUDA_ARCH_LIST__ \
                       __CUDACC_VER_MAJOR__=12 __CUDACC_VER_MINOR__=8 CUDA_VERSION=12080 \
                       CUDART_VERSION=12080";
const OF_NEITHER: &str = "__NVCC__ __CUDACC_RTC__ __HIP_PLATFORM_NVIDIA__";

/// A header that the program brings along, or one on disk.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum File {
    Given(PathBuf),
    OnDisk(PathBuf),
}

struct Conditional {
    is_read: bool,
    /// Whether one of its branches so far is surely taken, and whether one may be.
    is_settled: bool,
    is_in_doubt: bool,
    /// This branch's number if the compiler may leave it out, or else that of the one around it.
    branch: usize,
}

pub(super) struct Preprocessor<'a> {
    headers: &'a BTreeMap<String, String>,
    include_dirs: Vec<PathBuf>,
    pub(super) macros: Macros,
    pub(super) output: Vec<Token>,
    conditionals: Vec<Conditional>,
    branches: usize,
    read_once: BTreeSet<File>,
    files: usize,
    /// Whether a header was not found, which may have defined anything.
    has_gap: bool,
}

impl<'a> Preprocessor<'a> {
    pub(super) fn run(
        source: &str,
        headers: &'a BTreeMap<String, String>,
        options: &[OsString],
        is_cuda: bool,
    ) -> Self {
        let mut this = Self {
            headers,
            include_dirs: cache::include_dirs(options),
            macros: Macros::default(),
            output: Vec::new(),
            conditionals: Vec::new(),
            branches: 0,
            read_once: BTreeSet::new(),
            files: 0,
            has_gap: false,
        };
        let start = File::Given(PathBuf::new());
        this.read(&directives_of(options, is_cuda), &start, 0);
        this.read(source, &start, 0);
        this
    }

    fn read(&mut self, text: &str, file: &File, depth: usize) {
        let (lines, mut plain) = (tokens::lines(text), Vec::new());
        for (index, line) in lines.iter().enumerate() {
            if at(line, 0) != "#" {
                plain.extend(line.iter().filter(|_| self.is_reading()).cloned());
                continue;
            }
            self.output
                .extend(self.macros.expand(&std::mem::take(&mut plain)));
            let (directive, rest) = (at(line, 1), line.get(2..).unwrap_or_default());
            match directive {
                "if" | "ifdef" | "ifndef" => {
                    self.conditionals.push(Conditional {
                        is_read: false,
                        is_settled: !self.is_reading(),
                        is_in_doubt: false,
                        branch: 0,
                    });
                    let next = lines.get(index + 1).map(|next| tokens::spelled(&next[1..]));
                    let is_guard = next == Some(format!("define {}", at(rest, 0)));
                    self.enter_branch(directive, rest, is_guard);
                }
                "elif" | "elifdef" | "elifndef" | "else" => {
                    self.enter_branch(&directive[2..], rest, false);
                }
                "endif" => _ = self.conditionals.pop(),
                _ if !self.is_reading() || rest.is_empty() => {}
                "define" => self.define(&rest[0], Macro::parse(&rest[1..], self.branch())),
                "undef" => self.undefine(&rest[0]),
                "include" => self.include(rest, file, depth),
                "pragma" if at(rest, 0) == "once" => _ = self.read_once.insert(file.clone()),
                "pragma" if at(rest, 0) == "pack" => self.output.push(Token::new(PACKED)),
                "pragma" if at(rest, 0) == "pop_macro" => {
                    let name = Token::new(at(rest, 2).trim_matches('"'));
                    let unknown = Macro::parse(&[Token::new("__unknown")], usize::MAX);
                    self.macros.defined.insert(name.text, unknown);
                }
                _ => {}
            }
        }
        self.output.extend(self.macros.expand(&plain));
    }

    fn is_reading(&self) -> bool {
        self.conditionals.last().is_none_or(|last| last.is_read)
    }

    fn branch(&self) -> usize {
        self.conditionals.last().map_or(0, |last| last.branch)
    }

    fn enter_branch(&mut self, test: &str, rest: &[Token], is_guard: bool) {
        let Some(mut conditional) = self.conditionals.pop() else {
            return;
        };
        let name = at(rest, 0);
        let holds = match test {
            _ if conditional.is_settled => Some(false),
            "if" => self.condition(rest),
            "ifdef" => self.is_defined(name),
            "ifndef" if is_guard => Some(!self.macros.defined.contains_key(name)),
            "ifndef" => self.is_defined(name).map(|is_defined| !is_defined),
            _ => Some(true),
        };
        self.branches += 1;
        conditional.is_read = holds != Some(false);
        conditional.is_settled |= holds == Some(true);
        conditional.is_in_doubt |= holds.is_none();
        conditional.branch = match conditional.is_in_doubt {
            true => self.branches,
            false => self.branch(),
        };
        self.conditionals.push(conditional);
    }

    fn is_defined(&self, name: &str) -> Option<bool> {
        let Some(found) = self.macros.defined.get(name) else {
            let lists = [OF_HIP, OF_CUDA, OF_NEITHER].map(str::split_whitespace);
            let is_ours =
                (lists.into_iter().flatten()).any(|it| it.split('=').next() == Some(name));
            let is_reserved = ["_", "HIP_", "ROC", "CUB_"]
                .iter()
                .any(|it| name.starts_with(it))
                || ["_MAX", "_MIN", "_BIT"].iter().any(|it| name.ends_with(it));
            return (is_ours || !is_reserved && !self.has_gap).then_some(false);
        };
        let is_around = |conditional: &Conditional| conditional.branch == found.branch;
        (found.branch == 0 || self.conditionals.iter().any(is_around)).then_some(true)
    }

    fn condition(&self, mut rest: &[Token]) -> Option<bool> {
        let truth =
            |is: Option<bool>| Token::new(is.map_or("__unknown", |is| ["0", "1"][usize::from(is)]));
        let mut plain = Vec::new();
        while let Some(token) = rest.split_off_first() {
            if &*token.text == "defined" {
                let name = at(rest, usize::from(at(rest, 0) == "("));
                plain.push(truth(self.is_defined(name)));
                rest = &rest[tokens::group_len(rest)..];
            } else if token.is_word() && self.is_defined(&token.text).is_none() {
                plain.push(truth(None));
            } else {
                plain.push(token.clone());
            }
        }
        let mut expanded = self.macros.expand(&plain);
        for token in &mut expanded {
            let is_name = token.is_word() && !matches!(&*token.text, "true" | "defined");
            if is_name && self.is_defined(&token.text) == Some(false) {
                *token = truth(Some(false));
            }
        }
        constant::value(&expanded).map(|value| value != 0)
    }

    fn define(&mut self, name: &Token, new: Macro) {
        let new = match self.macros.defined.get(&name.text) {
            Some(old) if new.branch != 0 && old.branch != new.branch => new.or(old),
            _ => new,
        };
        self.macros.defined.insert(name.text.clone(), new);
    }

    fn undefine(&mut self, name: &Token) {
        let branch = self.branch();
        match self.macros.defined.get_mut(&name.text) {
            Some(old) if branch != 0 && old.branch != branch => old.branch = usize::MAX,
            _ => _ = self.macros.defined.remove(&name.text),
        }
    }

    fn include(&mut self, operand: &[Token], from: &File, depth: usize) {
        let operand = match operand[0].is_word() {
            true => tokens::spelled(&self.macros.expand(operand)),
            false => tokens::spelled(operand),
        };
        let (name, is_quoted) = (
            operand.trim_matches(['"', '<', '>']),
            !operand.starts_with('<'),
        );
        let is_vendors = name
            .split_once('/')
            .is_some_and(|(folder, _)| toolchain::VENDORS.contains(&folder));
        let beside = is_quoted.then(|| match from {
            File::Given(path) => File::Given(plain_path(&path.with_file_name(name))),
            File::OnDisk(path) => File::OnDisk(path.with_file_name(name)),
        });
        let absolute = Path::new(name).is_absolute().then(|| name.into());
        let on_disk = self.include_dirs.iter().map(|folder| folder.join(name));
        let on_disk = absolute.into_iter().chain(on_disk).filter(|_| !is_vendors);
        let mut places =
            (beside.into_iter().chain([File::Given(name.into())])).chain(on_disk.map(File::OnDisk));
        let Some((file, text)) = places.find_map(|file| self.open(file)) else {
            self.has_gap |= is_quoted && !is_vendors && !cuda::has_header(name);
            return;
        };
        self.files += 1;
        if depth < MOST_DEPTH && self.files < MOST_FILES && !self.read_once.contains(&file) {
            self.read(&text, &file, depth + 1);
        }
    }

    fn open(&self, file: File) -> Option<(File, String)> {
        match file {
            File::Given(ref name) => {
                let text = self.headers.get(name.to_str()?)?.clone();
                Some((file, text))
            }
            File::OnDisk(path) => {
                let path = path.canonicalize().ok().filter(|path| path.is_file())?;
                let text = String::from_utf8_lossy(&fs::read(&path).ok()?).into_owned();
                Some((File::OnDisk(path), text))
            }
        }
    }
}

fn plain_path(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => _ = plain.pop(),
            Component::CurDir => {}
            part => plain.push(part),
        }
    }
    plain
}

/// What the language and the options put before the source.
fn directives_of(options: &[OsString], is_cuda: bool) -> String {
    let define = |text: &str| {
        let (name, value) = text.split_once('=').unwrap_or((text, "1"));
        format!("#define {name} {value}\n")
    };
    let known = [OF_BOTH, if is_cuda { OF_CUDA } else { OF_HIP }].map(str::split_whitespace);
    let (mut macros, mut files) = (
        String::from_iter(known.into_iter().flatten().map(define)),
        String::new(),
    );
    let mut options = options.iter().map(|option| option.to_string_lossy());
    while let Some(option) = options.next() {
        let flags = [
            "-D",
            "-U",
            "-include",
            "-imacros",
            "--define-macro=",
            "--undefine-macro=",
        ];
        let Some(flag) = flags.into_iter().find(|flag| option.starts_with(flag)) else {
            continue;
        };
        let operand = match &option[flag.len()..] {
            "" => options.next().unwrap_or_default(),
            joined => joined.into(),
        };
        match flag {
            "-D" | "--define-macro=" => macros += &define(&operand),
            "-U" | "--undefine-macro=" => macros += &format!("#undef {operand}\n"),
            _ => files += &format!("#include \"{operand}\"\n"),
        }
    }
    macros + &files
}
