//! Loads an OBJ file as indexed triangles with tobj.

#[path = "../driver.rs"]
mod driver;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    driver::run_driver(
        |file| tobj::load_obj(file, &tobj::GPU_LOAD_OPTIONS),
        |(parts, _)| parts.iter().map(|part| part.mesh.indices.len() as u64 / 3).sum(),
    )
}
