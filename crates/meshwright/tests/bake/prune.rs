//! Pruning, static poses, weight limits, compression and outfit lists.

use meshwright::avatar::{BakeOptions, Baker, ListedOutfit};
use meshwright::model::{Influences, Material, Node, Primitive, Skin, Topology};
use meshwright::{Loader, Model, gltf};

use crate::{
    bake_avatar, create_avatar_from_model, create_cube, create_model, load_sample_avatar,
    pose_model,
};

/// Returns per-axis sums of squared corner positions, which are independent of corner order.
fn compute_position_checksum(model: &Model) -> [f64; 3] {
    let corners = model.primitives().flat_map(|(_, primitive)| {
        primitive.indices.iter().map(|&vertex| primitive.positions[vertex as usize])
    });
    corners.fold([0.0; 3], |sum, position| {
        [0, 1, 2].map(|axis| sum[axis] + f64::from(position[axis]).powi(2))
    })
}

#[track_caller]
fn assert_same_shape(actual: &Model, expected: &Model) {
    let (actual, expected) =
        (compute_position_checksum(actual), compute_position_checksum(expected));
    assert!(
        actual.iter().zip(expected).all(|(a, b)| (a / b - 1.0).abs() < 1e-5),
        "{actual:?}, expected {expected:?}"
    );
}

#[test]
fn dropping_unused_bones_preserves_the_animation() {
    let avatar = load_sample_avatar("body=none,coat=none,hand=none,head=none,hair=none");
    for should_merge in [false, true] {
        let bake_output = bake_avatar(&avatar, |options| {
            (options.merge, options.drop_bones, options.clips) =
                (should_merge, true, Some(vec!["WALK".into()]));
        });
        let Model { nodes, clips, .. } = &bake_output.model;
        assert!(
            nodes.len() + 4
                < bake_avatar(&avatar, |options| options.merge = should_merge).model.nodes.len()
        );
        assert!(
            nodes.iter().any(|node| node.name == "Head"),
            "expected the socket bone `Head` to be kept"
        );
        assert_eq!(clips.iter().map(|clip| &clip.name).collect::<Vec<_>>(), ["walk"]);
        assert_same_shape(
            &pose_model(&bake_output.model, "walk", 0.3),
            &pose_model(&avatar.to_model(), "walk", 0.3),
        );
    }
}

#[test]
fn baked_pose_is_static_and_matches_the_clip_frame() {
    let mut avatar = load_sample_avatar("@Head=HardHat");
    avatar.set_morph("smile", Some(1.0)).unwrap();
    let static_model =
        bake_avatar(&avatar, |options| options.pose = Some("walk@0.3".parse().unwrap())).model;
    assert_eq!(
        (static_model.skins.len(), static_model.clips.len(), static_model.meshes[0].morphs.len()),
        (0, 0, 0)
    );
    assert_same_shape(&static_model, &pose_model(&avatar.to_model(), "walk", 0.3));

    let options = BakeOptions { pose: Some("wlak".parse().unwrap()), ..BakeOptions::default() };
    let message = Baker::new().bake(&avatar, &options).unwrap_err().to_string();
    assert!(message.contains("did you mean `walk`"), "{message}");
}

#[test]
fn four_largest_weights_are_kept_and_normalized() {
    let create_influences = |joints, weights| Influences {
        joints: vec![joints; 8].into(),
        weights: vec![weights; 8].into(),
    };
    let influences = vec![
        create_influences([0, 1, 2, 3], [0.2, 0.1, 0.1, 0.2]),
        create_influences([4, 5, 0, 0], [0.2, 0.2, 0.0, 0.0]),
    ];
    let mut model =
        create_model([(Primitive { influences, ..create_cube(1.0) }, Material::default())]);
    let bones = (0..6).map(|index| Node {
        name: format!("b{index}"),
        parent: (index > 0).then_some(index),
        ..Node::default()
    });
    model.nodes.extend(bones);
    model.nodes[0].skin = Some(0);
    let inverse_binds = vec![std::array::from_fn(|element| f32::from(element % 5 == 0)); 6].into();
    model.skins.push(Skin {
        name: String::new(),
        joints: (1..7).collect(),
        inverse_binds,
        ..Default::default()
    });

    let baked_model = bake_avatar(&create_avatar_from_model(model), |options| {
        (options.merge, options.four_weights) = (false, true)
    })
    .model;
    assert_eq!(
        baked_model.meshes[0].primitives[0].influences,
        [create_influences([0, 3, 4, 5], [0.25; 4])]
    );
}

#[test]
fn meshopt_compression_is_smaller_and_lossless() {
    let mut model = bake_avatar(&load_sample_avatar(""), |_| {}).model;
    let line_primitive = Primitive {
        topology: Topology::Lines,
        indices: vec![5, 1].into(),
        ..model.meshes[0].primitives[0].clone()
    };
    model.meshes[0].primitives.push(line_primitive);
    let (mut uncompressed_bytes, mut compressed_bytes) = (Vec::new(), Vec::new());
    gltf::write_glb(&model, &mut uncompressed_bytes).unwrap();
    gltf::write_meshopt_glb(&model, &mut compressed_bytes).unwrap();
    assert!(
        compressed_bytes.len() * 2 < uncompressed_bytes.len(),
        "{} of {}",
        compressed_bytes.len(),
        uncompressed_bytes.len()
    );

    let [uncompressed_model, compressed_model] =
        [uncompressed_bytes, compressed_bytes].map(|glb_bytes| {
            let mut model = Loader::new()
                .load_bytes("a.glb", &glb_bytes, &meshwright::files::MemoryFiles::default())
                .unwrap();
            // The codec may start a triangle at another corner.
            let triangle_indices = &mut model.meshes[0].primitives[0].indices;
            let canonical_triangles = triangle_indices
                .as_chunks()
                .0
                .iter()
                .map(|&[a, b, c]| [a, b, c].min([b, c, a]).min([c, a, b]));
            *triangle_indices = canonical_triangles.flatten().collect();
            model
        });
    assert!(uncompressed_model == compressed_model);
}

#[test]
fn invalid_list_entry_does_not_affect_the_other_entries() {
    let list_json = r#"[{"Name": "a", "wear": {"coat": "003"}}, {"waer": {}}, "coat=001", {"tints": {"coat": "rde"}}]"#;
    let listed_outfits = ListedOutfit::from_json(format!("\u{feff}{list_json}")).unwrap();
    let entry_results: Vec<_> =
        listed_outfits.iter().map(|entry| (&*entry.name, entry.outfit.is_ok())).collect();
    assert_eq!(entry_results, [("a", true), ("", false), ("", true), ("", false)]);
    assert_eq!(
        ListedOutfit::from_json(r#"{"files": [], "outfits": {"b": {}}}"#).unwrap()[0].name,
        "b"
    );
    assert!(ListedOutfit::from_json(r#"{"wear": {}}"#).is_err());
}
