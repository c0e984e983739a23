//! Progress reports and cancellation checks while a file is read.

use std::io::{self, Read};
use std::sync::Arc;

use super::Loader;
use crate::task::{CancelToken, Progress};

/// A reader that reports progress, and fails once the load is cancelled.
pub(super) struct ProgressReader<R> {
    source: R,
    progress: Progress,
    on_progress: Option<Arc<dyn Fn(Progress) + Send + Sync>>,
    cancel: CancelToken,
}

impl<R> ProgressReader<R> {
    pub fn new(source: R, total_bytes: Option<u64>, loader: &Loader) -> Self {
        let (on_progress, cancel) = (loader.on_progress.clone(), loader.cancel.clone());
        Self { source, progress: Progress { done: 0, total: total_bytes }, on_progress, cancel }
    }
}

impl<R: Read> Read for ProgressReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        /// Bounds each `read`, so that progress is reported and cancellation is checked during
        /// large reads.
        const MAX_READ_BYTES: usize = 4 << 20;

        self.cancel.check().map_err(io::Error::other)?;
        let read_length = buffer.len().min(MAX_READ_BYTES);
        let byte_count = self.source.read(&mut buffer[..read_length])?;
        self.progress.done += byte_count as u64;
        if let (Some(on_progress), 1..) = (&self.on_progress, byte_count) {
            on_progress(self.progress);
        }
        Ok(byte_count)
    }
}
