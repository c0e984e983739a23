//! Typed access to material extensions, packed maps, and the wording of hints.

use meshwright::files::{MemoryFiles, NoFiles};
use meshwright::model::*;
use meshwright::{Hint, Loader, WarningKind};

use crate::fixtures::*;

const TRIANGLE_OBJ_TEXT: &str = "mtllib a.mtl\nusemtl a\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n";

fn encode_grey_png(side_length: u32, grey_level: u8) -> Vec<u8> {
    let rgba =
        vec![[grey_level, grey_level, grey_level, 255]; (side_length * side_length) as usize];
    Pixels { width: side_length, height: side_length, rgba }.to_png().unwrap()
}

fn create_roughness_files(png: Vec<u8>) -> MemoryFiles {
    MemoryFiles::from_iter([
        ("a.mtl", "newmtl a\nPr 0.25\nmap_Pr -imfchan r r.png\n".into()),
        ("r.png", png),
    ])
}

fn load_triangle(files: &MemoryFiles) -> Model {
    Loader::new().load_bytes("a.obj", TRIANGLE_OBJ_TEXT.as_bytes(), files).unwrap()
}

#[test]
fn packed_map_is_computed_only_when_it_is_read() {
    let files = create_roughness_files(encode_grey_png(1024, 70));
    let mut model = Model::default();
    let allocations = allocation_counter::measure(|| model = load_triangle(&files));
    assert!(allocations.bytes_max < 1 << 20, "{allocations:?}");

    let image = &model.materials[0].get_texture(TextureSlot::MetallicRoughness).unwrap().image;
    assert_eq!(image.size().unwrap(), [1024; 2]);
    let pixels = image.decode().unwrap();
    assert_eq!(pixels.rgba[0], [255, 70, 255, 255]);
    let encoded_image = Image { bytes: image.bytes.to_vec().into(), ..Image::clone(image) };
    assert_eq!(encoded_image.decode().unwrap(), pixels);
    assert_eq!(load_bytes(encode_glb(&model).0).unwrap().materials, model.materials);
}

#[test]
fn corrupt_source_of_a_packed_map_is_reported_at_load() {
    let mut png = encode_grey_png(64, 70);
    png.truncate(png.len() - 30);
    let model = load_triangle(&create_roughness_files(png));
    assert_eq!(model.warnings.count(WarningKind::BadTexture), 1);
    assert_eq!((model.materials[0].textures().count(), model.materials[0].roughness), (0, 0.25));
}

#[test]
fn typed_extension_properties_use_their_gltf_names() {
    let mut model = create_model(create_square());
    let material = &mut model.materials[0];
    material.set_factor(ExtensionFactor::IOR, 1.25);
    material.set_extension_color(ExtensionColor::SHEEN, [0.5, 0.25, 0.0]);
    material.set_extension_texture(ExtensionTexture::SPECULAR, create_texture("a", [9; 4]));
    let document = encode_gltf(&model);
    let expected = serde_json::json!({
        "KHR_materials_ior": { "ior": 1.25 },
        "KHR_materials_sheen": { "sheenColorFactor": [0.5, 0.25, 0.0] },
        "KHR_materials_specular": { "specularTexture": { "index": 0 } },
    });
    assert_eq!(document["materials"][0]["extensions"], expected);

    let material = &load_bytes(document.to_string()).unwrap().materials[0];
    assert_eq!(material.get_factor(ExtensionFactor::IOR), Some(1.25));
    assert_eq!(material.get_factor(ExtensionFactor::CLEARCOAT), None);
    assert_eq!(material.get_extension_color(ExtensionColor::SHEEN), Some([0.5, 0.25, 0.0]));
    assert!(material.get_extension_texture(ExtensionTexture::SPECULAR).is_some());
}

#[test]
fn hint_names_the_option_of_the_host() {
    let get_warning_message = |loader: Loader| {
        let model = loader.load_bytes("", b"o \xb1\xc3\nv 0 0 0\np 1\n", &NoFiles).unwrap();
        model.warnings[0].message.clone()
    };
    assert!(get_warning_message(Loader::new()).contains("`Loader::encoding`"));
    let format_flag_hint = |hint: &Hint| (*hint == Hint::SetEncoding).then(|| "pass -e".to_owned());
    let message = get_warning_message(Loader::new().format_hints_with(format_flag_hint));
    assert_eq!(message, "a name is not valid UTF-8; pass -e");
    assert_eq!(
        get_warning_message(Loader::new().format_hints_with(|_| None)),
        "a name is not valid UTF-8"
    );
}
