//! Normalizes UVs to a single repeat of their texture.

use glam::{Affine2, Vec2};

use super::pack::PADDING;
use crate::model::{Buffer, Primitive, Texture, UvTransform, Wrap};

/// Returns the UV of each vertex on `texture`, in [0, 1], or `None` if the texture tiles.
/// `tile_size` is the tile's size in texels.
///
/// A UV island entirely inside another repeat of `texture` is mapped into [0, 1]. UVs may exceed
/// that range slightly, because a tile's padding extends the texture by its wrap mode.
pub fn normalize_uvs(
    primitive: &Primitive,
    texture: &Texture,
    tile_size: [u32; 2],
) -> Option<Buffer<[f32; 2]>> {
    let create_zero_uvs = || vec![[0.0; 2]; primitive.positions.len()].into();
    let mut uvs = primitive.uvs.get(texture.uv_set).cloned().unwrap_or_else(create_zero_uvs);
    if texture.transform != UvTransform::default() {
        let UvTransform { offset, rotation, scale } = texture.transform;
        // V points down, so glTF's anticlockwise rotation is a negative angle here.
        let matrix = Affine2::from_scale_angle_translation(scale.into(), -rotation, offset.into());
        uvs = uvs.iter().map(|&uv| matrix.transform_point2(uv.into()).into()).collect();
    }
    let max_center_distance =
        tile_size.map(|texel_count| 0.5 + (PADDING as f32 / 2.0 / texel_count as f32).min(0.01));
    let is_inside = |[u, v]: [f32; 2]| {
        ((u - 0.5).abs() <= max_center_distance[0]) & ((v - 0.5).abs() <= max_center_distance[1])
    };
    if uvs.iter().fold(true, |are_all_inside, &uv| are_all_inside & is_inside(uv)) {
        return Some(uvs);
    }

    let mut wrapped_uvs = vec![None; uvs.len()];
    for triangle in primitive.indices.as_chunks::<3>().0 {
        let corner_uvs = triangle.map(|vertex| Vec2::from(uvs[vertex as usize]));
        let repeat_index = (corner_uvs.iter().sum::<Vec2>() / 3.0).floor();
        for (&vertex, uv) in triangle.iter().zip(corner_uvs) {
            let wrapped_uv = [0, 1].map(|axis| match texture.sampler.wrap[axis] {
                Wrap::Clamp => uv[axis],
                Wrap::Mirror if repeat_index[axis] % 2.0 != 0.0 => {
                    1.0 - (uv[axis] - repeat_index[axis])
                }
                Wrap::Mirror | Wrap::Repeat => uv[axis] - repeat_index[axis],
            });
            if !is_inside(wrapped_uv)
                || *wrapped_uvs[vertex as usize].get_or_insert(wrapped_uv) != wrapped_uv
            {
                return None;
            }
        }
    }
    Some(wrapped_uvs.into_iter().map(Option::unwrap_or_default).collect())
}
