//! The `layers` step: checks that each top-level module of the core imports only from lower layers.

mod imports;
#[cfg(test)]
mod tests;

use std::path::Path;

use xshell::Shell;

use crate::Result;
use imports::{Import, ImportTarget, SourceReader};

const CORE_SOURCE_DIRECTORY: &str = "crates/meshwright/src";

/// The top-level modules of each layer, starting with layer 1.
const LAYERS: &[&[&str]] = &[
    &["error", "warning", "task", "text", "redact", "memory"],
    &["model"],
    &["files", "http", "geometry", "animation"],
    &["obj", "gltf", "fbx", "pick"],
    &["load", "save", "operations"],
    &["avatar", "tiles"],
    &["stage", "render"],
    &["host"],
];

/// The `(importer, imported)` pairs that are allowed within one layer. In addition, the modules of
/// layer 1 may all import each other.
const SAME_LAYER_DEPENDENCIES: &[(&str, &str)] =
    &[("http", "files"), ("animation", "geometry"), ("load", "operations"), ("save", "operations")];

pub fn check_layers(sh: &Shell) -> Result {
    let read_source = |path: &Path| sh.read_file(path).ok();
    let violations = find_violations(CORE_SOURCE_DIRECTORY.as_ref(), &read_source)?;
    if violations.is_empty() {
        return Ok(());
    }
    eprintln!("{}", violations.join("\n"));
    let violation_count = violations.len();
    Err(format!("{violation_count} layer violations; the layers are listed in {}", file!()).into())
}

/// Returns one message per violation in the crate whose `lib.rs` is in `source_directory`.
fn find_violations(source_directory: &Path, read_source: SourceReader) -> Result<Vec<String>> {
    let graph = imports::collect_imports(source_directory, read_source)?;
    let unassigned_modules = graph
        .modules
        .iter()
        .filter(|module| find_layer(module).is_none())
        .map(|module| format!("module `{module}` has no layer: add it to `LAYERS`"));
    let forbidden_imports = graph.imports.iter().filter_map(|import| {
        let reason = describe_violation(import)?;
        Some(format!("{}:{}: `{}`: {reason}", import.file.display(), import.line, import.path))
    });
    Ok(unassigned_modules.chain(forbidden_imports).collect())
}

/// Returns the 1-based layer number of a top-level module.
fn find_layer(module: &str) -> Option<usize> {
    LAYERS.iter().position(|modules| modules.contains(&module)).map(|index| index + 1)
}

/// Returns why `import` is forbidden, or `None` if it is allowed. A module without a layer is
/// reported once by the caller, not for each import.
fn describe_violation(import: &Import) -> Option<String> {
    let importing_module = import.importer.as_str();
    let imported_module = match &import.target {
        ImportTarget::Module(module) => module.as_str(),
        ImportTarget::CrateRoot => {
            return Some("the crate root exposes every layer: import each item by name".into());
        }
    };
    let (importer_layer, imported_layer) =
        (find_layer(importing_module)?, find_layer(imported_module)?);
    let is_allowed = importing_module == imported_module
        || imported_layer < importer_layer
        || imported_layer == 1
        || SAME_LAYER_DEPENDENCIES.contains(&(importing_module, imported_module));
    (!is_allowed).then(|| {
        format!(
            "`{importing_module}` (layer {importer_layer}) may not import `{imported_module}` (layer {imported_layer})"
        )
    })
}
