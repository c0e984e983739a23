//! One file of a wardrobe.

use std::cmp::Reverse;
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;

use crate::Model;
use crate::animation::Skeleton;
use crate::animation::bind::{AnimatedGrafts, Fit};
use crate::error::DressError;
use crate::files::get_file_stem;
use crate::model::{Node, Property, Skin};

/// A model, with its rig separated from its mesh nodes.
#[derive(Debug)]
pub struct Source {
    pub name: String,
    pub model: Model,
    pub has_parts: bool,
    /// The offset from the model's material indices to the wardrobe's.
    pub material_offset: usize,
    /// The bone index of each node. A mesh node is a bone only if it is animated, a parent or a joint.
    pub bone_by_node: Vec<Option<usize>>,
    pub bones: Vec<Node>,
    /// The model's skins, with bone indices in place of node indices.
    pub skins: Vec<Skin>,
    /// The bones of this file that were added to the wardrobe's skeleton.
    pub grafts: AnimatedGrafts,
    /// The nodes with each lower-case label, in ascending order.
    nodes_by_label: HashMap<String, Vec<usize>>,
    /// One fit for the bind pose of each skin, then one for rigid meshes and clips.
    fits: Vec<OnceLock<Result<Fit, DressError>>>,
}

impl Source {
    pub fn new(name: String, model: Model, has_parts: bool, material_offset: usize) -> Self {
        let mut is_bone: Vec<bool> = model.nodes.iter().map(|node| node.mesh.is_none()).collect();
        let channels = model.clips.iter().flat_map(|clip| &clip.channels);
        let animated_nodes = channels
            .filter(|channel| channel.property != Property::MorphWeights)
            .map(|channel| channel.node);
        let parent_nodes = model.nodes.iter().filter_map(|node| node.parent);
        let joints = model.skins.iter().flat_map(|skin| skin.joints.iter().copied());
        animated_nodes.chain(parent_nodes).chain(joints).for_each(|node| is_bone[node] = true);

        let (mut bone_by_node, mut bones) = (Vec::<Option<usize>>::new(), Vec::new());
        for (node, is_bone) in model.nodes.iter().zip(is_bone) {
            bone_by_node.push(is_bone.then(|| {
                let parent = node.parent.and_then(|parent| bone_by_node[parent]);
                bones.push(Node { parent, ..node.clone() });
                bones.len() - 1
            }));
        }
        let skins = Vec::from_iter(model.skins.iter().map(|skin| Skin {
            joints: skin.joints.iter().filter_map(|&joint| bone_by_node[joint]).collect(),
            ..skin.clone()
        }));
        let fits = (0..=skins.len()).map(|_| OnceLock::new()).collect();
        let mut source = Self {
            name,
            model,
            has_parts,
            material_offset,
            bone_by_node,
            bones,
            skins,
            grafts: AnimatedGrafts::default(),
            nodes_by_label: HashMap::default(),
            fits,
        };
        for node in (0..source.model.nodes.len()).filter(|&node| !source.model.nodes[node].is_piece)
        {
            let label = source.get_label(node).to_lowercase();
            source.nodes_by_label.entry(label).or_default().push(node);
        }
        source
    }

    pub fn get_stem(&self) -> &str {
        get_file_stem(&self.name)
    }

    /// The first that is not blank of the node's name, its mesh's name and the file's stem.
    pub fn get_label(&self, node: usize) -> &str {
        let node = &self.model.nodes[self.model.part_of(node)];
        let mesh_name = node.mesh.map_or("", |mesh| &self.model.meshes[mesh].name);
        let mut names = [&node.name, mesh_name].into_iter().map(str::trim);
        names.find(|name| !name.is_empty()).unwrap_or(self.get_stem())
    }

    /// The label, with a suffix such as `#2` for the second of several nodes that share it.
    pub fn format_unique_label(&self, node: usize) -> String {
        let (label, node) = (self.get_label(node), self.model.part_of(node));
        match self.nodes_by_label.get(&label.to_lowercase()).filter(|nodes| nodes.len() > 1) {
            Some(nodes) => {
                format!("{label}#{}", nodes.partition_point(|&labeled_node| labeled_node <= node))
            }
            None => label.to_owned(),
        }
    }

    /// The mesh nodes with this label or [unique label](Self::format_unique_label). If only nodes
    /// without a mesh have it, the result is their descendant mesh nodes.
    pub fn find_mesh_nodes(&self, label: &str) -> Vec<usize> {
        let label = label.trim().to_lowercase();
        let find_by_unique_label = || {
            let (label, occurrence_number) = label.rsplit_once('#')?;
            let occurrence_number: usize = occurrence_number.parse().ok()?;
            self.nodes_by_label
                .get(label)?
                .get(occurrence_number.checked_sub(1)?..occurrence_number)
        };
        let matching_nodes = self.nodes_by_label.get(&label).map(Vec::as_slice);
        let matching_nodes = matching_nodes.or_else(find_by_unique_label).unwrap_or_default();
        let nodes = &self.model.nodes;
        let mesh_nodes = Vec::from_iter(
            matching_nodes.iter().copied().filter(|&node| nodes[node].mesh.is_some()),
        );
        if matching_nodes.is_empty() || !mesh_nodes.is_empty() {
            return mesh_nodes;
        }
        let mut is_in_subtree: Vec<bool> = Vec::new();
        for (index, node) in nodes.iter().enumerate() {
            let is_match = matching_nodes.binary_search(&index).is_ok();
            is_in_subtree.push(is_match || node.parent.is_some_and(|parent| is_in_subtree[parent]));
        }
        self.list_mesh_nodes().filter(|&node| is_in_subtree[node]).collect()
    }

    pub fn list_mesh_nodes(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.model.nodes.len()).filter(|&node| self.model.nodes[node].mesh.is_some())
    }

    /// The rig in the bind pose of `skin`. Without one, skins with more joints take precedence.
    pub fn build_skeleton(&self, skin: Option<usize>) -> Result<Skeleton, DressError> {
        let mut skins: Vec<&Skin> =
            skin.map_or(self.skins.iter().collect(), |skin| vec![&self.skins[skin]]);
        skins.sort_by_key(|skin| Reverse(skin.joints.len()));
        Skeleton::new(&self.bones, skins)
    }

    /// Declares that `skeleton` was built from this file, so that its meshes need no correction.
    pub fn set_identity_fit(&mut self, skeleton: &Arc<Skeleton>) {
        self.fits = vec![OnceLock::from(Ok(Fit::new(skeleton.clone(), skeleton.clone())))];
    }

    /// Discards the cached fits, after bones were added to the target skeleton.
    pub fn clear_fits(&mut self) {
        self.fits.fill(OnceLock::new());
    }

    /// The cached fit from the bind pose of `skin` to `target`.
    pub fn get_fit(&self, skin: Option<usize>, target: &Arc<Skeleton>) -> Result<&Fit, DressError> {
        let fit = &self.fits[skin.unwrap_or(usize::MAX).min(self.fits.len() - 1)];
        let fit = fit.get_or_init(|| {
            Ok(Fit::new(self.build_skeleton(skin)?.into(), target.clone())
                .with_grafts(&self.grafts))
        });
        fit.as_ref().map_err(Clone::clone)
    }
}
