//! Detects files of parts whose clips only duplicate those of earlier files.
//!
//! Many packs export all clips with every character. Others distribute them over several files,
//! which may all use one clip name.

use foldhash::HashMap;

use super::curve_equality::are_curves_equal;
use crate::Model;
use crate::animation::curve;
use crate::model::Clip;
use crate::text::names::build_bone_key;

/// The maximum number of clips of one name that a clip is compared with, which keeps the time linear
/// in the file count. A duplicate of a later clip is added again.
const MAX_COMPARISON_COUNT: usize = 16;

/// The clips of the files that have been selected so far.
#[derive(Default)]
pub struct ClipCatalog<'a> {
    /// For each file, the bone key of each node.
    node_keys: Vec<Vec<String>>,
    /// The clips with each name, each with its index into `node_keys`.
    clips_by_name: HashMap<&'a str, Vec<(usize, &'a Clip)>>,
}

impl<'a> ClipCatalog<'a> {
    pub fn insert(&mut self, model: &'a Model) {
        for clip in &model.clips {
            self.clips_by_name.entry(&clip.name).or_default().push((self.node_keys.len(), clip));
        }
        self.node_keys.push(list_node_keys(model));
    }

    /// Inserts the clips of `model` unless all are duplicates, and returns whether it did.
    pub fn insert_if_new(&mut self, model: &'a Model) -> bool {
        let node_keys = list_node_keys(model);
        let is_duplicate = |clip: &Clip| {
            let Some(same_name_clips) = self.clips_by_name.get(&*clip.name) else { return false };
            // Exporters store the rest pose of each mesh file as a clip with a default name.
            let is_rest_pose =
                !model.meshes.is_empty() && clip.channels.iter().all(curve::is_constant);
            is_rest_pose
                || same_name_clips.iter().take(MAX_COMPARISON_COUNT).any(
                    |&(file, cataloged_clip)| {
                        is_clip_subset(clip, &node_keys, cataloged_clip, &self.node_keys[file])
                    },
                )
        };
        let is_new = !model.clips.iter().all(is_duplicate);
        if is_new {
            self.insert(model);
        }
        is_new
    }
}

fn list_node_keys(model: &Model) -> Vec<String> {
    model.nodes.iter().map(|node| build_bone_key(&node.name)).collect()
}

/// Whether `second_clip` has every animated curve of `first_clip`. Constant curves hold each file's
/// own proportions, so they are compared only if `first_clip` has no others.
fn is_clip_subset(
    first_clip: &Clip,
    first_node_keys: &[String],
    second_clip: &Clip,
    second_node_keys: &[String],
) -> bool {
    let second_channels: HashMap<_, _> = (second_clip.channels.iter())
        .map(|channel| ((&second_node_keys[channel.node], channel.property), channel))
        .collect();
    let animated_channels =
        first_clip.channels.iter().filter(|channel| !curve::is_constant(channel));
    let mut comparisons = animated_channels
        .map(|channel| {
            let second_channel =
                second_channels.get(&(&first_node_keys[channel.node], channel.property));
            second_channel.is_some_and(|second_channel| are_curves_equal(channel, second_channel))
        })
        .peekable();
    match comparisons.peek() {
        Some(_) => comparisons.all(|is_equal| is_equal),
        None => first_clip.channels == second_clip.channels,
    }
}
