//! The public operations on OBJ and glTF models, with no wardrobe.

use std::sync::Arc;

use meshwright::avatar::{Reason, merge};
use meshwright::files::{MemoryFiles, NoFiles};
use meshwright::model::{
    Channel, Clip, Influences, Interpolation, Material, Metadata, MorphTarget, Node, Primitive,
    Property, Skin, Transform,
};
use meshwright::operations::{
    AtlasCache, AtlasOptions, CullOptions, PruneClipsOptions, PruneNodesOptions, WeightOptions,
    build_atlases, limit_weights, prune_clips, prune_nodes, remove_hidden_surfaces,
};
use meshwright::{ErrorKind, Loader, Model, Result, WarningKind, gltf};

use crate::{SAMPLE_DIRECTORY, create_cube, create_model, pose_model};

/// Loads an OBJ file of nested cubes, each with a name, a half extent and a material of that name.
fn load_obj_cubes(cubes: &[(&str, f32)]) -> Model {
    let mut obj_text = String::from("mtllib cubes.mtl\n");
    for &(name, half_extent) in cubes {
        let cube = create_cube(half_extent);
        obj_text += &format!("o {name}\nusemtl {name}\n");
        obj_text.extend(cube.positions.iter().map(|[x, y, z]| format!("v {x} {y} {z}\n")));
        for triangle in cube.indices.as_chunks::<3>().0 {
            let [a, b, c] = triangle.map(|vertex| i64::from(vertex) - 8);
            obj_text += &format!("f {a} {b} {c}\n");
        }
    }
    let mut files = MemoryFiles::default();
    let mtl_text = "newmtl red\nKd 1 0 0\nnewmtl blue\nKd 0 0 1\nnewmtl glass\nKd 1 1 1\nd 0.5\n";
    files.insert("cubes.mtl", mtl_text.as_bytes().to_vec());
    Loader::new().load_bytes("cubes.obj", obj_text.as_bytes(), &files).unwrap()
}

/// Asserts that `model` is written and read back as GLB without a repair.
#[track_caller]
fn assert_is_valid(model: &Model) {
    let mut glb_bytes = Vec::new();
    let warnings = gltf::write_glb(model, &mut glb_bytes).unwrap();
    let reloaded_model = Loader::new().load_bytes("model.glb", &glb_bytes, &NoFiles).unwrap();
    assert!(warnings.is_empty() && reloaded_model.warnings.is_empty(), "{warnings:?}");
    assert_eq!(reloaded_model.counts().triangles, model.counts().triangles);
}

fn list_positions(model: &Model) -> Vec<[f32; 3]> {
    model.primitives().flat_map(|(_, primitive)| primitive.positions.to_vec()).collect()
}

fn list_drawn_nodes(model: &Model) -> Vec<&str> {
    model.primitives().map(|(node, _)| model.nodes[node].name.as_str()).collect()
}

fn create_translation_clip(name: &str, node: usize, end_translation: [f32; 3]) -> Clip {
    let channel = Channel {
        node,
        property: Property::Translation,
        interpolation: Interpolation::Step,
        times: vec![0.0, 1.0].into(),
        values: [[0.0; 3], end_translation].concat().into(),
    };
    Clip { name: name.into(), channels: vec![channel], ..Clip::default() }
}

/// A cube with the same `joints` and `weights` at every vertex, skinned to nodes 1 to 4.
fn create_skinned_cube(joints: [u16; 4], weights: [f32; 4]) -> Model {
    let influences =
        vec![Influences { joints: vec![joints; 8].into(), weights: vec![weights; 8].into() }];
    let mut model =
        create_model([(Primitive { influences, ..create_cube(1.0) }, Material::default())]);
    model.nodes[0].skin = Some(0);
    model.nodes.push(Node { name: "root".into(), ..Node::default() });
    for name in ["a", "b", "c"] {
        model.nodes.push(Node { name: name.into(), parent: Some(1), ..Node::default() });
    }
    let inverse_binds = vec![glam::Mat4::IDENTITY.to_cols_array(); 4].into();
    model.skins.push(Skin { joints: vec![1, 2, 3, 4], inverse_binds, ..Skin::default() });
    model
}

#[test]
fn atlas_of_an_obj_model_preserves_colors_and_reports_blended_materials() {
    let mut model = load_obj_cubes(&[("red", 1.0), ("blue", 2.0), ("glass", 3.0)]);
    let report = build_atlases(&mut model, &AtlasOptions::default(), &AtlasCache::new()).unwrap();
    let [separate_material] = &report.separate_materials[..] else { panic!("{report:?}") };
    assert_eq!(
        (separate_material.material.as_str(), separate_material.reason),
        ("glass", Reason::Transparent)
    );
    assert_eq!((report.atlases.len(), model.materials.len(), model.meshes.len()), (1, 2, 3));

    let atlas_pixels =
        model.materials[0].base_color_texture.as_ref().unwrap().image.decode().unwrap();
    for ((_, primitive), expected_color) in
        model.primitives().zip([[255, 0, 0, 255], [0, 0, 255, 255]])
    {
        let [u, v] = primitive.uvs[0][0];
        let (x, y) =
            ((u * atlas_pixels.width as f32) as u32, (v * atlas_pixels.height as f32) as u32);
        assert_eq!(atlas_pixels.rgba[(y * atlas_pixels.width + x) as usize], expected_color);
    }
    assert_eq!(merge(&model).unwrap().primitives().count(), 2);
    assert_is_valid(&model);
}

#[test]
fn shared_cache_reuses_the_atlas_image() {
    let cache = AtlasCache::new();
    let [first_image, second_image] = [1.0, 5.0].map(|half_extent| {
        let mut model = load_obj_cubes(&[("red", half_extent), ("blue", 2.0 * half_extent)]);
        build_atlases(&mut model, &AtlasOptions::default(), &cache).unwrap();
        model.materials[0].base_color_texture.clone().unwrap().image
    });
    assert!(Arc::ptr_eq(&first_image, &second_image));
}

#[test]
fn culling_an_obj_model_removes_only_the_enclosed_object() {
    let mut model = load_obj_cubes(&[("red", 0.9), ("blue", 1.0), ("glass", 1.1)]);
    let report = remove_hidden_surfaces(&mut model, &CullOptions::default()).unwrap();
    assert_eq!(report.removed_triangle_count, 12);
    assert_eq!((list_drawn_nodes(&model), model.materials.len()), (vec!["blue", "glass"], 2));
    assert_is_valid(&model);
}

#[test]
fn culling_one_instance_keeps_the_other_instances_of_its_mesh() {
    for is_visible_node_first in [false, true] {
        let mut model = load_obj_cubes(&[("red", 0.9), ("blue", 1.0)]);
        model.nodes.push(model.nodes[0].clone());
        let visible_node = &mut model.nodes[if is_visible_node_first { 0 } else { 2 }];
        visible_node.name = "outside".into();
        visible_node.transform = Transform::from_translation([5.0, 0.0, 0.0]);
        let report = remove_hidden_surfaces(&mut model, &CullOptions::default()).unwrap();
        assert_eq!((report.removed_triangle_count, model.counts().triangles), (12, 24));
        assert!(list_drawn_nodes(&model).contains(&"outside"));
        assert_is_valid(&model);
    }
}

#[test]
fn culling_tests_every_clip_even_if_names_are_equal() {
    let mut model = load_obj_cubes(&[("red", 0.9), ("blue", 1.0)]);
    model.clips = [[0.0; 3], [5.0, 0.0, 0.0]]
        .map(|end_translation| create_translation_clip("", 1, end_translation))
        .into();
    let count_removed_triangles = |options| {
        remove_hidden_surfaces(&mut model.clone(), &options).unwrap().removed_triangle_count
    };
    assert_eq!(count_removed_triangles(CullOptions::default()), 0);
    assert_eq!(
        count_removed_triangles(CullOptions { max_clip_pose_count: 0, ..CullOptions::default() }),
        12
    );
}

#[test]
fn culling_accepts_a_pose_that_overflows_f32() {
    let mut model = load_obj_cubes(&[("red", 1.8), ("blue", 2.0)]);
    model.clips = vec![create_translation_clip("grow", 1, [f32::MAX; 3])];
    model.clips[0].channels[0].property = Property::Scale;
    model.clips[0].channels[0].values = [[1.0; 3], [f32::MAX; 3]].concat().into();
    remove_hidden_surfaces(&mut model, &CullOptions::default()).unwrap();
    assert!(list_drawn_nodes(&model).contains(&"blue"));
}

#[test]
fn pruning_a_gltf_model_keeps_named_nodes_and_their_ancestors() {
    let mut model = meshwright::load(format!("{SAMPLE_DIRECTORY}/skeleton.glb")).unwrap();
    let head_index = model.nodes.iter().position(|node| node.name == "Head").unwrap();
    let ancestor_chain = std::iter::successors(Some(head_index), |&node| model.nodes[node].parent);
    let mut expected_names: Vec<_> =
        ancestor_chain.map(|node| model.nodes[node].name.clone()).collect();
    expected_names.reverse();
    let (node_count, clip_count) = (model.nodes.len(), model.clips.len());

    let report = prune_clips(&mut model, &PruneClipsOptions { keep_clips: vec!["WALK".into()] });
    assert_eq!(report.unwrap().removed_clip_count, clip_count - 1);
    let report = prune_nodes(&mut model, &PruneNodesOptions { keep_nodes: vec!["head".into()] });
    assert_eq!(report.unwrap().removed_node_count, node_count - expected_names.len());
    assert!(model.nodes.iter().map(|node| &node.name).eq(&expected_names));
    assert!(model.clips.iter().map(|clip| &clip.name).eq(["walk"]));
    assert_is_valid(&model);
}

#[test]
fn pruning_remaps_a_mesh_once_for_each_of_its_skins() {
    let mut model = create_skinned_cube([2, 0, 0, 0], [1.0, 0.0, 0.0, 0.0]);
    model.skins.push(Skin { joints: vec![3, 1, 4, 2], ..model.skins[0].clone() });
    model.nodes.extend([0, 1].map(|skin| Node { skin: Some(skin), ..model.nodes[0].clone() }));
    let mut clip = create_translation_clip("move", 3, [3.0, 0.0, 0.0]);
    clip.channels.extend(create_translation_clip("", 4, [0.0, 7.0, 0.0]).channels);
    model.clips = vec![clip, create_translation_clip("unused", 2, [1.0; 3])];
    model.nodes[2].metadata = Metadata { extras: Some(Arc::new(1.into())), xmp: None };
    let expected_positions = list_positions(&pose_model(&model, "move", 1.0));

    let report = prune_nodes(&mut model, &PruneNodesOptions::default()).unwrap();
    assert_eq!((report.removed_node_count, report.removed_clip_count), (1, 1));
    assert_eq!(list_positions(&pose_model(&model, "move", 1.0)), expected_positions);
    assert_eq!(model.warnings.count(WarningKind::Ignored), 1, "the extras of node `a`");
}

#[test]
fn limiting_to_two_weights_renormalizes_the_largest() {
    let mut model = create_skinned_cube([0, 1, 2, 3], [0.125, 0.25, 0.125, 0.5]);
    let original_model = model.clone();
    assert_eq!(
        limit_weights(&mut model, &WeightOptions::default()).unwrap().changed_vertex_count,
        0
    );
    assert_eq!(model, original_model);

    let report = limit_weights(&mut model, &WeightOptions { max_joint_count: 2 }).unwrap();
    assert_eq!(report.changed_vertex_count, 8);
    assert_eq!(model, create_skinned_cube([3, 1, 0, 0], [2.0 / 3.0, 1.0 / 3.0, 0.0, 0.0]));
}

#[test]
fn invalid_options_are_rejected_with_their_value() {
    let model = &mut create_skinned_cube([0; 4], [1.0, 0.0, 0.0, 0.0]);
    let atlas_options = AtlasOptions { max_size: 63, ..AtlasOptions::default() };
    let cull_options = CullOptions { joint_rotation_degrees: f64::NAN, ..CullOptions::default() };
    for (error, expected_message) in [
        (build_atlases(model, &atlas_options, &AtlasCache::new()).err(), "`max_size` is 63"),
        (remove_hidden_surfaces(model, &cull_options).err(), "`joint_rotation_degrees` is NaN"),
        (
            limit_weights(model, &WeightOptions { max_joint_count: 0 }).err(),
            "`max_joint_count` is 0",
        ),
        (
            prune_nodes(model, &PruneNodesOptions { keep_nodes: vec!["rot".into()] }).err(),
            "mean `root`",
        ),
        (prune_clips(model, &PruneClipsOptions { keep_clips: vec!["run".into()] }).err(), "`run`"),
    ] {
        let error = error.expect(expected_message);
        assert!(
            error.kind == ErrorKind::InvalidOption && error.message.contains(expected_message),
            "{error}"
        );
    }
}

type Operation = fn(&mut Model) -> Result<()>;

const VALIDATING_OPERATIONS: [Operation; 5] = [
    |model| build_atlases(model, &AtlasOptions::default(), &AtlasCache::new()).map(drop),
    |model| remove_hidden_surfaces(model, &CullOptions::default()).map(drop),
    |model| prune_nodes(model, &PruneNodesOptions::default()).map(drop),
    |model| prune_clips(model, &PruneClipsOptions::default()).map(drop),
    |model| limit_weights(model, &WeightOptions { max_joint_count: 1 }).map(drop),
];

#[test]
fn malformed_models_are_rejected_and_left_unchanged() {
    let structure_corruptions: [fn(&mut Model); 9] = [
        |model| model.nodes[0].mesh = Some(9),
        |model| model.nodes[0].skin = Some(9),
        |model| model.nodes[1].parent = Some(2),
        |model| model.meshes[0].primitives[0].material = Some(9),
        |model| model.skins[0].joints[0] = 9,
        |model| model.skins[0].inverse_binds = Default::default(),
        |model| model.clips[0].channels[0].node = 9,
        |model| {
            model.meshes[0].morphs.push(Default::default());
            let positions = vec![[1.0; 3]; 9].into();
            model.meshes[0].primitives[0].targets =
                vec![MorphTarget { positions, ..MorphTarget::default() }];
        },
        |model| {
            model.meshes[0].morphs = vec![Default::default(); 4];
            model.meshes[0].primitives[0].targets = vec![MorphTarget::default(); 4];
            let channel = &mut model.clips[0].channels[0];
            (channel.node, channel.property) = (0, Property::MorphWeights);
        },
    ];
    let data_corruptions: [fn(&mut Model); 4] = [
        |model| model.meshes[0].primitives[0].indices = vec![0, 1, u32::MAX].into(),
        |model| model.meshes[0].primitives[0].normals = vec![[0.0, 1.0, 0.0]].into(),
        |model| model.meshes[0].primitives[0].influences[0].joints = vec![[9, 0, 0, 0]; 8].into(),
        |model| model.clips[0].channels[0].values = vec![0.0].into(),
    ];
    for (index, corrupt_model) in structure_corruptions.iter().chain(&data_corruptions).enumerate()
    {
        let mut model = create_skinned_cube([0; 4], [1.0, 0.0, 0.0, 0.0]);
        model.clips.push(create_translation_clip("move", 1, [1.0; 3]));
        corrupt_model(&mut model);
        let original_model = model.clone();
        for operation in VALIDATING_OPERATIONS {
            let error_kind = operation(&mut model).map_err(|error| error.kind);
            assert_eq!(
                (error_kind, &model),
                (Err(ErrorKind::Malformed), &original_model),
                "case {index}"
            );
        }
        assert_eq!(merge(&model).is_err(), index < structure_corruptions.len(), "case {index}");
    }
}

#[test]
fn repairable_and_empty_models_are_accepted() {
    for operation in VALIDATING_OPERATIONS {
        operation(&mut Model::default()).unwrap();
        let mut unweighted_model = create_skinned_cube([0; 4], [0.0; 4]);
        operation(&mut unweighted_model).unwrap();
        assert_eq!(unweighted_model.warnings.count(WarningKind::BadSkin), 8);
    }
}
