//! Checks the links and Rust snippets of the Markdown pages, and adapts the pages for packages.

use std::path::Path;

use xshell::{Shell, cmd};

use crate::{Result, cargo, paths};

/// Fails if a relative link names a file or a heading that does not exist.
pub fn check_links(sh: &Shell) -> Result {
    let mut broken_links = String::new();
    for page_path in paths::list_source_files(sh, &["*.md"])? {
        let (page_path, markdown) = (Path::new(&page_path), sh.read_file(&page_path)?);
        let link_targets = list_prose_lines(&markdown).flat_map(|line| {
            let markdown_links =
                line.split("](").skip(1).filter_map(|suffix| suffix.split(')').next());
            markdown_links
                .chain(line.split("src=\"").skip(1).filter_map(|suffix| suffix.split('"').next()))
        });
        for link_target in link_targets.filter(|link_target| !link_target.contains("://")) {
            let (path, anchor) = link_target.split_once('#').unwrap_or((link_target, ""));
            let path =
                if path.is_empty() { page_path.to_owned() } else { page_path.with_file_name(path) };
            let has_anchor = |markdown: String| {
                list_prose_lines(&markdown).filter_map(derive_anchor).any(|name| name == anchor)
            };
            if !sh.path_exists(&path) || !anchor.is_empty() && !has_anchor(sh.read_file(&path)?) {
                broken_links += &format!("\n{}: {link_target}", page_path.display());
            }
        }
    }
    if broken_links.is_empty() {
        Ok(())
    } else {
        Err(format!("broken links:{broken_links}").into())
    }
}

/// Returns the lines that are outside fenced code blocks.
fn list_prose_lines(markdown: &str) -> impl Iterator<Item = &str> {
    markdown.split("```").step_by(2).flat_map(str::lines)
}

/// Returns the anchor that GitHub generates for `line`, if it is a heading.
fn derive_anchor(line: &str) -> Option<String> {
    let title = line.strip_prefix('#')?.trim_start_matches('#').trim().to_lowercase();
    let is_removed = |character: char| !(character.is_alphanumeric() || "-_".contains(character));
    Some(title.replace(' ', "-").replace(is_removed, ""))
}

/// Type-checks the guides' Rust blocks against the library build that the tests use.
pub fn check_snippets(sh: &Shell) -> Result {
    let scratch_directory = paths::create_scratch_directory(sh, "snippets")?;
    let page_paths = paths::list_source_files(sh, &["README.md", "docs/*.md"])?;
    sh.write_file(scratch_directory.join("main.rs"), generate_snippet_program(sh, &page_paths)?)?;
    let library_path = cargo::build_library(sh)?;
    let rustc_command = cmd!(
        sh,
        "rustc --edition 2024 --emit metadata --out-dir {scratch_directory} {scratch_directory}/main.rs"
    );
    // Cargo reports a library's path either in `deps` or in the parent of `deps`.
    let search_flags = [library_path.with_file_name(""), library_path.with_file_name("deps")]
        .map(|search_directory| format!("-Ldependency={}", search_directory.display()));
    Ok(rustc_command
        .args(search_flags)
        .arg(format!("--extern=meshwright={}", library_path.display()))
        .run()?)
}

/// Returns a program that runs the Rust blocks of `page_paths`. The blocks of one page share a scope.
pub fn generate_snippet_program(sh: &Shell, page_paths: &[impl AsRef<str>]) -> Result<String> {
    let mut main_body = String::new();
    for page_path in page_paths.iter().map(AsRef::as_ref) {
        let markdown = sh.read_file(page_path)?;
        let code_blocks = markdown.split("```").skip(1).step_by(2);
        let rust_code: String =
            code_blocks.filter_map(|block| block.strip_prefix("rust")).collect();
        main_body += &format!("// {page_path}\n{{{rust_code}}}\n");
    }
    let main_signature = "fn main() -> Result<(), Box<dyn std::error::Error>>";
    Ok(format!("#[allow(unused_variables)]\n{main_signature} {{\n{main_body}Ok(())\n}}\n"))
}

/// Writes every page of docs/ into `output_directory`, with its links rewritten.
pub fn write_packaged_pages(sh: &Shell, output_directory: &Path) -> Result {
    for page_path in paths::find_files(&paths::get_repository_root().join("docs"), &["md"])? {
        let file_name = page_path.file_name().unwrap_or_default();
        sh.write_file(
            output_directory.join(file_name),
            rewrite_links(&sh.read_file(&page_path)?, ""),
        )?;
    }
    Ok(())
}

/// Rewrites the links of a page of docs/ for a package, where the other pages are under `page_prefix`.
/// A link to any other repository file becomes its text, and an image becomes its alt text.
pub fn rewrite_links(markdown: &str, page_prefix: &str) -> String {
    let (mut rewritten_markdown, mut remaining_markdown) = (String::new(), markdown);
    while let Some((preceding_text, link_text, link_target, following_text)) =
        split_at_first_link(remaining_markdown)
    {
        let target_path = link_target.split('#').next().unwrap_or_default();
        rewritten_markdown += &if target_path.is_empty() || target_path.contains("://") {
            format!("{preceding_text}[{link_text}]({link_target})")
        } else if target_path.ends_with(".md") && !target_path.contains('/') {
            format!("{preceding_text}[{link_text}]({page_prefix}{link_target})")
        } else {
            format!("{}{link_text}", preceding_text.strip_suffix('!').unwrap_or(preceding_text))
        };
        remaining_markdown = following_text;
    }
    rewritten_markdown + remaining_markdown
}

/// Splits `before[text](target)after` into its four parts.
fn split_at_first_link(markdown: &str) -> Option<(&str, &str, &str, &str)> {
    let (prefix, suffix) = markdown.split_once("](")?;
    let ((preceding_text, link_text), (link_target, following_text)) =
        (prefix.rsplit_once('[')?, suffix.split_once(')')?);
    Some((preceding_text, link_text, link_target, following_text))
}

#[test]
fn links_outside_the_package_become_plain_text() {
    let markdown = "[a](c.md#x), [b](#y), [c](https://d/e), [f](../g.rs) ![h](images/i.png).";
    assert_eq!(
        rewrite_links(markdown, "docs/"),
        "[a](docs/c.md#x), [b](#y), [c](https://d/e), f h."
    );
}
