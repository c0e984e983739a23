//! Texture atlases, which replace many materials with one.
//!
//! Each material's [`TileContent`] gets a tile. Materials with an equal [`MaterialStateKey`] share
//! an atlas within the limits of [`groups`]. [`layout`] and [`pack`] position the tiles, [`cache`]
//! builds the images, and [`assign`] updates the materials and UVs.

mod assign;
mod attributes;
mod bounded_cache;
mod cache;
mod closed_mesh;
mod encode;
mod groups;
mod layout;
mod pack;
mod report;
mod resize;
mod slots;
mod tile;
mod uv;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

pub use cache::AtlasCache;
use groups::GroupPlanner;
pub use report::{Apart, AtlasReport, AtlasSize, Reason};
pub(crate) use tile::ImageKey;
use tile::TileContent;

use super::apply_to_validated;
use crate::geometry::compact::compact_materials;
use crate::model::{AlphaMode, Buffer, Material, MaterialExtension, Primitive, Texture, Topology};
use crate::{Error, ErrorKind, Model, Result};

/// The options of [`build_atlases`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AtlasOptions {
    /// The maximum width and height of an atlas, and of any other texture, from 64 to 16,384
    /// pixels. Textures are downscaled to fit. The default is 4,096.
    pub max_size: u32,
    /// Adds no vertex colours or second UV set to reduce the atlas size, for shaders that read
    /// neither. More materials may then remain.
    pub keep_attributes: bool,
}

impl AtlasOptions {
    pub(crate) const SIZE_RANGE: RangeInclusive<u32> = 64..=16_384;
}

impl Default for AtlasOptions {
    fn default() -> Self {
        Self { max_size: 4096, keep_attributes: false }
    }
}

/// Replaces the materials of `model` with as few as render the same, by packing their textures and
/// factors into atlases and remapping the UVs.
///
/// Meshes are not joined: [`merge`](crate::avatar::merge) then produces one draw call per remaining
/// material. The report lists each atlas as an [`AtlasSize`], and each material that could not join
/// the main one as an [`Apart`]. The contents of `cache` never affect the result.
///
/// ```no_run
/// use meshwright::operations::{AtlasCache, AtlasOptions, build_atlases};
///
/// let mut model = meshwright::load("house.obj")?;
/// build_atlases(&mut model, &AtlasOptions::default(), &AtlasCache::new())?;
/// meshwright::avatar::merge(&model)?.save("house.glb")?;
/// # Ok::<(), meshwright::Error>(())
/// ```
///
/// # Errors
/// If `model` is malformed, or `options.max_size` is out of range.
pub fn build_atlases(
    model: &mut Model,
    options: &AtlasOptions,
    cache: &AtlasCache,
) -> Result<AtlasReport> {
    if !AtlasOptions::SIZE_RANGE.contains(&options.max_size) {
        let message = format!("`max_size` is {}: expected 64 to 16,384 pixels", options.max_size);
        return Err(Error::new(ErrorKind::InvalidOption, message));
    }
    apply_to_validated(model, |model| unify_materials(model, options, cache))
}

/// The index of a mesh, and of one of its primitives.
type PrimitiveIndex = [usize; 2];

/// The render state that materials must share to be combined, since texels cannot encode it.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct MaterialStateKey {
    alpha_cutoff_bits: Option<u32>,
    extensions: String,
    is_nearest: bool,
    is_double_sided: bool,
}

/// A material that is eligible for an atlas.
struct AtlasMaterial {
    material_index: usize,
    content: TileContent,
    /// Its primitives, each with UVs in [0, 1] on its textures; without textures, the UVs are empty.
    primitives: Vec<(PrimitiveIndex, Buffer<[f32; 2]>)>,
}

/// As [`build_atlases`], for a valid model and valid options.
pub(crate) fn unify_materials(
    model: &mut Model,
    options: &AtlasOptions,
    cache: &AtlasCache,
) -> Result<AtlasReport> {
    model.paint_unpainted();
    let has_tangents = attributes::has_complete_tangents(model);
    let mut report = AtlasReport::default();
    let mut exclusions = Vec::new();

    let materials = select_materials(model, cache, &mut exclusions);
    let materials_by_state = group_by_state(model, materials);
    // Differences are reported relative to the opaque state with the most materials.
    let main_state = materials_by_state
        .iter()
        .max_by_key(|(render_state, materials)| {
            (render_state.alpha_cutoff_bits.is_none(), materials.len())
        })
        .map(|(render_state, _)| render_state.clone());
    for (render_state, mut materials) in materials_by_state {
        let mut exclude_materials = |materials: &[AtlasMaterial], reason| {
            exclusions.extend(materials.iter().map(|material| (material.material_index, reason)));
        };
        let tile_capacity = pack::compute_tile_capacity(options.max_size);
        exclude_materials(
            &materials.split_off(materials.len().min(tile_capacity)),
            Reason::AtlasFull,
        );
        if let Some(reason) =
            main_state.as_ref().and_then(|main_state| render_state.find_difference(main_state))
        {
            exclude_materials(&materials, reason);
        }
        let planner = GroupPlanner { materials: &model.materials, cache, options };
        let groups = planner.plan_groups(&mut materials);
        let largest_group =
            groups.iter().map(|group| group.members.clone()).max_by_key(|range| range.len());
        for group in &groups {
            let members = &materials[group.members.clone()];
            if Some(&group.members) != largest_group.as_ref() {
                exclude_materials(members, Reason::AtlasOverhead);
            }
            let atlas_sizes = assign::assign_shared_material(
                model,
                &render_state,
                group,
                members,
                cache,
                options,
            )?;
            report.atlases.extend(atlas_sizes);
        }
    }
    attributes::add_missing_normals(model, &mut exclusions);
    if has_tangents {
        attributes::add_missing_tangents(model);
    }

    report.separate_materials = describe_exclusions(model, exclusions);
    model.materials = compact_materials(&mut model.meshes, &model.materials);
    report.atlases.extend(limit_texture_sizes(&mut model.materials, cache, options.max_size));
    Ok(report)
}

fn iter_primitives(model: &Model) -> impl Iterator<Item = &Primitive> {
    model.meshes.iter().flat_map(|mesh| &mesh.primitives)
}

/// Returns the materials that are eligible for an atlas, and adds the others to `exclusions`.
/// Returns none if all triangles already have one material.
fn select_materials(
    model: &Model,
    cache: &AtlasCache,
    exclusions: &mut Vec<(usize, Reason)>,
) -> Vec<AtlasMaterial> {
    let mut primitives_by_material = vec![Vec::new(); model.materials.len()];
    for (mesh_index, mesh) in model.meshes.iter().enumerate() {
        for (primitive_index, primitive) in mesh.primitives.iter().enumerate() {
            let material = primitive.material.unwrap_or_default();
            match primitive.topology {
                Topology::Triangles => {
                    primitives_by_material[material].push([mesh_index, primitive_index])
                }
                _ => exclusions.push((material, Reason::NotTriangles)),
            }
        }
    }
    let used_materials =
        primitives_by_material.iter().enumerate().filter(|(_, primitives)| !primitives.is_empty());
    let mut eligible_materials = Vec::new();
    if used_materials.clone().count() > 1 {
        for (material, primitives) in used_materials {
            match prepare_material(model, material, primitives, cache) {
                Ok(atlas_material) => eligible_materials.push(atlas_material),
                Err(reason) => exclusions.push((material, reason)),
            }
        }
    }
    eligible_materials
}

/// Computes a material's tile content and normalized UVs, or returns why it is not eligible.
fn prepare_material(
    model: &Model,
    material_index: usize,
    primitives: &[PrimitiveIndex],
    cache: &AtlasCache,
) -> Result<AtlasMaterial, Reason> {
    let material = &model.materials[material_index];
    if material.alpha_mode == AlphaMode::Blend {
        return Err(Reason::Transparent);
    }
    // The direction of anisotropy depends on the UVs, which an atlas replaces.
    if material.get_extension(MaterialExtension::Anisotropy).is_some()
        || material.extensions.values().any(|extension| !extension.textures.is_empty())
    {
        return Err(Reason::Extensions);
    }
    let first_texture = material.textures().next();
    let get_mapping = |texture: &Texture| (texture.uv_set, texture.transform, texture.sampler.wrap);
    let first_mapping = first_texture.map(get_mapping);
    if material.textures().any(|texture| Some(get_mapping(texture)) != first_mapping) {
        return Err(Reason::MixedMaps);
    }
    let content = TileContent::from_material(material);
    let tile_size = cache.measure_tile(&content).ok_or(Reason::BadTexture)?;
    let primitives = primitives.iter().map(|&[mesh_index, primitive_index]| {
        let primitive = &model.meshes[mesh_index].primitives[primitive_index];
        let normalize_uvs = |texture| uv::normalize_uvs(primitive, texture, tile_size);
        Some((
            [mesh_index, primitive_index],
            first_texture.map_or(Some(Buffer::default()), normalize_uvs)?,
        ))
    });
    let primitives = primitives.collect::<Option<_>>().ok_or(Reason::Tiling)?;
    Ok(AtlasMaterial { material_index, content, primitives })
}

fn group_by_state(
    model: &Model,
    members: Vec<AtlasMaterial>,
) -> BTreeMap<MaterialStateKey, Vec<AtlasMaterial>> {
    let materials = members.iter().map(|member| &model.materials[member.material_index]);
    // The filter does not affect a constant colour, nor back-face culling a closed opaque mesh.
    let textures = materials.clone().flat_map(Material::textures);
    let are_all_nearest = textures.map(|texture| texture.sampler.nearest).min();
    let is_any_double_sided = materials.clone().any(|material| material.double_sided);
    let mut is_mesh_closed = vec![None; model.meshes.len()];
    let mut members_by_state: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for member in members {
        let material = &model.materials[member.material_index];
        let is_closed = |&([mesh, _], _): &(PrimitiveIndex, _)| {
            *is_mesh_closed[mesh]
                .get_or_insert_with(|| closed_mesh::is_closed_opaque_mesh(model, mesh))
        };
        let extensions = material.extensions.iter();
        let is_nearest = material.textures().next().map(|texture| texture.sampler.nearest);
        let render_state = MaterialStateKey {
            alpha_cutoff_bits: match material.alpha_mode {
                AlphaMode::Mask { cutoff } => Some(cutoff.to_bits()),
                _ => None,
            },
            extensions: extensions
                .map(|(name, extension)| format!("{name}{:?}", extension.values))
                .collect(),
            is_nearest: is_nearest.or(are_all_nearest).unwrap_or(false),
            is_double_sided: material.double_sided
                || is_any_double_sided && member.primitives.iter().all(is_closed),
        };
        members_by_state.entry(render_state).or_default().push(member);
    }
    members_by_state
}

impl MaterialStateKey {
    fn find_difference(&self, main_state: &Self) -> Option<Reason> {
        let differences = [
            (self.alpha_cutoff_bits != main_state.alpha_cutoff_bits, Reason::Transparent),
            (self.extensions != main_state.extensions, Reason::Extensions),
            (self.is_nearest != main_state.is_nearest, Reason::Filtering),
            (self.is_double_sided != main_state.is_double_sided, Reason::Sidedness),
        ];
        differences.into_iter().find_map(|(is_different, reason)| is_different.then_some(reason))
    }
}

/// Names the excluded materials, unless `model` merges into one draw call despite them.
fn describe_exclusions(model: &Model, mut exclusions: Vec<(usize, Reason)>) -> Vec<Apart> {
    let iter_merge_keys = || {
        iter_primitives(model)
            .map(|primitive| (primitive.material, primitive.topology, primitive.normals.is_empty()))
    };
    if iter_merge_keys().min() == iter_merge_keys().max() {
        return Vec::new();
    }
    exclusions.sort_by_key(|&(material, _)| material);
    exclusions.dedup();
    let describe_exclusion = |(material_index, reason): (usize, _)| Apart {
        material: model.materials[material_index].name.clone(),
        reason,
    };
    exclusions.into_iter().map(describe_exclusion).collect()
}

/// Downscales each texture that exceeds `max_size`, and returns the distinct new images' sizes.
fn limit_texture_sizes(
    materials: &mut [Material],
    cache: &AtlasCache,
    max_size: u32,
) -> Vec<AtlasSize> {
    let (mut downscaled_sizes, mut reported_images) = (Vec::new(), BTreeSet::new());
    for material in materials {
        slots::for_each_texture(material, |slot, texture| {
            if let Some((image, size)) = cache.downscale_image(&texture.image, slot, max_size) {
                downscaled_sizes
                    .extend(reported_images.insert(ImageKey(image.clone())).then_some(size));
                texture.image = image;
            }
        });
    }
    downscaled_sizes
}
