//! Pointers into the caller's memory. The header declares these types as raw pointers.
//!
//! Only a foreign caller can create one. It guarantees that the pointer is null or valid during the
//! call, for the element count that accompanies it. Null and misalignment are reported as errors.

use std::alloc::Layout;
use std::borrow::Cow;
use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char};

use bytemuck::Pod;

use crate::platform::memory::{self, CallerString, OwnedBytes};
use crate::status::{FfiError, Result, Status, invalid_argument};

/// An input. Each method's `argument_name` appears in its error messages.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct In<T>(*const T);

impl<T: Copy> In<T> {
    pub fn read_slice(&self, argument_name: &str, element_count: usize) -> Result<Cow<'_, [T]>> {
        if element_count == 0 {
            return Ok(Cow::Borrowed(&[]));
        }
        self.validate(argument_name, element_count)?;
        // SAFETY: the caller's guarantee, and the validation above.
        Ok(unsafe { memory::read_elements(self.0, element_count) })
    }

    pub fn read(&self, argument_name: &str) -> Result<T> {
        Ok(self.read_slice(argument_name, 1)?[0])
    }

    pub fn read_optional(&self, argument_name: &str) -> Result<Option<T>> {
        (!self.is_null()).then(|| self.read(argument_name)).transpose()
    }

    pub fn is_null(&self) -> bool {
        self.0.is_null()
    }

    fn validate(&self, argument_name: &str, element_count: usize) -> Result {
        let cause = match self.0 {
            pointer if pointer.is_null() => "is null".into(),
            pointer if !pointer.is_aligned() => {
                format!("is not aligned to {} bytes", align_of::<T>())
            }
            _ if Layout::array::<T>(element_count).is_err() => "exceeds the address space".into(),
            _ => return Ok(()),
        };
        Err(invalid_argument(format!(
            "argument `{argument_name}` {cause}: expected {element_count} element(s)"
        )))
    }
}

impl In<u8> {
    /// Copies `byte_count` bytes for a job, unless the pointer is null.
    pub fn copy_optional(
        &self,
        argument_name: &str,
        byte_count: usize,
    ) -> Result<Option<OwnedBytes>> {
        if self.is_null() {
            return Ok(None);
        }
        self.validate(argument_name, byte_count)?;
        // SAFETY: the caller's guarantee, and the validation above.
        Ok(Some(unsafe { memory::copy_bytes(self.0, byte_count) }))
    }
}

/// An output, which may be uninitialized and unaligned.
#[repr(transparent)]
pub struct Out<T>(*mut T);

impl<T> Out<T> {
    /// Writes the result of `create_value`, which is not called if the pointer is null.
    pub fn write_with(self, create_value: impl FnOnce() -> Result<T>) -> Result {
        if self.0.is_null() {
            return Err(invalid_argument("the output argument is null: expected an address"));
        }
        let value = create_value()?;
        // SAFETY: the caller's guarantee.
        unsafe { memory::write_value(self.0, value) };
        Ok(())
    }

    /// Checks that a buffer of `buffer_size` bytes holds `element_count` elements that start
    /// `stride` bytes apart. A stride of 0 packs them.
    pub fn into_writer<E: Pod>(
        self,
        buffer_size: usize,
        stride: usize,
        element_count: usize,
    ) -> Result<ElementWriter<E>> {
        let element_size = size_of::<E>();
        let stride = if stride == 0 { element_size } else { stride };
        if stride < element_size {
            let message = format!("`stride` is {stride}: expected 0, or at least {element_size}");
            return Err(invalid_argument(message));
        }
        if let Some(last_index) = element_count.checked_sub(1) {
            let required_size = last_index.saturating_mul(stride).saturating_add(element_size);
            if required_size > buffer_size.min(isize::MAX as usize) {
                let message =
                    format!("the output buffer has {buffer_size} bytes: expected {required_size}");
                return Err(FfiError::new(Status::ShortBuffer, message));
            }
            if self.0.is_null() {
                let message = format!("the output buffer is null: expected {required_size} bytes");
                return Err(invalid_argument(message));
            }
        }
        Ok(ElementWriter { next_address: self.0.cast(), stride, remaining_count: element_count })
    }
}

/// Writes consecutive elements into a validated buffer, and preserves the bytes between them.
pub struct ElementWriter<E> {
    next_address: *mut E,
    stride: usize,
    remaining_count: usize,
}

impl<E: Pod> ElementWriter<E> {
    /// Elements beyond the validated count are ignored.
    pub fn write(&mut self, elements: impl ExactSizeIterator<Item = E>) {
        let write_count = elements.len().min(self.remaining_count);
        // SAFETY: `into_writer` checked that `remaining_count` elements fit from `next_address` on.
        unsafe { memory::write_elements(self.next_address, self.stride, write_count, elements) };
        self.next_address =
            self.next_address.wrapping_byte_add(write_count.wrapping_mul(self.stride));
        self.remaining_count -= write_count;
    }
}

/// A NUL-terminated UTF-8 input. The `argument_name` parameters are as for [`In`].
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct InString(*const c_char);

impl InString {
    pub fn read_optional(&self, argument_name: &str) -> Result<Option<String>> {
        // SAFETY: the caller's guarantee.
        let bytes = (!self.0.is_null()).then(|| unsafe { memory::read_string(self.0) });
        let text = bytes.map(String::from_utf8).transpose();
        text.map_err(|error| {
            invalid_argument(format!("argument `{argument_name}` is not UTF-8: {error}"))
        })
    }

    pub fn read(&self, argument_name: &str) -> Result<String> {
        self.read_optional(argument_name)?.ok_or_else(|| {
            invalid_argument(format!(
                "argument `{argument_name}` is null: expected a NUL-terminated UTF-8 string"
            ))
        })
    }
}

/// A string for the caller. It stays valid until the next call that returns strings has ended, so
/// the caller can pass it to that call.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct BorrowedString(*const c_char);

thread_local! {
    static CURRENT_CALL_STRINGS: RefCell<Vec<CallerString>> = const { RefCell::new(Vec::new()) };
    static PREVIOUS_CALL_STRINGS: RefCell<Vec<CallerString>> = const { RefCell::new(Vec::new()) };
}

impl BorrowedString {
    pub const NULL: Self = Self(std::ptr::null());

    pub fn new(text: &str) -> Self {
        let string = create_caller_string(text);
        CURRENT_CALL_STRINGS.with_borrow_mut(|strings| Self::from(&*strings.push_mut(string)))
    }

    /// Ends a call. If it returned any strings, those of earlier calls are freed.
    pub fn release_previous_strings() {
        let strings = CURRENT_CALL_STRINGS.take();
        if !strings.is_empty() {
            PREVIOUS_CALL_STRINGS.set(strings);
        }
    }
}

impl From<&CallerString> for BorrowedString {
    fn from(string: &CallerString) -> Self {
        Self(string.as_ptr())
    }
}

impl From<&'static CStr> for BorrowedString {
    fn from(string: &'static CStr) -> Self {
        Self(string.as_ptr())
    }
}

/// Replaces NUL, which a name in a file may contain, with U+FFFD.
pub fn create_caller_string(text: &str) -> CallerString {
    memory::store_string(CString::new(text.replace('\0', "\u{fffd}")).unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strided_writes_preserve_gaps_and_need_no_trailing_padding() {
        let mut bytes = [9_u8; 8];
        let mut writer = Out(bytes.as_mut_ptr()).into_writer(8, 3, 3).unwrap();
        writer.write([[1_u8, 2]].into_iter());
        writer.write([[3, 4], [5, 6], [7, 8]].into_iter());
        assert_eq!(bytes, [1, 2, 9, 3, 4, 9, 5, 6]);
    }

    #[test]
    fn short_buffer_is_rejected() {
        let mut bytes = [9_u8; 8];
        for (buffer_size, stride) in [(7, 3), (8, usize::MAX), (usize::MAX, usize::MAX)] {
            let result = Out(bytes.as_mut_ptr()).into_writer::<u16>(buffer_size, stride, 3);
            assert_eq!(result.err().map(|error| error.status), Some(Status::ShortBuffer));
        }
    }
}
