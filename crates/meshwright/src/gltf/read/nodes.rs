//! The node hierarchy of the main scene, parents first.

use foldhash::HashMap;
use glam::{DAffine3, DMat4, DVec3};
use serde::Deserialize;

use super::{Reader, add_element_context, get_element};
use crate::gltf::PIECE_KEY;
use crate::gltf::schema::{self, Document};
use crate::model::{Mesh, Metadata, Node, Primitive, Transform, create_element_error};
use crate::{Error, Model, Result, WarningKind, Warnings};

/// For each of the file's nodes, its index in the model, or `None` if it is omitted.
pub type NodeRemap = Vec<Option<usize>>;

impl Reader<'_> {
    /// Adds the nodes to a model that already has its meshes. Skin indices are still the file's.
    pub(super) fn read_nodes(&mut self, model: &mut Model) -> Result<NodeRemap> {
        let source_nodes = &self.document.nodes;
        let hierarchy = Hierarchy::new(source_nodes)?;
        let scene = get_main_scene(self.document)?;
        let (is_in_scene, is_kept) = hierarchy.select_roots(self.document, scene)?;
        if let Some(scene) = scene {
            model.scene_metadata = self.read_metadata(&scene.extras, None, scene.extensions.xmp);
        }
        if let omitted_scene_count @ 1.. = self.document.scenes.len().saturating_sub(1) {
            let message = "scenes other than the main one were omitted";
            self.warnings.add_counted(
                WarningKind::Ignored,
                message,
                omitted_scene_count as u64,
                None,
            );
        }
        let rtc_node = read_rtc_center(self.document, &mut self.warnings)?.map(|center| {
            model
                .nodes
                .push(Node { transform: Transform::from_translation(center), ..Node::default() });
            0
        });
        let mut node_remap = vec![None; source_nodes.len()];
        let mut mesh_copies_by_weights = HashMap::default();
        for &index in &hierarchy.topological_order {
            let (source, root_index) = (&source_nodes[index], hierarchy.root_indices[index]);
            if source.mesh.is_some() && !is_in_scene[root_index] {
                self.warnings
                    .add(WarningKind::Ignored, "meshes outside the main scene were omitted");
            }
            if source.camera.is_some() {
                self.warnings.add(WarningKind::Ignored, "cameras were omitted");
            }
            if !is_kept[root_index] {
                if source.mesh.is_none() {
                    self.warnings
                        .add(WarningKind::Ignored, "nodes outside the main scene were omitted");
                }
                continue;
            }
            node_remap[index] = Some(model.nodes.len());
            let mut add_node = || {
                let mesh = source.mesh.filter(|_| is_in_scene[root_index]);
                let mesh = mesh.map(|mesh| {
                    self.apply_morph_weights(
                        mesh,
                        &source.weights,
                        model,
                        &mut mesh_copies_by_weights,
                    )
                });
                let mesh = mesh.transpose()?;
                let mesh_name = mesh.map(|mesh| model.meshes[mesh].name.as_str());
                let name = mesh_name.filter(|_| source.name.is_empty()).unwrap_or(&source.name);
                self.consume_budget(name.len(), 1)?;
                let parent = hierarchy.parent_indices[index].and_then(|parent| node_remap[parent]);
                let extensions = source.extensions.as_deref();
                let is_visible =
                    extensions.and_then(|extensions| extensions.visibility.as_ref()?.visible);
                let xmp = extensions.and_then(|extensions| extensions.xmp);
                let node = Node {
                    name: name.to_owned(),
                    parent: parent.or(rtc_node),
                    transform: self.read_transform(source),
                    mesh,
                    skin: source.skin.filter(|_| is_in_scene[root_index]),
                    is_piece: source.extras[PIECE_KEY] == true && parent.is_some(),
                    is_hidden: is_visible == Some(false)
                        || parent.is_some_and(|parent| model.nodes[parent].is_hidden),
                    metadata: self.read_metadata(&source.extras, Some(PIECE_KEY), xmp),
                };
                self.add_node_with_instances(node, source, model)
            };
            add_node().map_err(add_element_context("node", index, &source.name))?;
        }
        if source_nodes.is_empty() {
            let meshes = model.meshes.iter().enumerate();
            model.nodes.extend(meshes.map(|(index, mesh)| Node {
                name: mesh.name.clone(),
                mesh: Some(index),
                parent: rtc_node,
                ..Node::default()
            }));
        }
        if model.nodes.len() == usize::from(rtc_node.is_some()) {
            return Err(Error::malformed("the file has no nodes and no meshes"));
        }
        Ok(node_remap)
    }

    fn read_transform(&mut self, node: &schema::Node) -> Transform {
        let Some(matrix) = &node.matrix else {
            return Transform {
                translation: node.translation,
                rotation: node.rotation.unwrap_or(Transform::IDENTITY.rotation),
                scale: node.scale.unwrap_or(Transform::IDENTITY.scale),
            };
        };
        let matrix = DAffine3::from_mat4(DMat4::from_cols_array(matrix));
        let transform = Transform::from_affine(matrix);
        let max_scale = transform.scale.into_iter().map(f64::abs).fold(0.0, f64::max);
        if !transform.to_affine().abs_diff_eq(matrix, 1e-3 * max_scale) {
            self.warnings.add(WarningKind::Precision, "shear in a node's matrix was omitted");
        }
        transform
    }

    /// Returns the index of the mesh at `mesh_index` with a node's own morph `weights`, copying the
    /// mesh if they differ.
    fn apply_morph_weights(
        &mut self,
        mesh_index: usize,
        weights: &[f32],
        model: &mut Model,
        mesh_copies_by_weights: &mut HashMap<(usize, Vec<u32>), usize>,
    ) -> Result<usize> {
        let mesh = get_element(&model.meshes[..self.document.meshes.len()], "mesh", mesh_index)?;
        if mesh.morphs.iter().zip(weights).all(|(morph, &weight)| morph.weight == weight) {
            return Ok(mesh_index);
        }
        let cache_key = (mesh_index, bytemuck::cast_slice(weights).to_vec());
        if let Some(&copy_index) = mesh_copies_by_weights.get(&cache_key) {
            return Ok(copy_index);
        }
        let byte_count: usize = mesh
            .primitives
            .iter()
            .map(|primitive| primitive.positions.len() * 12 + size_of::<Primitive>())
            .sum();
        self.consume_budget(byte_count, 1 + mesh.morphs.len())?;
        // A writer repeats the `extras` of each copy.
        let metadata =
            mesh.primitives.iter().map(|primitive| &primitive.metadata).chain([&mesh.metadata]);
        let extras = metadata.filter_map(|metadata| metadata.extras.as_ref());
        self.consume_budget(extras.map(|extras| extras.to_string().len()).sum(), 1)?;
        let mut mesh_copy: Mesh = mesh.clone();
        for (morph, &weight) in mesh_copy.morphs.iter_mut().zip(weights) {
            morph.weight = weight;
        }
        model.meshes.push(mesh_copy);
        Ok(*mesh_copies_by_weights.entry(cache_key).or_insert(model.meshes.len() - 1))
    }

    /// The instances of `EXT_mesh_gpu_instancing` become children that share the mesh.
    fn add_node_with_instances(
        &mut self,
        node: Node,
        source: &schema::Node,
        model: &mut Model,
    ) -> Result<()> {
        let instancing =
            source.extensions.as_ref().and_then(|extensions| extensions.instancing.as_ref());
        let Some(schema::Instancing { attributes }) = instancing else {
            model.nodes.push(node);
            return Ok(());
        };
        let translations = self.read_attribute::<3>(attributes, "TRANSLATION")?;
        let rotations = self.read_attribute::<4>(attributes, "ROTATION")?;
        let scales = self.read_attribute::<3>(attributes, "SCALE")?;
        self.warn_of_dropped_attributes("instance", attributes, |name| {
            matches!(name, "TRANSLATION" | "ROTATION" | "SCALE")
        });
        let instance_count = translations.len().max(rotations.len()).max(scales.len());
        self.consume_budget(instance_count, size_of::<Node>() + node.name.len())?;
        let parent = Some(model.nodes.len());
        model.nodes.push(Node { mesh: None, skin: None, ..node.clone() });
        model.nodes.extend((0..instance_count).map(|index| {
            let transform = Transform {
                translation: translations.get(index).unwrap_or(&[0.0; 3]).map(f64::from),
                rotation: rotations.get(index).unwrap_or(&[0.0, 0.0, 0.0, 1.0]).map(f64::from),
                scale: scales.get(index).unwrap_or(&[1.0; 3]).map(f64::from),
            };
            Node {
                parent,
                transform,
                is_piece: false,
                metadata: Metadata::default(),
                ..node.clone()
            }
        }));
        Ok(())
    }
}

fn get_main_scene<'a>(
    Document { scene, scenes, .. }: &'a Document,
) -> Result<Option<&'a schema::Scene>> {
    scene.map_or(Ok(scenes.first()), |index| get_element(scenes, "scene", index).map(Some))
}

/// The centre of `CESIUM_RTC`, in the axes of the file's vertices.
fn read_rtc_center(document: &Document, warnings: &mut Warnings) -> Result<Option<[f64; 3]>> {
    /// The semi-axes of WGS 84, in metres.
    const EARTH_RADII: DVec3 = DVec3::new(6_378_137.0, 6_378_137.0, 6_356_752.0);
    /// More than any terrain's height, in metres.
    const MAX_HEIGHT: f64 = 12_000.0;
    let Some(extension) = document.extensions.get("CESIUM_RTC") else { return Ok(None) };
    let [x, y, z] = Deserialize::deserialize(&extension["center"])
        .map_err(|_| Error::malformed("`CESIUM_RTC.center` is not an array of three numbers"))?;
    // Cesium adds an Earth-centred, Z-up centre after rotating the Y-up vertices to match.
    // OpenDroneMap writes a projected centre, in the axes of its vertices.
    let height = ((DVec3::new(x, y, z) / EARTH_RADII).length() - 1.0) * EARTH_RADII.x;
    let is_on_ellipsoid = height.abs() < MAX_HEIGHT;
    let is_earth_centered = is_on_ellipsoid && z.abs() >= MAX_HEIGHT;
    if is_on_ellipsoid && !is_earth_centered {
        let message =
            "`CESIUM_RTC.center` may be Earth-centred or projected; it is read as projected";
        warnings.add(WarningKind::Approximated, message);
    }
    Ok(Some(if is_earth_centered { [x, z, -y] } else { [x, y, z] }))
}

/// The hierarchy of a file's nodes, validated to be a forest.
struct Hierarchy {
    parent_indices: Vec<Option<usize>>,
    root_indices: Vec<usize>,
    /// The file's order, except that each node comes after its parent.
    topological_order: Vec<usize>,
}

impl Hierarchy {
    fn new(nodes: &[schema::Node]) -> Result<Self> {
        const UNKNOWN_ROOT: usize = usize::MAX;
        let mut parent_indices = vec![None; nodes.len()];
        for (index, node) in nodes.iter().enumerate() {
            for &child in &node.children {
                let name = &get_element(nodes, "node", child)
                    .map_err(add_element_context("node", index, &node.name))?
                    .name;
                if let Some(other_parent) = parent_indices[child]
                    .replace(index)
                    .filter(|&other_parent| other_parent != index)
                {
                    let problem = format!(
                        "is a child of both node {other_parent} and node {index}; \
                         nodes must form a tree, with no cycle"
                    );
                    return Err(create_element_error("node", child, name, problem));
                }
            }
        }
        let (mut root_indices, mut topological_order, mut ancestor_stack) =
            (vec![UNKNOWN_ROOT; nodes.len()], Vec::new(), Vec::new());
        for start_node in 0..nodes.len() {
            let mut next_node = Some(start_node);
            while let Some(node) = next_node.filter(|&node| root_indices[node] == UNKNOWN_ROOT) {
                if ancestor_stack.len() == nodes.len() {
                    let problem = "is its own ancestor; nodes must form a tree, with no cycle";
                    return Err(create_element_error("node", node, &nodes[node].name, problem));
                }
                ancestor_stack.push(node);
                next_node = parent_indices[node];
            }
            while let Some(node) = ancestor_stack.pop() {
                root_indices[node] =
                    parent_indices[node].map_or(node, |parent| root_indices[parent]);
                topological_order.push(node);
            }
        }
        Ok(Self { parent_indices, root_indices, topological_order })
    }

    /// For each root, whether it is in the main scene, and whether it is kept: for that reason, or
    /// because it contains joints of the main scene.
    fn select_roots(
        &self,
        document: &Document,
        scene: Option<&schema::Scene>,
    ) -> Result<(Vec<bool>, Vec<bool>)> {
        let Document { nodes, skins, .. } = document;
        let scene_roots = scene.map_or(&[][..], |scene| &scene.nodes);
        let mut is_in_scene = vec![scene_roots.is_empty(); nodes.len()];
        for &node in scene_roots {
            is_in_scene[*get_element(&self.root_indices, "node", node)?] = true;
        }
        let mut is_skin_used = vec![false; skins.len()];
        for (node, _) in
            nodes.iter().zip(&self.root_indices).filter(|&(_, &root)| is_in_scene[root])
        {
            if let Some(skin) = node.skin {
                get_element(skins, "skin", skin)?;
                is_skin_used[skin] = true;
            }
        }
        let mut is_kept = is_in_scene.clone();
        for (skin, _) in skins.iter().zip(is_skin_used).filter(|&(_, is_skin_used)| is_skin_used) {
            for &joint in &skin.joints {
                is_kept[*get_element(&self.root_indices, "node", joint)?] = true;
            }
        }
        Ok((is_in_scene, is_kept))
    }
}
