//! Wardrobes, binding and playback, on the sample character.

mod alignment;
mod armatures;
mod binding;
mod bone_names;
mod clips;
mod dressing;
mod fixtures;
mod json_syntax;

mod morphs;
#[cfg(feature = "archives")]
mod packs;
mod playback;
mod props;
mod stored;
mod visibility;

use std::sync::Arc;

use meshwright::Model;
use meshwright::avatar::{Avatar, DressError, Manifest, Wardrobe};

const SAMPLE_DIRECTORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../samples/character");

fn load_sample(name: &str) -> Model {
    meshwright::load(format!("{SAMPLE_DIRECTORY}/{name}.glb")).unwrap()
}

fn build_with_sample_skeleton(
    parts_model: Model,
    manifest_json: &str,
) -> Result<Arc<Wardrobe>, DressError> {
    let builder = Wardrobe::builder().parts("wardrobe.glb", parts_model);
    builder
        .skeleton("skeleton.glb", load_sample("skeleton"))
        .manifest(Manifest::from_json(manifest_json)?)
        .build()
}

fn create_walking_avatar(wardrobe: &Arc<Wardrobe>) -> Avatar {
    let mut avatar = Avatar::new(wardrobe).unwrap();
    avatar.player_mut().play("walk").unwrap();
    avatar.player_mut().advance(0.37);
    avatar
}

fn create_walking_sample() -> Avatar {
    create_walking_avatar(&build_with_sample_skeleton(load_sample("wardrobe"), "{}").unwrap())
}

fn list_positions(model: &Model) -> Vec<[f32; 3]> {
    model.primitives().flat_map(|(_, primitive)| primitive.positions.to_vec()).collect()
}

#[track_caller]
fn assert_same_shape(actual: &Model, expected: &Model) {
    let (actual, expected) = (list_positions(actual), list_positions(expected));
    assert!(!actual.is_empty() && actual.len() == expected.len());
    let coordinate_errors =
        actual.as_flattened().iter().zip(expected.as_flattened()).map(|(a, b)| (a - b).abs());
    assert_eq!(coordinate_errors.filter(|error| !(0.0..1e-4).contains(error)).count(), 0);
}
