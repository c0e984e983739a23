//! Meshes, converted to lists of triangles, lines and points.

use super::{Reader, add_element_context, get_element};
use crate::gltf::TARGET_NAMES_KEY;
use crate::gltf::schema::{self, Attributes, gl};
use crate::model::{Buffer, Influences, Material, Mesh, Morph, MorphTarget, Primitive, Topology};
use crate::text::format_excerpt;
use crate::{Error, Model, Result, WarningKind};

const BASE_ATTRIBUTES: [&str; 3] = ["POSITION", "NORMAL", "TANGENT"];

impl Reader<'_> {
    pub(super) fn read_meshes(&mut self, model: &mut Model) -> Result<()> {
        for (index, mesh) in self.document.meshes.iter().enumerate() {
            model.meshes.push(
                self.read_mesh(mesh).map_err(add_element_context("mesh", index, &mesh.name))?,
            );
        }
        let default_material_index = model.materials.len();
        for primitive in model.meshes.iter_mut().flat_map(|mesh| &mut mesh.primitives) {
            if *primitive.material.get_or_insert(default_material_index) == model.materials.len() {
                // glTF's default material.
                model.materials.push(Material {
                    metallic: 1.0,
                    double_sided: false,
                    ..Material::default()
                });
            }
        }
        Ok(())
    }

    fn read_mesh(&mut self, mesh: &schema::Mesh) -> Result<Mesh> {
        let morph_count =
            mesh.primitives.iter().map(|primitive| primitive.targets.len()).max().unwrap_or(0);
        self.consume_budget(morph_count, mesh.primitives.len() * size_of::<MorphTarget>())?;
        // VRM 0 files store the target names in each primitive.
        let mut extras = [&mesh.extras]
            .into_iter()
            .chain(mesh.primitives.iter().map(|primitive| &primitive.extras));
        let target_names = extras.find_map(|extras| extras.get(TARGET_NAMES_KEY));
        let morphs = (0..morph_count).map(|index| Morph {
            name: target_names
                .and_then(|target_names| target_names[index].as_str())
                .unwrap_or_default()
                .into(),
            weight: mesh.weights.get(index).copied().unwrap_or(0.0),
        });
        let mut primitives = Vec::with_capacity(mesh.primitives.len());
        for primitive in &mesh.primitives {
            if !primitive.attributes.contains_key("POSITION") {
                self.warnings
                    .add(WarningKind::Ignored, "primitives without `POSITION` were omitted");
                continue;
            }
            let mut primitive = self.read_primitive(primitive)?;
            primitive.targets.resize(morph_count, MorphTarget::default());
            primitives.push(self.remove_unused_vertices(primitive)?);
        }
        Ok(Mesh {
            name: mesh.name.to_string(),
            primitives,
            morphs: morphs.collect(),
            metadata: self.read_metadata(&mesh.extras, Some(TARGET_NAMES_KEY), mesh.extensions.xmp),
        })
    }

    fn read_primitive(&mut self, source: &schema::Primitive) -> Result<Primitive> {
        let (indices, mode) = match &source.extensions.draco {
            #[cfg(feature = "draco")]
            Some(draco) => (Some(self.decode_draco(source, draco)?), None),
            _ => (
                source
                    .indices
                    .map(|accessor| self.read_components(accessor, 1, false))
                    .transpose()?,
                source.mode,
            ),
        };
        source
            .material
            .map(|index| get_element(&self.document.materials, "material", index))
            .transpose()?;
        let attributes = &source.attributes;
        let positions = self.read_attribute(attributes, "POSITION")?;
        let indices = indices.unwrap_or_else(|| (0..positions.len() as u32).collect());
        let (topology, indices) = self.convert_to_list(mode.unwrap_or(gl::TRIANGLES), indices)?;
        let colors = attributes
            .get("COLOR_0")
            .map(|&accessor| self.read_components::<f32>(accessor, 4, true));
        let mut primitive = Primitive {
            topology,
            indices,
            material: source.material,
            positions,
            normals: self.read_attribute(attributes, "NORMAL")?,
            tangents: self.read_attribute(attributes, "TANGENT")?,
            colors: colors.transpose()?.unwrap_or_default().cast(),
            metadata: self.read_metadata(&source.extras, Some(TARGET_NAMES_KEY), None),
            ..Primitive::default()
        };
        let list_set_accessors = |name: &'static str| {
            (0..).map_while(move |set_index| {
                attributes.get(format!("{name}_{set_index}").as_str()).copied()
            })
        };
        for uv_accessor in list_set_accessors("TEXCOORD") {
            primitive.uvs.push(self.read_elements(uv_accessor)?);
        }
        for (joint_accessor, weight_accessor) in
            list_set_accessors("JOINTS").zip(list_set_accessors("WEIGHTS"))
        {
            let (joints, weights) =
                (self.read_elements(joint_accessor)?, self.read_elements(weight_accessor)?);
            primitive.influences.push(Influences { joints, weights });
        }
        for target in &source.targets {
            primitive.targets.push(MorphTarget {
                positions: self.read_morph_offsets(target.get("POSITION").copied())?,
                normals: self.read_morph_offsets(target.get("NORMAL").copied())?,
                tangents: self.read_morph_offsets(target.get("TANGENT").copied())?,
            });
        }
        self.warn_of_dropped_attributes("vertex", attributes, |name| {
            let (semantic, set_index) = name.rsplit_once('_').unwrap_or((name, ""));
            let set_count = match semantic {
                "TEXCOORD" => primitive.uvs.len(),
                "JOINTS" | "WEIGHTS" => primitive.influences.len(),
                "COLOR" => 1,
                _ => return BASE_ATTRIBUTES.contains(&name),
            };
            set_index.parse().is_ok_and(|set_index: usize| set_index < set_count)
        });
        for target in &source.targets {
            self.warn_of_dropped_attributes("morph target", target, |name| {
                BASE_ATTRIBUTES.contains(&name)
            });
        }
        Ok(primitive)
    }

    /// Adds a warning for each of `attributes` that is not read. `element_kind` names the
    /// element that has them, such as `vertex`.
    pub(super) fn warn_of_dropped_attributes(
        &mut self,
        element_kind: &str,
        attributes: &Attributes,
        is_read: impl Fn(&str) -> bool,
    ) {
        for name in attributes.keys().filter(|name| !is_read(name)) {
            let message = format!(
                "the {element_kind} attribute `{}` was omitted",
                format_excerpt(name.as_bytes())
            );
            self.warnings.add(WarningKind::Ignored, message);
        }
    }

    pub(super) fn read_attribute<const N: usize>(
        &mut self,
        attributes: &Attributes,
        name: &str,
    ) -> Result<Buffer<[f32; N]>> {
        attributes.get(name).map_or(Ok(Buffer::default()), |&accessor| self.read_elements(accessor))
    }

    /// Expands strips, loops and fans into lists.
    fn convert_to_list(
        &mut self,
        mode: u32,
        indices: Buffer<u32>,
    ) -> Result<(Topology, Buffer<u32>)> {
        self.consume_budget(indices.len(), 3 * size_of::<u32>())?;
        let segment_indices = indices.windows(2).flatten().copied();
        let (topology, list_indices) = match mode {
            gl::POINTS => (Topology::Points, indices),
            gl::LINES => (Topology::Lines, indices),
            gl::TRIANGLES => (Topology::Triangles, indices),
            gl::LINE_STRIP => (Topology::Lines, segment_indices.collect()),
            gl::LINE_LOOP => {
                let closing_segment =
                    [indices.last(), indices.first()].into_iter().flatten().copied();
                (Topology::Lines, segment_indices.chain(closing_segment).collect())
            }
            gl::TRIANGLE_STRIP => {
                let to_triangle = |(index, strip): (usize, &[u32])| {
                    [strip[0], strip[1 + index % 2], strip[2 - index % 2]]
                };
                (
                    Topology::Triangles,
                    indices.windows(3).enumerate().flat_map(to_triangle).collect(),
                )
            }
            gl::TRIANGLE_FAN => {
                let triangle_indices =
                    indices.windows(2).skip(1).flat_map(|edge| [edge[0], edge[1], indices[0]]);
                (Topology::Triangles, triangle_indices.collect())
            }
            _ => return Err(Error::malformed(format!("a primitive has the unknown mode {mode}"))),
        };
        let excess_index_count = list_indices.len() % topology.corners();
        if excess_index_count > 0 {
            let message = "indices that do not form a complete triangle or segment were omitted";
            self.warnings.add(WarningKind::Ignored, message);
        }
        Ok((topology, list_indices.slice(0..list_indices.len() - excess_index_count)))
    }

    /// Removes unreferenced vertices. Primitives often share one large vertex array, and each
    /// references a small part of it.
    fn remove_unused_vertices(&mut self, primitive: Primitive) -> Result<Primitive> {
        const UNUSED_VERTEX: u32 = u32::MAX;
        let vertex_count = primitive.positions.len();
        let vertex_size = crate::model::compute_vertex_size(&primitive)
            .map_err(|problem| Error::malformed(format!("a primitive {problem}")))?;
        if self.vertex_remap.len() < vertex_count {
            self.vertex_remap.resize(vertex_count, UNUSED_VERTEX);
        }
        let vertex_remap = &mut self.vertex_remap[..vertex_count];
        let mut used_vertices = Vec::with_capacity(vertex_count.min(primitive.indices.len()));
        for &index in primitive.indices.iter() {
            let remap_entry = vertex_remap.get_mut(index as usize).ok_or_else(|| {
                Error::malformed(format!(
                    "a primitive uses vertex {index}, but has only {vertex_count}"
                ))
            })?;
            if std::mem::replace(remap_entry, 0) == UNUSED_VERTEX {
                used_vertices.push(index);
            }
        }
        self.consume_budget(used_vertices.len(), vertex_size)?;
        if used_vertices.len() == vertex_count {
            self.vertex_remap[..vertex_count].fill(UNUSED_VERTEX);
            return Ok(primitive);
        }
        used_vertices.sort_unstable();
        for (new_index, &old_index) in used_vertices.iter().enumerate() {
            self.vertex_remap[old_index as usize] = new_index as u32;
        }
        let indices = primitive
            .indices
            .iter()
            .map(|&old_index| self.vertex_remap[old_index as usize])
            .collect();
        for &old_index in &used_vertices {
            self.vertex_remap[old_index as usize] = UNUSED_VERTEX;
        }
        Ok(primitive.with_vertices(&used_vertices, indices))
    }
}
