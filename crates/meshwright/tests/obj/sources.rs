//! Streams, readers, progress, cancellation and compressed input.

use std::io::{self, Read};
use std::sync::{Arc, Mutex};

use meshwright::files::NoFiles;
use meshwright::{CancelToken, ErrorKind, Progress};

use crate::*;

/// A few megabytes of OBJ text, which spans many blocks and several pushes.
fn create_large_obj() -> Vec<u8> {
    let faces = (0..120_000).map(|index| {
        format!(
            "v {}.25 {} {}\nv 0 0 {}\nf -1 -2 -3\n",
            index % 4000,
            index % 7,
            index % 13,
            index % 99
        )
    });
    (RECTANGLE_VERTICES.to_owned() + &faces.collect::<String>()).into_bytes()
}

fn load_in_chunks(bytes: &[u8], chunk_size: usize) -> Result<Model> {
    let mut stream = Loader::new().stream("test.obj", None);
    bytes.chunks(chunk_size).try_for_each(|chunk| stream.push(chunk))?;
    stream.finish(&NoFiles)
}

#[test]
fn stream_result_is_independent_of_chunk_size() {
    let text = create_large_obj();
    let utf16_bytes: Vec<u8> =
        b"\xff\xfe".iter().copied().chain(text.iter().flat_map(|&byte| [byte, 0])).collect();
    let expected_model = load(&text);
    for (bytes, chunk_size) in
        [(&text, 13), (&text, 65_537), (&text, usize::MAX), (&utf16_bytes, 4099)]
    {
        assert!(load_in_chunks(bytes, chunk_size).unwrap() == expected_model, "{chunk_size}");
    }
}

#[test]
fn stream_reports_an_error_during_push_and_again_at_finish() {
    let mut stream = Loader::new().stream("test.obj", None);
    stream.push(b"v 1 2 x\n").unwrap();
    let text = create_large_obj();
    let error = (0..1000).find_map(|_| stream.push(&text).err()).unwrap();
    assert_eq!((error.line, stream.finish(&NoFiles).unwrap_err()), (Some(1), error));
}

#[test]
fn progress_increases_to_the_file_size() {
    let (text, progress_reports) = (create_large_obj(), Arc::new(Mutex::new(Vec::new())));
    let report_sink = progress_reports.clone();
    load_with_files(
        Loader::new().on_progress(move |progress| report_sink.lock().unwrap().push(progress)),
        &text,
        &[],
    );
    let (progress_reports, file_size) = (progress_reports.lock().unwrap(), text.len() as u64);
    assert!(
        progress_reports.len() > 4
            && progress_reports.is_sorted_by(
                |earlier_report, later_report| earlier_report.done < later_report.done
            )
    );
    assert_eq!(
        progress_reports.last(),
        Some(&Progress { done: file_size, total: Some(file_size) })
    );
}

#[test]
fn load_can_be_cancelled_while_reading() {
    let cancel_token = CancelToken::new();
    let loader = Loader::new().cancel_with(cancel_token.clone()).on_progress(move |progress| {
        assert!(!cancel_token.is_cancelled());
        if progress.done > 1 << 20 {
            cancel_token.cancel();
        }
    });
    assert_eq!(
        loader.load_bytes("test.obj", &create_large_obj(), &NoFiles).unwrap_err().kind,
        ErrorKind::Cancelled
    );
}

#[test]
fn reader_error_fails_the_load() {
    struct FailingReader(io::ErrorKind);
    impl Read for FailingReader {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            Err(self.0.into())
        }
    }

    let text = create_large_obj();
    for kind in [io::ErrorKind::ConnectionReset, io::ErrorKind::WouldBlock] {
        let error = Loader::new()
            .load_reader("test.obj", text.chain(FailingReader(kind)), None, &NoFiles)
            .unwrap_err();
        assert_eq!((error.kind, error.file.as_deref()), (ErrorKind::Io, Some("test.obj")));
    }
}

#[test]
fn wrong_size_hint_does_not_affect_the_result() {
    let text = create_large_obj();
    for size_hint in [0, u64::MAX] {
        assert!(
            Loader::new().load_reader("test.obj", &text[..], Some(size_hint), &NoFiles).unwrap()
                == load(&text)
        );
    }
}

#[cfg(feature = "archives")]
mod archives {
    use std::io::Write;

    use flate2::{Compression, write::GzEncoder};
    use zip::write::SimpleFileOptions;

    use super::*;

    fn compress_gzip(bytes: &[u8], level: Compression) -> Vec<u8> {
        let mut encoder = GzEncoder::new(Vec::new(), level);
        encoder.write_all(bytes).unwrap();
        encoder.finish().unwrap()
    }

    fn create_zip(files: &[(&str, &[u8])]) -> Vec<u8> {
        let mut writer = zip::ZipWriter::new(io::Cursor::new(Vec::new()));
        for (path, bytes) in files {
            writer.start_file(*path, SimpleFileOptions::default()).unwrap();
            writer.write_all(bytes).unwrap();
        }
        writer.finish().unwrap().into_inner()
    }

    #[test]
    fn gzip_loads_from_bytes_or_stream_and_truncation_is_an_error() {
        let text = create_large_obj();
        let gzip_bytes = compress_gzip(&text, Compression::none());
        assert!(load(compress_gzip(&text, Compression::fast())) == load(&text));
        assert!(load_in_chunks(&gzip_bytes, 1001).unwrap() == load(&text));
        assert!(
            try_load(&gzip_bytes[..gzip_bytes.len() - 3])
                .unwrap_err()
                .message
                .contains("truncated")
        );
    }

    #[test]
    fn decompression_bomb_is_rejected() {
        let gzip_member = compress_gzip(
            format!("#{}\n", " ".repeat(1 << 16)).repeat(16).as_bytes(),
            Compression::best(),
        );
        assert_eq!(try_load(gzip_member.repeat(4096)).unwrap_err().kind, ErrorKind::TooLarge);
    }

    #[test]
    fn zip_supplies_the_model_and_its_external_resources() {
        let text = format!("mtllib M.mtl\n{RECTANGLE_VERTICES}usemtl m\nf 1 2 3\n");
        let model = load(create_zip(&[
            ("__MACOSX/site/._drift.obj", b"\0\x05"),
            ("site\\drift.obj", text.as_bytes()),
            ("site/m.mtl", b"newmtl m\nmap_Kd ../maps/wall.png"),
            ("maps/wall.png", b"\x89PNG"),
        ]));
        assert!(model.materials[0].base_color_texture.is_some() && model.warnings.is_empty());
    }

    #[test]
    fn zip_with_several_models_selects_by_archive_name() {
        let archive = create_zip(&[("a.obj", b"v 0 0 0"), ("b.obj", b"v 0 0 0\nv 1 x 0")]);
        let load_archive = |name| Loader::new().load_bytes(name, &archive, &NoFiles);
        assert!(load_archive("site.zip").unwrap_err().message.contains("a.obj, b.obj"));
        assert_eq!(load_archive("A.zip").unwrap().counts().points, 1);
        assert!(load_archive("b.zip").unwrap_err().to_string().starts_with("b.zip/b.obj:2: "));
        assert!(try_load(&archive[..archive.len() / 2]).unwrap_err().message.contains("truncated"));
    }
}
