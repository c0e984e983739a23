//! Helpers for the fuzz targets. Each model that loads is validated and then used, which detects
//! invalid input that a reader accepts, as well as input that crashes it.

use std::sync::LazyLock;

use meshwright::avatar::ModelPlayer;
use meshwright::files::{NoFiles, SideFileError, SideFiles};
use meshwright::model::{Buffer, Pixels, Primitive};
use meshwright::pick::{Picker, Ray};
use meshwright::{Loader, Model, gltf};

/// Larger models are only validated, because processing them would slow the fuzzer down.
const MAX_EXERCISED_VERTICES: u64 = 20_000;

/// Resolves the listed paths to their bytes, and every other path to a small PNG image.
pub struct MockResources<'a>(pub &'a [(&'a str, &'a [u8])]);

impl SideFiles for MockResources<'_> {
    fn read(&self, path: &str) -> Result<Buffer<u8>, SideFileError> {
        static PNG_IMAGE: LazyLock<Vec<u8>> = LazyLock::new(|| {
            let rgba = vec![[0, 0, 0, 255], [200, 90, 30, 128]];
            Pixels { width: 2, height: 1, rgba }.to_png().expect("a 2 × 1 image can be encoded")
        });
        let listed_resource = self.0.iter().find(|(name, _)| *name == path);
        Ok(listed_resource.map_or(&PNG_IMAGE[..], |(_, bytes)| bytes).to_vec().into())
    }
}

/// Packs `json` and `binary` as a GLB file. Mutation would rarely keep the length fields valid.
pub fn create_glb(json: &[u8], binary: &[u8]) -> Vec<u8> {
    let mut glb_bytes = b"glTF\x02\0\0\0\0\0\0\0".to_vec();
    for (chunk_type, chunk_bytes, padding_byte) in [(b"JSON", json, b' '), (b"BIN\0", binary, 0)] {
        let padded_length = chunk_bytes.len().next_multiple_of(4);
        glb_bytes.extend((padded_length as u32).to_le_bytes());
        glb_bytes.extend(chunk_type);
        glb_bytes.extend(chunk_bytes);
        glb_bytes.resize(glb_bytes.len() + padded_length - chunk_bytes.len(), padding_byte);
    }
    let file_length = glb_bytes.len() as u32;
    glb_bytes[8..12].copy_from_slice(&file_length.to_le_bytes());
    glb_bytes
}

/// Loads `bytes` from one buffer and as a stream of blocks, and asserts that the results are equal.
pub fn load_buffered_and_streamed(
    loader: &Loader,
    bytes: &[u8],
    resolver: &dyn SideFiles,
) -> Option<Model> {
    let buffered_result = loader.load_bytes("model", bytes, resolver);
    let mut stream = loader.stream("model", None);
    let push_result = bytes.chunks(1 + bytes.len() % 61).try_for_each(|block| stream.push(block));
    let streamed_result = push_result.and_then(|()| stream.finish(resolver));
    match (&buffered_result, &streamed_result) {
        (Ok(buffered_model), Ok(streamed_model)) => {
            assert!(
                buffered_model == streamed_model,
                "the streamed model differs from the buffered one"
            )
        }
        _ => assert_eq!(buffered_result.as_ref().err(), streamed_result.as_ref().err()),
    }
    buffered_result.ok()
}

/// Asserts the documented invariants of [`Model`].
pub fn check_invariants(model: &Model) {
    let is_in_range = |index: Option<usize>, length| index.is_none_or(|index| index < length);
    for (index, node) in model.nodes.iter().enumerate() {
        assert!(is_in_range(node.parent, index));
        assert!(is_in_range(node.mesh, model.meshes.len()));
        assert!(is_in_range(node.skin, model.skins.len()));
    }
    for mesh in &model.meshes {
        for primitive in &mesh.primitives {
            assert!(is_in_range(primitive.material, model.materials.len()));
            assert_eq!(primitive.targets.len(), mesh.morphs.len());
            check_vertices(primitive);
        }
    }
    let joints = model.skins.iter().flat_map(|skin| &skin.joints);
    let animated_nodes =
        model.clips.iter().flat_map(|clip| &clip.channels).map(|channel| &channel.node);
    assert!(joints.chain(animated_nodes).all(|&node| node < model.nodes.len()));
}

fn check_vertices(primitive: &Primitive) {
    let Primitive { indices, positions, normals, tangents, uvs, colors, .. } = primitive;
    assert!(!indices.is_empty() && indices.len() % primitive.topology.corners() == 0);
    assert!(indices.iter().all(|&index| (index as usize) < positions.len()));
    assert!(positions.as_flattened().iter().all(|coordinate| coordinate.is_finite()));
    assert!(uvs.iter().all(|uv_set| uv_set.len() == positions.len()));
    for attribute_length in [normals.len(), tangents.len(), colors.len()] {
        assert!(attribute_length == 0 || attribute_length == positions.len());
    }
    assert!(normals.iter().all(|[x, y, z]| (x * x + y * y + z * z - 1.0).abs() < 0.01));
}

/// Validates `model`, round-trips it through GLB and OBJ, casts a ray at it, and poses it.
pub fn exercise_model(model: Model) {
    check_invariants(&model);
    if model.counts().vertices > MAX_EXERCISED_VERTICES {
        return;
    }
    check_glb_round_trip(&model);
    let directory = tempfile::tempdir().expect("a temporary directory can be created");
    let path = directory.path().join("model.obj");
    if model.save(&path).is_ok() {
        check_invariants(&meshwright::load(&path).expect("the written OBJ loads"));
    }
    if let Ok(ray) = Ray::new(model.bounds().max, [-1.0, -1.1, -1.2]) {
        let picker = Picker::new(&model);
        assert_eq!(picker.nearest(&ray).is_some(), picker.hits_any(&ray));
    }
    let clip_name = model.clips.first().map(|clip| clip.name.clone());
    let mut model_player = ModelPlayer::new(model);
    if clip_name.is_some_and(|name| model_player.player_mut().play(&name).is_ok()) {
        model_player.player_mut().advance(0.3);
    }
    model_player.freeze().generate_tangents();
}

/// Asserts that `model`, if it can be written as GLB, loads again as a valid model.
pub fn check_glb_round_trip(model: &Model) {
    let mut glb_bytes = Vec::new();
    if gltf::write_glb(model, &mut glb_bytes).is_ok() {
        let reload_result = Loader::new().load_bytes("model.glb", &glb_bytes, &NoFiles);
        check_invariants(&reload_result.expect("the written GLB loads"));
    }
}
