//! Evaluates geometry and material properties at a ray-triangle intersection.

use std::ops::{Add, Mul};
use std::sync::LazyLock;

use glam::{DVec3, Mat3A, Vec2, Vec3A, Vec4};

use super::texture::{ColorSpace, DecodedImages, sample_texture};
use crate::model::compute_cofactors;
use crate::model::{AlphaMode, Material, Primitive, Texture, Topology};
use crate::pick::{Picker, TriangleHit};
use crate::{Color, Model, Warnings};

/// The triangles, materials and decoded textures of the rendered models.
pub(super) struct Scene<'a> {
    pub picker: Picker,
    /// In the order of [`TriangleHit::surface`].
    instances: Vec<PrimitiveInstance<'a>>,
    images: DecodedImages,
}

struct PrimitiveInstance<'a> {
    primitive: &'a Primitive,
    material: &'a Material,
    world_matrix: Mat3A,
    normal_matrix: Mat3A,
    is_mirrored: bool,
}

/// The shading inputs at a hit. Normals are in world space, and face the viewer.
pub(super) struct SurfacePoint {
    /// The origin of shadow rays, on the smooth surface that the triangle approximates.
    pub point: DVec3,
    pub face_normal: Vec3A,
    pub normal: Vec3A,
    /// `normal`, perturbed by the normal texture.
    pub mapped_normal: Vec3A,
    pub color: Vec3A,
    pub opacity: f32,
    pub metallic: f32,
    pub roughness: f32,
    pub emissive: Vec3A,
}

/// Returns the material of `primitive`, or a default one if it has none.
pub(super) fn get_material<'a>(model: &'a Model, primitive: &Primitive) -> &'a Material {
    static DEFAULT_MATERIALS: LazyLock<[Material; 2]> = LazyLock::new(|| {
        let default_color = Color::UNPAINTED.to_linear();
        [Material::default(), Material { base_color: default_color, ..Material::default() }]
    });
    let get_default_material = || &DEFAULT_MATERIALS[usize::from(primitive.colors.is_empty())];
    primitive.material.map_or_else(get_default_material, |index| &model.materials[index])
}

impl<'a> Scene<'a> {
    pub fn new(models: &[&'a Model], warnings: &mut Warnings) -> Self {
        let mut instances = Vec::new();
        for model in models {
            let world_transforms = model.compute_world_transforms();
            let triangle_primitives = model
                .primitives()
                .filter(|(_, primitive)| primitive.topology == Topology::Triangles);
            instances.extend(triangle_primitives.map(|(node, primitive)| {
                let cofactors = compute_cofactors(world_transforms[node].matrix3);
                PrimitiveInstance {
                    primitive,
                    material: get_material(model, primitive),
                    world_matrix: world_transforms[node].matrix3.as_mat3().into(),
                    normal_matrix: cofactors.as_mat3().into(),
                    is_mirrored: world_transforms[node].matrix3.determinant() < 0.0,
                }
            }));
        }
        let materials = instances.iter().map(|instance| instance.material);
        let images = DecodedImages::new(materials, warnings);
        Self { picker: Picker::from_models(models), instances, images }
    }

    /// Whether `hit` passes back-face culling and the alpha test. `is_clockwise` is the viewed winding.
    pub fn is_visible(&self, hit: &TriangleHit, is_clockwise: bool) -> bool {
        let instance = &self.instances[hit.surface];
        (instance.material.double_sided || is_clockwise == instance.is_mirrored)
            && self.evaluate_opacity(hit) > 0.0
    }

    pub fn evaluate_opacity(&self, hit: &TriangleHit) -> f32 {
        match self.instances[hit.surface].material.alpha_mode {
            AlphaMode::Opaque => 1.0,
            AlphaMode::Mask { cutoff } => f32::from(self.evaluate_base_color(hit).w >= cutoff),
            AlphaMode::Blend => self.evaluate_base_color(hit).w.clamp(0.0, 1.0),
        }
    }

    /// Averages the shading inputs of `hits`, which are on one triangle and share about one `direction`.
    pub fn evaluate_surface(&self, hits: &[TriangleHit], direction: DVec3) -> SurfacePoint {
        let weights = hits.iter().map(|hit| hit.weights).sum::<DVec3>() / hits.len() as f64;
        let hit = &TriangleHit { weights, ..hits[0] };
        let PrimitiveInstance { primitive, material, normal_matrix, .. } =
            self.instances[hit.surface];
        let corners @ [a, b, c] = self.picker.get_world_corners(hit);
        let geometric_normal = (b - a).cross(c - a).normalize_or(-direction);
        let face_normal = (geometric_normal * -geometric_normal.dot(direction).signum()).as_vec3a();
        let mut point = a + (b - a) * hit.weights.y + (c - a) * hit.weights.z;
        let mut normal = face_normal;
        if !primitive.normals.is_empty() {
            let normals = get_vertex_indices(primitive, hit).map(|vertex| {
                (normal_matrix * Vec3A::from(primitive.normals[vertex])).normalize_or(face_normal)
            });
            let facing_sign = interpolate_attribute(normals, hit).dot(face_normal).signum();
            normal = (interpolate_attribute(normals, hit) * facing_sign).normalize_or(face_normal);
            // Hanika, "Hacking the Shadow Terminator": avoids self-shadowing by adjacent facets.
            let corner_offsets = [0, 1, 2].map(|corner| {
                let corner_normal = normals[corner] * facing_sign;
                corner_normal * (corners[corner] - point).as_vec3a().dot(corner_normal).max(0.0)
            });
            point += interpolate_attribute(corner_offsets, hit).as_dvec3();
        }
        // A texture can vary between the hits, so it is sampled for each.
        let compute_mean =
            |texture: &Option<Texture>, evaluate_hit: &dyn Fn(&TriangleHit) -> Vec4| match texture {
                None => evaluate_hit(hit),
                Some(_) => hits.iter().map(evaluate_hit).sum::<Vec4>() / hits.len() as f32,
            };
        let sample_mean = |texture, color_space| {
            compute_mean(texture, &|hit| self.sample_at_hit(texture, color_space, hit))
        };
        let metallic_roughness =
            sample_mean(&material.metallic_roughness_texture, ColorSpace::Linear);
        let emissive_texel = sample_mean(&material.emissive_texture, ColorSpace::Srgb);
        let color =
            compute_mean(&material.base_color_texture, &|hit| self.evaluate_base_color(hit));
        let mapped_normal =
            self.compute_tangent_frame(hit, corners, normal).map_or(normal, |tangent_frame| {
                let scale = Vec3A::new(material.normal_scale, material.normal_scale, 1.0);
                let texel = sample_mean(&material.normal_texture, ColorSpace::Linear);
                let tangent_space_normal = (Vec3A::from_vec4(texel) * 2.0 - 1.0) * scale;
                (tangent_frame * tangent_space_normal).normalize_or(normal)
            });
        SurfacePoint {
            point,
            face_normal,
            normal,
            mapped_normal,
            color: Vec3A::from_vec4(color),
            opacity: if material.alpha_mode == AlphaMode::Blend {
                color.w.clamp(0.0, 1.0)
            } else {
                1.0
            },
            metallic: material.metallic * metallic_roughness.z,
            roughness: material.roughness * metallic_roughness.y,
            emissive: Vec3A::from(material.emissive) * Vec3A::from_vec4(emissive_texel),
        }
    }

    /// Returns the tangent frame if there is a normal texture, from vertex tangents or else from UVs.
    fn compute_tangent_frame(
        &self,
        hit: &TriangleHit,
        [a, b, c]: [DVec3; 3],
        normal: Vec3A,
    ) -> Option<Mat3A> {
        let PrimitiveInstance { primitive, material, world_matrix, is_mirrored, .. } =
            self.instances[hit.surface];
        let texture = material.normal_texture.as_ref();
        let texture = texture.filter(|texture| self.images.get(texture).is_some())?;
        let (uvs, vertex_indices) =
            (primitive.uvs.get(texture.uv_set)?, get_vertex_indices(primitive, hit));
        let (edge_ab, edge_ac) = ((b - a).as_vec3a(), (c - a).as_vec3a());
        let mirror_sign = if is_mirrored { -1.0 } else { 1.0 };
        // On a back face, all three axes are negated.
        let facing_sign = edge_ab.cross(edge_ac).dot(normal).signum() * mirror_sign;
        let (u_direction, handedness) = if primitive.tangents.is_empty() {
            let [uv_a, uv_b, uv_c] = vertex_indices.map(|vertex| Vec2::from(uvs[vertex]));
            let (uv_edge_ab, uv_edge_ac) = (uv_b - uv_a, uv_c - uv_a);
            // V increases down the image, whereas the bitangent points up.
            let uv_winding = uv_edge_ab.perp_dot(uv_edge_ac).signum();
            ((edge_ab * uv_edge_ac.y - edge_ac * uv_edge_ab.y) * uv_winding, -uv_winding)
        } else {
            let tangent = interpolate_attribute(
                vertex_indices.map(|vertex| Vec4::from(primitive.tangents[vertex])),
                hit,
            );
            (world_matrix * Vec3A::from_vec4(tangent), tangent.w.signum())
        };
        let tangent = u_direction.reject_from_normalized(normal).try_normalize()?;
        Some(Mat3A::from_cols(
            tangent * facing_sign,
            normal.cross(tangent) * (handedness * mirror_sign),
            normal,
        ))
    }

    fn evaluate_base_color(&self, hit: &TriangleHit) -> Vec4 {
        let PrimitiveInstance { primitive, material, .. } = self.instances[hit.surface];
        let mut color = Vec4::from(material.base_color);
        if !primitive.colors.is_empty() {
            let colors = get_vertex_indices(primitive, hit)
                .map(|vertex| Vec4::from(primitive.colors[vertex]));
            color *= interpolate_attribute(colors, hit);
        }
        color * self.sample_at_hit(&material.base_color_texture, ColorSpace::Srgb, hit)
    }

    /// Returns the linear value of `texture` in [0, 1], or all ones if it is unavailable.
    fn sample_at_hit(
        &self,
        texture: &Option<Texture>,
        color_space: ColorSpace,
        hit: &TriangleHit,
    ) -> Vec4 {
        let primitive = self.instances[hit.surface].primitive;
        let sample_if_available = |texture: &Texture| {
            let pixels = self.images.get(texture)?;
            let uvs = primitive.uvs.get(texture.uv_set)?;
            let uv = interpolate_attribute(
                get_vertex_indices(primitive, hit).map(|vertex| Vec2::from(uvs[vertex])),
                hit,
            );
            Some(sample_texture(texture, pixels, color_space, uv))
        };
        texture.as_ref().and_then(sample_if_available).unwrap_or(Vec4::ONE)
    }
}

fn get_vertex_indices(primitive: &Primitive, hit: &TriangleHit) -> [usize; 3] {
    primitive.indices.as_chunks().0[hit.triangle].map(|vertex| vertex as usize)
}

fn interpolate_attribute<T: Mul<f32, Output = T> + Add<Output = T>>(
    [a, b, c]: [T; 3],
    hit: &TriangleHit,
) -> T {
    let weights = hit.weights.as_vec3();
    a * weights.x + b * weights.y + c * weights.z
}
