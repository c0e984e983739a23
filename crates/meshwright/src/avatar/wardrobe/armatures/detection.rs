//! Partitions the nodes of a model into armatures.

use std::cmp::Reverse;
use std::sync::Arc;

use foldhash::HashMap;

use crate::Model;
use crate::animation::Skeleton;
use crate::model::{Channel, Node, Property, Skin};

/// The nodes that drive one connected set of skins.
#[derive(Default)]
pub struct Armature {
    /// Its nodes and their ancestors, in ascending order. These are its skeleton's bones.
    pub nodes: Vec<usize>,
    skins: Vec<usize>,
    /// The clip and channel index of each transform curve of its nodes, in ascending order.
    pub channels: Vec<(usize, usize)>,
}

/// The armatures of `model`, or none if it has fewer than two.
pub fn find_armatures(model: &Model) -> Vec<Armature> {
    if model.skins.len() < 2 {
        return Vec::new();
    }
    let mut is_joint = vec![false; model.nodes.len()];
    model.skins.iter().flat_map(|skin| &skin.joints).for_each(|&joint| is_joint[joint] = true);
    // A union-find forest in which joints join their descendants and the other joints of their skins.
    let mut set_parents: Vec<usize> = (0..model.nodes.len()).collect();
    for (index, node) in model.nodes.iter().enumerate() {
        if let Some(parent) = node.parent.filter(|&parent| is_joint[parent]) {
            (is_joint[index], set_parents[index]) = (true, set_parents[parent]);
        }
    }
    let find_set = |set_parents: &mut Vec<usize>, mut node: usize| {
        while set_parents[node] != node {
            set_parents[node] = set_parents[set_parents[node]];
            node = set_parents[node];
        }
        node
    };
    for &joint_pair in model.skins.iter().flat_map(|skin| skin.joints.array_windows()) {
        let [first_set, second_set] = joint_pair.map(|joint| find_set(&mut set_parents, joint));
        set_parents[first_set.max(second_set)] = first_set.min(second_set);
    }
    let (mut armatures, mut armature_by_set) = (Vec::<Armature>::new(), HashMap::default());
    for (index, skin) in model.skins.iter().enumerate().filter(|(_, skin)| !skin.joints.is_empty())
    {
        let armature = *armature_by_set
            .entry(find_set(&mut set_parents, skin.joints[0]))
            .or_insert_with(|| {
                armatures.push(Armature::default());
                armatures.len() - 1
            });
        armatures[armature].skins.push(index);
    }
    if armatures.len() < 2 {
        return Vec::new();
    }

    // An ancestor belongs to the only armature below it, and a joint-free branch to its parent's.
    const SHARED_ANCESTOR: usize = usize::MAX;
    let mut armature_by_node: Vec<Option<usize>> = (0..set_parents.len())
        .map(|node| armature_by_set.get(&find_set(&mut set_parents, node)).copied())
        .collect();
    for (index, node) in model.nodes.iter().enumerate().rev() {
        if let (Some(parent), Some(armature_index)) = (node.parent, armature_by_node[index]) {
            let is_shared = armature_by_node[parent]
                .is_some_and(|parent_armature| parent_armature != armature_index);
            armature_by_node[parent] =
                Some(if is_shared { SHARED_ANCESTOR } else { armature_index });
        }
    }
    for (index, node) in model.nodes.iter().enumerate() {
        let parent_armature = node.parent.and_then(|parent| armature_by_node[parent]);
        armature_by_node[index] =
            armature_by_node[index].or(parent_armature.filter(|_| node.mesh.is_none()));
        let Some(armature) =
            armature_by_node[index].and_then(|armature_index| armatures.get_mut(armature_index))
        else {
            continue;
        };
        armature.nodes.push(index);
        if parent_armature != armature_by_node[index] {
            armature
                .nodes
                .extend(std::iter::successors(node.parent, |&node| model.nodes[node].parent));
        }
    }
    for (clip_index, clip) in model.clips.iter().enumerate() {
        for (index, channel) in clip.channels.iter().enumerate() {
            let armature_index = armature_by_node[channel.node]
                .filter(|_| channel.property != Property::MorphWeights);
            if let Some(armature) =
                armature_index.and_then(|armature_index| armatures.get_mut(armature_index))
            {
                armature.channels.push((clip_index, index));
            }
        }
    }
    for armature in &mut armatures {
        armature.nodes.sort_unstable();
        armature.nodes.dedup();
    }
    armatures
}

impl Armature {
    pub fn find_bone(&self, node: usize) -> Option<usize> {
        self.nodes.binary_search(&node).ok()
    }

    pub fn list_channels<'a>(
        &self,
        model: &'a Model,
    ) -> impl Iterator<Item = (usize, &'a Channel)> {
        self.channels.iter().map(|&(clip, index)| (clip, &model.clips[clip].channels[index]))
    }

    /// The curves of `clip`, on bones instead of nodes.
    pub fn collect_curves(&self, model: &Model, clip: usize) -> Vec<Channel> {
        let start_index = self.channels.partition_point(|&(channel_clip, _)| channel_clip < clip);
        let channel_indices = self.channels[start_index..]
            .iter()
            .take_while(|&&(channel_clip, _)| channel_clip == clip);
        let channels = channel_indices.map(|&(_, index)| &model.clips[clip].channels[index]);
        channels
            .filter_map(|channel| {
                Some(Channel { node: self.find_bone(channel.node)?, ..channel.clone() })
            })
            .collect()
    }

    pub fn build_skeleton(&self, model: &Model) -> Option<Arc<Skeleton>> {
        let bones = self.nodes.iter().map(|&node| &model.nodes[node]).map(|node| Node {
            parent: node.parent.and_then(|parent| self.find_bone(parent)),
            ..node.clone()
        });
        let skins = self.skins.iter().map(|&skin| &model.skins[skin]).map(|skin| Skin {
            joints: skin.joints.iter().filter_map(|&joint| self.find_bone(joint)).collect(),
            ..skin.clone()
        });
        let mut skins: Vec<Skin> = skins.collect();
        skins.sort_by_key(|skin| Reverse(skin.joints.len()));
        Skeleton::new(&Vec::from_iter(bones), &skins).ok().map(Arc::new)
    }
}
