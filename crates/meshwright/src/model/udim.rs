//! UDIM textures: one image file for each unit square of texture coordinates.

use glam::Vec2;
use indexmap::IndexMap;

use super::{Buffer, Model, Primitive};

/// The tile tokens of Blender and Maya, Nuke, Houdini and Mari, which match in any letter case.
const LOWERCASE_TOKENS: [&str; 5] = ["<udim>", "<uvtile>", "%(udim)d", "$udim", "_mapid_"];
/// Mudbox counts from 1, and ZBrush from 0.
const CASE_SENSITIVE_TOKENS: [&str; 2] = ["u<U>_v<V>", "u<u>_v<v>"];

/// The zero-based column and row of a unit square, with V pointing up.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize,
)]
pub(crate) struct UdimTile([u32; 2]);

impl UdimTile {
    /// The tile that contains `uv`, whose V points down. UDIM has 10 columns and 100 rows.
    fn from_uv(uv: Vec2) -> Self {
        Self([(uv.x as u32).min(9), ((1.0 - uv.y) as u32).min(99)])
    }

    /// Whether `path` is a pattern for the files of all tiles.
    pub fn has_token(path: impl AsRef<[u8]>) -> bool {
        Self::default().substitute(path.as_ref()) != path.as_ref()
    }

    /// `path` with its tile token, if it has one, replaced by this tile's number.
    pub fn substitute(self, path: &[u8]) -> Vec<u8> {
        let ([column, row], lowercase_path) = (self.0, path.to_ascii_lowercase());
        let find_token = |text: &[u8], token: &'static str| {
            Some((text.windows(token.len()).rposition(|window| window == token.as_bytes())?, token))
        };
        let exact_match =
            CASE_SENSITIVE_TOKENS.into_iter().find_map(|token| find_token(path, token));
        let Some((token_start, token)) = exact_match.or_else(|| {
            LOWERCASE_TOKENS.into_iter().find_map(|token| find_token(&lowercase_path, token))
        }) else {
            return path.to_vec();
        };
        let replacement = match token {
            "u<u>_v<v>" => format!("u{column}_v{row}"),
            "u<U>_v<V>" | "<uvtile>" => format!("u{}_v{}", column + 1, row + 1),
            _ => (1001 + column + 10 * row).to_string(),
        };
        [&path[..token_start], replacement.as_bytes(), &path[token_start + token.len()..]].concat()
    }
}

impl Model {
    /// Splits primitives by UDIM tile, and renumbers all material indices.
    ///
    /// `uv_sets` has, for each material index, the UV set of its UDIM textures if it has any. The
    /// result has, for each new material index, the old index and the tile. The caller rebuilds
    /// `materials` from it. Texture coordinates are unchanged, so tile textures must repeat.
    pub(crate) fn split_by_udim_tile(
        &mut self,
        uv_sets: &[Option<usize>],
    ) -> Vec<(usize, Option<UdimTile>)> {
        let non_udim_materials = (0..uv_sets.len()).filter(|&material| uv_sets[material].is_none());
        let mut material_tiles: indexmap::IndexSet<_, foldhash::fast::RandomState> =
            non_udim_materials.map(|material| (material, None)).collect();
        for mesh in &mut self.meshes {
            for primitive in std::mem::take(&mut mesh.primitives) {
                let Some(material) = primitive.material else {
                    mesh.primitives.push(primitive);
                    continue;
                };
                let tile_primitives = match uv_sets[material] {
                    Some(uv_set) => split_primitive(primitive, uv_set),
                    None => vec![(None, primitive)],
                };
                mesh.primitives.extend(tile_primitives.into_iter().map(
                    |(tile, tile_primitive)| Primitive {
                        material: Some(material_tiles.insert_full((material, tile)).0),
                        ..tile_primitive
                    },
                ));
            }
        }
        material_tiles.into_iter().collect()
    }
}

/// Assigns each element to the tile that contains its centroid in `uv_set`.
fn split_primitive(primitive: Primitive, uv_set: usize) -> Vec<(Option<UdimTile>, Primitive)> {
    let Some(uvs) = primitive.uvs.get(uv_set) else {
        return vec![(Some(UdimTile([0, 0])), primitive)];
    };
    let mut indices_by_tile: IndexMap<UdimTile, Vec<u32>, foldhash::fast::RandomState> =
        IndexMap::default();
    for element in primitive.indices.chunks_exact(primitive.topology.corners()) {
        let uv_sum: Vec2 = element.iter().map(|&vertex| Vec2::from(uvs[vertex as usize])).sum();
        let tile = UdimTile::from_uv(uv_sum / element.len() as f32);
        indices_by_tile.entry(tile).or_default().extend_from_slice(element);
    }
    const UNUSED_VERTEX: u32 = u32::MAX;
    let mut vertex_remap = vec![UNUSED_VERTEX; primitive.positions.len()];
    let tile_primitives = indices_by_tile.into_iter().map(|(tile, mut indices)| {
        let mut used_vertices = Vec::new();
        for index in &mut indices {
            if vertex_remap[*index as usize] == UNUSED_VERTEX {
                vertex_remap[*index as usize] = used_vertices.len() as u32;
                used_vertices.push(*index);
            }
            *index = vertex_remap[*index as usize];
        }
        used_vertices.iter().for_each(|&vertex| vertex_remap[vertex as usize] = UNUSED_VERTEX);
        (Some(tile), primitive.with_vertices(&used_vertices, Buffer::from(indices)))
    });
    tile_primitives.collect()
}
