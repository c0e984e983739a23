//! The skeleton. A bone's index is also its node index and its joint index.

use glam::{Affine3A, Mat4, Quat, Vec3, vec3};
use meshwright::Model;
use meshwright::model::{Node, Skin, Transform};

pub const HIPS: usize = 0;
pub const SPINE: usize = 1;
pub const CHEST: usize = 2;
pub const NECK: usize = 3;
pub const HEAD: usize = 4;
// These are left bones; see `get_opposite_bone`.
pub const UPPER_ARM: usize = 5;
pub const LOWER_ARM: usize = 6;
pub const HAND: usize = 7;
pub const UPPER_LEG: usize = 8;
pub const LOWER_LEG: usize = 9;
pub const FOOT: usize = 10;
const PAIRED_BONE_COUNT: usize = BONES.len() - UPPER_ARM;
pub const BONE_COUNT: usize = BONES.len() + PAIRED_BONE_COUNT;

/// The length of the upper leg, and of the lower leg.
pub const LEG_BONE_LENGTH: f32 = 0.35;
pub const ANKLE_HEIGHT: f32 = 0.1;
/// The angle between each arm and the torso in the bind pose.
const ARM_ABDUCTION_DEGREES: f32 = 35.0;

/// Each bone's name, parent, and translation in its parent's space.
const BONES: [(&str, Option<usize>, Vec3); 11] = [
    ("Hips", None, vec3(0.0, 0.86, 0.0)),
    ("Spine", Some(HIPS), vec3(0.0, 0.11, 0.0)),
    ("Chest", Some(SPINE), vec3(0.0, 0.14, 0.0)),
    ("Neck", Some(CHEST), vec3(0.0, 0.18, 0.0)),
    ("Head", Some(NECK), vec3(0.0, 0.07, 0.0)),
    ("UpperArm", Some(CHEST), vec3(0.177, 0.078, 0.0)),
    ("LowerArm", Some(UPPER_ARM), vec3(0.0, -0.23, 0.0)),
    ("Hand", Some(LOWER_ARM), vec3(0.0, -0.21, 0.0)),
    ("UpperLeg", Some(HIPS), vec3(0.084, -0.06, 0.0)),
    ("LowerLeg", Some(UPPER_LEG), vec3(0.0, -LEG_BONE_LENGTH, 0.0)),
    ("Foot", Some(LOWER_LEG), vec3(0.0, -LEG_BONE_LENGTH, 0.0)),
];

/// Returns the right counterpart of a left `bone`. A centre bone is returned unchanged.
pub fn get_opposite_bone(bone: usize) -> usize {
    if bone < UPPER_ARM { bone } else { bone + PAIRED_BONE_COUNT }
}

/// Reflects `rotation` across the plane X = 0.
pub fn mirror_rotation(rotation: Quat) -> Quat {
    Quat::from_xyzw(rotation.x, -rotation.y, -rotation.z, rotation.w)
}

/// Returns the translation of a left or centre `bone` in its parent's space.
pub fn get_rest_translation(bone: usize) -> Vec3 {
    BONES[bone].2
}

fn get_rest_rotation(bone: usize) -> Quat {
    Quat::from_rotation_z(if bone == UPPER_ARM { ARM_ABDUCTION_DEGREES.to_radians() } else { 0.0 })
}

/// Returns the transform from the space of a left or centre `bone` to model space, in the bind pose.
pub fn compute_bind_matrix(bone: usize) -> Affine3A {
    let local_matrix =
        Affine3A::from_rotation_translation(get_rest_rotation(bone), get_rest_translation(bone));
    BONES[bone].1.map_or(local_matrix, |parent| compute_bind_matrix(parent) * local_matrix)
}

/// Returns a model with only the bones, and the skin that all parts share.
pub fn create_model() -> Model {
    let create_node = |name: String, parent, translation: Vec3, rotation: Quat| {
        let rotation = rotation.as_dquat().normalize().into();
        let transform =
            Transform { rotation, ..Transform::from_translation(translation.as_dvec3().into()) };
        Node { name, parent, transform, ..Node::default() }
    };
    let mut nodes = vec![Node::default(); BONE_COUNT];
    let mut inverse_binds = vec![[0.0; 16]; BONE_COUNT];
    for (bone, (name, parent, translation)) in BONES.into_iter().enumerate() {
        let is_paired = get_opposite_bone(bone) != bone;
        let left_name = if is_paired { format!("{name}.L") } else { name.into() };
        nodes[bone] = create_node(left_name, parent, translation, get_rest_rotation(bone));
        inverse_binds[bone] = Mat4::from(compute_bind_matrix(bone).inverse()).to_cols_array();
        if is_paired {
            let mirror_matrix = Affine3A::from_scale(vec3(-1.0, 1.0, 1.0));
            let (translation, rotation) = (
                mirror_matrix.transform_point3(translation),
                mirror_rotation(get_rest_rotation(bone)),
            );
            nodes[get_opposite_bone(bone)] = create_node(
                format!("{name}.R"),
                parent.map(get_opposite_bone),
                translation,
                rotation,
            );
            let inverse_bind =
                (mirror_matrix * compute_bind_matrix(bone) * mirror_matrix).inverse();
            inverse_binds[get_opposite_bone(bone)] = Mat4::from(inverse_bind).to_cols_array();
        }
    }
    let joints = (0..BONE_COUNT).collect();
    let skin = Skin {
        name: "Rig".into(),
        joints,
        inverse_binds: inverse_binds.into(),
        metadata: Default::default(),
    };
    Model { nodes, skins: vec![skin], ..Model::default() }
}
