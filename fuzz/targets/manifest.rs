//! Input: text that is parsed as a manifest, an outfit, an outfit list and `slot=variant` choices.
//! Each result is applied to the sample character.

#![no_main]

use std::sync::{Arc, LazyLock};

use meshwright::avatar::{Avatar, DressError, ListedOutfit, Manifest, Outfit, Wardrobe};
use meshwright::files::NoFiles;
use meshwright::{Loader, Model};

static SAMPLE_MODELS: LazyLock<[Model; 3]> = LazyLock::new(|| {
    let file_contents: [&[u8]; 3] = [
        include_bytes!("../../samples/character/skeleton.glb"),
        include_bytes!("../../samples/character/wardrobe.glb"),
        include_bytes!("../seeds/obj/every-statement.obj"),
    ];
    file_contents
        .map(|bytes| Loader::new().load_bytes("sample", bytes, &NoFiles).expect("samples load"))
});

static SAMPLE_WARDROBE: LazyLock<Arc<Wardrobe>> =
    LazyLock::new(|| build_wardrobe(Manifest::default()).expect("the sample needs no manifest"));

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(manifest) = Manifest::from_json(bytes) {
        assert_eq!(
            Manifest::from_json(manifest.to_json()).expect("serialized JSON parses"),
            manifest
        );
        if let Ok(wardrobe) = build_wardrobe(manifest) {
            let outfits = wardrobe.outfits().filter_map(|name| wardrobe.outfit(name).ok());
            for outfit in outfits.take(2).chain([&Outfit::default()]) {
                check_outfit_round_trip(&wardrobe, outfit);
            }
            Manifest::from_json(wardrobe.to_manifest().to_json()).expect("serialized JSON parses");
        }
    }
    let listed_outfits =
        ListedOutfit::from_json(bytes).into_iter().flatten().map(|entry| entry.outfit);
    let parsed_choices = String::from_utf8_lossy(bytes).parse();
    for outfit in listed_outfits.take(4).chain([Outfit::from_json(bytes), parsed_choices]).flatten()
    {
        Outfit::from_json(outfit.to_json()).expect("serialized JSON parses");
        check_outfit_round_trip(&SAMPLE_WARDROBE, &outfit);
    }
});

fn build_wardrobe(manifest: Manifest) -> Result<Arc<Wardrobe>, DressError> {
    let [skeleton, parts, prop] = SAMPLE_MODELS.clone();
    let builder = Wardrobe::builder().parts("skeleton.glb", skeleton).parts("wardrobe.glb", parts);
    builder.file("props/lamp.obj", prop).manifest(manifest).build()
}

fn check_outfit_round_trip(wardrobe: &Arc<Wardrobe>, outfit: &Outfit) {
    // Most inputs produce the default outfit, which the unit tests already cover.
    let is_default_outfit = Arc::ptr_eq(wardrobe, &SAMPLE_WARDROBE) && *outfit == Outfit::default();
    if !is_default_outfit && let Ok(avatar) = Avatar::wearing(wardrobe, outfit) {
        let saved_outfit =
            Outfit::from_json(avatar.outfit().to_json()).expect("serialized JSON parses");
        let restored_avatar =
            Avatar::wearing(wardrobe, &saved_outfit).expect("a saved outfit can be applied again");
        assert_eq!(restored_avatar.worn(), avatar.worn());
        assert!(avatar.meshes().count() <= avatar.bound_meshes().count());
    }
}
