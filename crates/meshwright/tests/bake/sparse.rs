//! Sparse morph targets stay sparse in every operation.

use meshwright::avatar::{Avatar, BakeOptions, Baker, Vertices, merge};
use meshwright::model::{Material, Morph, MorphOffsets, MorphTarget, Node, Primitive, Transform};

use crate::{create_avatar_from_model, create_cube, create_model};

const GRID_SIDE: u32 = 48;
const VERTEX_COUNT: usize = (GRID_SIDE * GRID_SIDE) as usize;
const TARGET_COUNT: usize = 52;
/// The size of the position offsets in dense storage.
const DENSE_BYTES: u64 = (VERTEX_COUNT * TARGET_COUNT * 12) as u64;

/// A scaled grid whose morphs move one vertex each, and a box that covers one corner of it.
fn create_avatar(target_count: usize) -> Avatar {
    let compute_position =
        |vertex: u32| [(vertex % GRID_SIDE) as f32, (vertex / GRID_SIDE) as f32, 0.0];
    let cell_first_vertices =
        (0..GRID_SIDE * (GRID_SIDE - 1)).filter(|vertex| vertex % GRID_SIDE < GRID_SIDE - 1);
    // The last vertex is in no triangle.
    let targets = (0..target_count).map(|target| {
        let offsets = MorphOffsets::from_entries(
            VERTEX_COUNT,
            [((VERTEX_COUNT - 2 - target) as u32, [0.0, 0.0, 1.0])],
        );
        MorphTarget { positions: offsets.clone(), normals: offsets, ..MorphTarget::default() }
    });
    let grid = Primitive {
        positions: (0..VERTEX_COUNT as u32).map(compute_position).collect(),
        normals: vec![[0.0, 0.0, 1.0]; VERTEX_COUNT].into(),
        indices: cell_first_vertices
            .flat_map(|vertex| [vertex, vertex + 1, vertex + GRID_SIDE])
            .collect(),
        targets: targets.collect(),
        ..Primitive::default()
    };
    let red_material = Material { base_color: [1.0, 0.0, 0.0, 1.0], ..Material::default() };
    let mut cover = create_cube(6.0);
    cover.positions = cover.positions.iter().map(|&[x, y, z]| [x, y, z / 6.0]).collect();
    let mut model = create_model([(grid, Material::default()), (cover, red_material)]);
    model.nodes[0].transform = Transform { scale: [0.9; 3], ..Transform::IDENTITY };
    model.nodes.push(Node { name: "unused".into(), ..Node::default() });
    model.meshes[0].morphs = (0..target_count)
        .map(|target| Morph { name: format!("shape{target}"), weight: 0.0 })
        .collect();
    create_avatar_from_model(model)
}

/// Returns this thread's peak allocation during binding, posing, merging and baking.
fn measure_peak_bytes(target_count: usize) -> u64 {
    let allocations = allocation_counter::measure(|| {
        let mut avatar = create_avatar(target_count);
        for name in avatar.wardrobe().morphs().to_vec() {
            avatar.set_morph(&name, Some(0.5)).unwrap();
        }
        avatar.meshes().for_each(|mesh| mesh.skin(&mut Vertices::default(), |_, _| {}));
        let merged_model = merge(&avatar.to_model()).unwrap();
        let options = BakeOptions {
            cull: true,
            drop_bones: true,
            four_weights: true,
            ..BakeOptions::default()
        };
        let bake_output = Baker::new().bake(&avatar, &options).unwrap();
        Baker::new().bake(&avatar, &BakeOptions { pose: "rest".parse().ok(), ..options }).unwrap();

        let report = bake_output.report;
        assert!(report.after.triangles < report.before.triangles && report.after.draw_calls == 1);
        assert!(report.after.bytes < report.before.bytes + DENSE_BYTES / 20, "{report:?}");
        for model in [merged_model, bake_output.model] {
            let targets = model.primitives().flat_map(|(_, primitive)| &primitive.targets);
            assert_eq!(targets.flat_map(|target| target.positions.entries()).count(), target_count);
        }
    });
    allocations.bytes_max
}

#[test]
fn morph_targets_stay_sparse_through_every_step() {
    let (baseline_bytes, peak_bytes) = (measure_peak_bytes(0), measure_peak_bytes(TARGET_COUNT));
    println!("peak bytes: {baseline_bytes} without targets, {peak_bytes} with targets");
    assert!(peak_bytes < baseline_bytes + DENSE_BYTES / 5);
}
