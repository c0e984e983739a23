//! `info`.

use serde_json::json;

use crate::{Sandbox, TRIANGLE_OBJ, assert_contains};

const SITE_OBJ: &str = "mtllib site.mtl
v 39512345.678 10 0\nv 39512346.678 10 0\nv 39512346.678 12 0\nv 39512345.678 12 0
o wall\nusemtl rock\nf 1 2 3 4\no cable\nl 1 3\n";

fn create_site_sandbox() -> Sandbox {
    Sandbox::new(&[("site.obj", SITE_OBJ), ("site.mtl", "newmtl rock\nKd 1 0.2 0\n")])
}

#[test]
fn json_has_counts_parts_and_materials() {
    let report = create_site_sandbox().run_and_parse_json("info site.obj --json");
    assert_eq!([&report["triangles"], &report["lines"], &report["points"]], [2, 1, 0]);
    assert_eq!(report["parts"][0], json!({"name": "wall", "vertices": 4, "triangles": 2}));
    let expected_material =
        json!({"name": "rock", "color": "#ff3300", "textures": [], "triangles": 2});
    assert!(report["materials"].as_array().unwrap().contains(&expected_material), "{report}");
    assert!(report["max_error"].as_f64().unwrap() < 0.000_25);
    assert_eq!(report["warnings"], json!([]));
}

#[test]
fn bounds_are_in_file_coordinates_for_any_placement() {
    let report = create_site_sandbox()
        .run_and_parse_json("info site.obj --json --offset -1,2,3 --scale 2 --up z");
    assert!((report["bounds"]["min"][0].as_f64().unwrap() - 39_512_345.678).abs() < 0.000_25);
    assert!((report["bounds"]["max"][1].as_f64().unwrap() - 12.0).abs() < 0.000_25);
}

#[test]
fn summary_lists_parts_and_materials() {
    let summary = create_site_sandbox().run_expecting_success("info site.obj");
    for expected_text in
        ["triangles  2", "39512345.678, 10.000, 0.000", "wall", "cable", "rock", "#ff3300"]
    {
        assert_contains(&summary, expected_text);
    }
}

#[test]
fn long_lists_are_truncated_without_all_flag() {
    let object_statements: String =
        (0..30).map(|index| format!("o part{index}\nf 1 2 3\n")).collect();
    let sandbox =
        Sandbox::new(&[("a.obj", &format!("v 0 0 0\nv 1 0 0\nv 0 1 0\n{object_statements}"))]);
    assert_contains(&sandbox.run_expecting_success("info a.obj"), "and 18 more");
    assert_contains(&sandbox.run_expecting_success("info a.obj --all"), "part29");
}

#[test]
fn reports_keep_input_order_after_failed_file() {
    let sandbox = Sandbox::new(&[("a.obj", TRIANGLE_OBJ), ("b.obj", TRIANGLE_OBJ)]);
    let output = sandbox.run_program("info b.obj absent.obj a.obj --json");
    let reports = output.stdout.lines().map(|line| line.parse::<serde_json::Value>().unwrap());
    assert_eq!(
        reports.map(|report| report["file"].clone()).collect::<Vec<_>>(),
        ["b.obj", "a.obj"]
    );
    assert_eq!(output.exit_code, Some(1));
}

#[test]
fn error_includes_invalid_line() {
    let stderr =
        Sandbox::new(&[("a.obj", "v 0 0 0\nv 1 oops 0\n")]).run_expecting_failure("info a.obj");
    assert_contains(&stderr, "error: a.obj:2: ");
    assert_contains(&stderr, "2 | v 1 oops 0");
}

#[test]
fn warnings_are_printed_to_stderr_unless_quiet() {
    let sandbox = Sandbox::new(&[("a.obj", &format!("mtllib missing.mtl\n{TRIANGLE_OBJ}"))]);
    assert_contains(&sandbox.run_program("info a.obj").stderr, "missing.mtl");
    assert_eq!(sandbox.run_program("info a.obj --quiet").stderr, "");
    assert_eq!(
        sandbox.run_and_parse_json("info a.obj --json")["warnings"][0]["kind"],
        "missing_file"
    );
}

#[test]
fn control_characters_in_names_are_escaped() {
    let unescaped_name = "a\u{1b}[2J\u{9b}31m\u{7}\u{202e}z";
    let sandbox = Sandbox::new(&[(
        "a.obj",
        &format!("o {unescaped_name}\nusemtl {unescaped_name}\n{TRIANGLE_OBJ}"),
    )]);
    for arguments in ["info a.obj", "info a.obj --json"] {
        let output = sandbox.run_program(arguments);
        assert_contains(&output.stderr, "warning");
        let printed_text = output.stdout + &output.stderr;
        assert!(
            !printed_text.contains(['\u{1b}', '\u{9b}', '\u{7}', '\u{202e}']),
            "{printed_text:?}"
        );
    }
    assert_eq!(sandbox.run_and_parse_json("info a.obj --json")["parts"][0]["name"], unescaped_name);
}

#[test]
fn copyright_and_hidden_parts_are_reported() {
    let hidden_extension = json!({ "KHR_node_visibility": { "visible": false } });
    let gltf = json!({
        "asset": { "version": "2.0", "copyright": "CC0 Studio" },
        "nodes": [{ "name": "pump", "mesh": 0 }, { "name": "collider", "mesh": 0, "extensions": hidden_extension }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 } }] }],
        "accessors": [{ "componentType": 5126, "count": 3, "type": "VEC3" }],
    });
    let sandbox = Sandbox::new(&[("a.gltf", &gltf.to_string())]);
    let report = sandbox.run_and_parse_json("info a.gltf --json");
    assert_eq!(
        [&report["copyrights"], &report["hidden_parts"]],
        [&json!(["CC0 Studio"]), &json!(["collider"])]
    );
    assert_eq!(report["triangles"], 1);
    let summary = sandbox.run_expecting_success("info a.gltf");
    assert_contains(&summary, "copyright  CC0 Studio");
    assert_contains(&summary, "collider");
}
