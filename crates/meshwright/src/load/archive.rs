//! A zip archive as a source of models and external resources.

use std::io::{self, Cursor, Read};
use std::sync::OnceLock;

use zip::ZipArchive;
use zip::result::ZipError;

use super::signature::{self, MODEL_EXTENSIONS};
use crate::files::{
    self, FileListing, FileNameIndex, MAX_SIDE_FILE_BYTES, SideFileError, SideFiles,
};
use crate::model::Buffer;
use crate::text::format_excerpt;
use crate::{Encoding, Error, ErrorKind, Loader, Result};

/// General purpose bit 11: the entry's name is UTF-8.
const UTF8_FLAG: u16 = 1 << 11;

type Zip = ZipArchive<Cursor<Buffer<u8>>>;

fn convert_zip_error(error: ZipError) -> Error {
    match error {
        ZipError::InvalidArchive(_) | ZipError::Io(_) => {
            Error::malformed(format!("the zip archive is damaged or truncated: {error}"))
        }
        _ => Error::new(ErrorKind::Unsupported, format!("{error}; unpack the archive first")),
    }
}

/// Reads an entry, and reports decompression errors as a malformed archive.
struct EntryReader<R>(io::Take<R>);

impl<R: Read> EntryReader<R> {
    /// Reading one byte past `size` verifies the checksum.
    fn new(entry: R, size: u64) -> Self {
        Self(entry.take(size.saturating_add(1)))
    }
}

impl<R: Read> Read for EntryReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(|error| io::Error::other(convert_zip_error(error.into())))
    }
}

/// The lower-case file name of `path` without its extension, if that is one of `extensions`.
fn get_stem(path: &str, extensions: &[&str]) -> Option<String> {
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path).to_lowercase();
    let stem = extensions.iter().find_map(|extension| name.strip_suffix(extension));
    // macOS adds a `._name` for each file.
    stem.filter(|stem| !stem.starts_with("._")).map(str::to_owned)
}

/// The files of an archive. The whole archive is the root of its models' external resources.
#[derive(Default)]
pub(crate) struct Archive {
    /// The outer archive, then those nested in it.
    zips: Vec<Zip>,
    paths: Vec<String>,
    /// An index into `zips` and an entry index, under each decoding of the entry's name.
    entry_locations: FileNameIndex<(usize, usize)>,
    listing: OnceLock<FileListing>,
    uncompressed_size: u64,
}

impl Archive {
    /// Opens the archive in `bytes`. If it has no model, each nested zip is mounted as a directory,
    /// which is the layout of Sketchfab downloads.
    pub fn open(loader: &Loader, bytes: Buffer<u8>) -> Result<Self> {
        let (mut archive, compressed_size) = (Self::default(), bytes.len() as u64);
        archive.mount("", bytes, loader.encoding)?;
        files::check_expansion(compressed_size, archive.uncompressed_size)?;
        if archive.list_models().next().is_none() {
            let paths = std::mem::take(&mut archive.paths).into_iter();
            let (nested_archive_paths, other_paths): (Vec<_>, _) =
                paths.partition(|path| is_zip(path));
            archive.paths = other_paths;
            for path in nested_archive_paths {
                loader.cancel.check()?;
                let bytes = archive.read(&path).map_err(|error| {
                    Error::malformed(format!("`{}` {error}", format_excerpt(path.as_bytes())))
                })?;
                let directory = path.rsplit_once('.').map_or("", |(stem, _)| stem);
                archive.mount(directory, bytes, loader.encoding)?;
                files::check_expansion(compressed_size, archive.uncompressed_size)?;
            }
        }
        Ok(archive)
    }

    /// Adds the files of the zip in `bytes` below `directory`.
    fn mount(&mut self, directory: &str, bytes: Buffer<u8>, encoding: Encoding) -> Result<()> {
        let mut zip = ZipArchive::new(Cursor::new(bytes)).map_err(convert_zip_error)?;
        let to_path = |name: &str| files::join(directory, &name.replace('\\', "/"));
        for index in 0..zip.len() {
            let entry = zip.by_index_raw(index).map_err(convert_zip_error)?;
            if entry.is_dir() {
                continue;
            }
            self.uncompressed_size = self.uncompressed_size.saturating_add(entry.size());
            // macOS and Info-ZIP write UTF-8 without the flag, so CP437 applies only to invalid
            // UTF-8.
            let default_name = entry.name().map_err(convert_zip_error)?;
            let has_utf8_flag = entry.flags().as_u16() & UTF8_FLAG != 0;
            let decoded_name = encoding.decode(entry.name_raw()).ok().filter(|_| !has_utf8_flag);
            let path = to_path(decoded_name.as_deref().unwrap_or(&default_name));
            let entry_location = (self.zips.len(), index);
            // A path in a model also matches the same bytes, or their UTF-8 or CP437 text.
            for name in [&*default_name, &Encoding::default().decode_file_name(entry.name_raw())] {
                for alias in list_aliases(&path, &to_path(name)) {
                    if self.entry_locations.find(&alias).is_none() {
                        self.entry_locations.insert(alias, entry_location);
                    }
                }
            }
            self.entry_locations.insert(path.clone(), entry_location);
            self.paths.push(path);
        }
        self.zips.push(zip);
        Ok(())
    }

    fn find_entry(&self, path: &str) -> Option<(Zip, usize)> {
        self.entry_locations
            .find(path)
            .map(|&(zip_index, entry_index)| (self.zips[zip_index].clone(), entry_index))
    }

    /// Calls `read_entry` with a streaming reader of the entry at `path`, and its uncompressed
    /// size.
    pub(super) fn stream_entry<T>(
        &self,
        path: &str,
        read_entry: impl FnOnce(&mut (dyn Read + Send), u64) -> Result<T>,
    ) -> Result<T> {
        let (mut zip, index) =
            self.find_entry(path).ok_or(ZipError::FileNotFound).map_err(convert_zip_error)?;
        let entry = zip.by_index(index).map_err(convert_zip_error)?;
        let size = entry.size();
        read_entry(&mut EntryReader::new(entry, size), size)
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.paths.iter().map(String::as_str)
    }

    pub fn list_models(&self) -> impl Iterator<Item = &str> {
        self.paths().filter(|path| get_stem(path, &MODEL_EXTENSIONS).is_some())
    }

    /// The path of the only model, or else of the only one whose stem matches that of
    /// `archive_name`.
    pub fn find_main_model(&self, archive_name: &str) -> Result<&str> {
        let model_paths: Vec<_> = self.list_models().collect();
        let archive_stem = get_stem(archive_name, &[".zip"]);
        let has_archive_stem = |path: &&str| get_stem(path, &MODEL_EXTENSIONS) == archive_stem;
        let matching_paths: Vec<_> = self.list_models().filter(has_archive_stem).collect();
        let format_path_list = |paths: &[&str]| format_excerpt(paths.join(", ").as_bytes());
        match (&model_paths[..], &matching_paths[..]) {
            ([model_path], _) | (_, [model_path]) => Ok(*model_path),
            ([], _) if self.paths().any(is_zip) => Err(super::dispatcher::create_nesting_error()),
            ([], _) if self.entry_locations.find("3D/3dmodel.model").is_some() => {
                Err(signature::create_format_error("a 3MF file", signature::EXPORT_REMEDY))
            }
            ([], _) => Err(Error::malformed(format!(
                "the archive holds no OBJ, glTF or FBX file; its files are: {}",
                format_path_list(&self.paths().collect::<Vec<_>>())
            ))),
            _ => Err(Error::malformed(format!(
                "the archive holds {} models ({}); unpack it, or name it after the one to load",
                model_paths.len(),
                format_path_list(&model_paths)
            ))),
        }
    }
}

/// The spellings of `path` that end in a suffix of `alternate_path`, another decoding of the same
/// name. A model's own directory is spelled as in `path`, regardless of the encoding of the paths
/// inside it.
fn list_aliases(path: &str, alternate_path: &str) -> Vec<String> {
    const MAX_DEPTH: usize = 16;
    if path == alternate_path {
        return Vec::new();
    }
    let [components, alternate_components] =
        [path, alternate_path].map(|path| path.split('/').collect::<Vec<_>>());
    let depths = 0..components.len().min(alternate_components.len()).min(MAX_DEPTH);
    depths
        .map(|depth| [&components[..depth], &alternate_components[depth..]].concat().join("/"))
        .collect()
}

fn is_zip(path: &str) -> bool {
    get_stem(path, &[".zip"]).is_some()
}

impl SideFiles for Archive {
    fn read(&self, path: &str) -> Result<Buffer<u8>, SideFileError> {
        let (mut zip, index) = self.find_entry(path).ok_or(SideFileError::NotFound)?;
        let entry = zip.by_index(index);
        let entry =
            entry.map_err(|error| SideFileError::Unreadable(convert_zip_error(error).message))?;
        let (size, mut bytes) = (entry.size(), Vec::new());
        if size > MAX_SIDE_FILE_BYTES {
            return Err(SideFileError::from_size_limit());
        }
        EntryReader::new(entry, size).read_to_end(&mut bytes)?;
        Ok(bytes.into())
    }

    fn list_files(&self) -> Result<FileListing, SideFileError> {
        Ok(self.listing.get_or_init(|| self.paths.iter().cloned().collect()).clone())
    }

    fn get_root(&self) -> Option<String> {
        Some(String::new())
    }
}
