//! `convert`.

use std::fs;

use crate::{Sandbox, TRIANGLE_OBJ, assert_contains};

#[test]
fn extension_selects_format() {
    let sandbox = Sandbox::new(&[("a.obj", TRIANGLE_OBJ)]);
    assert_eq!(sandbox.run_expecting_success("convert a.obj -o b.glb"), "a.obj -> b.glb\n");
    assert!(fs::read(sandbox.get_path("b.glb")).unwrap().starts_with(b"glTF"));
    assert_eq!(sandbox.run_expecting_success("convert a.obj -o b.obj --quiet --threads 1"), "");
    assert_eq!(sandbox.run_and_parse_json("info b.obj --json")["triangles"], 1);
    assert_contains(&sandbox.run_expecting_failure("convert a.obj -o b.stl"), ".glb or .obj");
    assert_contains(&sandbox.run_expecting_failure("convert a.obj -o c.glb --to obj"), "--to obj");
}

#[test]
fn placement_is_scale_then_offset_then_up() {
    let sandbox = Sandbox::new(&[("a.obj", TRIANGLE_OBJ)]);
    sandbox.run_expecting_success("convert a.obj -o b.obj --scale 2 --offset -1,2,3 --up z");
    let expected_bounds = serde_json::json!({"min": [-1.0, 3.0, -6.0], "max": [1.0, 3.0, -2.0]});
    assert_eq!(sandbox.run_and_parse_json("info b.obj --json")["bounds"], expected_bounds);
}

#[test]
fn invalid_file_fails_command_but_other_files_are_converted() {
    let files = [("a.obj", TRIANGLE_OBJ), ("bad.obj", "v 1 2"), ("in/c.v2.obj", TRIANGLE_OBJ)];
    let sandbox = Sandbox::new(&files);
    let stderr = sandbox.run_expecting_failure("convert a.obj bad.obj in/c.v2.obj -o out/new");
    assert_contains(&stderr, "bad.obj:1");
    assert_contains(&stderr, "1 of 3 files failed");
    assert_eq!(sandbox.list_directory("out/new"), ["a.glb", "c.v2.glb"]);
}

#[test]
fn colliding_output_names_are_rejected_before_writing() {
    let sandbox = Sandbox::new(&[("a.obj", TRIANGLE_OBJ), ("b.obj", TRIANGLE_OBJ)]);
    assert_contains(
        &sandbox.run_expecting_failure("convert b.obj a.obj x/A.obj.gz -o out"),
        "would both become",
    );
    assert_contains(
        &sandbox.run_expecting_failure("convert a.obj b.obj -o out.glb"),
        "expected a directory",
    );
    assert_eq!(sandbox.list_directory("."), ["a.obj", "b.obj"]);
}

#[test]
fn input_is_never_overwritten() {
    let sandbox = Sandbox::new(&[("in/a.obj", TRIANGLE_OBJ)]);
    assert_contains(
        &sandbox.run_expecting_failure("convert in/a.obj -o in/../in/a.obj"),
        "also an input",
    );
    assert_contains(
        &sandbox.run_expecting_failure("convert in/a.obj -o in --to obj"),
        "also an input",
    );
    assert_eq!(sandbox.read_text("in/a.obj"), TRIANGLE_OBJ);
}

#[test]
fn failure_preserves_existing_output() {
    let sandbox = Sandbox::new(&[("bad.obj", "f 1 2 3\n"), ("out.glb", "old")]);
    sandbox.run_expecting_failure("convert bad.obj -o out.glb");
    assert_eq!(sandbox.read_text("out.glb"), "old");
    assert_eq!(sandbox.list_directory("."), ["bad.obj", "out.glb"]);
}

#[cfg(unix)]
#[test]
fn signal_during_write_leaves_only_complete_files() {
    const POINT_COUNT: usize = 100_000;
    let point_cloud_obj: String =
        (0..POINT_COUNT).map(|index| format!("v {index}.5 0.25 {}\n", index % 7)).collect();
    let sandbox = Sandbox::new(&[("0.obj", &point_cloud_obj)]);
    let input_names: Vec<_> = (1..200).map(|index| format!("{index}.obj")).collect();
    for name in &input_names {
        fs::hard_link(sandbox.get_path("0.obj"), sandbox.get_path(name)).unwrap();
    }
    fs::create_dir(sandbox.get_path("out")).unwrap();

    let mut child =
        sandbox.create_command("convert -q --to obj -o out").args(&input_names).spawn().unwrap();
    while sandbox.list_directory("out").is_empty() && child.try_wait().unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    let kill_command = format!("kill {}", child.id());
    assert!(
        std::process::Command::new("sh").args(["-c", &kill_command]).status().unwrap().success()
    );

    assert!(!child.wait().unwrap().success());
    for name in sandbox.list_directory("out").iter().filter(|name| !name.ends_with(".mtl")) {
        assert!(input_names.contains(name), "unexpected output file {name}");
        assert_eq!(
            sandbox.run_and_parse_json(&format!("info --json out/{name}"))["points"],
            POINT_COUNT
        );
    }
}
