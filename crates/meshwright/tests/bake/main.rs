//! Tints, baking and model operations, on the sample character and on synthetic meshes.

mod atlas;
mod cull;
mod metadata;
mod operations;
mod prune;
mod sparse;

use std::sync::Arc;

use meshwright::Model;
use meshwright::avatar::{Avatar, BakeOptions, Baked, Baker, ModelPlayer, Wardrobe};
use meshwright::model::{Material, Mesh, Node, Primitive};

const SAMPLE_DIRECTORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../samples/character");

fn load_sample_avatar(outfit: &str) -> Avatar {
    let wardrobe = Wardrobe::load(
        ["skeleton", "wardrobe"].map(|stem| format!("{SAMPLE_DIRECTORY}/{stem}.glb")),
    );
    Avatar::wearing(&wardrobe.unwrap(), &outfit.parse().unwrap()).unwrap()
}

/// A model with one node for each part, in the slots `p0`, `p1` and so on.
fn create_model(primitives: impl IntoIterator<Item = (Primitive, Material)>) -> Model {
    let mut model = Model::default();
    for (index, (primitive, material)) in primitives.into_iter().enumerate() {
        let primitives = vec![Primitive { material: Some(index), ..primitive }];
        model.meshes.push(Mesh { primitives, ..Mesh::default() });
        model.materials.push(Material { name: format!("m{index}"), ..material });
        model.nodes.push(Node {
            name: format!("p{index}-a"),
            mesh: Some(index),
            ..Node::default()
        });
    }
    model
}

fn create_avatar_from_model(model: Model) -> Avatar {
    let wardrobe: Arc<Wardrobe> = Wardrobe::builder().parts("parts.glb", model).build().unwrap();
    Avatar::new(&wardrobe).unwrap()
}

fn bake_avatar(avatar: &Avatar, configure: impl FnOnce(&mut BakeOptions)) -> Baked {
    let mut options = BakeOptions::default();
    configure(&mut options);
    Baker::new().bake(avatar, &options).unwrap()
}

fn pose_model(model: &Model, clip: &str, seconds: f32) -> Model {
    let mut model_player = ModelPlayer::new(model.clone());
    model_player.player_mut().play(clip).unwrap();
    model_player.player_mut().seek(seconds);
    model_player.freeze()
}

/// A closed cube with outward faces, centred on the origin.
fn create_cube(half_extent: f32) -> Primitive {
    let corners = (0..8).map(|corner| {
        [1, 2, 4].map(|bit| if corner & bit == 0 { -half_extent } else { half_extent })
    });
    let quads =
        [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];
    Primitive {
        positions: corners.collect(),
        indices: quads.into_iter().flat_map(|[a, b, c, d]| [a, b, c, a, c, d]).collect(),
        ..Primitive::default()
    }
}

fn reverse_winding(primitive: Primitive) -> Primitive {
    Primitive { indices: primitive.indices.iter().rev().copied().collect(), ..primitive }
}

fn create_single_sided_material() -> Material {
    Material { double_sided: false, ..Material::default() }
}
