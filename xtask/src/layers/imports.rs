//! Collects the dependencies between the top-level modules of a crate from its syntax tree.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use proc_macro2::{Delimiter, Span, TokenStream, TokenTree};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Attribute, Item, ItemMod, LitStr, Meta, Token, UseTree};

use crate::Result;

/// Returns the text of a source file, or `None` if the file does not exist.
pub type SourceReader<'a> = &'a dyn Fn(&Path) -> Option<String>;

#[derive(Default)]
pub struct ImportGraph {
    /// The top-level modules, without test-only ones.
    pub modules: Vec<String>,
    pub imports: Vec<Import>,
}

/// One path in non-test code that starts with `crate`, `super` or `self`.
pub struct Import {
    pub file: PathBuf,
    pub line: usize,
    /// The path as written, with `use` groups expanded.
    pub path: String,
    /// The top-level module that contains the path.
    pub importer: String,
    pub target: ImportTarget,
}

pub enum ImportTarget {
    /// A top-level module, named directly or through a re-export in the crate root.
    Module(String),
    /// A glob or an alias of the crate root, or an item that `lib.rs` itself defines.
    CrateRoot,
}

/// Parses `lib.rs` in `source_directory` and every non-test module that it declares, recursively.
pub fn collect_imports(source_directory: &Path, read_source: SourceReader) -> Result<ImportGraph> {
    let root_path = source_directory.join("lib.rs");
    let root_source =
        read_source(&root_path).ok_or_else(|| format!("cannot read {}", root_path.display()))?;
    let root_syntax = parse_file(&root_path, &root_source)?;
    let mut collector = ImportCollector {
        source_directory,
        read_source,
        modules_by_root_name: map_root_names_to_modules(&root_syntax),
        file: root_path,
        module_path: Vec::new(),
        is_test_code: false,
        graph: ImportGraph::default(),
        first_error: None,
    };
    collector.visit_file(&root_syntax);
    collector.first_error.map_or(Ok(collector.graph), Err)
}

fn parse_file(path: &Path, source: &str) -> Result<syn::File> {
    let parse_result = syn::parse_file(source);
    Ok(parse_result
        .map_err(|error| format!("{}:{}: {error}", path.display(), error.span().start().line))?)
}

/// Maps each module and re-export of the crate root to the first segment of its defining path.
fn map_root_names_to_modules(root_syntax: &syn::File) -> HashMap<String, String> {
    let mut modules_by_root_name = HashMap::new();
    let mut reexports = Vec::new();
    for item in &root_syntax.items {
        match item {
            Item::Mod(module) => {
                modules_by_root_name.insert(module.ident.to_string(), module.ident.to_string());
            }
            Item::Use(declaration) => reexports.extend(expand_use_tree(&declaration.tree, &[])),
            _ => {}
        }
    }
    for UsePath { segments, alias, .. } in reexports {
        let mut path_names =
            segments.iter().filter(|name| !matches!(name.as_str(), "crate" | "self"));
        if let Some(module) = path_names.next() {
            let name = alias.unwrap_or_else(|| path_names.next_back().unwrap_or(module).clone());
            // A function may share its name with a module, as `load` does.
            modules_by_root_name.entry(name).or_insert_with(|| module.clone());
        }
    }
    modules_by_root_name
}

/// One leaf of a `use` tree. A glob is the segment `*`.
struct UsePath {
    segments: Vec<String>,
    alias: Option<String>,
    span: Span,
}

fn expand_use_tree(tree: &UseTree, prefix: &[String]) -> Vec<UsePath> {
    let (segment, alias) = match tree {
        UseTree::Path(path) => {
            return expand_use_tree(&path.tree, &[prefix, &[path.ident.to_string()]].concat());
        }
        UseTree::Group(group) => {
            return group.items.iter().flat_map(|item| expand_use_tree(item, prefix)).collect();
        }
        UseTree::Name(name) => (name.ident.to_string(), None),
        UseTree::Rename(rename) => (rename.ident.to_string(), Some(rename.rename.to_string())),
        UseTree::Glob(_) => ("*".to_owned(), None),
    };
    vec![UsePath { segments: [prefix, &[segment]].concat(), alias, span: tree.span() }]
}

/// Whether `meta` is `test`, or a `cfg` or `all` predicate that holds only in a test build.
fn requires_test_build(meta: &Meta) -> bool {
    match meta {
        Meta::Path(path) => path.is_ident("test"),
        Meta::List(list) if list.path.is_ident("cfg") || list.path.is_ident("all") => list
            .parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated)
            .is_ok_and(|predicates| predicates.iter().any(requires_test_build)),
        _ => false,
    }
}

struct ImportCollector<'a> {
    source_directory: &'a Path,
    read_source: SourceReader<'a>,
    modules_by_root_name: HashMap<String, String>,
    /// The file being visited.
    file: PathBuf,
    /// The module being visited, relative to the crate root.
    module_path: Vec<String>,
    /// Set by a test-only attribute, and restored at the end of the node that has the attribute.
    is_test_code: bool,
    graph: ImportGraph,
    first_error: Option<Box<dyn std::error::Error>>,
}

impl ImportCollector<'_> {
    /// Visits the file of the current module, which was declared as `mod NAME;`.
    fn visit_module_file(&mut self) -> Result {
        let directory = self.source_directory.join(self.module_path.join("/"));
        let candidate_paths = [directory.with_extension("rs"), directory.join("mod.rs")];
        let (path, source) = candidate_paths
            .iter()
            .find_map(|path| Some((path.clone(), (self.read_source)(path)?)))
            .ok_or_else(|| format!("module file not found: expected one of {candidate_paths:?}"))?;
        let module_syntax = parse_file(&path, &source)?;
        let parent_file = std::mem::replace(&mut self.file, path);
        self.visit_file(&module_syntax);
        self.file = parent_file;
        Ok(())
    }

    /// Records `segments` if they start with `crate`, `super` or `self`. Any other path starts with
    /// an external crate, a local item, or a name whose `use` declaration is recorded.
    fn record_path(&mut self, segments: &[String], span: Span) {
        let is_crate_relative = matches!(segments[0].as_str(), "crate" | "super" | "self");
        if self.is_test_code || self.module_path.is_empty() || !is_crate_relative {
            return;
        }
        let mut absolute_path: Vec<&String> = self.module_path.iter().collect();
        for segment in segments {
            match segment.as_str() {
                "crate" => absolute_path.clear(),
                "super" => drop(absolute_path.pop()),
                "self" => {}
                _ => absolute_path.push(segment),
            }
        }
        let module = absolute_path.first().and_then(|name| self.modules_by_root_name.get(*name));
        self.graph.imports.push(Import {
            file: self.file.clone(),
            line: span.start().line,
            path: segments.join("::"),
            importer: self.module_path[0].clone(),
            target: module.cloned().map_or(ImportTarget::CrateRoot, ImportTarget::Module),
        });
    }

    /// Records the paths in tokens that `syn` leaves unparsed: macro input and attribute arguments.
    /// Inside the braces of `a::{b, c}`, `prefix` is `a`.
    fn scan_tokens(&mut self, tokens: TokenStream, prefix: &[String]) {
        let tokens: Vec<TokenTree> = tokens.into_iter().collect();
        let is_punctuation = |index: usize, expected_character: char| match tokens.get(index) {
            Some(TokenTree::Punct(punctuation)) => punctuation.as_char() == expected_character,
            _ => false,
        };
        let mut segments = prefix.to_vec();
        for (index, token) in tokens.iter().enumerate() {
            match token {
                TokenTree::Punct(_) if is_punctuation(index, ':') => continue,
                TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => {
                    self.scan_tokens(group.stream(), &segments);
                }
                TokenTree::Group(group) => self.scan_tokens(group.stream(), &[]),
                _ => {
                    segments.push(token.to_string());
                    let has_separator =
                        is_punctuation(index + 1, ':') && is_punctuation(index + 2, ':');
                    if has_separator && matches!(token, TokenTree::Ident(_)) {
                        continue;
                    }
                    // A single `crate` or `super` is a visibility, not a path.
                    if segments.len() > 1 && !is_punctuation(index, ',') {
                        self.record_path(&segments, token.span());
                    }
                }
            }
            segments = prefix.to_vec();
        }
    }

    /// Records the paths that an attribute quotes, as in `#[serde(with = "crate::json")]`.
    fn scan_quoted_paths(&mut self, tokens: TokenStream) {
        for token in tokens {
            if let TokenTree::Group(group) = token {
                self.scan_quoted_paths(group.stream());
            } else if let Ok(literal) = syn::parse2::<LitStr>(token.into())
                && let Ok(path) = literal.parse::<syn::Path>()
            {
                self.visit_path(&path);
            }
        }
    }
}

/// Implements the `Visit` methods of nodes that can have attributes, so that a test-only attribute
/// applies to its own node and no further.
macro_rules! scope_test_attributes {
    ($($method:ident($node:ident)),* $(,)?) => {$(
        fn $method(&mut self, node: &'ast syn::$node) {
            let was_test_code = self.is_test_code;
            visit::$method(self, node);
            self.is_test_code = was_test_code;
        }
    )*};
}

impl<'ast> Visit<'ast> for ImportCollector<'_> {
    scope_test_attributes! {
        visit_arm(Arm),
        visit_expr(Expr),
        visit_field(Field),
        visit_field_pat(FieldPat),
        visit_field_value(FieldValue),
        visit_fn_arg(FnArg),
        visit_foreign_item(ForeignItem),
        visit_generic_param(GenericParam),
        visit_impl_item(ImplItem),
        visit_item(Item),
        visit_pat(Pat),
        visit_stmt(Stmt),
        visit_trait_item(TraitItem),
        visit_variant(Variant),
    }

    fn visit_attribute(&mut self, attribute: &'ast Attribute) {
        self.is_test_code |= requires_test_build(&attribute.meta);
        if let Meta::List(list) = &attribute.meta {
            self.scan_tokens(list.tokens.clone(), &[]);
            self.scan_quoted_paths(list.tokens.clone());
        }
    }

    fn visit_item_mod(&mut self, module: &'ast ItemMod) {
        if module.attrs.iter().any(|attribute| requires_test_build(&attribute.meta)) {
            return;
        }
        if self.module_path.is_empty() {
            self.graph.modules.push(module.ident.to_string());
        }
        self.module_path.push(module.ident.to_string());
        if module.content.is_some() {
            visit::visit_item_mod(self, module);
        } else if let Err(error) = self.visit_module_file() {
            self.first_error.get_or_insert(error);
        }
        self.module_path.pop();
    }

    fn visit_use_tree(&mut self, tree: &'ast UseTree) {
        for path in expand_use_tree(tree, &[]) {
            self.record_path(&path.segments, path.span);
        }
    }

    fn visit_path(&mut self, path: &'ast syn::Path) {
        if path.segments.len() > 1 {
            let segments = path.segments.iter().map(|segment| segment.ident.to_string());
            self.record_path(&segments.collect::<Vec<_>>(), path.span());
        }
        visit::visit_path(self, path);
    }

    fn visit_token_stream(&mut self, tokens: &'ast TokenStream) {
        self.scan_tokens(tokens.clone(), &[]);
    }
}
