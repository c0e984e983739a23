//! Suspending a parser whose input arrives incrementally.

use std::io;

/// The payload of the I/O error that suspends a parser until more bytes are pushed.
///
/// `ErrorKind::WouldBlock` alone is not enough: from a caller's own reader it is a real failure.
#[derive(Debug, thiserror::Error)]
#[error("no more bytes have been pushed")]
pub(crate) struct NeedMoreInput;

impl From<NeedMoreInput> for io::Error {
    fn from(payload: NeedMoreInput) -> Self {
        Self::new(io::ErrorKind::WouldBlock, payload)
    }
}

/// Whether `error` carries [`NeedMoreInput`].
pub(crate) fn needs_more_input(error: &io::Error) -> bool {
    error.get_ref().is_some_and(|cause| cause.is::<NeedMoreInput>())
}
