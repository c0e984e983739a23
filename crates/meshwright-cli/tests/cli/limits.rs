//! Input over a limit is rejected within bounded memory and CPU time.

use std::io::{self, Read, Write};
use std::net::TcpListener;

use serde_json::json;

use crate::*;

/// Runs `shell_command`, whose processes are each limited to 1 GiB of memory and 20 seconds.
fn run_with_limits(sandbox: &Sandbox, shell_command: &str) -> ProcessOutput {
    // Thread stacks count towards the memory limit, so the thread count is fixed.
    sandbox.run_shell(&format!(
        "ulimit -d 1048576; ulimit -t 20; export RAYON_NUM_THREADS=2; {shell_command}"
    ))
}

#[track_caller]
fn assert_rejected(sandbox: &Sandbox, shell_command: &str, expected_message: &str) {
    let output = run_with_limits(sandbox, shell_command);
    assert_eq!(output.exit_code, Some(1), "{shell_command}: {}", output.stderr);
    assert_contains(&output.stderr, expected_message);
}

#[test]
fn unbounded_line_is_rejected() {
    let shell_command = r#"(printf 'v 0 0 0\ng '; tr '\0' x < /dev/zero) | "$0" info -"#;
    assert_rejected(&Sandbox::new(&[]), shell_command, "a line is over the limit of 256 MiB");
}

#[test]
fn unbounded_gzip_expansion_is_rejected() {
    let shell_command = r#"yes '# padding that is the same on every line' | gzip | "$0" info -"#;
    assert_rejected(&Sandbox::new(&[]), shell_command, "100 times");
}

#[test]
fn excessive_zip_expansion_is_rejected() {
    let sandbox = Sandbox::new(&[]);
    let mut zip_writer =
        zip::ZipWriter::new(fs::File::create(sandbox.get_path("bomb.zip")).unwrap());
    zip_writer.start_file("a.obj", zip::write::SimpleFileOptions::default()).unwrap();
    io::copy(&mut io::repeat(b'\n').take(129 << 20), &mut zip_writer).unwrap();
    zip_writer.finish().unwrap();
    assert_rejected(&sandbox, r#""$0" info bomb.zip"#, "100 times");
}

#[test]
fn excessive_declared_counts_are_rejected() {
    let create_accessor =
        |element_count: u64| json!({"type": "VEC3", "componentType": 5126, "count": element_count});
    let instancing_extension =
        json!({"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": 1}}});
    for (point_count, instance_count, expected_message) in [
        (1 << 40, 1, "decode to more than the limit"),
        (70_000, 70_000, "vertices, over the limit"),
    ] {
        let gltf = json!({
            "asset": {"version": "2.0"},
            "accessors": [create_accessor(point_count), create_accessor(instance_count)],
            "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "mode": 0}]}],
            "nodes": [{"mesh": 0, "extensions": instancing_extension}],
        });
        let sandbox = Sandbox::new(&[("a.gltf", &gltf.to_string())]);
        assert_rejected(&sandbox, r#""$0" info a.gltf"#, expected_message);
    }
}

#[test]
fn excessive_nesting_depth_is_rejected() {
    let node_ids = 1..=100_000;
    let model_records: String = node_ids
        .clone()
        .map(|id| format!("Model: {id}, \"Model::a\", \"Null\" {{\n}}\n"))
        .collect();
    let connection_records: String =
        node_ids.map(|id| format!("C: \"OO\",{id},{}\n", id - 1)).collect();
    let fbx_text = format!(
        "; FBX 7.4.0 project file\nFBXHeaderExtension: {{\nFBXVersion: 7400\n}}\n\
         Objects: {{\n{model_records}}}\nConnections: {{\n{connection_records}}}\n"
    );
    let gltf =
        r#"{"asset": {"version": "2.0"}, "nodes": ["#.to_owned() + &r#"{"extras":"#.repeat(100_000);
    let sandbox = Sandbox::new(&[("a.fbx", &fbx_text), ("a.gltf", &gltf)]);
    assert_rejected(&sandbox, r#""$0" info a.fbx"#, "nest deeper than the limit of 1024");
    assert_rejected(&sandbox, r#""$0" info a.gltf"#, "recursion limit");
}

#[test]
fn files_over_size_limit_are_rejected() {
    for (name, file_signature, subcommand, expected_message) in [
        ("a.glb", "glTF\x02\0\0\0", "info", "4 GiB"),
        ("a.fbx", "Kaydara FBX Binary  \0", "info", "4 GiB"),
        ("a.zip", "PK\x03\x04", "info", "4 GiB"),
        ("a.json", "{", "wardrobe", "64 MiB"),
    ] {
        let sandbox = Sandbox::new(&[(name, file_signature)]);
        // A sparse file, which uses no disk space.
        fs::File::options()
            .write(true)
            .open(sandbox.get_path(name))
            .unwrap()
            .set_len(5 << 30)
            .unwrap();
        assert_rejected(&sandbox, &format!("\"$0\" {subcommand} {name}"), expected_message);
    }
}

#[test]
fn oversized_image_is_omitted() {
    let sandbox = Sandbox::new(&[
        ("a.obj", "mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nusemtl a\nf 1/1 2/1 3/1\n"),
        ("a.mtl", "newmtl a\nmap_Kd a.tga\n"),
    ]);
    let tga_header = [0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 255, 255, 255, 255, 32, 8];
    fs::write(sandbox.get_path("a.tga"), tga_header).unwrap();
    let output = run_with_limits(&sandbox, r#""$0" convert a.obj -o a.glb"#);
    assert_eq!(output.exit_code, Some(0), "{}", output.stderr);
    assert_contains(&output.stderr, "over the limit of 268435456");
}

#[test]
fn download_over_size_limit_is_rejected() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let shell_command = format!("\"$0\" info http://{}/a.obj", listener.local_addr().unwrap());
    std::thread::spawn(move || -> io::Result<()> {
        let (mut socket, _) = listener.accept()?;
        write!(socket, "HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n", 17_u64 << 30)?;
        loop {
            socket.write_all(TRIANGLE_OBJ.as_bytes())?;
        }
    });
    assert_rejected(&Sandbox::new(&[]), &shell_command, "limit");
}
