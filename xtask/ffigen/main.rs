//! `ffigen SOURCES HEADER CSHARP JSLIB` generates the last three files from the Rust files in the
//! directory `SOURCES`.

use std::error::Error;
use std::fs;
use std::path::Path;

use regex::Regex;

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

/// Functions take these as integers, since an invalid value must be an error.
const INPUT_ENUMS: [&str; 5] = ["Change", "Channel", "Convention", "FileRole", "TextureRole"];

/// The structs that are part of the public C# API.
const PUBLIC_STRUCTS: [&str; 4] = ["Point", "Quat", "Rgba", "Trs"];

/// The modules whose exports every platform has, in the order of the header.
const COMMON_MODULES: &str =
    "status handles convention job load model vertices material stage display rig wardrobe outfit";

/// The modules whose exports WebGL lacks.
const NATIVE_MODULES: &str = "native/blocking native/fetch";

const JSLIB_TEMPLATE: &str = include_str!("template.jslib");

const PREAMBLE: &str = "\
/* Meshwright's C interface; docs/c.md is its manual. `cargo xtask bindings` generates this file.
 *
 * Errors    Each call returns a status, and mw_last_error() returns the message of a failure.
 * Handles   Pass each handle that you receive to mw_free(). One that is zero, freed or of the wrong
 *           type is an error.
 * Memory    No pointer that you pass is retained. Strings are UTF-8, and one that you receive is
 *           valid until this thread's next call that outputs a string has returned.
 * Threads   Any function may be called from any thread, concurrently with any other.
 */";

fn main() -> Result {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [source_directory, header_path, csharp_path, jslib_path] = &arguments[..] else {
        return Err("usage: ffigen SOURCES HEADER CSHARP JSLIB".into());
    };
    let common_source = read_modules(source_directory.as_ref(), COMMON_MODULES)?;
    let native_source = read_modules(source_directory.as_ref(), NATIVE_MODULES)?;
    fs::write(jslib_path, generate_jslib(&common_source, &native_source)?)?;

    let joined_source_path = Path::new(header_path).with_extension("rs");
    fs::write(&joined_source_path, unwrap_pointer_types(common_source + &native_source)?)?;
    write_header(&joined_source_path, header_path)?;
    write_csharp(&joined_source_path, csharp_path)?;
    Ok(fs::remove_file(joined_source_path)?)
}

/// Concatenates the space-separated `module_names`, without their inner doc comments.
fn read_modules(source_directory: &Path, module_names: &str) -> Result<String> {
    let mut joined_source = String::new();
    for module in module_names.split(' ') {
        let source = fs::read_to_string(source_directory.join(module).with_extension("rs"))?;
        let lines = source.lines().filter(|line| !line.starts_with("//!"));
        joined_source.extend(lines.flat_map(|line| [line, "\n"]));
    }
    Ok(joined_source)
}

fn replace_patterns(mut text: String, replacements: &[(&str, &str)]) -> Result<String> {
    for &(pattern, replacement) in replacements {
        text = Regex::new(pattern)?.replace_all(&text, replacement).into();
    }
    Ok(text)
}

/// Replaces the types of `pointer.rs` with the raw pointers that they wrap.
fn unwrap_pointer_types(source: String) -> Result<String> {
    let replacements = [
        // Imports and private enums are not part of the interface.
        (r"(?m)^use [^;]*;|^enum (?s:.*?)^\}", ""),
        (r"\bIn<(\w+)>", "*const $1"),
        (r"\bOut<(\w+)>", "*mut $1"),
        (r"(: |\*const |\*mut |-> )(?:In|Borrowed)String([,)]| \{)", "${1}*const c_char$2"),
    ];
    replace_patterns(source, &replacements)
}

/// Fills in the template's list of functions, and the number of each `Status::Name`.
fn generate_jslib(common_source: &str, native_source: &str) -> Result<String> {
    let export_pattern = Regex::new(r#"extern "C" fn (mw_\w+)\([^{]*-> Status \{"#)?;
    let mut function_entries = String::new();
    for (source, call_template) in
        [(common_source, "forwardCall('$1', arguments)"), (native_source, "rejectCall('$1')")]
    {
        let entry_template =
            format!("  $1: function () {{ return Meshwright.{call_template}; }},\n");
        export_pattern
            .captures_iter(source)
            .for_each(|export| export.expand(&entry_template, &mut function_entries));
    }
    let mut jslib_source = JSLIB_TEMPLATE.replace("  // FUNCTIONS\n", &function_entries);

    let status_enum = Regex::new(r"pub enum Status \{[^}]*")?.find(common_source);
    let status_enum = status_enum.ok_or("the sources have no `enum Status`")?.as_str();
    for variant in Regex::new(r"(\w+) = (\d+),")?.captures_iter(status_enum) {
        let (_, [name, discriminant]) = variant.extract();
        jslib_source = jslib_source
            .replace(&format!("Status::{name}"), &format!("{discriminant} /* {name} */"));
    }
    Ok(jslib_source)
}

fn write_header(source_path: &Path, output_path: &str) -> Result {
    let mut config = cbindgen::Config {
        language: cbindgen::Language::C,
        header: Some(PREAMBLE.into()),
        include_guard: Some("MESHWRIGHT_H".into()),
        cpp_compat: true,
        usize_is_size_t: true,
        documentation_style: cbindgen::DocumentationStyle::C99,
        ..Default::default()
    };
    config.export.prefix = Some("Mw".into());
    config.export.include = INPUT_ENUMS.map(String::from).into();
    config.enumeration.rename_variants = cbindgen::RenameRule::QualifiedScreamingSnakeCase;
    let builder = cbindgen::Builder::new().with_config(config).with_src(source_path);
    builder.generate()?.write_to_file(output_path);
    Ok(())
}

fn write_csharp(source_path: &Path, output_path: &str) -> Result {
    csbindgen::Builder::default()
        .input_extern_file(source_path)
        .always_included_types(INPUT_ENUMS)
        .csharp_dll_name("meshwright_ffi")
        .csharp_dll_name_if("UNITY_WEBGL && !UNITY_EDITOR", "__Internal")
        .csharp_namespace("Meshwright")
        .csharp_class_name("Native")
        .csharp_use_function_pointer(false)
        .generate_csharp_file(output_path)?;

    let public_struct_pattern =
        format!(r"internal unsafe (partial struct (?:{})\b)", PUBLIC_STRUCTS.join("|"));
    let replacements = [
        // Structs are passed by pointer without marshalling. A `bool` is one byte on both sides.
        (r"\[MarshalAs\(UnmanagedType.U1\)\] public", "public"),
        // Functions take `SafeHandle`s, which the runtime keeps alive during the call.
        (r"\bHandle\* ", "out OwnedHandle "),
        (
            r"(\(|, )Handle (model|image|job|stage|display|download|wardrobe|outfit)\b",
            "${1}OwnedHandle $2",
        ),
        ("internal enum Convention", "[Flags]\n    public enum Convention"),
        ("internal enum", "public enum"),
        (&public_struct_pattern, "public $1"),
        (r"(?m) +$", ""),
    ];
    let csharp_source = replace_patterns(fs::read_to_string(output_path)?, &replacements)?;
    Ok(fs::write(output_path, csharp_source)?)
}
