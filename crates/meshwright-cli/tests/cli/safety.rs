//! No data is lost after a full disk, a signal, a closed pipe, or an output that is also an input.

use std::collections::BTreeMap;
use std::os::unix::fs::symlink;
use std::process::Child;
use std::time::Duration;

use crate::*;

const SAMPLES_DIRECTORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../samples");

/// The arguments for each code path that writes files, and one of its outputs.
const WRITE_COMMANDS: [(&str, &str); 9] = [
    ("convert lamp.obj -o old.glb", "old.glb"),
    ("convert lamp.obj -o old.obj", "old.obj"),
    ("convert lamp.obj wardrobe.glb --to obj -o out", "out/wardrobe.obj"),
    ("dress wardrobe.glb -o old.glb --save-outfit old.json", "old.json"),
    ("dress wardrobe.glb --meshopt -o old.glb", "old.glb"),
    ("dress wardrobe.glb --random 2 -o out", "out/outfit-2.glb"),
    ("render lamp.obj --size 8 -o old.png", "old.png"),
    ("wardrobe wardrobe.glb --sheet old.png", "old.png"),
    ("wardrobe wardrobe.glb --write-manifest new.json", "new.json"),
];

/// The sample character, a lamp whose two maps are merged into one, and outputs of earlier runs.
fn create_sandbox() -> Sandbox {
    let lamp_obj = "mtllib lamp.mtl\nv 0 0 0\nv 1 0 0\nv 0 2 0\nvt 0 0\nusemtl a\nf 1/1 2/1 3/1\n";
    let sandbox = Sandbox::new(&[
        ("lamp.obj", lamp_obj),
        ("lamp.mtl", "newmtl a\nmap_Kd TIMBER.png\nmap_d hazard.png\n"),
    ]);
    for name in ["old.glb", "old.obj", "old.json", "old.png"] {
        fs::write(sandbox.get_path(name), "old").unwrap();
    }
    for (directory, name) in
        [("character", "wardrobe.glb"), ("tunnel", "timber.png"), ("tunnel", "hazard.png")]
    {
        fs::copy(format!("{SAMPLES_DIRECTORY}/{directory}/{name}"), sandbox.get_path(name))
            .unwrap();
    }
    fs::create_dir(sandbox.get_path("out")).unwrap();
    symlink(".", sandbox.get_path("symlink")).unwrap();
    sandbox
}

fn snapshot_files(sandbox: &Sandbox) -> BTreeMap<String, Option<Vec<u8>>> {
    let nested_names = sandbox.list_directory("out").into_iter().map(|name| format!("out/{name}"));
    let names = sandbox.list_directory(".").into_iter().chain(nested_names);
    names.map(|name| (name.clone(), fs::read(sandbox.get_path(&name)).ok())).collect()
}

#[test]
fn write_over_file_size_limit_changes_no_file() {
    let sandbox = create_sandbox();
    let initial_files = snapshot_files(&sandbox);
    for (arguments, _) in WRITE_COMMANDS {
        let output = sandbox.run_shell(&format!("ulimit -f 0; exec \"$0\" {arguments}"));
        assert_eq!(output.exit_code, Some(1), "{arguments}");
        assert_contains(&output.stderr, "too large");
        assert!(snapshot_files(&sandbox) == initial_files, "{arguments}");
    }
    // Only the OBJ exceeds the limit. It is written after the textures and the MTL file.
    let convert_command = format!(
        "ulimit -f 200; exec \"$0\" convert '{SAMPLES_DIRECTORY}/tunnel/tunnel.obj' -o old.obj"
    );
    assert_contains(&sandbox.run_shell(&convert_command).stderr, "too large");
    assert!(snapshot_files(&sandbox) == initial_files);
}

#[test]
fn files_are_written_when_stdout_and_stderr_are_closed() {
    for (arguments, output_path) in WRITE_COMMANDS {
        let sandbox = create_sandbox();
        let (_, closed_pipe) = std::io::pipe().unwrap();
        let mut command = sandbox.create_command(arguments);
        command.stdout(closed_pipe.try_clone().unwrap()).stderr(closed_pipe);
        assert_eq!(command.status().unwrap().code(), Some(0), "{arguments}");
        assert_ne!(fs::read(sandbox.get_path(output_path)).unwrap(), b"old", "{arguments}");
    }
}

#[test]
fn no_input_file_is_overwritten() {
    let sandbox = create_sandbox();
    symlink("hazard.png", sandbox.get_path("link.png")).unwrap();
    let initial_files = snapshot_files(&sandbox);
    for (arguments, expected_message) in [
        ("render lamp.obj --size 8 -o symlink/timber.png", "also an input"),
        ("render lamp.obj --size 8 -o link.png", "also an input"),
        ("wardrobe wardrobe.glb --socket Head=lamp.obj --sheet hazard.png", "also an input"),
        ("dress wardrobe.glb --socket Head=lamp.obj --thumbnails -o timber.glb", "also an input"),
        (
            "dress wardrobe.glb --socket Head=lamp.obj -o a.glb --save-outfit lamp.mtl",
            "also an input",
        ),
        ("dress wardrobe.glb -o a.glb --save-outfit symlink/a.glb", "written twice"),
        #[cfg(target_os = "linux")]
        ("convert - -o lamp.obj < lamp.obj", "also an input"),
    ] {
        assert_contains(
            &sandbox.run_shell(&format!("\"$0\" {arguments}")).stderr,
            expected_message,
        );
        assert!(snapshot_files(&sandbox) == initial_files, "{arguments}");
    }
}

#[test]
fn material_library_shared_by_input_and_output_is_preserved() {
    let sandbox = create_sandbox();
    sandbox.run_expecting_success("convert lamp.obj -o first.obj");
    fs::copy(sandbox.get_path("first.obj"), sandbox.get_path("copy.obj")).unwrap();
    let original_mtl = sandbox.read_text("first.mtl");
    sandbox.run_expecting_success("convert copy.obj --color red -o first.obj");
    assert_eq!(sandbox.read_text("first.mtl"), original_mtl);
    assert_contains(&sandbox.read_text("first.obj"), "mtllib first-2.mtl");
}

/// Sends `signal` once `is_ready`, and returns the exit code.
fn interrupt_and_wait(mut child: Child, signal: &str, is_ready: impl Fn() -> bool) -> Option<i32> {
    send_signal(&mut child, signal, is_ready);
    child.wait().unwrap().code()
}

fn send_signal(child: &mut Child, signal: &str, is_ready: impl Fn() -> bool) {
    while !is_ready() && child.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_millis(1));
    }
    let kill_command = format!("kill -{signal} {}", child.id());
    assert!(Command::new("sh").args(["-c", &kill_command]).status().unwrap().success());
}

#[test]
fn signal_rolls_back_obj_mtl_and_textures() {
    // The output is gigabytes of OBJ, from many instances of one mesh, so that the signal arrives during the write.
    let sandbox = create_sandbox();
    let mut model = meshwright::load(format!("{SAMPLES_DIRECTORY}/tunnel/tunnel.obj")).unwrap();
    let mesh_nodes = model.nodes.iter().filter(|node| node.mesh.is_some());
    let instance_nodes: Vec<_> = mesh_nodes.cycle().take(100_000).cloned().collect();
    model.nodes.extend(instance_nodes);
    model.save(sandbox.get_path("tunnels.glb")).unwrap();

    let initial_files = snapshot_files(&sandbox);
    for signal in ["INT", "TERM"] {
        let child = sandbox.create_command("convert tunnels.glb -o old.obj").spawn().unwrap();
        assert_eq!(
            interrupt_and_wait(child, signal, || sandbox.get_path("old.mtl").exists()),
            Some(130)
        );
        assert!(snapshot_files(&sandbox) == initial_files, "{:?}", sandbox.list_directory("."));
    }
}

#[test]
fn signal_interrupts_write_blocked_on_fifo() {
    let sandbox = create_sandbox();
    assert_eq!(sandbox.run_shell("mkfifo out/wardrobe.glb").exit_code, Some(0));
    let child = sandbox.create_command("convert -q lamp.obj wardrobe.glb -o out").spawn().unwrap();
    assert_eq!(
        interrupt_and_wait(child, "INT", || sandbox.get_path("out/lamp.glb").exists()),
        Some(130)
    );
    assert_eq!(sandbox.run_and_parse_json("info --json out/lamp.glb")["triangles"], 1);
}

#[test]
#[cfg(target_os = "linux")]
fn sighup_interrupts_unless_ignored() {
    for (disposition, expected_exit_code) in [("default", 130), ("ignore", 0)] {
        let sandbox = create_sandbox();
        assert_eq!(sandbox.run_shell("mkfifo out/wardrobe.glb").exit_code, Some(0));
        let mut env_command = Command::new("env");
        env_command
            .arg(format!("--{disposition}-signal=HUP"))
            .arg(env!("CARGO_BIN_EXE_meshwright"));
        env_command.args(["convert", "-q", "lamp.obj", "wardrobe.glb", "-o", "out"]);
        let mut child = env_command.current_dir(sandbox.get_path(".")).spawn().unwrap();
        send_signal(&mut child, "HUP", || sandbox.get_path("out/lamp.glb").exists());
        if expected_exit_code == 0 {
            assert!(fs::read(sandbox.get_path("out/wardrobe.glb")).unwrap().starts_with(b"glTF"));
        }
        assert_eq!(child.wait().unwrap().code(), Some(expected_exit_code));
    }
}
