//! Renumbering the nodes of a model.

use super::{Model, Node};

/// The new index of each element after removing those for which `is_kept` yields `false`.
pub(crate) fn build_index_remap(is_kept: impl Iterator<Item = bool>) -> Vec<Option<usize>> {
    let mut new_indices = 0..;
    is_kept.map(|is_kept| if is_kept { new_indices.next() } else { None }).collect()
}

impl Model {
    /// Moves node `i` to `new_indices[i]`, and updates every parent, joint and channel target.
    ///
    /// A node that maps to `None` is removed with its channels, and its children become roots.
    /// A new index that no node maps to gets a default node. The caller keeps parents first.
    ///
    /// # Panics
    /// If `new_indices` is shorter than `nodes`, or a skin has a removed node as a joint.
    pub(crate) fn remap_nodes(&mut self, new_indices: &[Option<usize>]) {
        let node_count = new_indices.iter().flatten().max().map_or(0, |max_index| max_index + 1);
        let old_nodes = std::mem::replace(&mut self.nodes, vec![Node::default(); node_count]);
        for (old_index, node) in old_nodes.into_iter().enumerate() {
            if let Some(new_index) = new_indices[old_index] {
                let parent = node.parent.and_then(|parent| new_indices[parent]);
                self.nodes[new_index] = Node { parent, ..node };
            }
        }
        for joint in self.skins.iter_mut().flat_map(|skin| &mut skin.joints) {
            *joint = new_indices[*joint].expect("joints are removed from skins before their nodes");
        }
        for clip in &mut self.clips {
            clip.channels.retain_mut(|channel| {
                new_indices[channel.node].inspect(|&node| channel.node = node).is_some()
            });
        }
    }

    /// Inserts `root` at index 0, as the parent of each former root for which `is_child` holds.
    pub(crate) fn insert_root(&mut self, root: Node, is_child: impl Fn(&Node) -> bool) {
        self.remap_nodes(&Vec::from_iter((1..=self.nodes.len()).map(Some)));
        for node in self.nodes.iter_mut().filter(|node| node.parent.is_none() && is_child(node)) {
            node.parent = Some(0);
        }
        self.nodes.splice(..self.nodes.len().min(1), [root]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Channel, Clip, Interpolation, Property, Skin};

    /// A chain `a`, `b`, `c`, with a channel on each node and `c` as a joint.
    fn create_chain() -> Model {
        let nodes = ["a", "b", "c"].into_iter().zip([None, Some(0), Some(1)]);
        let channels = (0..3).map(|node| Channel {
            node,
            property: Property::Scale,
            interpolation: Interpolation::Step,
            times: vec![0.0].into(),
            values: vec![1.0; 3].into(),
        });
        Model {
            nodes: nodes
                .map(|(name, parent)| Node { name: name.into(), parent, ..Node::default() })
                .collect(),
            skins: vec![Skin { joints: vec![2], ..Skin::default() }],
            clips: vec![Clip { channels: channels.collect(), ..Clip::default() }],
            ..Model::default()
        }
    }

    fn list_hierarchy(model: &Model) -> Vec<(&str, Option<usize>)> {
        model.nodes.iter().map(|node| (node.name.as_str(), node.parent)).collect()
    }

    fn list_channel_targets(model: &Model) -> Vec<usize> {
        model.clips[0].channels.iter().map(|channel| channel.node).collect()
    }

    #[test]
    fn removing_a_node_drops_its_channels_and_renumbers_references() {
        let mut model = create_chain();
        model.remap_nodes(&[None, Some(0), Some(1)]);
        assert_eq!(list_hierarchy(&model), [("b", None), ("c", Some(0))]);
        assert_eq!(model.skins[0].joints, [1]);
        assert_eq!(list_channel_targets(&model), [0, 1]);
    }

    #[test]
    fn inserting_a_root_shifts_all_references() {
        let mut model = create_chain();
        model.insert_root(Node { name: "root".into(), ..Node::default() }, |_| true);
        let expected = [("root", None), ("a", Some(0)), ("b", Some(1)), ("c", Some(2))];
        assert_eq!(list_hierarchy(&model), expected);
        assert_eq!(model.skins[0].joints, [3]);
        assert_eq!(list_channel_targets(&model), [1, 2, 3]);
    }
}
