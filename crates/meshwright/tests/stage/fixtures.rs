//! Small models that the tests share.

use meshwright::Model;
use meshwright::model::{Material, Mesh, Node, Primitive, Transform};

/// Creates a model with one node and one mesh for each primitive.
pub fn create_model(primitives: impl IntoIterator<Item = Primitive>) -> Model {
    let mut model = Model::default();
    for (index, primitive) in primitives.into_iter().enumerate() {
        model.nodes.push(Node {
            name: format!("part{index}"),
            mesh: Some(index),
            ..Node::default()
        });
        model.meshes.push(Mesh { primitives: vec![primitive], ..Mesh::default() });
    }
    model.file_bounds = model.bounds();
    model
}

/// Creates the square from -1 to 1 in X and Y at depth `z`. It faces +Z, and V = 0 is its top edge.
pub fn create_square(z: f32) -> Primitive {
    Primitive {
        positions: vec![[-1.0, -1.0, z], [1.0, -1.0, z], [1.0, 1.0, z], [-1.0, 1.0, z]].into(),
        uvs: vec![vec![[0.0, 1.0], [1.0, 1.0], [1.0, 0.0], [0.0, 0.0]].into()],
        indices: vec![0, 1, 2, 0, 2, 3].into(),
        ..Primitive::default()
    }
}

pub fn create_square_at(translation: [f64; 3]) -> Model {
    let mut model = create_model([create_square(0.0)]);
    model.nodes[0].transform = Transform::from_translation(translation);
    model.file_bounds = model.bounds();
    model
}

pub fn create_square_with_material(material: Material, z: f32) -> Model {
    Model {
        materials: vec![material],
        ..create_model([Primitive { material: Some(0), ..create_square(z) }])
    }
}
