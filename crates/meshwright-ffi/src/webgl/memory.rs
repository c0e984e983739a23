//! Access to the caller's memory, which is the player's heap. Only `pointer` uses it.
//!
//! A caller's pointer is an offset into that heap, and is never dereferenced here. Both modules are
//! wasm32, so they lay out structs identically.

use std::borrow::Cow;
use std::ffi::{CString, c_char};
use std::ops::Range;

use bytemuck::Pod;

use super::imports::{Player, Uint8Array, get_player};

pub type OwnedBytes = Uint8Array;

/// The largest span of a strided write that is staged in this module's memory.
const MAX_SPAN_BYTES: usize = 1 << 20;

/// A NUL-terminated string in the heap of the player that it was created for.
pub struct CallerString {
    player: Player,
    address: usize,
}

impl CallerString {
    pub fn as_ptr(&self) -> *const c_char {
        std::ptr::without_provenance(self.address)
    }
}

/// The address is null if the player is out of memory.
pub fn store_string(string: CString) -> CallerString {
    let (player, bytes) = (get_player(), string.as_bytes_with_nul());
    let address = player.malloc(bytes.len());
    if address != 0 {
        player.get_heap().write_bytes(bytes, address);
    }
    CallerString { player, address }
}

impl Drop for CallerString {
    fn drop(&mut self) {
        self.player.free(self.address);
    }
}

fn get_byte_range<T>(address: *const T, byte_count: usize) -> Range<usize> {
    address.addr()..address.addr().saturating_add(byte_count)
}

/// # Safety
/// The player's heap holds `element_count` valid values at `address`.
pub unsafe fn read_elements<'a, T: Copy>(address: *const T, element_count: usize) -> Cow<'a, [T]> {
    let byte_range = get_byte_range(address, element_count * size_of::<T>());
    let bytes = get_player().get_heap().read_range(byte_range.start, byte_range.end);
    assert_eq!(
        bytes.len(),
        element_count * size_of::<T>(),
        "a pointer is outside the player's heap"
    );
    // SAFETY: each chunk has the size of a `T`, and is a valid one by this function's precondition.
    let read_element = |bytes: &[u8]| unsafe { bytes.as_ptr().cast::<T>().read_unaligned() };
    bytes.chunks_exact(size_of::<T>()).map(read_element).collect()
}

/// # Safety
/// There is no precondition; the signature matches the native one.
pub unsafe fn copy_bytes(address: *const u8, byte_count: usize) -> OwnedBytes {
    let byte_range = get_byte_range(address, byte_count);
    get_player().get_heap().copy_range(byte_range.start, byte_range.end)
}

/// # Safety
/// There is no precondition; the signature matches the native one.
pub unsafe fn read_string(address: *const c_char) -> Vec<u8> {
    let heap = get_player().get_heap();
    heap.read_range(address.addr(), heap.find_byte(0, address.addr()))
}

/// # Safety
/// There is no precondition; the signature matches the native one.
pub unsafe fn write_value<T>(address: *mut T, value: T) {
    // SAFETY: the range is that of `value`. Its padding is only passed on to JavaScript, for which
    // all of linear memory is initialized.
    let bytes = unsafe { std::slice::from_raw_parts((&raw const value).cast(), size_of::<T>()) };
    get_player().get_heap().write_bytes(bytes, address.addr());
}

/// # Safety
/// There is no precondition; the signature matches the native one.
pub unsafe fn write_elements<E: Pod>(
    address: *mut E,
    stride: usize,
    element_count: usize,
    mut elements: impl Iterator<Item = E>,
) {
    let heap = get_player().get_heap();
    let elements_per_span = (MAX_SPAN_BYTES / stride).max(1);
    for first_index in (0..element_count).step_by(elements_per_span) {
        let span_address = address.addr() + first_index * stride;
        let span_size =
            (elements_per_span.min(element_count - first_index) - 1) * stride + size_of::<E>();
        // Reading the span first preserves the bytes between elements.
        let is_packed = stride == size_of::<E>();
        let mut span_bytes = if is_packed {
            vec![0; span_size]
        } else {
            heap.read_range(span_address, span_address + span_size)
        };
        for (element_bytes, element) in span_bytes.chunks_mut(stride).zip(&mut elements) {
            element_bytes[..size_of::<E>()].copy_from_slice(bytemuck::bytes_of(&element));
        }
        heap.write_bytes(&span_bytes, span_address);
    }
}
