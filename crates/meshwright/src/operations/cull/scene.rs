//! Ray queries against the triangles of one pose.

use glam::{DVec3, Vec3};

use crate::Model;
use crate::model::{AlphaMode, Material, MaterialExtension, Topology};
use crate::pick::{Picker, Ray, TriangleHit};

/// Surfaces closer than this fraction of the model's size coincide, and do not occlude each other.
const CONTACT_DISTANCE: f64 = 2e-5;

/// A static pose. Its triangles are indexed consecutively across all primitives.
pub struct Scene {
    picker: Picker,
    faces: Vec<Face>,
    /// The index of each primitive's first triangle.
    first_triangle_indices: Vec<usize>,
    pub model_size: f64,
}

pub struct Face {
    /// The triangle's index in the scene.
    pub triangle: usize,
    pub part: usize,
    pub corners: [DVec3; 3],
    /// Zero for a degenerate triangle.
    pub normal: DVec3,
    pub area: f64,
    pub is_opaque: bool,
    pub is_double_sided: bool,
}

impl Face {
    pub fn centroid(&self) -> DVec3 {
        self.corners.iter().sum::<DVec3>() / 3.0
    }

    /// Whether the face is rendered for a viewer in `direction`.
    pub fn is_visible_from(&self, direction: DVec3) -> bool {
        self.is_double_sided || self.normal.dot(direction) > 0.0
    }
}

impl Scene {
    /// All nodes of `pose` must have identity transforms. Query distances are fractions of
    /// `model_size`.
    pub fn new(pose: &Model, model_size: f64) -> Self {
        let mut faces = Vec::with_capacity(pose.counts().triangles as usize);
        let mut first_triangle_indices = Vec::new();
        for (part, primitive) in
            pose.primitives().filter(|(_, primitive)| primitive.topology == Topology::Triangles)
        {
            let material = primitive.material.map(|material| &pose.materials[material]);
            let [is_opaque, is_double_sided] =
                material.map_or([true; 2], |material| [is_opaque(material), material.double_sided]);
            let positions = &*primitive.positions;
            let get_position = |vertex: u32| Vec3::from(positions[vertex as usize]).as_dvec3();
            first_triangle_indices.push(faces.len());
            for &[a, b, c] in primitive.indices.as_chunks().0 {
                let corners @ [a, b, c] = [get_position(a), get_position(b), get_position(c)];
                let cross_product = (b - a).cross(c - a);
                let (normal, area) =
                    (cross_product.normalize_or_zero(), cross_product.length() / 2.0);
                let triangle = faces.len();
                faces.push(Face {
                    triangle,
                    part,
                    corners,
                    normal,
                    area,
                    is_opaque,
                    is_double_sided,
                });
            }
        }
        Self { picker: Picker::from_models(&[pose]), faces, first_triangle_indices, model_size }
    }

    /// The distance within which surfaces coincide.
    pub fn get_contact_distance(&self) -> f64 {
        CONTACT_DISTANCE * self.model_size
    }

    pub fn triangle_count(&self) -> usize {
        self.faces.len()
    }

    pub fn get_face(&self, triangle: usize) -> &Face {
        &self.faces[triangle]
    }

    /// Whether the ray from `point` in the unit `direction` hits a face that satisfies `filter`,
    /// within `max_distance`.
    pub fn hits_any(
        &self,
        point: DVec3,
        direction: DVec3,
        max_distance: f64,
        mut filter: impl FnMut(&Face) -> bool,
    ) -> bool {
        let ray = self.create_ray(point, direction, max_distance);
        ray.is_some_and(|ray| {
            self.picker.has_matching_hit(&ray, |hit| filter(self.get_hit_face(hit)))
        })
    }

    /// As [`hits_any`](Self::hits_any), but returns the nearest such face.
    pub fn find_nearest(
        &self,
        point: DVec3,
        direction: DVec3,
        max_distance: f64,
        filter: impl Fn(&Face) -> bool,
    ) -> Option<&Face> {
        let ray = self.create_ray(point, direction, max_distance)?;
        self.picker
            .find_nearest_matching(&ray, |hit| filter(self.get_hit_face(hit)))
            .map(|hit| self.get_hit_face(&hit))
    }

    fn create_ray(&self, point: DVec3, direction: DVec3, max_distance: f64) -> Option<Ray> {
        let origin = point + direction * self.get_contact_distance();
        (direction != DVec3::ZERO && origin.is_finite()).then_some(Ray {
            origin,
            direction,
            max_distance: max_distance * self.model_size,
        })
    }

    fn get_hit_face(&self, hit: &TriangleHit) -> &Face {
        &self.faces[self.first_triangle_indices[hit.surface] + hit.triangle]
    }
}

/// An alpha mask counts as transparent everywhere, because mipmapping shifts its edges.
fn is_opaque(material: &Material) -> bool {
    material.alpha_mode == AlphaMode::Opaque
        && material.get_extension(MaterialExtension::Transmission).is_none()
        && material.get_extension(MaterialExtension::DiffuseTransmission).is_none()
}
