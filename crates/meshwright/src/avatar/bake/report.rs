//! The report of a bake.

use std::collections::BTreeSet;

use bytemuck::cast_slice;
use serde::Serialize;

use crate::Model;
use crate::model::{Buffer, Material, MorphOffsets, MorphTarget, Primitive};
use crate::operations::atlas::{Apart, AtlasSize, ImageKey};

/// The cost of an outfit before and after baking, and the materials that were not merged.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct BakeReport {
    /// The outfit as separate parts.
    pub before: Cost,
    /// The baked outfit.
    pub after: Cost,
    /// The atlases that were built, and the other textures that were downscaled.
    pub atlases: Vec<AtlasSize>,
    /// Why there is more than one draw call.
    pub apart: Vec<Apart>,
}

/// The rendering cost of a model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Cost {
    /// Primitives.
    pub draw_calls: usize,
    /// Triangles.
    pub triangles: u64,
    /// The bytes of vertices, indices, morph targets, bind matrices, curves and encoded images, as
    /// the model stores them. Shared data counts once.
    pub bytes: u64,
    /// The texels of all distinct images.
    pub texels: u64,
}

impl Cost {
    pub(super) fn measure_model(model: &Model) -> Self {
        let textures = model.materials.iter().flat_map(Material::textures);
        #[expect(
            clippy::mutable_key_type,
            reason = "lazy encoding does not change an image's order"
        )]
        let image_keys: BTreeSet<_> =
            textures.map(|texture| ImageKey(texture.image.clone())).collect();
        let image_sizes = image_keys.iter().filter_map(|image_key| image_key.0.size().ok());
        let image_byte_count: usize =
            image_keys.iter().map(|image_key| image_key.0.bytes.len()).sum();
        Self {
            draw_calls: model.primitives().count(),
            triangles: model.counts().triangles,
            bytes: (count_buffer_bytes(model) + image_byte_count) as u64,
            texels: image_sizes.map(|[width, height]| u64::from(width) * u64::from(height)).sum(),
        }
    }
}

/// The bytes of the distinct buffers of the model's drawn primitives, skins and clips.
fn count_buffer_bytes(model: &Model) -> usize {
    let mut buffers: Vec<&[u8]> = Vec::new();
    for (_, primitive) in model.primitives() {
        let Primitive { indices, positions, normals, tangents, colors, .. } = primitive;
        buffers.extend([
            indices.as_bytes(),
            positions.as_bytes(),
            normals.as_bytes(),
            tangents.as_bytes(),
            colors.as_bytes(),
        ]);
        buffers.extend(primitive.uvs.iter().map(Buffer::as_bytes));
        buffers.extend(primitive.influences.iter().flat_map(|influence_set| {
            [influence_set.joints.as_bytes(), influence_set.weights.as_bytes()]
        }));
        for MorphTarget { positions, normals, tangents } in &primitive.targets {
            for (vertex_indices, offsets) in
                [positions, normals, tangents].map(MorphOffsets::get_storage)
            {
                buffers.extend([
                    cast_slice(vertex_indices.unwrap_or_default()),
                    cast_slice::<_, u8>(offsets),
                ]);
            }
        }
    }
    buffers.extend(model.skins.iter().map(|skin| skin.inverse_binds.as_bytes()));
    // Channels far outnumber the other buffers. They share only their times, mostly consecutively.
    let mut value_byte_count = 0;
    for channel in model.clips.iter().flat_map(|clip| &clip.channels) {
        value_byte_count += channel.values.as_bytes().len();
        let time_bytes = channel.times.as_bytes();
        if !buffers.last().is_some_and(|&last_buffer| std::ptr::eq(last_buffer, time_bytes)) {
            buffers.push(time_bytes);
        }
    }
    let buffer_ranges = buffers.iter().map(|buffer| (buffer.as_ptr(), buffer.len()));
    value_byte_count
        + foldhash::HashSet::from_iter(buffer_ranges)
            .into_iter()
            .map(|(_, byte_count)| byte_count)
            .sum::<usize>()
}
