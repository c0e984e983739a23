//! URLs and standard input as inputs.

use std::fs::File;

use crate::{ProcessOutput, Sandbox, TRIANGLE_OBJ, assert_contains};

#[path = "../../../meshwright/tests/stage/server.rs"]
#[expect(dead_code, reason = "only the library's tests use every helper")]
pub mod server;

#[test]
fn url_is_accepted_as_input() {
    let server = server::Server::start(|path, response| match path {
        "/missing.obj" => response.send_not_found(),
        _ => response.send_ok(TRIANGLE_OBJ),
    });
    let sandbox = Sandbox::new(&[]);
    assert_eq!(
        sandbox.run_and_parse_json(&format!("info {} --json", server.get_url("/a.obj")))["triangles"],
        1
    );
    assert_contains(
        &sandbox.run_expecting_failure(&format!("info {}", server.get_url("/missing.obj"))),
        "404",
    );

    let [signed_url, traversal_url] =
        ["/north%20bore.obj?key=a/b.c", "/..%2Fup.obj"].map(|path| server.get_url(path));
    sandbox.run_expecting_success(&format!("convert {signed_url} {traversal_url} -o out"));
    assert_eq!(sandbox.list_directory("out"), ["_up.glb", "north bore.glb"]);
}

#[test]
fn stdin_reads_external_resources_only_under_root() {
    let obj_text = format!("mtllib a.mtl\nusemtl red\n{TRIANGLE_OBJ}");
    let sandbox = Sandbox::new(&[("a.obj", &obj_text), ("a.mtl", "newmtl red\nKd 1 0 0\n")]);
    let run_with_stdin = |arguments| -> ProcessOutput {
        let obj_file = File::open(sandbox.get_path("a.obj")).unwrap();
        sandbox.create_command(arguments).stdin(obj_file).output().unwrap().into()
    };
    let output_without_root = run_with_stdin("info -");
    assert_contains(&output_without_root.stderr, "`--root .` would allow it");
    assert!(!output_without_root.stdout.contains("#ff0000"));
    assert_contains(&run_with_stdin("info - --root .").stdout, "#ff0000");
    run_with_stdin("convert - -o out/");
    assert_eq!(sandbox.list_directory("out"), ["stdin.glb"]);
}

#[test]
fn wardrobe_loads_from_url_and_renders_contact_sheet() {
    const WARDROBE_GLB: &[u8] = include_bytes!("../../../../samples/character/wardrobe.glb");
    let server = server::Server::start(|_, response| response.send_ok(WARDROBE_GLB));
    let sandbox = Sandbox::new(&[]);
    let url = server.get_url("/wardrobe.glb?key=a.b");
    assert_eq!(
        sandbox.run_and_parse_json(&format!("wardrobe {url} --json --sheet all.png"))["bones"],
        17
    );
    assert_eq!(sandbox.list_directory("."), ["all.png"]);
}

#[test]
fn no_command_prints_or_writes_url_credentials() {
    const WARDROBE_GLB: &[u8] = include_bytes!("../../../../samples/character/wardrobe.glb");
    let server = server::Server::start(|path, response| match path {
        "/parts.glb?key=secret" => response.send_ok(WARDROBE_GLB),
        "/a.obj?key=secret" => response.send_ok(format!("mtllib missing.mtl\n{TRIANGLE_OBJ}")),
        "/a.obj?key=secret2" => response.send_ok(format!("{TRIANGLE_OBJ}f 3 2 1\n")),
        _ => response.send_not_found(),
    });
    let [parts_url, model_url, missing_url] = ["/parts.glb", "/a.obj", "/missing.obj"]
        .map(|path| server.get_url(path).replace("//", "//ann:secret@") + "?key=secret");
    let sandbox = Sandbox::new(&[]);
    for (arguments, expected_exit_code) in [
        (format!("info {model_url}"), 0),
        (format!("info {model_url} --json"), 0),
        (format!("info {missing_url}"), 1),
        (format!("info {model_url} --scale {model_url}"), 2),
        ("info http://ann:secret/secret@127.0.0.1/a.obj".into(), 1),
        ("info htp://ann:secret@127.0.0.1/a.obj".into(), 1),
        (format!("pick {model_url} --from 0.1,0.1,1 --dir 0,0,-1 --json"), 0),
        (format!("convert {model_url} -o ./ --to obj"), 0),
        (format!("convert {model_url} {model_url}2 -o ./"), 1),
        (format!("wardrobe {parts_url} --json"), 0),
        (format!("wardrobe {parts_url} --write-manifest missing/a.json"), 1),
        (format!("dress {parts_url} --socket=Head={model_url} -o b.glb --save-outfit b.json"), 0),
    ] {
        let ProcessOutput { exit_code, stdout, stderr } = sandbox.run_program(&arguments);
        let printed_text = stdout + &stderr;
        assert_eq!(exit_code, Some(expected_exit_code), "{arguments}: {printed_text}");
        assert!(
            !printed_text.is_empty() && !printed_text.contains("secret"),
            "{arguments}: {printed_text}"
        );
    }
    assert_eq!(sandbox.list_directory("."), ["a.mtl", "a.obj", "b.glb", "b.json"]);
    for name in sandbox.list_directory(".") {
        let content = std::fs::read(sandbox.get_path(&name)).unwrap();
        assert!(!String::from_utf8_lossy(&content).contains("secret"), "{name}");
    }

    let json_lines =
        sandbox.run_expecting_success(&format!("info {model_url} {model_url}2 --json"));
    let reports = json_lines.lines().map(|line| serde_json::from_str(line).unwrap());
    let reports: Vec<serde_json::Value> = reports.collect();
    assert_eq!([&reports[0]["triangles"], &reports[1]["triangles"]], [1, 2]);
    assert_eq!(reports[0]["file"], server.get_url("/a.obj?key=***"));
}
