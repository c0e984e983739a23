//! Errors, and the guard that converts them and panics to statuses.

use std::cell::RefCell;
use std::panic::{self, AssertUnwindSafe};

use meshwright::avatar::DressError;
use meshwright::{Error, ErrorKind};

use crate::platform::memory::CallerString;
use crate::pointer::{BorrowedString, create_caller_string};

/// The result of a call. After a failure, no output has been written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(i32)]
pub enum Status {
    /// The call succeeded.
    Ok = 0,
    /// Reading, downloading or writing failed.
    Io = 1,
    /// The file is corrupt, or is not a model.
    Malformed = 2,
    /// The file or the call needs a feature that this build lacks.
    Unsupported = 3,
    /// The input exceeds a documented limit.
    TooLarge = 4,
    /// A pointer is null, an index is out of range, or a setting is invalid.
    InvalidArgument = 5,
    /// The operation was cancelled.
    Cancelled = 6,
    /// A wardrobe cannot be built, lacks a name, or cannot bind a part.
    Dress = 7,
    /// A handle is zero, freed, or of another type.
    BadHandle = 8,
    /// The buffer is too small.
    ShortBuffer = 9,
    /// A bug in Meshwright.
    Internal = 10,
}

#[derive(Debug)]
pub struct FfiError {
    pub status: Status,
    pub message: String,
}

pub type Result<T = ()> = std::result::Result<T, FfiError>;

impl FfiError {
    pub fn new(status: Status, message: impl Into<String>) -> Self {
        Self { status, message: message.into() }
    }
}

impl From<Error> for FfiError {
    fn from(error: Error) -> Self {
        let status = match error.kind {
            ErrorKind::Malformed => Status::Malformed,
            ErrorKind::Unsupported => Status::Unsupported,
            ErrorKind::TooLarge => Status::TooLarge,
            ErrorKind::InvalidOption => Status::InvalidArgument,
            ErrorKind::Cancelled => Status::Cancelled,
            _ => Status::Io,
        };
        Self::new(status, error.to_string())
    }
}

impl From<DressError> for FfiError {
    fn from(error: DressError) -> Self {
        match error {
            DressError::Load(error) => error.into(),
            error => Self::new(Status::Dress, error.to_string()),
        }
    }
}

pub fn invalid_argument(message: impl Into<String>) -> FfiError {
    FfiError::new(Status::InvalidArgument, message)
}

/// Returns `index` if it is below `element_count`. `element_kind` is the header's name for the
/// elements.
pub fn check_index(index: u32, element_count: usize, element_kind: &str) -> Result<usize> {
    Some(index as usize).filter(|&index| index < element_count).ok_or_else(|| {
        invalid_argument(format!(
            "{element_kind} index {index} is out of range: {element_kind}_count is {element_count}"
        ))
    })
}

/// The element of `elements` at `index`; see [`check_index`].
pub fn get_element<'a, T>(elements: &'a [T], index: u32, element_kind: &str) -> Result<&'a T> {
    Ok(&elements[check_index(index, elements.len(), element_kind)?])
}

/// The enumerator of `variants` with `discriminant`. `argument_name` is for the error message.
pub fn parse_enum<T: Copy>(variants: &[T], discriminant: u32, argument_name: &str) -> Result<T> {
    variants.get(discriminant as usize).copied().ok_or_else(|| {
        invalid_argument(format!(
            "invalid `{argument_name}` {discriminant}: expected 0 to {}",
            variants.len() - 1
        ))
    })
}

thread_local! {
    static LAST_ERROR: RefCell<Option<CallerString>> = const { RefCell::new(None) };
}

pub fn catch_panic<T>(operation: impl FnOnce() -> Result<T>) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(operation)).unwrap_or_else(|payload| {
        let message = payload.downcast_ref::<String>().map(String::as_str);
        let message = message.or(payload.downcast_ref().copied()).unwrap_or("no message");
        Err(FfiError::new(Status::Internal, format!("internal error in Meshwright: {message}")))
    })
}

/// Runs the body of an exported function.
pub fn guard_call(body: impl FnOnce() -> Result) -> Status {
    // A thread that frees handles while it exits may already have destroyed its thread-locals.
    let has_thread_locals = LAST_ERROR.try_with(|_| ()).is_ok();
    let result = catch_panic(body);
    if has_thread_locals {
        _ = panic::catch_unwind(BorrowedString::release_previous_strings);
    }
    let Err(FfiError { status, message }) = result else { return Status::Ok };
    _ = LAST_ERROR.try_with(|last_error| last_error.replace(Some(create_caller_string(&message))));
    status
}

/// Returns the message of this thread's last failed call. It is never null, and is valid until the
/// next failure.
#[unsafe(no_mangle)]
pub extern "C" fn mw_last_error() -> BorrowedString {
    let message = LAST_ERROR.try_with(|last_error| last_error.borrow().as_ref().map(Into::into));
    message.ok().flatten().unwrap_or(c"".into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn panic_is_converted_to_internal_status_with_its_message() {
        let index = 7;
        assert_eq!(guard_call(|| panic!("index {index}")), Status::Internal);
        assert_eq!(LAST_ERROR.take().as_deref(), Some(c"internal error in Meshwright: index 7"));
        assert_eq!(guard_call(|| Ok(())), Status::Ok);
    }
}
