//! Animation stacks, sampled into clips with linear interpolation.

use std::collections::BTreeMap;

use foldhash::HashMap;
use glam::DVec4;

use super::curve_targets::{
    IndirectTargets, ROTATION_PROPERTIES, Target, describe_omitted_property, get_curves,
    is_transform_property,
};
use super::keyframes::{Dependency, SampleTimes, Timeline, is_varying, select_keyframes};
use super::layers::{LayerStack, select_layers};
use super::meshes::MorphedMesh;
use super::morphs::BlendShapes;
use super::omissions::report_omission;
use super::transforms::{evaluate_transform, find_scale_helpers};
use super::{Reader, find_bool};
use crate::model::{Channel, Clip, Interpolation, Property};
use crate::{Result, WarningKind};

/// The size in bytes of one key of each of a node's three transform channels.
const TRANSFORM_SAMPLE_SIZE: usize = 13 * size_of::<f32>();
/// The budget, in bytes, for one visit by ufbx to a property in a layer.
const VISIT_COST: usize = 4;
/// The budget, in bytes, for a property that [`LayerStack`] blends itself.
const OVERRIDE_COST: usize = 64;

/// One animation stack, ready for sampling.
struct Take<'a> {
    /// The active layers.
    layer_stack: LayerStack<'a>,
    timeline: Timeline,
    /// The animated properties that affect each target.
    properties_by_target: BTreeMap<Target, Vec<&'a ufbx::AnimProp>>,
    /// The animated weights of layers, which affect all targets.
    layer_weight_properties: Vec<&'a ufbx::AnimProp>,
}

impl<'a> Reader<'a> {
    pub(super) fn read_clips(&mut self, morphed_meshes: &[MorphedMesh<'a>]) -> Result<()> {
        let scene = self.scene;
        if scene.anim_stacks.is_empty() {
            return Ok(());
        }
        let indirect_targets = IndirectTargets::new(scene, morphed_meshes, &mut self.budget)?;
        for anim_stack in &scene.anim_stacks {
            let active_layers = select_layers(anim_stack);
            let subject = "muted animation layers";
            report_omission(
                subject,
                anim_stack.layers.len() - active_layers.len(),
                &mut self.model.warnings,
            );
            let layer_stack = LayerStack::new(scene, active_layers, &mut self.budget)?;
            let take = self.create_take(anim_stack, layer_stack, &indirect_targets)?;

            let mut channels = Vec::new();
            for &target in take.properties_by_target.keys() {
                let evaluation_cost = VISIT_COST
                    * take.layer_stack.layers.len()
                    * (1 + indirect_targets.get_visit_count(target));
                match target {
                    Target::Transform(node_id) => {
                        channels.extend(self.sample_transform(
                            &take,
                            target,
                            &scene.nodes[node_id],
                            evaluation_cost,
                        )?);
                    }
                    Target::MorphWeights(mesh_index) => {
                        channels.push(self.sample_weights(
                            &take,
                            target,
                            &morphed_meshes[mesh_index],
                            evaluation_cost,
                        )?);
                    }
                }
            }
            if !channels.is_empty() {
                let name = self.decode_name(&anim_stack.element)?;
                let metadata = self.read_user_properties(&anim_stack.element.props)?;
                self.model.clips.push(Clip { name, channels, metadata });
            }
        }
        shorten_clip_names(&mut self.model.clips);
        Ok(())
    }

    fn create_take(
        &mut self,
        anim_stack: &ufbx::AnimStack,
        layer_stack: LayerStack<'a>,
        indirect_targets: &IndirectTargets<'a>,
    ) -> Result<Take<'a>> {
        let mut properties_by_target: BTreeMap<Target, Vec<_>> = BTreeMap::new();
        let mut layer_weight_properties = Vec::new();
        let mut key_time_range = [0.0, f64::NEG_INFINITY];
        for property in layer_stack.layers.iter().flat_map(|&layer| &layer.anim_props) {
            let (element, targets) = (&*property.element, indirect_targets.get_targets(property));
            self.budget.consume(1 + targets.len(), 16)?;
            for (_, curve) in get_curves(property).filter(|(_, curve)| !curve.keyframes.is_empty())
            {
                key_time_range =
                    [key_time_range[0].min(curve.min_time), key_time_range[1].max(curve.max_time)];
            }
            let mut is_used = !targets.is_empty() || indirect_targets.is_shape_property(property);
            targets
                .iter()
                .for_each(|&target| properties_by_target.entry(target).or_default().push(property));
            let property_name = property.prop_name.as_bytes();
            if element.type_ == ufbx::ElementType::Node {
                // A node with any curve gets channels, so that the take always produces a clip.
                let node_properties = properties_by_target
                    .entry(Target::Transform(element.typed_id as usize))
                    .or_default();
                node_properties.extend(is_transform_property(property_name).then_some(property));
                is_used |= is_transform_property(property_name);
            } else if element.type_ == ufbx::ElementType::AnimLayer && property_name == b"Weight" {
                layer_weight_properties.push(property);
                is_used = true;
            }
            if !is_used {
                let key_count: usize =
                    get_curves(property).map(|(_, curve)| curve.keyframes.len()).sum();
                self.budget.consume(key_count + element.props.props.len(), 1)?;
                if let Some(subject) = describe_omitted_property(self.scene, property) {
                    report_omission(&subject, 1, &mut self.model.warnings);
                }
            }
        }
        let timeline = compute_timeline(self.scene, anim_stack, key_time_range);
        Ok(Take { layer_stack, timeline, properties_by_target, layer_weight_properties })
    }

    /// `is_linear` is whether the channels of `target` are linear in its curves other than angles.
    fn collect_sample_times(
        &mut self,
        take: &Take,
        target: Target,
        is_linear: bool,
    ) -> Result<Vec<f64>> {
        self.budget.consume(take.layer_weight_properties.len(), 1)?;
        let is_linear = is_linear && take.layer_stack.layers.len() == 1;
        let mut sample_times = SampleTimes::new(take.timeline, &mut self.budget);
        for property in
            take.properties_by_target[&target].iter().chain(&take.layer_weight_properties)
        {
            let dependency = match ROTATION_PROPERTIES.contains(&property.prop_name.as_bytes()) {
                true => Dependency::Angle,
                false if is_linear => Dependency::Linear,
                false => Dependency::Nonlinear,
            };
            for (_, curve) in get_curves(property) {
                sample_times.add_curve(curve, dependency)?;
            }
        }
        Ok(sample_times.into_sorted())
    }

    /// `evaluation_cost` is the budget for the evaluation of one sample.
    fn sample_transform(
        &mut self,
        take: &Take,
        target: Target,
        node: &ufbx::Node,
        evaluation_cost: usize,
    ) -> Result<Vec<Channel>> {
        let Some(node_index) = self.get_node_index(node) else { return Ok(Vec::new()) };
        let properties = &take.properties_by_target[&target];
        let is_node_property =
            |property: &&ufbx::AnimProp| property.element.element_id == node.element.element_id;
        let times =
            self.collect_sample_times(take, target, properties.iter().all(is_node_property))?;
        if find_bool(&node.element, "QuaternionInterpolate") == Some(true)
            && properties
                .iter()
                .any(|property| has_sparse_compound_rotation(property, take.timeline))
        {
            let message =
                "quaternion interpolation of rotations was replaced by that of Euler angles";
            self.model.warnings.add(WarningKind::Approximated, message);
        }
        let evaluated_nodes =
            find_scale_helpers(node).chain(node.scale_helper.as_deref()).chain([node]);
        let override_count: usize =
            evaluated_nodes.map(|node| take.layer_stack.count_overrides(node)).sum();
        let evaluation_cost =
            evaluation_cost + OVERRIDE_COST * override_count * take.layer_stack.layers.len();
        let sample_cost =
            TRANSFORM_SAMPLE_SIZE + evaluation_cost + node.element.props.props.len() / 4;
        self.budget.consume(times.len(), sample_cost)?;
        self.budget.consume(3, size_of::<Channel>())?;

        let [mut translations, mut scales, mut rotations] =
            [3, 3, 4].map(|component_count| Vec::with_capacity(component_count * times.len()));
        let mut previous_rotation = DVec4::ZERO;
        for &time in &times {
            self.budget.cancel.check()?;
            let transform = evaluate_transform(&take.layer_stack, node, time)?;
            // A quaternion and its negation are the same rotation; select the shortest arc.
            let rotation = DVec4::from(transform.rotation);
            previous_rotation =
                if rotation.dot(previous_rotation) < 0.0 { -rotation } else { rotation };
            translations.extend(transform.translation.map(|value| value as f32));
            scales.extend(transform.scale.map(|value| value as f32));
            rotations.extend(previous_rotation.as_vec4().to_array());
        }
        Ok(vec![
            create_channel(node_index, Property::Translation, take.timeline, &times, &translations),
            create_channel(node_index, Property::Scale, take.timeline, &times, &scales),
            create_channel(node_index, Property::Rotation, take.timeline, &times, &rotations),
        ])
    }

    /// FBX has a curve for each blend channel, and a model has one for all morphs of a node.
    fn sample_weights(
        &mut self,
        take: &Take,
        target: Target,
        mesh: &MorphedMesh,
        evaluation_cost: usize,
    ) -> Result<Channel> {
        let shapes = BlendShapes::from_mesh(mesh.source_mesh, &mut self.budget)?;
        let times = self.collect_sample_times(take, target, !shapes.has_in_betweens())?;
        let sample_cost =
            shapes.morph_count.saturating_mul(size_of::<f32>()).saturating_add(evaluation_cost);
        self.budget.consume(times.len(), sample_cost)?;
        let mut weights = Vec::with_capacity(times.len() * shapes.morph_count);
        for &time in &times {
            self.budget.cancel.check()?;
            let evaluate_weight = |channel: &_| {
                ufbx::evaluate_blend_weight(&take.layer_stack.animation, channel, time)
            };
            shapes.append_weights(evaluate_weight, &mut weights);
        }
        Ok(create_channel(mesh.node_index, Property::MorphWeights, take.timeline, &times, &weights))
    }
}

/// `key_time_range` spans time 0 and all keys. It applies if `stack` states no interval.
fn compute_timeline(
    scene: &ufbx::Scene,
    stack: &ufbx::AnimStack,
    key_time_range: [f64; 2],
) -> Timeline {
    // Exporters omit a `LocalStart` of 0, and without a template ufbx then ignores `LocalStop`.
    let stop_ticks =
        ufbx::find_prop(&stack.element.props, "LocalStop").map_or(0, |property| property.value_int);
    let stop_time = stop_ticks as f64 / scene.metadata.ktime_second as f64;
    let [begin_time, end_time] = match (stack.time_begin, stack.time_end) {
        (begin_time, end_time) if end_time > begin_time => [begin_time, end_time],
        (begin_time, _) if stop_time > begin_time => [begin_time, stop_time],
        (begin_time, _) if begin_time != 0.0 => [begin_time, key_time_range[1]],
        _ => key_time_range,
    };
    let frame_rate = Some(scene.settings.frames_per_second);
    let frame_rate = frame_rate.filter(|rate| (1.0..=1000.0).contains(rate)).unwrap_or(30.0);
    Timeline { begin_time, end_time: end_time.max(begin_time), frame_rate }
}

/// Whether `property` rotates about several axes between keys that are frames apart. Otherwise
/// quaternion and Euler interpolation agree at each frame.
fn has_sparse_compound_rotation(property: &ufbx::AnimProp, timeline: Timeline) -> bool {
    let is_sparse = |key_pair: &[ufbx::Keyframe]| {
        is_varying(&key_pair[0], &key_pair[1])
            && (key_pair[1].time - key_pair[0].time) * timeline.frame_rate > 1.5
    };
    property.prop_name.as_bytes() == b"Lcl Rotation"
        && get_curves(property)
            .filter(|(_, curve)| curve.keyframes.windows(2).any(is_sparse))
            .count()
            > 1
}

fn create_channel(
    node: usize,
    property: Property,
    timeline: Timeline,
    times: &[f64],
    values: &[f32],
) -> Channel {
    let (keyframe_indices, component_count) =
        (select_keyframes(times, values), values.len() / times.len());
    let mut selected_values = Vec::with_capacity(keyframe_indices.len() * component_count);
    for &index in &keyframe_indices {
        selected_values.extend_from_slice(&values[index * component_count..][..component_count]);
    }
    Channel {
        node,
        property,
        interpolation: Interpolation::Linear,
        times: keyframe_indices.iter().map(|&index| timeline.to_clip_time(times[index])).collect(),
        values: selected_values.into(),
    }
}

/// Blender names the action `Walk` of the object `Rig` `Rig|Walk`. The object's name is kept only
/// where it distinguishes two clips.
fn shorten_clip_names(clips: &mut [Clip]) {
    let get_action_name = |clip: &Clip| clip.name.rsplit('|').next().unwrap_or_default().to_owned();
    let mut clip_counts: HashMap<String, usize> = HashMap::default();
    for clip in &*clips {
        *clip_counts.entry(get_action_name(clip)).or_default() += 1;
    }
    for clip in clips {
        let action_name = get_action_name(clip);
        if clip_counts[&action_name] == 1 && !action_name.is_empty() {
            clip.name = action_name;
        }
    }
}
