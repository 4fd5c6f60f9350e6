//! Runs bindgen, and sorts what it writes by kind and name.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, bail};
use bindgen::{EnumVariation, Formatter, RustEdition, RustTarget};
use quote::{ToTokens, quote};
use regex::Regex;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, ForeignItem, ImplItem, Item, Signature, Stmt, Type, UseTree};

use crate::headers::Headers;
use crate::macros;
use crate::survey::{Libclang, Survey};
use crate::table::Package;

/// One package's Rust items, as unformatted source. Maps give an order that no tool's version moves.
#[derive(Clone, Default)]
pub(crate) struct Items {
    /// The version of the headers.
    pub(crate) version: String,
    pub(crate) copyrights: BTreeSet<String>,
    pub(crate) deprecated: BTreeSet<String>,
    pub(crate) functions: BTreeMap<String, Signature>,
    pub(crate) enums: BTreeMap<String, Enum>,
    /// Each struct or union, with its `impl` blocks.
    pub(crate) structs: BTreeMap<String, Vec<String>>,
    /// The accessors of bit fields, and bindgen's types for those and for flexible arrays.
    pub(crate) support: BTreeMap<String, Vec<String>>,
    pub(crate) aliases: BTreeMap<String, String>,
    pub(crate) constants: BTreeMap<String, String>,
    /// The assertions on each struct's size, alignment and offsets.
    pub(crate) layouts: BTreeMap<String, Vec<String>>,
    /// The types that are used here and defined in another crate, each with that crate.
    pub(crate) imports: BTreeMap<String, String>,
}

#[derive(Clone, Default)]
pub(crate) struct Enum {
    pub(crate) integer: String,
    /// Names and values, in the header's order.
    pub(crate) enumerators: Vec<(String, String)>,
}

impl Items {
    /// The package's items, with those of other packages that they use.
    pub(crate) fn translate(
        libclang: &Libclang,
        headers: &Headers,
        package: &Package,
    ) -> Result<Self> {
        let survey = &libclang.survey(headers, package)?;
        let mut file = syn::parse_file(&run_bindgen(headers, package, survey)?)?;
        Shorten.visit_file_mut(&mut file);
        let mut items = Self {
            version: survey.version(package)?,
            copyrights: survey.copyrights.clone(),
            deprecated: survey.deprecated.clone(),
            ..Self::default()
        };
        for item in file.items {
            items.add(item)?;
        }
        let internal = Regex::new(package.internal)?;
        items.functions.retain(|name, _| !internal.is_match(name));
        items
            .constants
            .retain(|name, _| survey.macros.contains_key(name));
        items.flatten_unnamed_enums();
        macros::add_dropped(libclang, headers, package, survey, &mut items)?;
        Ok(items)
    }

    pub(crate) fn type_names(&self) -> BTreeSet<String> {
        let names = self.enums.keys().chain(self.structs.keys());
        names.chain(self.aliases.keys()).cloned().collect()
    }

    pub(crate) fn add(&mut self, item: Item) -> Result<()> {
        let source = text(&item);
        match item {
            Item::ForeignMod(block) => {
                for item in block.items {
                    match item {
                        ForeignItem::Fn(function) => {
                            self.functions
                                .insert(function.sig.ident.to_string(), function.sig);
                        }
                        // A header's own `static` table, which no library exports.
                        ForeignItem::Static(_) => {}
                        _ => bail!("unexpected output of bindgen: {}", text(&item)),
                    }
                }
            }
            Item::Struct(item) => match item.fields.iter().next() {
                Some(field) if field.ident.is_none() && !is_support(&item.ident.to_string()) => {
                    self.enums
                        .entry(item.ident.to_string())
                        .or_default()
                        .integer = fixed_width(&field.ty);
                }
                _ => self.add_to_struct(item.ident.to_string(), source),
            },
            Item::Union(item) => self.add_to_struct(item.ident.to_string(), source),
            Item::Impl(block) => self.add_impl(&block, source)?,
            // glibc's own types, as in `timespec`, keep Linux's width where `c_long` has 32 bits.
            Item::Type(alias) if alias.ident.to_string().starts_with("__") => {
                let (name, integer) = (alias.ident.to_string(), fixed_width(&alias.ty));
                let source = format!("pub type {name} = {integer};");
                self.aliases.insert(name, source);
            }
            Item::Type(alias) => drop(self.aliases.insert(alias.ident.to_string(), source)),
            Item::Use(syn::ItemUse {
                tree: UseTree::Path(path),
                ..
            }) => {
                let UseTree::Rename(alias) = *path.tree else {
                    bail!("unexpected output of bindgen: {source}");
                };
                self.add_rename(&alias.rename.to_string(), &alias.ident.to_string());
            }
            Item::Const(item) if item.ident == "_" => self.add_layout(&item.expr)?,
            Item::Const(item) => drop(self.constants.insert(item.ident.to_string(), source)),
            _ => bail!("unexpected output of bindgen: {source}"),
        }
        Ok(())
    }

    /// Unlike a type alias, a `use` also renames a newtype's constructor, or a function.
    pub(crate) fn add_rename(&mut self, new: &str, old: &str) {
        let source = format!("pub use super::{old} as {new};");
        self.aliases.insert(new.to_owned(), source);
    }

    /// The struct that `name` is, or is another name for.
    pub(crate) fn struct_named<'a>(&'a self, name: &'a str) -> Option<&'a str> {
        let name = self.target_of(name);
        self.layouts.contains_key(name).then_some(name)
    }

    /// What is at the end of a chain of aliases, pointers aside.
    fn target_of<'a>(&'a self, name: &'a str) -> &'a str {
        let target = self.aliases.get(name).and_then(|alias| {
            let is_other = |word: &&str| *word != name;
            let is_type =
                |word: &&str| self.structs.contains_key(*word) || self.aliases.contains_key(*word);
            words(alias).filter(is_other).find(is_type)
        });
        target.map_or(name, |target| self.target_of(target))
    }

    fn add_to_struct(&mut self, name: String, source: String) {
        let group = if is_support(&name) {
            &mut self.support
        } else {
            &mut self.structs
        };
        group.entry(name).or_default().push(source);
    }

    fn add_impl(&mut self, block: &syn::ItemImpl, source: String) -> Result<()> {
        let Type::Path(path) = &*block.self_ty else {
            bail!("unexpected output of bindgen: {source}");
        };
        let name = path.path.segments[0].ident.to_string();
        let enumerators: Vec<_> = block.items.iter().filter_map(enumerator).collect();
        if block.trait_.is_some() || is_support(&name) {
            self.add_to_struct(name, source);
        } else if block.items.is_empty() {
            // It is an enum's, of which only the name is declared.
        } else if enumerators.is_empty() {
            // Accessors through raw pointers would double the size of the bit fields' code.
            let mut block = block.clone();
            let is_raw = |item: &ImplItem| text(item).contains("_raw (this :");
            block.items.retain(|item| !is_raw(item));
            self.support.entry(name).or_default().push(text(&block));
        } else {
            self.enums
                .entry(name)
                .or_default()
                .enumerators
                .extend(enumerators);
        }
        Ok(())
    }

    /// Turns bindgen's `["Size of T"][size_of::<T>() - 8]` into assertions that run as tests.
    fn add_layout(&mut self, block: &Expr) -> Result<()> {
        let unexpected = || format!("unexpected layout check: {}", text(block));
        let Expr::Block(checks) = block else {
            bail!(unexpected());
        };
        let mut name = None;
        let mut assertions = Vec::new();
        for check in &checks.block.stmts {
            let Stmt::Expr(Expr::Index(check), _) = check else {
                bail!(unexpected());
            };
            let Expr::Binary(syn::ExprBinary { left, right, .. }) = &*check.index else {
                bail!(unexpected());
            };
            let label = text(&check.expr);
            name.get_or_insert_with(|| {
                let label = label.trim_matches(['[', ']', '"', ' ']);
                label.rsplit(' ').next().unwrap_or(label).to_owned()
            });
            assertions.push(quote!(assert_eq!(#left, #right);).to_string());
        }
        self.layouts
            .insert(name.with_context(unexpected)?, assertions);
        Ok(())
    }

    /// The enumerators of an enum without a name are plain integers.
    fn flatten_unnamed_enums(&mut self) {
        let unnamed = self
            .enums
            .extract_if(.., |name, _| name.starts_with("_bindgen_ty_"));
        for (
            _,
            Enum {
                integer,
                enumerators,
            },
        ) in unnamed
        {
            for (name, value) in enumerators {
                let source = format!("pub const {name}: {integer} = {value};");
                self.constants.insert(name, source);
            }
        }
    }

    /// Makes imports of the types that are in `shared`.
    pub(crate) fn import(&mut self, shared: &BTreeMap<String, String>) {
        let own = self.type_names();
        self.imports = shared.clone();
        self.imports.retain(|name, _| own.contains(name));
        self.enums.retain(|name, _| !shared.contains_key(name));
        self.structs.retain(|name, _| !shared.contains_key(name));
        self.aliases.retain(|name, _| !shared.contains_key(name));
        self.layouts.retain(|name, _| !shared.contains_key(name));
        (self.support).retain(|name, _| !shared.contains_key(name));
    }
}

fn run_bindgen(headers: &Headers, package: &Package, survey: &Survey) -> Result<String> {
    let target = RustTarget::stable(85, 0).map_err(|error| anyhow::anyhow!("{error}"))?;
    let mut builder = bindgen::builder()
        .header(headers.entry_of(package).to_string_lossy())
        .clang_args(headers.clang_arguments(package))
        .detect_include_paths(false)
        .rust_target(target)
        .rust_edition(RustEdition::Edition2024)
        .use_core()
        .default_enum_style(EnumVariation::NewType {
            is_bitfield: false,
            is_global: false,
        })
        .derive_default(true)
        .generate_comments(false)
        .generate_cstr(true)
        .wrap_unsafe_ops(true)
        .formatter(Formatter::None);
    for file in &survey.files {
        builder = builder.allowlist_file(regex::escape(&file.to_string_lossy()));
    }
    Ok(builder.generate()?.to_string())
}

/// An enum is a `long` only when its values need 64 bits, which `c_long` lacks on Windows.
fn fixed_width(integer: &Type) -> String {
    match text(integer).as_str() {
        "c_ulong" => "u64".into(),
        "c_long" => "i64".into(),
        other => other.into(),
    }
}

fn is_support(name: &str) -> bool {
    name.starts_with("__Bindgen") || name.starts_with("__IncompleteArray")
}

/// The name and value of `pub const NAME: T = T(VALUE);`.
fn enumerator(item: &ImplItem) -> Option<(String, String)> {
    let ImplItem::Const(syn::ImplItemConst {
        ident,
        expr: Expr::Call(call),
        ..
    }) = item
    else {
        return None;
    };
    Some((ident.to_string(), text(&call.args).replace(' ', "")))
}

/// The identifiers, keywords and numbers in `source`.
pub(crate) fn words(source: &str) -> impl Iterator<Item = &str> {
    (source.split(|c: char| !c.is_alphanumeric() && c != '_')).filter(|word| !word.is_empty())
}

pub(crate) fn text(tokens: &impl ToTokens) -> String {
    tokens.to_token_stream().to_string()
}

/// Drops the full paths and number suffixes that make bindgen's output hard to read.
struct Shorten;

impl VisitMut for Shorten {
    fn visit_path_mut(&mut self, path: &mut syn::Path) {
        visit_mut::visit_path_mut(self, path);
        let names: Vec<_> = path
            .segments
            .iter()
            .map(|part| part.ident.to_string())
            .collect();
        if let [root, module, name] = &names[..]
            && root == "core"
            && (module == "ffi"
                || ["Option", "size_of", "align_of", "offset_of"].contains(&&**name))
        {
            path.leading_colon = None;
            path.segments = path.segments.iter().skip(2).cloned().collect();
        }
    }

    fn visit_lit_int_mut(&mut self, number: &mut syn::LitInt) {
        if number.suffix() == "usize" {
            *number = syn::LitInt::new(number.base10_digits(), number.span());
        }
    }
}
