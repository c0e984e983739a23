//! `pick` and `render`.

use serde_json::json;

use crate::{Sandbox, TRIANGLE_OBJ, assert_contains};

const DISTANT_TRIANGLE_OBJ: &str =
    "o face\nv 39500000 0 -1\nv 39500004 0 -1\nv 39500000 4 -1\nf 1 2 3\n";

fn read_png_size(sandbox: &Sandbox, name: &str) -> [u32; 2] {
    let png_bytes = std::fs::read(sandbox.get_path(name)).unwrap();
    assert!(png_bytes.starts_with(b"\x89PNG"));
    [16, 20].map(|offset| u32::from_be_bytes(png_bytes[offset..offset + 4].try_into().unwrap()))
}

#[test]
fn pick_reports_model_part_and_point_in_file_coordinates() {
    let sandbox = Sandbox::new(&[("near.obj", TRIANGLE_OBJ), ("far.obj", DISTANT_TRIANGLE_OBJ)]);
    let hit = sandbox.run_and_parse_json(
        "pick near.obj far.obj --offset -39500000,0,0 --from 0.125,1,2 --dir 0,0,-5 --json",
    );
    assert_eq!([&hit["model"], &hit["part"]], ["far.obj", "face"]);
    assert_eq!(hit["point"], json!([39_500_000.125, 1.0, -1.0]));
    assert_eq!((&hit["distance"], &hit["normal"]), (&json!(3.0), &json!([0.0, 0.0, 1.0])));
    assert_contains(
        &sandbox.run_expecting_success("pick near.obj --from 0.25,0.25,1 --dir 0,0,-1"),
        "0.2500, 0.2500, 0.0000",
    );
}

#[test]
fn miss_is_null_and_zero_direction_is_rejected() {
    let sandbox = Sandbox::new(&[("a.obj", TRIANGLE_OBJ)]);
    assert_eq!(
        sandbox.run_expecting_success("pick a.obj --from -1,0,1 --dir 0,0,1 --json"),
        "null\n"
    );
    assert_contains(
        &sandbox.run_expecting_failure("pick a.obj --from 0,0,1 --dir 0,0,0"),
        "direction",
    );
}

#[test]
fn render_writes_png_of_requested_size() {
    let sandbox = Sandbox::new(&[("a.obj", TRIANGLE_OBJ)]);
    sandbox.run_expecting_success("render a.obj --size 40x30 --view -20,10 -o a.png");
    assert_eq!(read_png_size(&sandbox, "a.png"), [40, 30]);
}

#[test]
fn rejected_render_writes_no_file() {
    let sandbox = Sandbox::new(&[("a.obj", TRIANGLE_OBJ)]);
    for (arguments, expected_message) in [
        ("-o a.jpg", "extension .png"),
        ("-o a.png --size 0x9", "1 to 4096"),
        ("-o a.png --clip Walk", "no clip `Walk`"),
        ("-o a.png --view above", "front, back"),
        ("-o a.png --from 0,0,1", "--at"),
    ] {
        assert_contains(
            &sandbox.run_expecting_failure(&format!("render a.obj {arguments}")),
            expected_message,
        );
    }
    assert_eq!(sandbox.list_directory("."), ["a.obj"]);
}

#[test]
fn render_overwrites_earlier_output_but_not_texture() {
    let textured_obj = format!("mtllib a.mtl\nusemtl m\n{TRIANGLE_OBJ}");
    let mtl_text = "newmtl m\nmap_Kd a.png\n";
    let sandbox = Sandbox::new(&[
        ("untextured.obj", TRIANGLE_OBJ),
        ("a.obj", &textured_obj),
        ("a.mtl", mtl_text),
    ]);
    sandbox.run_expecting_success("render untextured.obj --size 4x4 -o a.png");
    sandbox.run_expecting_success("render untextured.obj --size 8x8 -o a.png");
    sandbox.run_expecting_success("convert a.obj -o a.glb");
    for command in
        ["render a.obj -o a.png", "render a.glb -o a.png", "wardrobe a.obj --sheet a.png"]
    {
        assert_contains(&sandbox.run_expecting_failure(command), "a.png is also an input");
    }
    assert_eq!(read_png_size(&sandbox, "a.png"), [8, 8]);
}

#[test]
fn render_warns_of_omitted_texture() {
    let textured_obj = format!("mtllib a.mtl\nusemtl m\n{TRIANGLE_OBJ}");
    let sandbox =
        Sandbox::new(&[("a.obj", &textured_obj), ("a.mtl", "newmtl m\nmap_Kd wall.png\n")]);
    let pixels = meshwright::model::Pixels { width: 8, height: 8, rgba: vec![[255; 4]; 64] };
    let png_bytes = pixels.to_png().unwrap();
    std::fs::write(sandbox.get_path("wall.png"), &png_bytes[..png_bytes.len() - 30]).unwrap();
    let output = sandbox.run_program("render a.obj --size 8 -o a.png");
    assert_eq!(output.exit_code, Some(0));
    assert_contains(&output.stderr, "warning: a.png: texture `wall`");
    assert_contains(
        &sandbox.run_program("wardrobe a.obj --sheet b.png").stderr,
        "warning: b.png: texture `wall`",
    );
}
