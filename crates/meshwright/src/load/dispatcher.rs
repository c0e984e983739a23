//! Detects a file's format from its first bytes, and passes the rest to that format's reader.

use std::io::{self, Read};
use std::mem;

use super::pending::{Pending, PendingContent};
use super::progress::ProgressReader;
use super::signature::{self, GZIP_SIGNATURE, HEAD_BYTES, ZIP_SIGNATURE};
use super::{Loader, buffered};
use crate::task::{memory, needs_more_input};
use crate::{Error, ErrorKind, Result, obj, text};

/// The size limit of the formats that are buffered before parsing.
const MAX_BUFFERED_BYTES: u64 = 4 << 30;

pub(super) fn is_obj(head: &[u8]) -> bool {
    !(head.starts_with(GZIP_SIGNATURE)
        || head.starts_with(ZIP_SIGNATURE)
        || text::is_utf16(head)
        || buffered::is_buffered_format(head))
}

/// The state of reading one file, in any format.
pub(super) struct FormatDispatcher<'a> {
    loader: Loader,
    source: Box<dyn Read + Send + 'a>,
    /// The length of `source` in bytes, if known.
    source_size: Option<u64>,
    /// The number of archives that contain `source`.
    archive_depth: u32,
    state: DispatchState,
}

enum DispatchState {
    Detecting(Vec<u8>),
    Obj(Box<obj::Reader>),
    Buffered(Vec<u8>),
    /// Decompressed text failed to parse. The stream is read to its end, because a checksum error
    /// there would be the real cause.
    Verifying(Error),
}

impl<'a> FormatDispatcher<'a> {
    /// Reads an outermost file, and reports its progress.
    pub fn with_progress(
        loader: &Loader,
        source: impl Read + Send + 'a,
        size: Option<u64>,
    ) -> Self {
        Self::new(loader, ProgressReader::new(source, size, loader), size, 0)
    }

    pub fn new(
        loader: &Loader,
        source: impl Read + Send + 'a,
        size: Option<u64>,
        archive_depth: u32,
    ) -> Self {
        Self {
            loader: loader.clone(),
            source: Box::new(source),
            source_size: size,
            archive_depth,
            state: DispatchState::Detecting(Vec::new()),
        }
    }

    pub fn check_cancel(&self) -> Result<()> {
        self.loader.cancel.check()
    }

    /// Reads until the source ends or needs more input.
    pub fn advance(&mut self) -> Result<()> {
        self.loader.placement.validate()?;
        loop {
            match &mut self.state {
                DispatchState::Detecting(head) => {
                    if !read_until_length(head, &mut self.source, HEAD_BYTES as u64)? {
                        return Ok(());
                    }
                    let head = mem::take(head);
                    self.state = self.select_format(head)?;
                }
                DispatchState::Obj(reader) => match reader.read(&mut self.source) {
                    Err(error) if self.archive_depth > 0 && error.line.is_some() => {
                        self.state = DispatchState::Verifying(error);
                    }
                    result => return result,
                },
                DispatchState::Verifying(parse_error) => {
                    return match io::copy(&mut self.source, &mut io::sink()) {
                        Err(error) if needs_more_input(&error) => Ok(()),
                        Err(error) => Err(error.into()),
                        Ok(_) => Err(parse_error.clone()),
                    };
                }
                DispatchState::Buffered(bytes) => {
                    if self.source_size.is_none_or(|size| size <= MAX_BUFFERED_BYTES) {
                        read_until_length(bytes, &mut self.source, MAX_BUFFERED_BYTES + 1)?;
                    }
                    if self.source_size.unwrap_or_default().max(bytes.len() as u64)
                        > MAX_BUFFERED_BYTES
                    {
                        let message = "glTF, FBX and zip files have a limit of 4 GiB";
                        return Err(Error::new(ErrorKind::TooLarge, message));
                    }
                    return Ok(());
                }
            }
        }
    }

    fn select_format(&mut self, mut head: Vec<u8>) -> Result<DispatchState> {
        let is_archive = head.starts_with(GZIP_SIGNATURE) || head.starts_with(ZIP_SIGNATURE);
        if is_archive && cfg!(not(feature = "archives")) {
            let message = "the file is an archive, and this build lacks the `archives` feature; unpack it first";
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        if is_archive && self.archive_depth >= 2 {
            return Err(create_nesting_error());
        }
        if head.starts_with(ZIP_SIGNATURE) || buffered::is_buffered_format(&head) {
            let expected_size =
                self.source_size.filter(|&size| size <= MAX_BUFFERED_BYTES).unwrap_or_default();
            let min_capacity = head.capacity() + 1;
            memory::reserve_capacity(
                &mut head,
                min_capacity,
                (expected_size as usize).saturating_add(1),
            );
            return Ok(DispatchState::Buffered(head));
        }
        let remaining_input = mem::replace(&mut self.source, Box::new(io::empty()));
        #[cfg(feature = "archives")]
        if is_archive {
            self.source = Box::new(super::gzip::GzipReader::new(
                io::Cursor::new(head).chain(remaining_input),
            ));
            (self.source_size, self.archive_depth) = (None, self.archive_depth + 1);
            return Ok(DispatchState::Detecting(Vec::new()));
        }
        signature::reject_known_format(&head)?;
        self.loader.encoding.check_support(&head)?;
        self.source = Box::new(text::strip_bom(head, remaining_input));
        Ok(DispatchState::Obj(Box::new(obj::Reader::new(self.source_size))))
    }

    /// Reads the rest of the source, whose input must be complete. `name` is used in messages.
    pub fn finish(mut self, name: &str) -> Result<Pending> {
        self.advance().map_err(|error| error.in_file(name))?;
        let Self { loader, source, state, .. } = self;
        drop(source);
        let content = match state {
            DispatchState::Obj(reader) => PendingContent::Obj(
                reader.finish(&loader.to_obj_options()).map_err(|error| error.in_file(name))?,
            ),
            #[cfg(feature = "archives")]
            DispatchState::Buffered(bytes) if bytes.starts_with(ZIP_SIGNATURE) => {
                PendingContent::Finished(super::zip::load_zip(
                    &loader,
                    name,
                    bytes.into(),
                    self.archive_depth + 1,
                ))
            }
            DispatchState::Verifying(error) => return Err(error.in_file(name)),
            DispatchState::Buffered(bytes) | DispatchState::Detecting(bytes) => {
                PendingContent::Buffered(bytes.into())
            }
        };
        Ok(Pending { loader, name: name.to_owned(), content })
    }
}

pub(super) fn create_nesting_error() -> Error {
    let message = "archives are nested deeper than the limit of 2; unpack them first";
    Error::new(ErrorKind::Unsupported, message)
}

/// Reads until `bytes` has `target_length` bytes or `source` ends. Returns false if it needs more
/// input.
fn read_until_length(bytes: &mut Vec<u8>, source: impl Read, target_length: u64) -> Result<bool> {
    match source.take(target_length.saturating_sub(bytes.len() as u64)).read_to_end(bytes) {
        Err(error) if needs_more_input(&error) => Ok(false),
        result => Ok(result.map(|_| true)?),
    }
}
