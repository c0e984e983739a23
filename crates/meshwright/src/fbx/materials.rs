//! The model's list of materials.
//!
//! One FBX material becomes several variants where its primitives differ in the order of their UV
//! sets, in being single-sided, or in their UDIM tile.

use foldhash::HashMap;
use glam::Vec2;

use super::Reader;
use super::faces::GroupKey;
use super::material_maps::{MaterialMaps, ROLE_COUNT, Role};
use super::shading::{MaterialConverter, report_shading_omissions};
use super::textures::{TextureLoader, is_udim};
use super::vertices::{AttributeSelection, get_uv_sets};
use crate::Result;
use crate::files::SideFiles;
use crate::model::{Material, MorphTarget, Repacker, detect_cutouts};

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct MaterialVariant {
    /// The `typed_id` of the material; none for faces without one.
    material_id: Option<usize>,
    /// The index of the UV set for each [`Role`].
    uv_set_indices: [usize; ROLE_COUNT],
    is_single_sided: bool,
}

pub struct MaterialTable<'a> {
    /// By `typed_id`.
    maps_by_material: Vec<MaterialMaps<'a>>,
    /// By index in the model. The first variant of a material has its `typed_id` as its index.
    variants: Vec<MaterialVariant>,
    variant_indices: HashMap<MaterialVariant, usize>,
    /// By `typed_id`, whether a primitive uses the material.
    is_used: Vec<bool>,
}

impl MaterialTable<'_> {
    /// The material index for the faces of `mesh` with `key`, and the attributes that it uses.
    pub fn select_variant(
        &mut self,
        mesh: &ufbx::Mesh,
        key: GroupKey,
    ) -> (Option<usize>, AttributeSelection) {
        let maps = key.material_id.map(|material_id| &self.maps_by_material[material_id]);
        // A texture names its UV set, and each mesh has its own order of sets.
        let find_uv_set = |texture: Option<&ufbx::Texture>| {
            let uv_set_name = texture?.uv_set.as_bytes();
            get_uv_sets(mesh)
                .position(|uv_set| !uv_set_name.is_empty() && uv_set.name.as_bytes() == uv_set_name)
        };
        let textures = maps.map_or([None; ROLE_COUNT], |maps| maps.textures);
        let uv_set_indices = textures.map(|texture| find_uv_set(texture).unwrap_or(0));
        let selection = AttributeSelection {
            // With a texture, game assets use vertex colours as masks, which other tools do not
            // show.
            has_colors: maps.is_none_or(|maps| !maps.has_base_color_texture),
            // At most one of the two roles has a texture.
            tangent_uv_set: uv_set_indices[Role::Normal as usize]
                .max(uv_set_indices[Role::Bump as usize]),
        };
        if key.material_id.is_none() && !key.is_single_sided {
            return (None, selection);
        }
        let variant = MaterialVariant {
            material_id: key.material_id,
            uv_set_indices,
            is_single_sided: key.is_single_sided,
        };
        let variant_index = *self.variant_indices.entry(variant).or_insert_with(|| {
            match key.material_id.filter(|&material_id| !self.is_used[material_id]) {
                Some(material_id) => {
                    (self.variants[material_id], self.is_used[material_id]) = (variant, true);
                    material_id
                }
                None => {
                    self.variants.push(variant);
                    self.variants.len() - 1
                }
            }
        });
        (Some(variant_index), selection)
    }

    /// The UV set of the first UDIM texture of `variant`, if it has one.
    fn find_udim_uv_set(&self, variant: &MaterialVariant) -> Option<usize> {
        let textures = self.maps_by_material[variant.material_id?].textures;
        Some(
            variant.uv_set_indices
                [textures.iter().position(|texture| texture.is_some_and(is_udim))?],
        )
    }
}

impl<'a> Reader<'a> {
    pub(super) fn create_material_table(&mut self) -> Result<MaterialTable<'a>> {
        let mut maps_by_material = Vec::new();
        for material in &self.scene.materials {
            let textures =
                material.textures.iter().map(|material_texture| &material_texture.texture);
            let input_counts =
                textures.map(|texture| texture.file_textures.len() + texture.layers.len());
            self.budget.consume(input_counts.sum(), 8)?;
            report_shading_omissions(self.scene, material, &mut self.model.warnings);
            maps_by_material.push(MaterialMaps::from_material(material, &mut self.model.warnings));
        }
        let create_variant = |material_id| MaterialVariant {
            material_id: Some(material_id),
            ..MaterialVariant::default()
        };
        Ok(MaterialTable {
            variants: (0..maps_by_material.len()).map(create_variant).collect(),
            variant_indices: HashMap::default(),
            is_used: vec![false; maps_by_material.len()],
            maps_by_material,
        })
    }

    pub(super) fn read_materials(
        &mut self,
        material_table: &MaterialTable,
        external_resources: &dyn SideFiles,
    ) -> Result<()> {
        let scene = self.scene;
        let udim_uv_set_indices: Vec<_> = material_table
            .variants
            .iter()
            .map(|variant| material_table.find_udim_uv_set(variant))
            .collect();
        let variant_tiles = if udim_uv_set_indices.iter().any(Option::is_some) {
            self.consume_udim_budget(&udim_uv_set_indices)?;
            self.model.split_by_udim_tile(&udim_uv_set_indices)
        } else {
            (0..material_table.variants.len()).map(|variant_index| (variant_index, None)).collect()
        };
        let mut metadata_by_material = Vec::new();
        for material in &scene.materials {
            metadata_by_material.push(self.read_user_properties(&material.element.props)?);
        }
        let (mut texture_loader, mut repacker) =
            (TextureLoader::new(external_resources, self.encoding), Repacker::default());
        for (variant_index, tile) in variant_tiles {
            self.budget.consume(1, size_of::<Material>())?;
            let variant = &material_table.variants[variant_index];
            let mut material = Material::default();
            if let Some(material_id) = variant.material_id {
                let warnings = &mut self.model.warnings;
                let role_textures = std::array::from_fn(|role_index| {
                    let texture =
                        material_table.maps_by_material[material_id].textures[role_index]?;
                    texture_loader.load_texture(
                        texture,
                        variant.uv_set_indices[role_index],
                        tile,
                        warnings,
                    )
                });
                material = MaterialConverter::new(
                    &scene.materials[material_id],
                    role_textures,
                    &mut repacker,
                    warnings,
                )
                .convert();
                material.name = self.decode_name(&scene.materials[material_id].element)?;
                material.metadata = metadata_by_material[material_id].clone();
            }
            material.double_sided &= !variant.is_single_sided;
            self.model.materials.push(material);
        }
        detect_cutouts(&mut self.model.materials, &mut self.model.warnings);
        Ok(())
    }

    /// Splitting by tile gives each tile all morph targets, and a copy of each vertex that it uses.
    fn consume_udim_budget(&mut self, udim_uv_set_indices: &[Option<usize>]) -> Result<()> {
        for primitive in self.model.meshes.iter().flat_map(|mesh| &mesh.primitives) {
            let uv_set_index =
                primitive.material.and_then(|material_index| udim_uv_set_indices[material_index]);
            let Some(uvs) = uv_set_index.and_then(|uv_set_index| primitive.uvs.get(uv_set_index))
            else {
                continue;
            };
            let (min_uv, max_uv) = (uvs.iter().map(|&uv| Vec2::from(uv)))
                .fold((Vec2::MAX, Vec2::MIN), |(min_uv, max_uv), uv| {
                    (min_uv.min(uv), max_uv.max(uv))
                });
            // UDIM has 10 columns and 100 rows.
            let tile_span = (max_uv.floor() - min_uv.floor() + 1.0).min(Vec2::new(10.0, 100.0));
            let tile_count =
                (tile_span.element_product() as usize).min(primitive.element_count()).max(1);
            for target in &primitive.targets {
                self.budget.consume(tile_count, size_of::<MorphTarget>())?;
                self.budget.consume(primitive.indices.len() / 8, 1)?;
                for offsets in [&target.positions, &target.normals] {
                    let entry_count = offsets.get_storage().1.len().saturating_mul(tile_count);
                    self.budget.consume(entry_count.min(primitive.indices.len()), 16)?;
                }
            }
        }
        Ok(())
    }
}
