use glam::{Vec3, Vec4};
use meshwright::files::NoFiles;
use meshwright::model::*;
use meshwright::{Loader, Normals};

use crate::fixtures::*;

/// Two faces at right angles along the Y axis: a square facing +Z, and a triangle facing -X.
fn load_creased_mesh(normal_mode: Normals) -> Primitive {
    let positions = [&create_square().positions[..], &[[0.0, 0.0, -1.0]]].concat().into();
    let indices = vec![0, 1, 2, 0, 2, 3, 0, 3, 4].into();
    let bytes =
        encode_glb(&create_model(Primitive { positions, indices, ..Primitive::default() })).0;
    get_first_primitive(
        &Loader::new().normals(normal_mode).load_bytes("", &bytes, &NoFiles).unwrap(),
    )
    .clone()
}

#[test]
fn flat_normals_split_only_the_vertices_on_a_crease() {
    assert!(load_creased_mesh(Normals::File).normals.is_empty());
    for normal_mode in [Normals::Always, Normals::Flat] {
        let Primitive { normals, .. } = load_creased_mesh(normal_mode);
        assert_eq!(*normals, [&[[0.0, 0.0, 1.0]; 4][..], &[[-1.0, 0.0, 0.0]; 3]].concat());
    }
}

#[test]
fn smooth_normals_do_not_depend_on_triangulation() {
    let expected = Vec3::new(-1.0, 0.0, 1.0).normalize();
    assert_near(&load_creased_mesh(Normals::Smooth).normals[0], &expected.to_array());
}

#[test]
fn the_bitangent_points_up_the_image() {
    let mut model = create_model(Primitive { normals: Buffer::default(), ..create_square() });
    model.generate_tangents();
    assert_eq!(*get_first_primitive(&model).normals, [[0.0, 0.0, 1.0]; 4]);
    assert_near(
        get_first_primitive(&model).tangents.as_flattened(),
        &[1.0, 0.0, 0.0, 1.0].repeat(4),
    );
}

#[test]
fn vertices_are_split_where_uvs_are_mirrored() {
    let uvs = vec![vec![[0.0, 1.0], [1.0, 1.0], [1.0, 0.0], [1.0, 1.0]].into()];
    let mut model = create_model(Primitive { uvs, ..create_square() });
    model.generate_tangents();
    let Primitive { indices, tangents, .. } = get_first_primitive(&model);
    let handedness_signs: Vec<f32> =
        indices.iter().map(|&vertex| tangents[vertex as usize][3]).collect();
    assert_eq!((tangents.len(), handedness_signs), (6, vec![1.0, 1.0, 1.0, -1.0, -1.0, -1.0]));
}

/// Adapts a primitive for the MikkTSpace reference, and collects the tangent of each corner.
struct ReferenceGeometry<'a> {
    primitive: &'a Primitive,
    corner_tangents: Vec<Option<[f32; 4]>>,
}

impl bevy_mikktspace::Geometry for ReferenceGeometry<'_> {
    fn num_faces(&self) -> usize {
        self.primitive.element_count()
    }

    fn num_vertices_of_face(&self, _: usize) -> usize {
        3
    }

    fn position(&self, face: usize, corner: usize) -> [f32; 3] {
        self.primitive.positions[self.primitive.indices[3 * face + corner] as usize]
    }

    fn normal(&self, face: usize, corner: usize) -> [f32; 3] {
        self.primitive.normals[self.primitive.indices[3 * face + corner] as usize]
    }

    fn tex_coord(&self, face: usize, corner: usize) -> [f32; 2] {
        let [u, v] = self.primitive.uvs[0][self.primitive.indices[3 * face + corner] as usize];
        [u, 1.0 - v]
    }

    fn set_tangent(&mut self, space: Option<bevy_mikktspace::TangentSpace>, _: usize, _: usize) {
        self.corner_tangents.push(space.map(|space| space.tangent_encoded()));
    }
}

/// A noisy grid with holes, duplicate vertices, and triangles that are mirrored, degenerate or have
/// zero UV area.
fn create_irregular_grid(grid_size: u32) -> Primitive {
    let mut rng = fastrand::Rng::with_seed(3);
    let mut create_noisy_grid = |amplitude: f32| -> Vec<Vec3> {
        let points = (0..grid_size * grid_size)
            .map(|index| Vec3::new((index % grid_size) as f32, (index / grid_size) as f32, 0.0));
        points.map(|point| point + Vec3::new(rng.f32(), rng.f32(), rng.f32()) * amplitude).collect()
    };
    let (positions, mut uvs, normal_offsets) =
        (create_noisy_grid(0.4), create_noisy_grid(1.5), create_noisy_grid(1.0));
    (1..uvs.len()).step_by(7).for_each(|vertex| uvs[vertex] = uvs[vertex - 1]);
    let cells = (0..grid_size * (grid_size - 1)).filter(|index| index % grid_size < grid_size - 1);
    let triangles = cells.flat_map(|index| {
        [
            [index, index + 1, index + grid_size],
            [index + 1, index + grid_size + 1, index + grid_size],
        ]
    });
    let triangles = triangles.filter_map(|[a, b, c]| match rng.u8(..12) {
        0 | 1 => None,
        2 => Some([a, b, b]),
        3 => Some([a + grid_size * grid_size, b, c]),
        _ => Some([a, b, c]),
    });
    let to_normal =
        |normal_offset: &Vec3| (Vec3::Z * 3.0 + normal_offset.z - 0.5).normalize().into();
    Primitive {
        indices: triangles.flatten().collect(),
        positions: positions.repeat(2).iter().map(Vec3::to_array).collect(),
        normals: normal_offsets.repeat(2).iter().map(to_normal).collect(),
        uvs: vec![uvs.repeat(2).iter().map(|uv| [uv.x / 64.0, uv.y / 64.0]).collect()],
        ..Primitive::default()
    }
}

#[test]
fn tangents_match_the_mikktspace_reference() {
    // Large enough for several jobs, and for vertices to be matched in several hash partitions.
    let grid = create_irregular_grid(130);
    let mut reference_geometry =
        ReferenceGeometry { primitive: &grid, corner_tangents: Vec::new() };
    bevy_mikktspace::generate_tangents(&mut reference_geometry).unwrap();
    let mut model = create_model(grid.clone());
    model.generate_tangents();
    let primitive = get_first_primitive(&model);
    let corners =
        primitive.indices.iter().zip(grid.indices.iter()).zip(reference_geometry.corner_tangents);
    for (corner, ((&output_vertex, &input_vertex), expected_tangent)) in corners.enumerate() {
        // A degenerate triangle is invisible, so it may have any tangent of its vertices.
        let [_, b, c] = grid.indices.as_chunks().0[corner / 3];
        let expected_tangent = expected_tangent.filter(|_| b != c);
        assert_eq!(
            primitive.positions[output_vertex as usize],
            grid.positions[input_vertex as usize]
        );
        let actual_tangent = Vec4::from(primitive.tangents[output_vertex as usize]);
        assert!(actual_tangent.truncate().is_normalized());
        assert!(
            expected_tangent.is_none_or(
                |expected_tangent| actual_tangent.abs_diff_eq(expected_tangent.into(), 2e-3)
            ),
            "{actual_tangent} {expected_tangent:?}"
        );
    }
}
