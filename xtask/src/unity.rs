//! The Unity package: its `.meta` files, its WebGL plugin, and its archive.

use std::fs;
use std::path::Path;

use xshell::{Shell, cmd};

use crate::ffi::{self, TRANSCRIPT_SOURCE_PATH};
use crate::{Result, c_compiler, glibc, manual, paths, web};

const PACKAGE_DIRECTORY: &str = "unity/com.meshwright";

/// A substring of a target triple, with Unity's names for its player and for its editor's OS.
const PLATFORM_NAMES: [(&str, &str, &str); 3] = [
    ("windows", "Win64", "Windows"),
    ("apple", "OSXUniversal", "OSX"),
    ("linux", "Linux64", "Linux"),
];

/// The `.meta` of the asset at `path` in the package. Its GUID is the path's 128-bit FNV-1a hash.
fn format_meta(path: &str, importer_settings: &str) -> String {
    let hash = format!("com.meshwright.unity/{path}")
        .bytes()
        .fold(0x6c62_272e_07bb_0142_62b8_2175_6295_c58d_u128, |hash, byte| {
            (hash ^ u128::from(byte)).wrapping_mul((1 << 88) + 0x13b)
        });
    format!("fileFormatVersion: 2\nguid: {hash:032x}\n{importer_settings}")
}

/// Importer settings that enable a plugin only for `platforms`, each given with its settings.
fn format_plugin_settings(platforms: &[(String, String)]) -> String {
    let mut yaml_text = "PluginImporter:\n  serializedVersion: 2\n  platformData:\n".to_owned();
    yaml_text += "  - first:\n      Any: \n    second:\n      enabled: 0\n      settings: {}\n";
    for (platform, settings) in platforms {
        yaml_text += &format!("  - first:\n      {platform}\n    second:\n      enabled: 1\n");
        yaml_text += &format!("      settings: {{{settings}}}\n");
    }
    yaml_text
}

/// Returns the assets under `relative_directory` that have no `.meta`, each with its importer settings.
fn find_assets_without_meta(
    package_directory: &Path,
    relative_directory: &str,
) -> Result<Vec<(String, String)>> {
    let mut assets = Vec::new();
    for entry in fs::read_dir(package_directory.join(relative_directory))? {
        let (entry, mut importer_settings) = (entry?, String::new());
        let asset_path = format!("{relative_directory}{}", entry.file_name().display());
        if asset_path.ends_with(".meta") || ["Web~", "Documentation~"].contains(&&*asset_path) {
            continue;
        } else if entry.path().is_dir() {
            assets.extend(find_assets_without_meta(package_directory, &format!("{asset_path}/"))?);
            importer_settings = "folderAsset: yes\n".into();
        } else if asset_path.ends_with(".jslib") {
            importer_settings = format_plugin_settings(&[("WebGL: WebGL".into(), String::new())]);
        }
        // Unity does not import a directory whose name ends in a tilde.
        if !asset_path.ends_with('~')
            && !package_directory.join(format!("{asset_path}.meta")).exists()
        {
            assets.push((asset_path, importer_settings));
        }
    }
    Ok(assets)
}

fn write_missing_metas(package_directory: &Path) -> Result {
    for (path, settings) in find_assets_without_meta(package_directory, "")? {
        fs::write(package_directory.join(format!("{path}.meta")), format_meta(&path, &settings))?;
    }
    Ok(())
}

pub fn write_metas() -> Result {
    write_missing_metas(&paths::get_repository_root().join(PACKAGE_DIRECTORY))
}

/// Unity ignores a file of an installed package that has no `.meta`.
pub fn check_metas(_: &Shell) -> Result {
    let assets =
        find_assets_without_meta(&paths::get_repository_root().join(PACKAGE_DIRECTORY), "")?;
    match &Vec::from_iter(assets.into_iter().map(|(path, _)| path))[..] {
        [] => Ok(()),
        paths => Err(format!("{paths:?} have no .meta; run `cargo xtask bindings`").into()),
    }
}

/// Checks that a C program has the same output through the `.jslib` in Chromium as it does natively.
pub fn test_webgl(sh: &Shell) -> Result {
    web::build_package(sh)?;
    let output_directory = paths::create_scratch_directory(sh, "webgl")?;
    let executable =
        c_compiler::compile_native_program(sh, TRANSCRIPT_SOURCE_PATH, &output_directory)?;
    sh.write_file(output_directory.join("native.txt"), cmd!(sh, "{executable}").read()?)?;

    let player_builds: [(&str, &[&str]); 2] = [
        ("player.js", &["-sENVIRONMENT=web"]),
        ("threaded.js", &["-sENVIRONMENT=web,worker", "-pthread", "-sPTHREAD_POOL_SIZE=1"]),
    ];
    for (script_name, emcc_flags) in player_builds {
        c_compiler::compile_webgl_player(
            sh,
            TRANSCRIPT_SOURCE_PATH,
            &output_directory,
            script_name,
            emcc_flags,
        )?;
    }

    let test_command = cmd!(sh, "node --test --test-reporter=spec unity/webgl/jslib.test.js");
    Ok(test_command
        .env("PLAYER", output_directory)
        .env("CHROMIUM", web::find_chromium(sh)?)
        .run()?)
}

/// Writes `dist/unity/com.meshwright.unity-VERSION.tgz`. It contains this machine's native library,
/// those of other machines that are in dist/, and the browser package for WebGL builds.
pub fn pack_unity_package(sh: &Shell) -> Result {
    glibc::pack_c_library(sh)?;
    web::build_package(sh)?;
    let staging_directory = paths::create_scratch_directory(sh, "dist-unity")?;
    let package_directory = staging_directory.join("package");
    for file in paths::list_source_files(sh, &[PACKAGE_DIRECTORY])? {
        let relative_path = Path::new(&file).strip_prefix(PACKAGE_DIRECTORY)?;
        copy_file(sh, file.as_ref(), &package_directory.join(relative_path))?;
    }
    copy_browser_package(sh, &package_directory)?;
    for (source_path, destination_path) in [
        ("CHANGELOG.md", "CHANGELOG.md"),
        ("LICENSE-APACHE", "LICENSE-APACHE.txt"),
        ("LICENSE-MIT", "LICENSE-MIT.txt"),
        ("samples/character/wardrobe.glb", "Samples~/DressingRoom/wardrobe.glb.bytes"),
    ] {
        copy_file(sh, source_path.as_ref(), &package_directory.join(destination_path))?;
    }
    let readme = manual::rewrite_links(&sh.read_file("docs/unity.md")?, "Documentation~/");
    sh.write_file(package_directory.join("README.md"), readme)?;
    manual::write_packaged_pages(sh, &package_directory.join("Documentation~"))?;
    copy_native_libraries(sh, &package_directory)?;
    write_missing_metas(&package_directory)?;

    sh.create_dir("dist/unity")?;
    let archive_path =
        concat!("dist/unity/com.meshwright.unity-", env!("CARGO_PKG_VERSION"), ".tgz");
    Ok(cmd!(sh, "tar -czf {archive_path} -C {staging_directory} package").run()?)
}

/// Creates the parent directories of `destination_path` first.
fn copy_file(sh: &Shell, source_path: &Path, destination_path: &Path) -> Result {
    sh.create_dir(
        destination_path
            .parent()
            .ok_or_else(|| format!("{} has no parent directory", destination_path.display()))?,
    )?;
    Ok(sh.copy_file(source_path, destination_path)?)
}

/// Copies the WebAssembly modules, and the scripts that do not need three.js.
fn copy_browser_package(sh: &Shell, package_directory: &Path) -> Result {
    let script_directories = ["", "unity", "wasm", "worker"].map(Path::new);
    let source_directory = paths::get_repository_root().join("web/dist");
    for file in paths::find_files(&source_directory, &["js", "wasm"])? {
        let relative_path = file.strip_prefix(&source_directory)?;
        if relative_path.parent().is_some_and(|parent| script_directories.contains(&parent))
            || relative_path.extension().is_some_and(|extension| extension == "wasm")
        {
            copy_file(sh, &file, &package_directory.join("Web~").join(relative_path))?;
        }
    }
    Ok(())
}

/// Copies each library that `ffi::pack_c_library` wrote to dist/, and enables it for its platform.
fn copy_native_libraries(sh: &Shell, package_directory: &Path) -> Result {
    for directory in sh.read_dir("dist")? {
        let directory_name = directory.file_name().unwrap_or_default().to_string_lossy();
        let Some(target_triple) = directory_name.strip_prefix(ffi::PACKAGE_DIRECTORY_PREFIX) else {
            continue;
        };
        let platform_names =
            PLATFORM_NAMES.iter().find(|(substring, ..)| target_triple.contains(substring));
        let (_, player_platform, editor_os) =
            platform_names.ok_or_else(|| format!("Unity does not run on {target_triple}"))?;
        let cpu = if target_triple.starts_with("aarch64") { "ARM64" } else { "x86_64" };
        let importer_settings = format_plugin_settings(&[
            (
                "Editor: Editor".into(),
                format!("CPU: {cpu}, DefaultValueInitialized: true, OS: {editor_os}"),
            ),
            (format!("Standalone: {player_platform}"), format!("CPU: {cpu}")),
        ]);
        for library_path in paths::find_files(&directory, &["dll", "dylib", "so"])? {
            let asset_path = format!(
                "Plugins/{target_triple}/{}",
                library_path.file_name().unwrap_or_default().display()
            );
            copy_file(sh, &library_path, &package_directory.join(&asset_path))?;
            sh.write_file(
                package_directory.join(format!("{asset_path}.meta")),
                format_meta(&asset_path, &importer_settings),
            )?;
        }
    }
    Ok(())
}
