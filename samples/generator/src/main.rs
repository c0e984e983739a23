//! Writes the models in `samples/`: `cargo run -p meshwright-samples [DIRECTORY]`.

mod character;
mod noise;
mod part;
mod shape;
#[cfg(test)]
mod tests;
mod tunnel;

use std::path::{Path, PathBuf};

const SAMPLES_DIRECTORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

/// Writes every sample under `output_directory`, and returns their relative paths.
fn write_samples(output_directory: &Path) -> meshwright::Result<[&'static str; 3]> {
    let samples = [
        ("character/wardrobe.glb", character::create_wardrobe()),
        ("character/skeleton.glb", character::create_skeleton()),
        ("tunnel/tunnel.obj", tunnel::create_tunnel()?),
    ];
    for (relative_path, model) in &samples {
        let output_path = output_directory.join(relative_path);
        std::fs::create_dir_all(output_path.parent().unwrap_or(output_directory))?;
        // `Model::save` never overwrites a texture; it would add a numeric suffix to the new file.
        for texture in model.materials.iter().flat_map(|material| material.textures()) {
            _ = std::fs::remove_file(
                output_path.with_file_name(format!("{}.png", texture.image.name)),
            );
        }
        for warning in &model.save(output_path)? {
            eprintln!("warning: {relative_path}: {warning}");
        }
    }
    Ok(samples.map(|(relative_path, _)| relative_path))
}

fn main() -> meshwright::Result<()> {
    let output_directory =
        std::env::args_os().nth(1).map_or(SAMPLES_DIRECTORY.into(), PathBuf::from);
    println!("{}", write_samples(&output_directory)?.join("\n"));
    Ok(())
}
