//! `dress`: baking and batches.

use crate::{Sandbox, assert_contains};

const DRESS_COMMAND: &str = "dress skeleton.glb wardrobe.glb";

fn create_sample_sandbox(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new(files);
    for name in ["skeleton.glb", "wardrobe.glb"] {
        let sample_path = format!("{}/../../samples/character/{name}", env!("CARGO_MANIFEST_DIR"));
        std::fs::copy(sample_path, sandbox.get_path(name)).unwrap();
    }
    sandbox
}

#[test]
fn invalid_outfit_does_not_stop_batch_and_names_are_sanitized() {
    let outfit_list_json = r#"{"outfits": [{"name": "../../up"}, {"name": "typo", "wear": {"coat": "9"}},
        {"name": "UP"}, {"name": "nul"}, {"name": ".."}]}"#;
    let sandbox = create_sample_sandbox(&[("list.json", outfit_list_json)]);
    let stderr = sandbox
        .run_expecting_failure(&format!("{DRESS_COMMAND} --outfits list.json --merge -o out"));
    assert_contains(&stderr, "outfit `typo`: there is no variant");
    assert_contains(&stderr, "1 of 5 outfits failed");
    assert_eq!(sandbox.list_directory("out"), ["UP-2.glb", "nul_.glb", "outfit-5.glb", "up.glb"]);
}

#[test]
fn suffix_of_repeated_name_does_not_displace_explicit_names() {
    let outfit_list_json = r#"[{"name": "a"}, {"name": "A"}, {}, {"name": "a-2"}, {"name": "outfit-3"},
        {"name": "La\u0308ri"}]"#;
    let sandbox = create_sample_sandbox(&[("list.json", outfit_list_json)]);
    sandbox.run_expecting_success(&format!(
        "{DRESS_COMMAND} --outfits list.json --save-outfit saved.json -o out"
    ));
    let saved_outfit_list: serde_json::Value = sandbox.read_text("saved.json").parse().unwrap();
    let outfit_names: Vec<_> = saved_outfit_list["outfits"]
        .as_array()
        .unwrap()
        .iter()
        .map(|outfit| &outfit["name"])
        .collect();
    assert_eq!(outfit_names, ["a", "A-3", "outfit-3-2", "a-2", "outfit-3", "La\u{308}ri"]);
}

#[test]
fn merge_keeps_requested_tangents() {
    let sandbox = create_sample_sandbox(&[]);
    for (option, has_tangents) in [("--tangents", true), ("", false)] {
        sandbox.run_expecting_success(&format!("{DRESS_COMMAND} --merge {option} -o a.glb"));
        let model = meshwright::load(sandbox.get_path("a.glb")).unwrap();
        let tangent_flags: Vec<_> =
            model.primitives().map(|(_, primitive)| !primitive.tangents.is_empty()).collect();
        assert_eq!(tangent_flags, [has_tangents]);
    }
}

#[test]
fn batch_does_not_overwrite_wardrobe() {
    let sandbox = create_sample_sandbox(&[("list.json", r#"[{"name": "wardrobe"}]"#)]);
    assert_contains(
        &sandbox.run_expecting_failure(&format!("{DRESS_COMMAND} --outfits list.json -o .")),
        "is also an input",
    );
}

#[test]
fn saved_random_batch_reproduces_identical_files() {
    let sandbox = create_sample_sandbox(&[]);
    let random_options =
        "--random 2 --seed 5 --tint coat=teal --save-outfit list.json --thumbnails";
    sandbox.run_expecting_success(&format!("{DRESS_COMMAND} --merge {random_options} -o a"));
    sandbox.run_expecting_success(&format!(
        "{DRESS_COMMAND} --merge --outfits list.json --threads 1 -o b"
    ));
    assert_eq!(
        sandbox.list_directory("a"),
        ["outfit-1.glb", "outfit-1.png", "outfit-2.glb", "outfit-2.png"]
    );
    assert_contains(&sandbox.read_text("list.json"), r##""coat": "#008080""##);
    let [random_files, saved_files] = ["a", "b"].map(|directory| {
        [1, 2].map(|outfit_number| {
            std::fs::read(sandbox.get_path(&format!("{directory}/outfit-{outfit_number}.glb")))
                .unwrap()
        })
    });
    assert!(random_files == saved_files && random_files[0] != random_files[1]);
}

#[test]
fn pose_is_written_as_obj_and_unmerged_materials_are_reported() {
    let sandbox = create_sample_sandbox(&[]);
    let output = sandbox.run_program(&format!(
        "{DRESS_COMMAND} --merge --pose walk@0.4 --tint hair=#0008 -o a.obj"
    ));
    assert_contains(&output.stdout, "draw calls: 2 of ");
    assert_contains(&output.stderr, "`brown-hair` is not merged: it is transparent");
    assert_contains(&sandbox.read_text("a.mtl"), "map_Kd");
}

#[test]
fn saved_outfit_does_not_overwrite_model() {
    let sandbox = create_sample_sandbox(&[]);
    assert_contains(
        &sandbox.run_expecting_failure(&format!("{DRESS_COMMAND} -o a.glb --save-outfit ./a.glb")),
        "written twice",
    );
    assert_eq!(sandbox.list_directory("."), ["skeleton.glb", "wardrobe.glb"]);
}

#[test]
fn bytes_and_texels_are_reported_as_text_and_as_json() {
    let sandbox = create_sample_sandbox(&[]);
    let json_stdout =
        sandbox.run_program(&format!("{DRESS_COMMAND} --merge --json -o a.glb")).stdout;
    let report: serde_json::Value = json_stdout.parse().unwrap();
    let model = meshwright::load(sandbox.get_path("a.glb")).unwrap();
    let texture_sizes = model.materials[0].textures().map(|texture| texture.image.size().unwrap());
    let texel_count: u32 = texture_sizes.map(|[width, height]| width * height).sum();
    assert_eq!(
        (&report["file"], &report["after"]["texels"]),
        (&"a.glb".into(), &texel_count.into())
    );
    let file_size = std::fs::metadata(sandbox.get_path("a.glb")).unwrap().len();
    assert!((file_size / 2..file_size * 2).contains(&report["after"]["bytes"].as_u64().unwrap()));

    let text_stdout = sandbox.run_program(&format!("{DRESS_COMMAND} --merge -o b.glb")).stdout;
    for metric_name in ["bytes", "texels"] {
        assert_contains(
            &text_stdout,
            &format!(
                "{metric_name}: {} from {}",
                report["after"][metric_name], report["before"][metric_name]
            ),
        );
    }
    let batch_stdout =
        sandbox.run_program(&format!("{DRESS_COMMAND} --random 2 --json -o crowd")).stdout;
    assert_eq!(
        batch_stdout.lines().filter(|line| line.parse::<serde_json::Value>().is_ok()).count(),
        2
    );
}
