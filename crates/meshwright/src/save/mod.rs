//! Saving a model, with the format chosen by file extension.

mod obj_set;

use std::fs::File;
use std::path::Path;

use crate::files::atomic_write::write_atomically;

use crate::{Encoding, Error, ErrorKind, Model, Result, Warnings, gltf};

impl Model {
    /// Saves the model as `.glb` or `.obj`, by the extension of `path`, and returns warnings for
    /// what the format cannot represent.
    ///
    /// A failure leaves no new file and no damaged old one, and `path` may be the model's source
    /// file. An OBJ's MTL library and textures are written to the same directory, under names that
    /// do not collide with another model's files.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<Warnings> {
        self.save_sparing(path, |_| false)
    }

    /// Like [`save`](Self::save), but does not overwrite the MTL library of an earlier save to
    /// `path` if `is_needed` returns true for it, for example because a copy of that OBJ references
    /// it.
    pub fn save_sparing(
        &self,
        path: impl AsRef<Path>,
        is_needed: impl Fn(&Path) -> bool,
    ) -> Result<Warnings> {
        let path = path.as_ref();
        let add_file_name = |error: Error| error.in_file(Encoding::default().decode_path(path));
        match path.extension().map(|extension| extension.to_ascii_lowercase()) {
            Some(extension) if extension == "glb" => write_atomically(path, |file| {
                gltf::write_glb_to(self, &mut &*file, &gltf::GlbOptions::default(), &|size| {
                    preallocate_file(file, size)
                })
            }),
            Some(extension) if extension == "obj" => {
                obj_set::save_obj(self, path, &is_needed).map_err(add_file_name)
            }
            _ => {
                let message = "this format cannot be written: expected the extension .glb or .obj";
                Err(add_file_name(Error::new(ErrorKind::InvalidOption, message)))
            }
        }
    }
}

/// Preallocates a large file, which reduces its write time by a fifth. Errors are ignored, since
/// the writes report any that matter.
#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "the standard library has no fallocate")]
fn preallocate_file(file: &File, byte_count: u32) {
    use std::os::fd::AsRawFd;

    if let Ok(byte_count @ 1_000_000..) = libc::off_t::try_from(u64::from(byte_count)) {
        // SAFETY: the call takes no pointers, and `file` keeps its descriptor open.
        unsafe { libc::fallocate(file.as_raw_fd(), libc::FALLOC_FL_KEEP_SIZE, 0, byte_count) };
    }
}

#[cfg(not(target_os = "linux"))]
fn preallocate_file(_file: &File, _byte_count: u32) {}
