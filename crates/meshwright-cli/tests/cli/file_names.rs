//! File names that are not UTF-8, or that resemble URLs.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use crate::{ProcessOutput, Sandbox, TRIANGLE_OBJ, assert_contains};

/// 北巷 and 南巷 in GBK, and two characters whose second bytes are `A` and `a`.
const GBK_STEMS: [&[u8]; 4] = [b"\xb1\xb1\xcf\xef", b"\xc4\xcf\xcf\xef", b"\x81A", b"\x81a"];

fn list_gbk_paths(extension: &str) -> [PathBuf; 4] {
    GBK_STEMS.map(|stem| PathBuf::from(OsStr::from_bytes(stem)).with_extension(extension))
}

/// Runs the program on one file for each of `GBK_STEMS`, each with `content`.
fn run_on_files(arguments: &str, content: &str) -> (Sandbox, ProcessOutput) {
    let sandbox = Sandbox::new(&[]);
    for path in list_gbk_paths("obj") {
        fs::write(sandbox.get_path("").join(path), content).unwrap();
    }
    let output =
        sandbox.create_command(arguments).args(list_gbk_paths("obj")).output().unwrap().into();
    (sandbox, output)
}

#[test]
fn batch_preserves_non_utf8_names() {
    for format in ["glb", "obj"] {
        let (sandbox, output) =
            run_on_files(&format!("convert -o out --to {format}"), TRIANGLE_OBJ);
        assert_eq!((output.exit_code, output.stderr.as_str()), (Some(0), ""));
        assert_contains(&output.stdout, &format!("%C4%CF%CF%EF.obj -> out/%C4%CF%CF%EF.{format}"));
        for path in list_gbk_paths(format) {
            assert!(sandbox.get_path("out").join(&path).is_file(), "{path:?}");
        }
    }
}

#[test]
fn reports_and_errors_distinguish_non_utf8_names() {
    let report_json = run_on_files("info --json --encoding gbk", TRIANGLE_OBJ).1.stdout;
    assert_contains(&report_json, r#""file":"北巷.obj""#);
    assert_contains(&report_json, r#""file":"南巷.obj""#);
    let hit_text = run_on_files("pick --from 0.1,0.1,1 --dir 0,0,-1", TRIANGLE_OBJ).1.stdout;
    assert_contains(&hit_text, "%B1%B1%CF%EF.obj");
    assert_contains(&run_on_files("info --encoding gbk", "v 0 0 zero\n").1.stderr, "南巷.obj:1:");
}

#[test]
fn path_resembling_url_is_not_redacted() {
    let sandbox = Sandbox::new(&[("scans:/a#1.obj", TRIANGLE_OBJ)]);
    assert_eq!(sandbox.run_and_parse_json("info scans:/a#1.obj --json")["file"], "scans:/a#1.obj");
}

#[test]
fn wardrobe_distinguishes_non_utf8_names() {
    let skeleton_path =
        concat!(env!("CARGO_MANIFEST_DIR"), "/../../samples/character/skeleton.glb");
    let sandbox = Sandbox::new(&[]);
    let paths = &list_gbk_paths("obj")[..2];
    paths.iter().for_each(|path| fs::write(sandbox.get_path("").join(path), TRIANGLE_OBJ).unwrap());
    let output: ProcessOutput = sandbox
        .create_command("wardrobe --json")
        .arg(skeleton_path)
        .args(paths)
        .output()
        .unwrap()
        .into();
    assert_contains(&output.stdout, "%B1%B1%CF%EF.obj");
    assert_contains(&output.stdout, "%C4%CF%CF%EF.obj");
}
