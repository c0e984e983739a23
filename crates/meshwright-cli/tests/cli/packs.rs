//! Wardrobes from directories, zips, URLs and standard input.

use std::fs;
use std::io::{Cursor, Write};

use crate::sources::server::Server;
use crate::{ProcessOutput, Sandbox, TRIANGLE_OBJ, assert_contains};

const WARDROBE_GLB: &[u8] = include_bytes!("../../../../samples/character/wardrobe.glb");
const MANIFEST_JSON: &str = r#"{"files": "parts.glb", "outfits": {"gala": "coat=003"}}"#;

fn encode_zip(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (path, bytes) in files {
        archive.start_file(*path, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

fn encode_pack() -> Vec<u8> {
    encode_zip(&[("parts.glb", WARDROBE_GLB), ("wardrobe.json", MANIFEST_JSON.as_bytes())])
}

#[test]
fn zip_and_manifest_load_from_url() {
    let server = Server::start(|path, response| match path {
        "/pack.zip?key=secret" | "/download?id=1" => response.send_ok(encode_pack()),
        "/pack/wardrobe.json" => response.send_ok(MANIFEST_JSON),
        "/pack/parts.glb" => response.send_ok(WARDROBE_GLB),
        _ => response.send_not_found(),
    });
    for path in ["/pack.zip?key=secret", "/download?id=1", "/pack/wardrobe.json"] {
        let report = Sandbox::new(&[])
            .run_and_parse_json(&format!("wardrobe {} --json", server.get_url(path)));
        assert_eq!((&report["bones"], &report["outfits"][0]), (&17.into(), &"gala".into()));
        assert!(!report.to_string().contains("secret"), "{report}");
    }
}

#[test]
fn zip_loads_from_stdin() {
    let sandbox = Sandbox::new(&[]);
    fs::write(sandbox.get_path("pack.zip"), encode_pack()).unwrap();
    let stdin = fs::File::open(sandbox.get_path("pack.zip")).unwrap();
    let output: ProcessOutput =
        sandbox.create_command("wardrobe -").stdin(stdin).output().unwrap().into();
    assert_contains(&output.stdout, "outfits: gala");
}

#[test]
fn corrupt_file_causes_exit_code_1_and_other_files_are_used() {
    let sandbox = Sandbox::new(&[("pack/corrupt.glb", "glTF")]);
    fs::write(sandbox.get_path("pack/parts.glb"), WARDROBE_GLB).unwrap();
    for arguments in ["wardrobe pack", "dress pack --quiet -o hero.glb"] {
        let output = sandbox.run_program(arguments);
        assert_eq!(output.exit_code, Some(1));
        assert_contains(&output.stderr, "error: pack/corrupt.glb");
    }
    assert_contains(&sandbox.run_program("wardrobe pack").stdout, "coat");
    assert_eq!(sandbox.run_and_parse_json("info hero.glb --json")["joints"], 17);
}

#[test]
fn manifest_is_not_written_after_skipped_file() {
    let sandbox = Sandbox::new(&[("pack/corrupt.glb", "glTF"), ("pack/a.obj", TRIANGLE_OBJ)]);
    let output = sandbox.run_program("wardrobe pack --write-manifest pack/new.json");
    assert_eq!(output.exit_code, Some(1));
    assert_contains(&output.stderr, "pack/new.json was not written");
    assert!(!sandbox.get_path("pack/new.json").exists());
}

#[test]
fn corrupt_socket_file_is_the_only_reported_cause() {
    let sandbox = Sandbox::new(&[("corrupt.glb", "glTF")]);
    fs::write(sandbox.get_path("parts.glb"), WARDROBE_GLB).unwrap();
    let output = sandbox.run_program("dress parts.glb --socket head=corrupt.glb -o hero.glb");
    assert_eq!(output.exit_code, Some(1));
    assert_contains(&output.stderr, "error: corrupt.glb");
    assert!(!output.stderr.contains("no slot"), "{}", output.stderr);
    assert!(sandbox.get_path("hero.glb").exists());
}

#[test]
fn hints_mention_flags_for_every_kind_of_input() {
    let latin1_obj = [b"o caf\xe9\n", TRIANGLE_OBJ.as_bytes()].concat();
    let sandbox = Sandbox::new(&[
        ("outside.obj", TRIANGLE_OBJ),
        ("escaping/wardrobe.json", r#"{"files": "../outside.obj"}"#),
        ("listed/wardrobe.json", r#"{"files": "a.obj"}"#),
    ]);
    fs::write(sandbox.get_path("listed/a.obj"), &latin1_obj).unwrap();
    let archive = encode_zip(&[("a.obj", &latin1_obj), ("b.obj", TRIANGLE_OBJ.as_bytes())]);
    fs::write(sandbox.get_path("pack.zip"), archive).unwrap();
    fs::write(sandbox.get_path("single.zip"), encode_zip(&[("a.obj", &latin1_obj)])).unwrap();
    for (arguments, expected_flag) in [
        ("info listed/a.obj", "--encoding"),
        ("info single.zip", "--encoding"),
        ("wardrobe listed/a.obj", "--encoding"),
        ("wardrobe listed", "--encoding"),
        ("wardrobe pack.zip", "--encoding"),
        ("wardrobe escaping", "`--root "),
    ] {
        let stderr = sandbox.run_program(arguments).stderr;
        assert_contains(&stderr, expected_flag);
        assert!(!stderr.contains("Loader::"), "{arguments}: {stderr}");
    }
}
