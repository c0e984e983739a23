//! The layout of nodes, meshes and materials. The TypeScript readers are generated from it.

use meshwright::{Model, model};

use super::ModelWriter;
use super::fields::*;
use super::layout::{define_enum, define_record};

/// Writes a list of nodes, a list of meshes and a list of materials. Each mesh is a `MeshHeader`
/// followed by its primitives, so that the reader can yield between them.
pub fn write_records(writer: &mut ModelWriter, model: &Model) {
    List::write(writer, &model.nodes, Node::write);
    List::write(writer, &model.meshes, |writer, mesh| {
        MeshHeader::write(writer, mesh);
        mesh.primitives.iter().for_each(|primitive| Primitive::write(writer, primitive));
    });
    List::write(writer, &model.materials, Material::write);
}

define_record!(Node(node: &model::Node) {
    name: Text = &node.name,
    parent: Index = node.parent,
    mesh: Index = node.mesh,
    skin: Index = node.skin,
    isPiece: Flag = node.is_piece,
    isHidden: Flag = node.is_hidden,
    extras: Extras = &node.metadata,
    translation: Translation = &node.transform,
    rotation: Rotation = &node.transform,
    scale: Scale = &node.transform,
});

define_record!(MeshHeader(mesh: &model::Mesh) {
    name: Text = &mesh.name,
    primitiveCount: Count = mesh.primitives.len(),
    morphs: List[Morph] = &mesh.morphs,
    extras: Extras = &mesh.metadata,
});

define_record!(Morph(morph: &model::Morph) {
    name: Text = &morph.name,
    weight: Scalar = morph.weight.into(),
});

define_enum!(Topology {
    Points => "points",
    Lines => "lines",
    Triangles => "triangles",
});

define_record!(Primitive(primitive: &model::Primitive) {
    topology: Topology = primitive.topology,
    material: Index = primitive.material,
    indices: Uint32Array = &primitive.indices,
    positions: Float32Array = &primitive.positions,
    normals: OptionalFloat32Array = &primitive.normals,
    tangents: OptionalFloat32Array = &primitive.tangents,
    colors: OptionalFloat32Array = &primitive.colors,
    uvs: List[Float32Array] = &primitive.uvs,
    influences: List[Influences] = &primitive.influences,
    targets: List[MorphTarget] = &primitive.targets,
    // Computed here, so that the page's thread need not scan the vertices.
    bounds: Bounds = primitive.extent(),
});

define_record!(Influences(influences: &model::Influences) {
    joints: Uint16Array = &influences.joints,
    weights: Float32Array = &influences.weights,
});

define_record!(MorphTarget(target: &model::MorphTarget) {
    positions: OptionalFloat32Array = &target.positions,
    normals: OptionalFloat32Array = &target.normals,
    tangents: OptionalFloat32Array = &target.tangents,
});

define_record!(Bounds(bounds: [[f32; 3]; 2]) {
    min: Vec3 = bounds[0].map(f64::from),
    max: Vec3 = bounds[1].map(f64::from),
});

define_enum!(AlphaMode {
    Opaque => "opaque",
    Mask => "mask",
    Blend => "blend",
});

define_record!(Material(material: &model::Material) {
    name: Text = &material.name,
    baseColor: Vec4 = material.base_color.map(to_short_decimal),
    metallic: Scalar = to_short_decimal(material.metallic),
    roughness: Scalar = to_short_decimal(material.roughness),
    normalScale: Scalar = to_short_decimal(material.normal_scale),
    occlusionStrength: Scalar = to_short_decimal(material.occlusion_strength),
    emissive: Vec3 = material.emissive.map(to_short_decimal),
    alphaMode: AlphaMode = material.alpha_mode,
    alphaCutoff: Scalar = match material.alpha_mode {
        model::AlphaMode::Mask { cutoff } => to_short_decimal(cutoff),
        _ => 0.0,
    },
    doubleSided: Flag = material.double_sided,
    textures: Textures = material,
    extensions: Extensions = material,
    extras: Extras = &material.metadata,
});

/// Rounds `value` to six decimals if that narrows to the same `f32`, so that a file's 0.1 does not
/// become 0.10000000149.
fn to_short_decimal(value: f32) -> f64 {
    let rounded_value = (f64::from(value) * 1e6).round() / 1e6;
    if rounded_value as f32 == value { rounded_value } else { value.into() }
}
