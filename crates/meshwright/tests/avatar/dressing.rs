//! Outfit changes, manifests and export.

use meshwright::avatar::{Avatar, DressError, InvalidInput, Manifest, ModelPlayer, Outfit, merge};

use crate::{
    assert_same_shape, build_with_sample_skeleton, create_walking_avatar, create_walking_sample,
    list_positions, load_sample,
};

#[test]
fn swapping_a_part_during_playback_preserves_the_pose() {
    let (mut swapped_avatar, mut reference_avatar) =
        (create_walking_sample(), create_walking_sample());
    swapped_avatar.wear("COAT", "003").unwrap();
    assert_ne!(
        list_positions(&swapped_avatar.freeze()),
        list_positions(&reference_avatar.freeze())
    );
    for _ in 0..3 {
        assert_eq!(swapped_avatar.player().time(), reference_avatar.player().time());
        assert_eq!(swapped_avatar.player().matrices(), reference_avatar.player().matrices());
        swapped_avatar.player_mut().advance(0.1);
        reference_avatar.player_mut().advance(0.1);
    }
    swapped_avatar.wear("coat", "001").unwrap();
    assert_eq!(
        list_positions(&swapped_avatar.freeze()),
        list_positions(&reference_avatar.freeze())
    );
}

#[test]
fn rejected_outfit_changes_nothing_and_suggests_a_similar_name() {
    let mut avatar = create_walking_sample();
    let original_outfit = avatar.outfit();
    let error = avatar.set_outfit(&"coat=003,hiar=003".parse().unwrap()).unwrap_err();
    assert!(error.to_string().contains("`hiar`; did you mean `hair`?"), "{error}");
    assert_eq!(avatar.outfit(), original_outfit);
}

#[test]
fn random_outfits_are_deterministic_and_round_trip_through_json() {
    let (mut avatar, mut second_avatar) = (create_walking_sample(), create_walking_sample());
    let mut distinct_outfits = std::collections::HashSet::new();
    for seed in 0..20 {
        avatar.randomize(seed);
        let json = avatar.outfit().to_json();
        second_avatar.set_outfit(&Outfit::from_json(&json).unwrap()).unwrap();
        assert_eq!(second_avatar.worn(), avatar.worn());
        second_avatar.randomize(seed);
        assert_eq!(second_avatar.worn(), avatar.worn());
        distinct_outfits.insert(json);
    }
    assert!(distinct_outfits.len() > 10);
}

#[test]
fn a_part_hides_a_slot_only_while_it_is_worn() {
    let mut avatar = create_walking_avatar(
        &build_with_sample_skeleton(load_sample("wardrobe"), r#"{"hides": {"coat=003": "hair"}}"#)
            .unwrap(),
    );
    for (coat_variant, is_hair_visible) in [("001", true), ("003", false), ("none", true)] {
        avatar.wear("coat", coat_variant).unwrap();
        assert_eq!(avatar.meshes().any(|mesh| mesh.name == "hair"), is_hair_visible);
    }
}

#[test]
fn manifest_accepts_windows_text_and_reports_unknown_fields() {
    let manifest =
        Manifest::from_json("\u{feff}{\"Version\": 1,\r\n\"FILES\": \"parts\\tops\\a.glb\"}");
    assert_eq!(manifest.unwrap().files, ["parts/tops/a.glb"]);
    for (json, expected_text) in
        [(r#"{"defalts": {}}"#, "mean `defaults`"), (r#"{"version": 2, "x": 0}"#, "version `2`")]
    {
        assert!(Manifest::from_json(json).unwrap_err().to_string().contains(expected_text));
    }
}

#[test]
fn exported_manifest_rebuilds_the_same_wardrobe() {
    let avatar = create_walking_sample();
    let rebuilt_wardrobe = build_with_sample_skeleton(
        load_sample("wardrobe"),
        &avatar.wardrobe().to_manifest().to_json(),
    )
    .unwrap();
    assert_eq!(Avatar::new(&rebuilt_wardrobe).unwrap().to_model(), avatar.to_model());
}

#[test]
fn exported_and_merged_models_move_as_the_avatar_does() {
    let avatar = create_walking_sample();
    let pose_model = |model| {
        let mut model_player = ModelPlayer::new(model);
        model_player.player_mut().play("walk").unwrap();
        model_player.player_mut().seek(0.37);
        model_player.freeze()
    };
    assert_same_shape(&pose_model(avatar.to_model()), &avatar.freeze());
    let merged_model = pose_model(merge(&avatar.to_model()).unwrap());
    assert_eq!(merged_model.nodes.len(), 1);
    let [merged_positions, unmerged_positions] =
        [merged_model, avatar.freeze()].map(|model| list_positions(&model));
    assert_eq!(merged_positions.len(), unmerged_positions.len());
    let is_near = |a: &[f32; 3], b: &[f32; 3]| (0..3).all(|axis| (a[axis] - b[axis]).abs() < 1e-4);
    assert!(
        merged_positions.iter().step_by(17).all(|position| unmerged_positions
            .iter()
            .any(|candidate| is_near(position, candidate)))
    );
}

#[test]
fn set_worn_is_atomic() {
    let (mut avatar, mut second_avatar) = (create_walking_sample(), create_walking_sample());
    second_avatar.set_outfit(&"coat=003,hair=none".parse().unwrap()).unwrap();
    let (original_outfit, mut invalid_variants) = (avatar.outfit(), second_avatar.worn().to_vec());
    *invalid_variants.last_mut().unwrap() = Some(99);
    let slot_count = invalid_variants.len();
    let index_error = InvalidInput::VariantIndex { slot: slot_count - 1, variant: 99 };
    assert_eq!(avatar.set_worn(&invalid_variants), Err(DressError::Invalid(index_error)));
    let count_error = InvalidInput::VariantCount { variant_count: 2, slot_count };
    assert_eq!(avatar.set_worn(&invalid_variants[..2]), Err(DressError::Invalid(count_error)));
    assert_eq!(avatar.outfit(), original_outfit);

    avatar.set_worn(second_avatar.worn()).unwrap();
    assert_eq!(avatar.outfit(), second_avatar.outfit());
}
