//! Wavefront OBJ and MTL, from bytes to a [`Model`].
//!
//! 1. [`blocks`] splits the byte stream at statement boundaries.
//! 2. [`scan`] parses each block into a [`Chunk`](chunk::Chunk), in parallel.
//! 3. [`document`] appends the chunks in order, which resolves indices, names and line numbers.
//! 4. [`build`] welds corners into vertices, triangulates, and quantizes positions to `f32`.
//! 5. [`mtl`] loads the materials.

mod blocks;
mod build;
mod chunk;
mod document;
mod elements;
mod group_table;
mod mtl;
mod pipeline;
mod references;
mod scan;
mod syntax;
#[cfg(test)]
mod tests;

use std::io::Read;

use crate::files::{Resolver, SideFiles};
use crate::geometry::Normals;
use crate::model::Material;
use crate::task::CancelToken;
use crate::{Encoding, Model, Placement, Result, Warnings};
use blocks::BlockReader;
use document::Document;
use mtl::Libraries;

pub(crate) use mtl::MaterialUse;

/// The load options that affect the OBJ reader.
pub(crate) struct ReadOptions {
    pub placement: Placement,
    pub recenter: bool,
    pub normals: Normals,
    pub encoding: Encoding,
    pub cancel: CancelToken,
}

/// An OBJ file that is being read.
pub(crate) struct Reader {
    block_reader: BlockReader,
    document: Document,
    workers: pipeline::Workers,
}

impl Reader {
    /// `file_size` is the length of the text in bytes, where it is known.
    pub fn new(file_size: Option<u64>) -> Self {
        Self {
            block_reader: BlockReader::new(file_size),
            document: Document::new(file_size),
            workers: Default::default(),
        }
    }

    /// Parses until `source` ends or needs more input.
    pub fn read(&mut self, source: &mut (dyn Read + Send)) -> Result<()> {
        pipeline::parse_source(
            &mut self.block_reader,
            source,
            &mut self.document,
            &mut self.workers,
        )
    }

    /// Builds the geometry, once the source has ended.
    pub fn finish(self, options: &ReadOptions) -> Result<ObjGeometry> {
        drop((self.block_reader, self.workers));
        let (content, mut group_table) = self.document.finish()?;
        let (model, material_uses) = build::build_model(content, &mut group_table, options)?;
        let library_arguments =
            group_table.libraries.iter().map(|&id| group_table.get_name(id).into()).collect();
        Ok(ObjGeometry { model, libraries: library_arguments, uses: material_uses })
    }
}

/// A model whose materials are not loaded yet.
#[derive(Default)]
pub(crate) struct ObjGeometry {
    pub model: Model,
    /// The arguments of `mtllib` statements.
    pub libraries: Vec<Vec<u8>>,
    pub uses: Vec<MaterialUse>,
}

/// The materials of an [`ObjGeometry`], and the warnings from loading them.
pub(crate) struct LoadedMaterials {
    materials: Vec<Material>,
    warnings: Warnings,
}

impl ObjGeometry {
    /// Reads the material libraries and textures. Also splits primitives by UDIM tile if a material
    /// has UDIM textures.
    pub fn read_materials(
        &mut self,
        options: &ReadOptions,
        files: &dyn SideFiles,
    ) -> Result<LoadedMaterials> {
        let mut files = Resolver::new(files).with_encoding(options.encoding);
        let mut warnings = Warnings::default();
        let libraries =
            Libraries::read(&self.libraries, &mut files, options.encoding, &mut warnings)?;
        self.split_by_udim_tile(&libraries);
        let materials =
            libraries.create_materials(&self.uses, &mut files, options, &mut warnings)?;
        Ok(LoadedMaterials { materials, warnings })
    }

    fn split_by_udim_tile(&mut self, libraries: &Libraries) {
        // A model from `Loader::materials` has no geometry.
        let uv_sets = libraries.find_udim_uv_sets(&self.uses);
        let Some(uv_sets) = uv_sets.filter(|_| !self.model.meshes.is_empty()) else { return };
        let material_tiles = self.model.split_by_udim_tile(&uv_sets);
        let tile_uses = material_tiles.into_iter().map(|(material_index, tile)| {
            let material_use = self.uses[material_index].clone();
            MaterialUse { udim_tile: tile.or(material_use.udim_tile), ..material_use }
        });
        self.uses = tile_uses.collect();
    }

    pub fn into_model(mut self, LoadedMaterials { materials, warnings }: LoadedMaterials) -> Model {
        self.model.warnings.merge(&warnings);
        Model { materials, ..self.model }
    }
}
