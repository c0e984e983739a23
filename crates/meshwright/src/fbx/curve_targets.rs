//! Which channels of the model each animated property affects, and warnings for the others.

use foldhash::{HashMap, HashSet};
use ufbx::{ElementType, PropFlags};

use super::Budget;
use super::keyframes::is_varying;
use super::meshes::MorphedMesh;
use super::morphs::BlendShapes;
use super::nodes::get_local_visibility;
use super::properties::is_user_defined;
use super::transforms::find_scale_helpers;
use crate::Result;
use crate::text::format_excerpt;

pub const ROTATION_PROPERTIES: [&[u8]; 3] = [b"Lcl Rotation", b"PreRotation", b"PostRotation"];
const OTHER_TRANSFORM_PROPERTIES: [&[u8]; 7] = [
    b"Lcl Translation",
    b"Lcl Scaling",
    b"RotationOffset",
    b"RotationPivot",
    b"RotationOrder",
    b"ScalingOffset",
    b"ScalingPivot",
];

/// ufbx follows at most this many connections from a property.
const MAX_CONNECTION_DEPTH: usize = 1000;

/// The channels of one node that are sampled together.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Target {
    /// The `typed_id` of a node.
    Transform(usize),
    /// An index into the list of [`MorphedMesh`].
    MorphWeights(usize),
}

/// The targets of properties other than a node's own transform properties.
#[derive(Default)]
pub struct IndirectTargets<'a> {
    /// By `element_id` and property name.
    targets_by_property: HashMap<(u32, &'a [u8]), Vec<Target>>,
    /// For each target, the number of property visits that ufbx makes to evaluate one sample.
    visit_counts: HashMap<Target, usize>,
    /// The `element_id` of a mesh and the name of one of its blend channels.
    shape_properties: HashSet<(u32, &'a [u8])>,
}

impl<'a> IndirectTargets<'a> {
    pub fn new(
        scene: &'a ufbx::Scene,
        morphed_meshes: &[MorphedMesh<'a>],
        budget: &mut Budget,
    ) -> Result<Self> {
        let mut indirect_targets = Self::default();
        for node in &scene.nodes {
            let target = Target::Transform(node.element.typed_id as usize);
            // A node's own scale helper translates the node if it has a scaling pivot.
            for scale_helper in find_scale_helpers(node).chain(node.scale_helper.as_deref()) {
                indirect_targets.insert_connection_chain(
                    &scale_helper.element,
                    b"Lcl Scaling",
                    target,
                    budget,
                )?;
            }
            for property in &node.element.props.props {
                let name = property.name.as_bytes();
                if property.flags.has_any(PropFlags::CONNECTED) && is_transform_property(name) {
                    indirect_targets.insert_connection_chain(
                        &node.element,
                        name,
                        target,
                        budget,
                    )?;
                }
            }
        }
        for (mesh_index, mesh) in morphed_meshes.iter().enumerate() {
            for channel in BlendShapes::from_mesh(mesh.source_mesh, budget)?.channels {
                let target = Target::MorphWeights(mesh_index);
                indirect_targets.insert_connection_chain(
                    &channel.source_channel.element,
                    b"DeformPercent",
                    target,
                    budget,
                )?;
                indirect_targets
                    .shape_properties
                    .insert((mesh.source_mesh.element.element_id, channel.get_name()));
            }
        }
        Ok(indirect_targets)
    }

    /// Records that `target` depends on the property `name` of `element`, and on each property that
    /// is connected to it. Up to version 7100, a blend channel's curve is on its mesh.
    fn insert_connection_chain(
        &mut self,
        mut element: &'a ufbx::Element,
        mut name: &'a [u8],
        target: Target,
        budget: &mut Budget,
    ) -> Result<()> {
        for _ in 0..MAX_CONNECTION_DEPTH {
            budget.consume(1, 64 + element.connections_dst.len())?;
            let targets = self.targets_by_property.entry((element.element_id, name)).or_default();
            if targets.last() != Some(&target) {
                targets.push(target);
            }
            *self.visit_counts.entry(target).or_default() += 1 + element.props.props.len() / 32;
            let Some(connection) = element.connections_dst.iter().find(|connection| {
                !connection.src_prop.is_empty() && connection.dst_prop.as_bytes() == name
            }) else {
                break;
            };
            (element, name) = (&connection.src, connection.src_prop.as_bytes());
        }
        Ok(())
    }

    pub fn get_targets(&self, property: &'a ufbx::AnimProp) -> &[Target] {
        let key = (property.element.element_id, property.prop_name.as_bytes());
        self.targets_by_property.get(&key).map_or(&[], Vec::as_slice)
    }

    /// Whether `property` repeats a blend channel's curve on its mesh, for older importers.
    pub fn is_shape_property(&self, property: &'a ufbx::AnimProp) -> bool {
        self.shape_properties
            .contains(&(property.element.element_id, property.prop_name.as_bytes()))
    }

    pub fn get_visit_count(&self, target: Target) -> usize {
        self.visit_counts.get(&target).copied().unwrap_or(0)
    }
}

pub fn is_transform_property(name: &[u8]) -> bool {
    ROTATION_PROPERTIES.contains(&name) || OTHER_TRANSFORM_PROPERTIES.contains(&name)
}

/// The curves of `property`, each with the index of its component.
pub fn get_curves(property: &ufbx::AnimProp) -> impl Iterator<Item = (usize, &ufbx::AnimCurve)> {
    let curves = property.anim_value.curves.iter().enumerate();
    curves.filter_map(|(component, curve)| Some((component, curve.as_deref()?)))
}

/// The subject of the warning for `property`, which affects no channel. There is none if its curves
/// only repeat the saved value, as exporters write when they bake all properties.
pub fn describe_omitted_property(scene: &ufbx::Scene, property: &ufbx::AnimProp) -> Option<String> {
    let (element, name) = (&*property.element, property.prop_name.as_bytes());
    if let Some(node) = ufbx::as_node(element).filter(|_| name == b"Visibility") {
        let is_visible = get_local_visibility(node);
        let mut keys = get_curves(property).flat_map(|(_, curve)| &curve.keyframes);
        // Before version 7000, a take's channel may have only a `Default`.
        let is_hidden_by_default = scene.metadata.version < 7000
            && get_curves(property).all(|(_, curve)| curve.keyframes.is_empty())
            && property.anim_value.default_value.x == 0.0;
        let has_effect = is_visible && is_hidden_by_default
            || keys.any(|key| key.value != f64::from(is_visible));
        return has_effect.then(|| "visibility curves".into());
    }
    let saved_property =
        element.props.props.iter().find(|candidate| candidate.name.as_bytes() == name);
    let explicit_property =
        saved_property.filter(|candidate| !candidate.flags.has_any(PropFlags::SYNTHETIC));
    let has_effect = get_curves(property).any(|(component, curve)| {
        let keys = curve.keyframes.as_ref();
        let differs_from_saved =
            keys.first().zip(explicit_property).is_some_and(|(key, explicit_property)| {
                let ufbx::Vec4 { x, y, z, .. } = explicit_property.value_vec4;
                // Keys are `f32`, and the ASCII format rounds them further.
                (key.value - [x, y, z][component]).abs() > 1e-4 * key.value.abs().max(1.0)
            });
        differs_from_saved || keys.windows(2).any(|key_pair| is_varying(&key_pair[0], &key_pair[1]))
    });
    Some(match element.type_ {
        _ if !has_effect => return None,
        // These elements are omitted with their own warning.
        ElementType::Camera
        | ElementType::Light
        | ElementType::Constraint
        | ElementType::BlendChannel => return None,
        _ if saved_property.is_some_and(is_user_defined) => "curves of user properties".into(),
        ElementType::Material | ElementType::Texture => "curves of material properties".into(),
        _ => format!("curves of the property `{}`", format_excerpt(name)),
    })
}
