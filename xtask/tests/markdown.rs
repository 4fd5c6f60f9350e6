//! The Markdown files' links lead somewhere, and all of the manual's code is tested.

use std::fs;
use std::path::{Path, PathBuf};

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

fn files_in(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).unwrap().flatten() {
        let (name, path) = (entry.file_name().into_string().unwrap(), entry.path());
        if name.ends_with(extension) {
            files.push(path);
        } else if path.is_dir() && name != "target" && !name.starts_with('.') {
            files.extend(files_in(&path, extension));
        }
    }
    files
}

#[derive(Default)]
struct Page {
    links: Vec<String>,
    anchors: Vec<String>,
    /// What follows the backticks of each code block.
    fences: Vec<String>,
}

impl Page {
    fn read(path: &Path) -> Self {
        let text = fs::read_to_string(path).unwrap();
        let (mut page, mut words) = (Self::default(), String::new());
        for event in Parser::new_ext(&text, Options::ENABLE_TABLES) {
            match event {
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.links.push(dest_url.into_string());
                }
                Event::Start(Tag::CodeBlock(kind)) => page.fences.push(match kind {
                    CodeBlockKind::Fenced(fence) => fence.into_string(),
                    CodeBlockKind::Indented => String::new(),
                }),
                Event::Start(Tag::Heading { .. }) => words.clear(),
                Event::Text(text) | Event::Code(text) => words += &text,
                Event::End(TagEnd::Heading(_)) => page.anchors.push(anchor_of(&words)),
                _ => {}
            }
        }
        page
    }
}

/// As GitHub and mdBook make it.
fn anchor_of(heading: &str) -> String {
    let is_dropped = |c: char| !c.is_alphanumeric() && !"-_ ".contains(c);
    (heading.to_lowercase().replace(is_dropped, "")).replace(' ', "-")
}

fn resolves(from: &Path, link: &str) -> bool {
    let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
    let target = match file {
        "" => from.to_owned(),
        file => from.with_file_name(file),
    };
    let has_anchor = || Page::read(&target).anchors.iter().any(|it| it == anchor);
    target.exists() && (anchor.is_empty() || has_anchor())
}

#[test]
fn relative_links_and_anchors_resolve() {
    let mut broken = Vec::new();
    for path in files_in(workspace(), ".md") {
        let mut links = Page::read(&path).links;
        links.retain(|link| !link.contains("://") && !resolves(&path, link));
        broken.extend(links.iter().map(|it| format!("{}: {it}", path.display())));
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn a_missing_file_or_heading_does_not_resolve() {
    let readme = workspace().join("README.md");
    assert!(resolves(&readme, "#licence") && resolves(&readme, "docs/SUMMARY.md#summary"));
    assert!(!resolves(&readme, "#license") && !resolves(&readme, "docs/summary"));
}

#[test]
fn the_summary_lists_every_page() {
    let docs = workspace().join("docs");
    let summary = docs.join("SUMMARY.md");
    let listed = Vec::from_iter(Page::read(&summary).links.iter().map(|it| docs.join(it)));
    let mut pages = files_in(&docs, ".md");
    pages.retain(|page| *page != summary && !listed.contains(page));
    assert!(pages.is_empty(), "{pages:#?}");
}

/// `rocm-manual` runs the blocks. It would pass over a misspelt fence or need without a word.
#[test]
fn no_rust_block_escapes_the_doctests() {
    let manifest = fs::read_to_string(workspace().join("xtask/manual/Cargo.toml")).unwrap();
    let (needs, _) = manifest.split_once("[dev-dependencies]").unwrap();
    let is_known = |word: &str| match word.strip_prefix("needs-") {
        Some("miopen") => needs.contains("\"MIOpen's kernels\""),
        Some(library) => needs.contains(&format!("\"{library}\"")),
        None => ["no_run", "standalone_crate", "test_harness"].contains(&word),
    };
    let mut pages = files_in(&workspace().join("docs"), ".md");
    pages.push(workspace().join("README.md"));
    for path in pages {
        for fence in Page::read(&path).fences {
            let mut words = fence.split(',');
            let is_sound = match words.next().unwrap() {
                "rust" => words.all(is_known),
                // `cargo xtask conformance candle` runs that page's program.
                "rs" => path.ends_with("guide/candle.md"),
                language => ["console", "cpp", "python", "sh", "text", "toml"].contains(&language),
            };
            assert!(is_sound, "{}: ```{fence}", path.display());
        }
    }
}

#[test]
fn the_numbered_examples_are_short_and_listed() {
    let page = Page::read(&workspace().join("docs/guide/examples.md"));
    let examples = files_in(&workspace().join("rocm/examples"), ".rs");
    assert!(examples.len() >= 10, "{examples:?}");
    for path in examples {
        let name = path.file_name().unwrap().to_str().unwrap();
        let lines = fs::read_to_string(&path).unwrap().lines().count();
        assert!(lines < 40, "{name} has {lines} lines");
        assert!(page.links.iter().any(|it| it.ends_with(name)), "{name}");
    }
}

#[test]
fn our_programs_have_at_most_half_as_many_lines_again_as_cupys() {
    let page = fs::read_to_string(workspace().join("docs/guide/arrays.md")).unwrap();
    let (_, programs) = page.split_once("## Beside CuPy").unwrap();
    let blocks = programs.split("```").skip(1).step_by(2);
    let count = |block: &str| {
        block
            .lines()
            .skip(1)
            .filter(|line| !line.is_empty())
            .count()
    };
    let lines = Vec::from_iter(blocks.map(count));
    assert_eq!(lines.len(), 2 * 5);
    assert!(
        lines.chunks(2).all(|pair| 2 * pair[1] <= 3 * pair[0]),
        "{lines:?}"
    );
}
