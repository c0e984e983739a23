//! Loading OBJ and MTL through the public API.

mod archives;
mod errors;
mod exporters;
mod geometry;
mod materials;
mod normals;
mod precision;
mod resources;
mod sources;
mod text;
mod texture_search;

use glam::{DMat4, DVec3, Vec3};
use meshwright::files::{MemoryFiles, NoFiles};
use meshwright::model::{Primitive, Topology};
use meshwright::{Loader, Model, Result};

/// The `v` statements of a 2 by 1 rectangle that faces +Z.
const RECTANGLE_VERTICES: &str = "v 0 0 0\nv 2 0 0\nv 2 1 0\nv 0 1 0\n";

fn try_load(text: impl AsRef<[u8]>) -> Result<Model> {
    Loader::new().load_bytes("test.obj", text.as_ref(), &NoFiles)
}

fn load(text: impl AsRef<[u8]>) -> Model {
    try_load(text).unwrap()
}

fn load_with_files(loader: Loader, text: impl AsRef<[u8]>, files: &[(&str, &[u8])]) -> Model {
    let files = MemoryFiles::from_iter(files.iter().copied());
    loader.load_bytes("test.obj", text.as_ref(), &files).unwrap()
}

fn get_single_primitive(model: &Model) -> &Primitive {
    let [(_, primitive)] = model.primitives().collect::<Vec<_>>()[..] else { panic!("{model:?}") };
    primitive
}

/// The world position of every corner with `topology`.
fn collect_corner_positions(model: &Model, topology: Topology) -> Vec<DVec3> {
    let world_matrices = model.world_matrices();
    let primitives = model.primitives().filter(|(_, primitive)| primitive.topology == topology);
    let corners = primitives.flat_map(|(node, primitive)| {
        let world_matrix = DMat4::from_cols_array(&world_matrices[node]);
        let positions = expand_to_corners(primitive, &primitive.positions).into_iter();
        positions.map(move |position| world_matrix.transform_point3(Vec3::from(position).into()))
    });
    corners.collect()
}

fn expand_to_corners<T: Copy>(primitive: &Primitive, attribute: &[T]) -> Vec<T> {
    primitive.indices.iter().map(|&vertex| attribute[vertex as usize]).collect()
}

/// For each triangle, a vector along its normal whose length is its area.
fn compute_area_vectors(model: &Model) -> Vec<DVec3> {
    let corners = collect_corner_positions(model, Topology::Triangles);
    corners
        .chunks(3)
        .map(|triangle| (triangle[1] - triangle[0]).cross(triangle[2] - triangle[0]) / 2.0)
        .collect()
}

#[track_caller]
fn assert_near(actual: &[f32], expected: &[f32]) {
    let is_near =
        actual.iter().zip(expected).all(|(actual, expected)| (actual - expected).abs() < 1e-3);
    assert!(is_near && actual.len() == expected.len(), "actual {actual:?}, expected {expected:?}");
}
