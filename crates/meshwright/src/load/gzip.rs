//! Gzip input.

use std::io::{self, BufReader, Read, Take};

use flate2::bufread::MultiGzDecoder;

use crate::Error;
use crate::files::check_expansion;

/// Decompresses a gzip stream, and enforces the limit on the expansion ratio.
pub(super) struct GzipReader<R> {
    /// `Take` counts the compressed bytes.
    decoder: MultiGzDecoder<BufReader<Take<R>>>,
    uncompressed_size: u64,
}

impl<R: Read> GzipReader<R> {
    pub fn new(source: R) -> Self {
        let source = BufReader::with_capacity(128 << 10, source.take(u64::MAX));
        Self { decoder: MultiGzDecoder::new(source), uncompressed_size: 0 }
    }
}

impl<R: Read> Read for GzipReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let byte_count = self.decoder.read(buffer).map_err(convert_gzip_error)?;
        self.uncompressed_size += byte_count as u64;
        let compressed_size = u64::MAX - self.decoder.get_ref().get_ref().limit();
        check_expansion(compressed_size, self.uncompressed_size).map_err(io::Error::other)?;
        Ok(byte_count)
    }
}

fn convert_gzip_error(error: io::Error) -> io::Error {
    use io::ErrorKind::{InvalidData, InvalidInput, UnexpectedEof};
    match error.kind() {
        InvalidData | InvalidInput | UnexpectedEof => io::Error::other(Error::malformed(format!(
            "the compressed data is damaged or truncated: {error}"
        ))),
        _ => error,
    }
}
