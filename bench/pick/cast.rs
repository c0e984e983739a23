//! `cast-rays SCENE [DUMP]` times building a picker and casting rays, and prints the result as JSON.
//!
//! SCENE is `mesh`, `shuffled`, `parts`, `small` or a model's path. DUMP receives the same
//! triangles and rays for the peer: three `u32` counts, then the `f32` positions, `u32` indices and
//! `f32` rays.

use std::error::Error;
use std::f32::consts::TAU;
use std::time::Instant;

use glam::{DMat4, DVec3, Vec3};
use meshwright::Model;
use meshwright::model::{Mesh, Node, Primitive, Topology, Transform};
use meshwright::pick::{Picker, Ray};

const RAY_COUNT: usize = 100_000;

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let rng = &mut fastrand::Rng::with_seed(1);
    let model = match arguments.next().ok_or("usage: cast-rays SCENE [DUMP]")?.as_str() {
        "mesh" => create_model([(Vec3::ZERO, create_torus(1000, 500))]),
        "small" => create_model([(Vec3::ZERO, create_torus(100, 50))]),
        "shuffled" => create_model([(Vec3::ZERO, shuffle_triangles(create_torus(1000, 500), rng))]),
        "parts" => create_model(
            (0..36_000).map(|_| (generate_random_point(rng) * 60.0, create_torus(5, 3))),
        ),
        path => meshwright::load(path)?,
    };
    let bounds = model.bounds();
    let (center, half_size) =
        (DVec3::from(bounds.center()), DVec3::from(bounds.size()).as_vec3() / 2.0);
    // Rays run from a random point on an enclosing sphere to a random point inside the bounds, so
    // that consecutive rays do not share cached BVH nodes.
    let generate_ray = |_| {
        let origin = generate_random_point(rng).normalize() * half_size.length() * 2.0;
        [origin, (generate_random_point(rng) * half_size - origin).normalize()]
    };
    let rays: Vec<[Vec3; 2]> = (0..RAY_COUNT).map(generate_ray).collect();
    if let Some(path) = arguments.next() {
        std::fs::write(path, serialize_scene(&model, center, &rays))?;
    }

    let start_time = Instant::now();
    let picker = Picker::new(&model);
    let build_seconds = start_time.elapsed().as_secs_f64();

    let (start_time, mut hit_count, mut distance_sum) = (Instant::now(), 0, 0.0);
    for [origin, direction] in rays {
        let ray = Ray::new((center + origin.as_dvec3()).into(), direction.as_dvec3().into())?;
        if let Some(hit) = picker.nearest(&ray) {
            hit_count += 1;
            distance_sum += hit.distance;
        }
    }
    let seconds_per_ray = start_time.elapsed().as_secs_f64() / RAY_COUNT as f64;
    print!(r#"{{"build":{build_seconds},"ray":{seconds_per_ray},"#);
    println!(r#""hits":{hit_count},"distance":{distance_sum}}}"#);
    Ok(())
}

fn generate_random_point(rng: &mut fastrand::Rng) -> Vec3 {
    Vec3::new(rng.f32(), rng.f32(), rng.f32()) * 2.0 - 1.0
}

/// Returns a torus of `row_count × column_count` quads, with a sinusoidal tube radius.
fn create_torus(row_count: u32, column_count: u32) -> Primitive {
    let list_cells =
        || (0..row_count).flat_map(|row| (0..column_count).map(move |column| (row, column)));
    let positions = list_cells().map(|(row, column)| {
        let (u, v) =
            (row as f32 / row_count as f32 * TAU, column as f32 / column_count as f32 * TAU);
        let tube_radius = 0.45 + 0.06 * (u * 17.0).sin() * (v * 9.0).cos();
        let axis_distance = 1.0 + tube_radius * v.cos();
        [
            axis_distance * u.cos(),
            tube_radius * v.sin() + 0.2 * (u * 3.0).sin(),
            axis_distance * u.sin(),
        ]
    });
    let indices = list_cells().flat_map(|(row, column)| {
        let corner_offsets = [(0, 0), (0, 1), (1, 1), (0, 0), (1, 1), (1, 0)];
        corner_offsets.map(|(row_step, column_step)| {
            (row + row_step) % row_count * column_count + (column + column_step) % column_count
        })
    });
    Primitive { positions: positions.collect(), indices: indices.collect(), ..Primitive::default() }
}

fn shuffle_triangles(primitive: Primitive, rng: &mut fastrand::Rng) -> Primitive {
    let mut indices = primitive.indices.to_vec();
    rng.shuffle(indices.as_chunks_mut::<3>().0);
    Primitive { indices: indices.into(), ..primitive }
}

fn create_model(parts: impl IntoIterator<Item = (Vec3, Primitive)>) -> Model {
    let mut model = Model::default();
    for (index, (translation, primitive)) in parts.into_iter().enumerate() {
        let transform = Transform::from_translation(translation.as_dvec3().into());
        model.nodes.push(Node { transform, mesh: Some(index), ..Node::default() });
        model.meshes.push(Mesh { primitives: vec![primitive], ..Mesh::default() });
    }
    model
}

/// Serializes `rays`, and `model` as one mesh relative to `center`, which is the peer's best case.
fn serialize_scene(model: &Model, center: DVec3, rays: &[[Vec3; 2]]) -> Vec<u8> {
    let world_matrices = model.world_matrices();
    let (mut positions, mut indices) = (Vec::new(), Vec::new());
    for (node_index, primitive) in
        model.primitives().filter(|(_, primitive)| primitive.topology == Topology::Triangles)
    {
        let world_matrix = DMat4::from_cols_array(&world_matrices[node_index]);
        indices.extend(primitive.indices.iter().map(|index| index + positions.len() as u32));
        let world_positions = primitive
            .positions
            .iter()
            .map(|&position| world_matrix.transform_point3(Vec3::from(position).into()));
        positions.extend(world_positions.map(|point| (point - center).as_vec3()));
    }
    let word_counts =
        [positions.len() * 3, indices.len(), rays.len() * 6].map(|count| count as u32);
    let to_words = |vectors: &[Vec3]| {
        vectors.iter().flat_map(|vector| vector.to_array().map(f32::to_bits)).collect()
    };
    let word_sections: [Vec<u32>; 4] =
        [word_counts.into(), to_words(&positions), indices, to_words(rays.as_flattened())];
    word_sections.into_iter().flatten().flat_map(u32::to_ne_bytes).collect()
}
