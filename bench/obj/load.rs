//! Loads an OBJ file as indexed triangles with Meshwright's library.

mod driver;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    driver::run_driver(|file| meshwright::load(file), |model| model.counts().triangles)
}
