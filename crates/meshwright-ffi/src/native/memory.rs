//! Access to the caller's memory, which is in this address space. Only `pointer` uses it.
//!
//! Each function requires a non-null pointer that is valid for the whole access.

use std::borrow::Cow;
use std::ffi::{CStr, CString, c_char};

pub type OwnedBytes = Vec<u8>;
pub type CallerString = CString;

pub fn store_string(string: CString) -> CallerString {
    string
}

/// # Safety
/// `address` is aligned, and valid for `element_count` elements during `'a`.
pub unsafe fn read_elements<'a, T: Copy>(address: *const T, element_count: usize) -> Cow<'a, [T]> {
    // SAFETY: this function's precondition.
    Cow::Borrowed(unsafe { std::slice::from_raw_parts(address, element_count) })
}

/// # Safety
/// `address` is valid for `byte_count` bytes.
pub unsafe fn copy_bytes(address: *const u8, byte_count: usize) -> OwnedBytes {
    // SAFETY: this function's precondition.
    unsafe { read_elements(address, byte_count) }.into_owned()
}

/// # Safety
/// `address` points to a NUL-terminated string.
pub unsafe fn read_string(address: *const c_char) -> Vec<u8> {
    // SAFETY: this function's precondition.
    unsafe { CStr::from_ptr(address) }.to_bytes().into()
}

/// # Safety
/// `address` is valid for one `T`.
pub unsafe fn write_value<T>(address: *mut T, value: T) {
    // SAFETY: this function's precondition.
    unsafe { address.write_unaligned(value) }
}

/// # Safety
/// `address` is valid for `element_count` elements that start `stride` bytes apart.
pub unsafe fn write_elements<E>(
    address: *mut E,
    stride: usize,
    element_count: usize,
    elements: impl Iterator<Item = E>,
) {
    for (index, element) in (0..element_count).zip(elements) {
        // SAFETY: `index` is below `element_count`.
        unsafe { address.byte_add(index * stride).write_unaligned(element) };
    }
}
