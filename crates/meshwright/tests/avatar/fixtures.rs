//! A small humanoid, and parts and clips for it.

use std::sync::Arc;

use glam::{DQuat, Mat4, Quat, Vec3};
use meshwright::Model;
use meshwright::avatar::{Avatar, Manifest, ModelPlayer, Wardrobe, merge};
use meshwright::model::{
    Channel, Clip, Influences, Interpolation, Mesh, Node, Primitive, Property, Skin, Transform,
};

use crate::assert_same_shape;

/// A name, the parent's index, and the matrix to model space.
pub type Bone = (String, Option<usize>, Mat4);

/// The time in seconds at which poses are compared.
pub const SAMPLE_TIME_SECONDS: f32 = 0.6;

pub fn create_bones() -> Vec<Bone> {
    let mut bones = Vec::new();
    add_bone(&mut bones, "Hips", "", [0.0, 1.0, 0.0]);
    add_bone(&mut bones, "Spine", "Hips", [0.0, 1.1, 0.01]);
    add_bone(&mut bones, "Spine1", "Spine", [0.0, 1.24, 0.0]);
    add_bone(&mut bones, "Spine2", "Spine1", [0.0, 1.4, 0.02]);
    add_bone(&mut bones, "Head", "Spine2", [0.0, 1.6, 0.0]);
    for (side, sign) in [("Left", 1.0), ("Right", -1.0)] {
        let arm_bones = [
            ("Arm", 0.2, 1.45),
            ("Hand", 0.7, 1.45),
            ("Finger_01", 0.8, 1.45),
            ("Finger_02", 0.84, 1.45),
        ];
        let leg_bones = [("UpLeg", 0.1, 0.95), ("Leg", 0.1, 0.5), ("Foot", 0.1, 0.1)];
        for (limb_root, limb_bones) in [("Spine2", &arm_bones[..]), ("Hips", &leg_bones)] {
            let mut parent_name = limb_root.to_owned();
            for &(name, x, y) in limb_bones {
                add_bone(&mut bones, &format!("{side}{name}"), &parent_name, [sign * x, y, 0.0]);
                parent_name = format!("{side}{name}");
            }
        }
    }
    bones
}

pub fn add_bone(bones: &mut Vec<Bone>, name: &str, parent: &str, position: [f32; 3]) {
    let parent = bones.iter().position(|bone| bone.0 == parent);
    bones.push((name.into(), parent, Mat4::from_translation(position.into())));
}

/// `rename_bone` takes a bone's index and name.
pub fn rename_bones(bones: &[Bone], rename_bone: impl Fn(usize, &str) -> String) -> Vec<Bone> {
    let bones = bones.iter().enumerate();
    bones
        .map(|(index, (name, parent, matrix))| (rename_bone(index, name), *parent, *matrix))
        .collect()
}

/// The same joint positions with other local axes.
pub fn rotate_axes(mut bones: Vec<Bone>) -> Vec<Bone> {
    for (index, bone) in bones.iter_mut().enumerate() {
        bone.2 *= Mat4::from_quat(Quat::from_scaled_axis(Vec3::new(0.7, index as f32, -0.4)));
    }
    bones
}

/// Adds `bones` below a new `Armature` node, and a skin that lists them. Returns the skin's index.
pub fn add_armature(model: &mut Model, bones: &[Bone]) -> usize {
    let root_node = model.nodes.len();
    model.nodes.push(Node { name: "Armature".into(), ..Node::default() });
    for (name, parent, matrix) in bones {
        let local_matrix = parent.map_or(*matrix, |parent| bones[parent].2.inverse() * *matrix);
        let (scale, rotation, translation) =
            local_matrix.as_dmat4().to_scale_rotation_translation();
        model.nodes.push(Node {
            name: name.clone(),
            parent: Some(parent.map_or(root_node, |parent| root_node + 1 + parent)),
            transform: Transform {
                translation: translation.into(),
                rotation: rotation.into(),
                scale: scale.into(),
            },
            ..Node::default()
        });
    }
    model.skins.push(Skin {
        joints: (root_node + 1..model.nodes.len()).collect(),
        inverse_binds: bones.iter().map(|bone| bone.2.inverse().to_cols_array()).collect(),
        ..Skin::default()
    });
    model.skins.len() - 1
}

/// Adds a mesh with one triangle on each joint of `skin`. Returns its node.
pub fn add_mesh(model: &mut Model, name: &str, skin: usize) -> usize {
    let inverse_binds = &model.skins[skin].inverse_binds;
    let origins = inverse_binds.iter().map(|matrix| Mat4::from_cols_array(matrix).inverse().w_axis);
    let positions = origins
        .flat_map(|origin| Vec3::AXES.map(|axis| (origin.truncate() + 0.1 * axis).to_array()));
    let vertex_count = 3 * inverse_binds.len();
    let primitive = Primitive {
        positions: positions.collect(),
        indices: (0..vertex_count as u32).collect(),
        influences: vec![Influences {
            joints: (0..vertex_count).map(|vertex| [vertex as u16 / 3, 0, 0, 0]).collect(),
            weights: vec![[1.0, 0.0, 0.0, 0.0]; vertex_count].into(),
        }],
        ..Primitive::default()
    };
    let mesh = Some(model.meshes.len());
    model.meshes.push(Mesh { primitives: vec![primitive], ..Mesh::default() });
    model.nodes.push(Node { name: name.into(), mesh, skin: Some(skin), ..Node::default() });
    model.nodes.len() - 1
}

/// A model of `bones` with one mesh for each of `mesh_names`.
pub fn create_model(bones: &[Bone], mesh_names: &[&str]) -> Model {
    let mut model = Model::default();
    let skin = add_armature(&mut model, bones);
    for name in mesh_names {
        add_mesh(&mut model, name, skin);
    }
    model
}

/// Makes the clip `move` rotate each joint of `skin` by a distinct angle, times `amplitude`.
pub fn animate_skin(mut model: Model, skin: usize, amplitude: f64) -> Model {
    let channels = model.skins[skin].joints.iter().enumerate().map(|(index, &node)| {
        let rest_rotation = DQuat::from_array(model.nodes[node].transform.rotation);
        let end_rotation =
            rest_rotation * DQuat::from_rotation_z(amplitude * (0.2 + 0.03 * index as f64));
        Channel {
            node,
            property: Property::Rotation,
            interpolation: Interpolation::Linear,
            times: vec![0.0, 1.0].into(),
            values: [rest_rotation, end_rotation]
                .iter()
                .flat_map(|key| key.as_quat().to_array())
                .collect(),
        }
    });
    let channels: Vec<Channel> = channels.collect();
    model.clips.resize(1, Clip { name: "move".into(), ..Clip::default() });
    model.clips[0].channels.extend(channels);
    model
}

/// A model of `bones` and `mesh_names` that has the clip `move`.
pub fn create_animated_model(bones: &[Bone], mesh_names: &[&str]) -> Model {
    animate_skin(create_model(bones, mesh_names), 0, 1.0)
}

/// A wardrobe of `0.glb`, `1.glb` and so on. The first has the skeleton.
pub fn build_wardrobe(
    models: impl IntoIterator<Item = Model>,
    manifest_json: &str,
) -> Arc<Wardrobe> {
    let mut builder = Wardrobe::builder().manifest(Manifest::from_json(manifest_json).unwrap());
    for (index, model) in models.into_iter().enumerate() {
        builder = builder.parts(&format!("{index}.glb"), model);
    }
    builder.build().unwrap()
}

pub fn pose_model(model: Model) -> Model {
    let mut model_player = ModelPlayer::new(model);
    model_player.player_mut().play("move").unwrap();
    model_player.player_mut().seek(SAMPLE_TIME_SECONDS);
    model_player.freeze()
}

/// Asserts that `avatar` moves as `expected` does: live, exported and merged.
#[track_caller]
pub fn assert_moves_like(avatar: &Avatar, expected: &Model) {
    let (mut avatar, expected) = (avatar.clone(), pose_model(expected.clone()));
    avatar.player_mut().play("move").unwrap();
    avatar.player_mut().seek(SAMPLE_TIME_SECONDS);
    assert_same_shape(&avatar.freeze(), &expected);
    assert_same_shape(&pose_model(avatar.to_model()), &expected);
    assert_same_shape(&pose_model(merge(&avatar.to_model()).unwrap()), &expected);
}

pub fn list_worn_meshes(avatar: &Avatar) -> Vec<String> {
    avatar.bound_meshes().map(|(_, mesh)| mesh.name.clone()).collect()
}
