//! Validates and writes PNG outputs.

use std::path::{Path, PathBuf};

use meshwright::model::{Material, Pixels};

use crate::{Result, output};

/// Fails if `path` is not a `.png` or is one of `input_paths`. Call it before rendering.
pub fn validate_path(path: &Path, input_paths: &[PathBuf]) -> Result {
    if !output::has_extension(path, "png") {
        return Err(
            format!("invalid output {}: expected the extension .png", path.display()).into()
        );
    }
    output::protect_inputs(input_paths, [path])
}

/// Fails if the file at `path` equals a texture of `materials`. `scan.png` may be the original of
/// a texture that `scan.glb` embeds, although it was never read.
pub fn protect_textures<'a>(
    path: &Path,
    materials: impl IntoIterator<Item = &'a Material>,
) -> Result {
    // Reading a named pipe would block.
    let Some(Ok(existing_bytes)) = path.is_file().then(|| std::fs::read(path)) else {
        return Ok(());
    };
    let mut textures = materials.into_iter().flat_map(Material::textures);
    if textures.any(|texture| texture.image.bytes[..] == existing_bytes[..]) {
        let cause = "is also an input, as a texture of the model; choose another output";
        return Err(format!("{} {cause}", path.display()).into());
    }
    Ok(())
}

pub fn save_image(image: &Pixels, path: &Path) -> Result {
    output::write_bytes(image.to_png()?, path)
}
