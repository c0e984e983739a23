//! The size and time limits that a model shares with its external resources.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};
use std::time::Duration;

use super::error::DownloadError;
use crate::{Error, ErrorKind, Result};

/// After this many idle timeouts, further requests fail without being sent.
const MAX_IDLE_TIMEOUTS: u32 = 2;

/// Limits on the download of one model together with its external resources.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// The total size in bytes, after `Content-Encoding` is decoded. The default is 16 GiB.
    pub bytes: u64,
    /// The total duration. The default is one hour.
    pub time: Duration,
    /// The idle timeout, which also applies to connecting. The default is 30 seconds.
    pub silence: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self { bytes: 16 << 30, time: Duration::from_secs(3600), silence: Duration::from_secs(30) }
    }
}

/// Counts the downloads of one load against its [`Limits`]. The caller measures time.
///
/// An exceeded limit stays exceeded, so a [`check`](Self::check) at the end of the load also
/// reports a limit that an external resource reached.
#[derive(Debug)]
pub struct DownloadBudget {
    limits: Limits,
    byte_count: AtomicU64,
    idle_timeout_count: AtomicU32,
}

impl DownloadBudget {
    /// Creates a budget of which nothing is consumed.
    pub fn new(limits: Limits) -> Self {
        Self { limits, byte_count: 0.into(), idle_timeout_count: 0.into() }
    }

    /// The limits given to [`new`](Self::new).
    pub fn limits(&self) -> Limits {
        self.limits
    }

    /// Counts `byte_count` decoded bytes as received.
    pub fn consume(&self, byte_count: u64) {
        let add_byte_count =
            |total_byte_count: u64| Some(total_byte_count.saturating_add(byte_count));
        _ = self.byte_count.fetch_update(Relaxed, Relaxed, add_byte_count);
    }

    /// Consumes a `Content-Length` that would exceed the size limit, so that the next
    /// [`check`](Self::check) fails before the body is downloaded.
    pub fn record_content_length(&self, content_length: u64) {
        if self.byte_count.load(Relaxed).saturating_add(content_length) > self.limits.bytes {
            self.consume(content_length);
        }
    }

    /// Counts an idle timeout, and returns its error.
    pub fn record_idle_timeout(&self) -> DownloadError {
        self.idle_timeout_count.fetch_add(1, Relaxed);
        DownloadError::IdleTimeout(self.limits.silence)
    }

    /// Fails if the server has timed out so often that no further request should be sent.
    pub fn check_idle_timeouts(&self) -> Result<(), DownloadError> {
        if self.idle_timeout_count.load(Relaxed) >= MAX_IDLE_TIMEOUTS {
            return Err(DownloadError::IdleTimeout(self.limits.silence));
        }
        Ok(())
    }

    /// Fails if the size limit is exceeded, or if `elapsed_time`, the time since the start of the
    /// load, exceeds the time limit.
    pub fn check(&self, elapsed_time: Duration) -> Result<()> {
        let Limits { bytes: max_bytes, time: max_duration, .. } = self.limits;
        if self.byte_count.load(Relaxed) > max_bytes {
            let message =
                format!("the download is over the `limits.bytes` limit of {max_bytes} bytes");
            return Err(Error::new(ErrorKind::TooLarge, message));
        }
        if elapsed_time > max_duration {
            let max_seconds = max_duration.as_secs_f64();
            let message =
                format!("timed out: the download took over {max_seconds} s (`limits.time`)");
            return Err(Error::new(ErrorKind::Io, message));
        }
        Ok(())
    }
}
