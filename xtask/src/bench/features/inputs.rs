//! Generates the suite's input files. They are ordinary models, usable with any suite's `--file`.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};

use xshell::{Shell, cmd};

use super::shapes::{self, Torus, Writer};
use crate::{Result, paths, tools};

/// Returns the directory of inputs at `scale` times the smaller size. The inputs are regenerated
/// only if the generator's source has changed.
pub fn prepare_directory(
    sh: &Shell,
    data_directory: &Path,
    cli: &Path,
    scale: usize,
) -> Result<PathBuf> {
    const GENERATOR_SOURCE: &str = concat!(include_str!("inputs.rs"), include_str!("shapes.rs"));
    let input_directory = data_directory.join(format!("features/{scale}x"));
    let _directory_guard = sh.push_dir(sh.create_dir(&input_directory)?);
    if !sh.read_file(".generator").is_ok_and(|stored_source| stored_source == GENERATOR_SOURCE) {
        sh.create_dir("small")?;
        write_text_inputs(&input_directory, scale)?;
        write_binary_inputs(sh, cli)?;
        sh.write_file(".generator", GENERATOR_SOURCE)?;
    }
    for file_name in ["skeleton.glb", "wardrobe.glb"] {
        sh.copy_file(
            paths::get_repository_root().join("samples/character").join(file_name),
            file_name,
        )?;
    }
    Ok(input_directory)
}

fn write_text_inputs(directory: &Path, scale: usize) -> io::Result<()> {
    let write_file = |name: &str, write_content: &dyn Fn(Writer) -> io::Result<()>| {
        let mut file = BufWriter::new(File::create(directory.join(name))?);
        write_content(&mut file).and_then(|()| file.flush())
    };
    let large_torus = Torus::with_triangle_count(200_000 * scale);
    let small_torus = Torus::with_triangle_count(36);
    let part_count = 10_000 * scale;
    write_file("positions.obj", &|writer| large_torus.write_position_obj(1, writer))?;
    write_file("uv-normals.obj", &|writer| large_torus.write_uv_normal_obj(writer))?;
    write_file("utf16.obj", &|writer| {
        writer.write_all(&[0xff, 0xfe])?;
        BufReader::new(File::open(directory.join("uv-normals.obj"))?).lines().try_for_each(|line| {
            let line = line? + "\r\n";
            line.encode_utf16().try_for_each(|code_unit| writer.write_all(&code_unit.to_le_bytes()))
        })
    })?;
    write_file("cloud.obj", &|writer| {
        Torus::with_triangle_count(400_000 * scale).write_point_cloud_obj(writer)
    })?;
    write_file("ngon.obj", &|writer| shapes::write_ngon_obj(100_000 * scale, writer))?;
    write_file("groups.obj", &|writer| shapes::write_cubes_obj(part_count, "g", writer))?;
    write_file("materials.mtl", &|writer| shapes::write_material_library(part_count, writer))?;
    write_file("materials.obj", &|writer| {
        writeln!(writer, "mtllib materials.mtl")?;
        shapes::write_cubes_obj(part_count, "usemtl", writer)
    })?;
    write_file("mixed-materials.mtl", &|writer| shapes::write_material_library(32, writer))?;
    write_file("mixed-materials.obj", &|writer| {
        writeln!(writer, "mtllib mixed-materials.mtl")?;
        large_torus.write_position_obj(32, writer)
    })?;
    write_file("embedded.gltf", &|writer| large_torus.write_gltf(1, writer))?;
    write_file("nodes.gltf", &|writer| small_torus.write_gltf(part_count, writer))?;
    write_file("mesh.fbx", &|writer| large_torus.write_fbx(1, writer))?;
    write_file("nodes.fbx", &|writer| small_torus.write_fbx(part_count / 10, writer))?;
    write_file("small/all.mtl", &|writer| shapes::write_material_library(4, writer))?;
    (0..200 * scale).try_for_each(|index| {
        write_file(&format!("small/{index}.obj"), &|writer| {
            writeln!(writer, "mtllib all.mtl")?;
            Torus::with_triangle_count(100 + index % 200 * 4).write_position_obj(4, writer)
        })
    })
}

/// Converts text inputs in the shell's working directory with external programs.
fn write_binary_inputs(sh: &Shell, cli: &Path) -> Result {
    let [gzip, zip, gltfpack] =
        ["gzip", "zip", "gltfpack"].map(|name| tools::require_program(sh, name, name));
    let (gzip, zip, gltfpack) = (gzip?, zip?, gltfpack?);
    cmd!(sh, "{gzip} -4 --force --keep uv-normals.obj").run()?;
    cmd!(sh, "{zip} -4 -q uv-normals.zip uv-normals.obj").run()?;
    cmd!(sh, "{cli} convert -q positions.obj uv-normals.obj -o .").run()?;
    Ok(cmd!(sh, "{gltfpack} -c -i uv-normals.glb -o meshopt.glb").run()?)
}
