//! Shelf packing of tiles into the smallest atlas that fits them.

use std::cmp::Reverse;

use glam::UVec2;

use super::layout::MAX_DIVISOR;

/// The texels around each tile. They prevent bleeding between tiles in mipmap levels 1 to 3.
pub const PADDING: u32 = 8;
/// Cells are aligned to this many texels, so that no texel of those levels spans two cells.
const CELL_ALIGNMENT: u32 = 2 * PADDING;

pub struct Packing {
    pub size: UVec2,
    pub cells: Vec<Cell>,
    /// The scale factor that was applied to the tiles.
    pub scale: f64,
}

/// A tile and its padding.
#[derive(Clone, Copy, Default)]
pub struct Cell {
    pub min_corner: UVec2,
    /// The tile's size. It is zero for a constant colour, which consists of padding only.
    pub tile_size: UVec2,
}

impl Cell {
    pub fn size(&self) -> UVec2 {
        (self.tile_size + 2 * PADDING).map(|side| side.next_multiple_of(CELL_ALIGNMENT))
    }
}

/// Returns the number of tiles that always fit within `max_size`, if they are downscaled enough.
pub fn compute_tile_capacity(max_size: u32) -> usize {
    (max_size / (2 * CELL_ALIGNMENT)).pow(2) as usize
}

/// Packs at most [`compute_tile_capacity`] tiles, downscaling them only if necessary.
pub fn pack_tiles(tile_sizes: &[UVec2], max_size: u32) -> Packing {
    if let Some(packing) = pack_scaled_tiles(tile_sizes, 1.0, max_size) {
        return packing;
    }
    let mut best_packing = pack_scaled_tiles(tile_sizes, 0.0, max_size)
        .expect("tiles of one texel are within capacity");
    let mut upper_scale = 1.0;
    for _ in 0..14 {
        let scale = f64::midpoint(best_packing.scale, upper_scale);
        match pack_scaled_tiles(tile_sizes, scale, max_size) {
            Some(packing) => best_packing = packing,
            None => upper_scale = scale,
        }
    }
    best_packing
}

fn pack_scaled_tiles(tile_sizes: &[UVec2], scale: f64, max_size: u32) -> Option<Packing> {
    // Images at a fraction of the atlas resolution need tile sizes that divide exactly.
    let align_side = |side: u32| {
        if scale < 1.0 && side >= 4 * CELL_ALIGNMENT { side - side % MAX_DIVISOR } else { side }
    };
    let scale_tile = |tile_size: UVec2| {
        (tile_size.as_dvec2() * scale).as_uvec2().map(align_side).max(tile_size.min(UVec2::ONE))
    };
    let mut cells: Vec<_> = tile_sizes
        .iter()
        .map(|&tile_size| Cell { tile_size: scale_tile(tile_size), ..Cell::default() })
        .collect();
    let mut cell_order: Vec<usize> = (0..cells.len()).collect();
    cell_order.sort_by_key(|&index| Reverse((cells[index].size().y, cells[index].size().x)));

    let mut pack_shelves = |width: u32| {
        let (mut cursor, mut size) = (UVec2::ZERO, UVec2::ZERO);
        for &index in &cell_order {
            let cell = &mut cells[index];
            if cursor.x + cell.size().x > width {
                cursor = UVec2::new(0, size.y);
            }
            cell.min_corner = cursor;
            size = size.max(cursor + cell.size());
            cursor.x += cell.size().x;
            if size.max_element() > max_size {
                return None;
            }
        }
        Some(size)
    };
    // Among packings of similar area, prefer the one closest to a square.
    let compute_cost = |size: UVec2| size.element_product() + size.max_element().pow(2) / 16;
    let candidate_widths = (CELL_ALIGNMENT..=max_size).step_by(CELL_ALIGNMENT as usize);
    let (_, width) = candidate_widths
        .filter_map(|width| Some((compute_cost(pack_shelves(width)?), width)))
        .min()?;
    Some(Packing { size: pack_shelves(width)?, cells, scale })
}
