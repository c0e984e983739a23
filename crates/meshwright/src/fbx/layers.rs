//! The evaluation of a node's transform over the layers of a take.
//!
//! `ufbxi_evaluate_props` reads past a node's last curve in a layer. If the next element's first
//! curve is of a property that another layer or take animates on this node, it applies that curve.
//! This module blends such properties itself, and passes them to ufbx as overrides.

use foldhash::HashMap;
use glam::{DQuat, DVec3};

use super::curve_targets::is_transform_property;
use super::parse::convert_error;
use super::{Budget, find_bool, to_dvec3};
use crate::Result;

/// `IGNORE_SCALE_HELPER | IGNORE_COMPONENTWISE_SCALE`. `ufbx::TransformFlags` hides its bits.
const TRANSFORM_FLAGS: u32 = 0x1 | 0x2;

pub struct LayerStack<'a> {
    scene: &'a ufbx::Scene,
    pub layers: Vec<&'a ufbx::AnimLayer>,
    pub animation: ufbx::AnimRoot,
    /// By the `element_id` of a node, the properties that ufbx would misread.
    misread_properties: HashMap<u32, Vec<&'a str>>,
}

impl<'a> LayerStack<'a> {
    /// With no `layers`, it evaluates to the saved transforms.
    pub fn new(
        scene: &'a ufbx::Scene,
        layers: Vec<&'a ufbx::AnimLayer>,
        budget: &mut Budget,
    ) -> Result<Self> {
        let mut misread_properties: HashMap<u32, Vec<&str>> = HashMap::default();
        for layer in &layers {
            budget.consume(1 + layer.anim_props.len(), 8)?;
            // ufbx sorts the properties by element and then by name.
            for (previous_property, next_property) in
                layer.anim_props.iter().zip(layer.anim_props.iter().skip(1))
            {
                let (element, name) =
                    (&*previous_property.element, next_property.prop_name.as_bytes());
                if element.element_id != next_property.element.element_id
                    && previous_property.prop_name.as_bytes() < name
                    && is_transform_property(name)
                    && let Ok(name) = str::from_utf8(name)
                    && ufbx::find_prop(&element.props, name)
                        .is_some_and(|property| property.flags.has_any(ufbx::PropFlags::ANIMATED))
                {
                    let property_names = misread_properties.entry(element.element_id).or_default();
                    property_names.extend((!property_names.contains(&name)).then_some(name));
                }
            }
        }
        let animation = create_animation(scene, &layers, Vec::new())?;
        Ok(Self { scene, layers, animation, misread_properties })
    }

    /// The number of `node`'s properties that are blended here, which takes longer.
    pub fn count_overrides(&self, node: &ufbx::Node) -> usize {
        self.misread_properties.get(&node.element.element_id).map_or(0, Vec::len)
    }

    /// The transform of `node` at `time` in seconds, without the scale of any scale helper.
    pub fn evaluate_transform(&self, node: &ufbx::Node, time: f64) -> Result<ufbx::Transform> {
        let element_id = node.element.element_id;
        let Some(property_names) = self.misread_properties.get(&element_id) else {
            return Ok(ufbx::evaluate_transform_flags(
                &self.animation,
                node,
                time,
                TRANSFORM_FLAGS,
            ));
        };
        let overrides = property_names.iter().map(|&name| {
            let [x, y, z] = self.blend_property(node, name, time).to_array();
            let value = ufbx::Vec4 { x, y, z, w: 0.0 };
            ufbx::PropOverrideDesc {
                element_id,
                prop_name: name.into(),
                value,
                ..Default::default()
            }
        });
        let animation = create_animation(self.scene, &self.layers, overrides.collect())?;
        Ok(ufbx::evaluate_transform_flags(&animation, node, time, TRANSFORM_FLAGS))
    }

    /// The value of the vector property `name` of `node` at `time`.
    pub fn blend_property(&self, node: &ufbx::Node, name: &str, time: f64) -> DVec3 {
        let evaluate_property = |layer, element, name| {
            let property = ufbx::find_anim_prop(layer, element, name)?;
            Some(to_dvec3(ufbx::evaluate_anim_value_vec3(&property.anim_value, time)))
        };
        let to_quaternion = |DVec3 { x, y, z }| {
            let angles = ufbx::Vec3 { x, y, z };
            let ufbx::Quat { x, y, z, w } = ufbx::euler_to_quat(angles, node.rotation_order);
            DQuat::from_xyzw(x, y, z, w)
        };
        let saved_value =
            ufbx::find_prop(&node.element.props, name).map(|property| property.value_vec4);
        let mut blended_value =
            saved_value.map_or(DVec3::ZERO, |value| DVec3::new(value.x, value.y, value.z));
        for (layer_index, &layer) in self.layers.iter().enumerate() {
            let Some(value) = evaluate_property(layer, &node.element, name) else { continue };
            let weight_percent = evaluate_property(layer, &layer.element, "Weight");
            let weight = weight_percent
                .map_or(layer.weight, |weight_percent| (weight_percent.x / 100.0).clamp(0.0, 1.0));
            let base_weight = if layer.additive { 1.0 } else { 1.0 - weight };
            blended_value = if layer_index == 0 || !layer.blended {
                value
            } else if layer.compose_scale && name == "Lcl Scaling" {
                let compute_signed_power =
                    |scale: DVec3, power| scale.abs().powf(power).copysign(scale);
                compute_signed_power(blended_value, base_weight)
                    * compute_signed_power(value, weight)
            } else if layer.compose_rotation && name == "Lcl Rotation" {
                let [base_rotation, rotation] = [blended_value, value].map(to_quaternion);
                let [x, y, z, w] = match layer.additive {
                    true => (base_rotation * DQuat::IDENTITY.slerp(rotation, weight)).to_array(),
                    false => base_rotation.slerp(rotation, weight).to_array(),
                };
                to_dvec3(ufbx::quat_to_euler(ufbx::Quat { x, y, z, w }, node.rotation_order))
            } else {
                blended_value * base_weight + value * weight
            };
        }
        blended_value
    }
}

fn create_animation(
    scene: &ufbx::Scene,
    layers: &[&ufbx::AnimLayer],
    overrides: Vec<ufbx::PropOverrideDesc>,
) -> Result<ufbx::AnimRoot> {
    let layer_ids: Vec<u32> = layers.iter().map(|layer| layer.element.typed_id).collect();
    let options = ufbx::AnimOpts {
        layer_ids: layer_ids.into(),
        prop_overrides: overrides.into(),
        ..Default::default()
    };
    ufbx::create_anim(scene, options).map_err(|error| convert_error(&error))
}

/// The layers of `stack` that are not muted. If any is solo, only those and the base layer are
/// active.
pub fn select_layers(stack: &ufbx::AnimStack) -> Vec<&ufbx::AnimLayer> {
    let is_flag_set =
        |layer: &ufbx::AnimLayer, flag_name| find_bool(&layer.element, flag_name) == Some(true);
    let has_solo = stack.layers.iter().any(|layer| is_flag_set(layer, "Solo"));
    let active_layers = (&stack.layers).into_iter().enumerate().filter(|&(index, layer)| {
        !is_flag_set(layer, "Mute") && (!has_solo || index == 0 || is_flag_set(layer, "Solo"))
    });
    active_layers.map(|(_, layer)| layer).collect()
}
