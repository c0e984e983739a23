//! The allocation functions that ufbx, a C library, is compiled to call.

#![expect(unsafe_code, reason = "C links to these functions by name")]

use std::alloc::{self, Layout};
use std::ptr;

/// ufbx needs an alignment of at most 8 bytes, and never requests zero bytes.
fn create_layout(size: usize) -> Option<Layout> {
    Layout::from_size_align(size.max(1), 8).ok()
}

#[unsafe(no_mangle)]
extern "C" fn ufbx_malloc(size: usize) -> *mut u8 {
    // SAFETY: the layout's size is not zero.
    create_layout(size).map_or(ptr::null_mut(), |layout| unsafe { alloc::alloc(layout) })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ufbx_realloc(pointer: *mut u8, old_size: usize, new_size: usize) -> *mut u8 {
    let Some((old_layout, new_layout)) = create_layout(old_size).zip(create_layout(new_size))
    else {
        return ptr::null_mut();
    };
    // SAFETY: ufbx passes a `pointer` from this allocator, with the size that it requested.
    unsafe { alloc::realloc(pointer, old_layout, new_layout.size()) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ufbx_free(pointer: *mut u8, size: usize) {
    if let Some(layout) = create_layout(size).filter(|_| !pointer.is_null()) {
        // SAFETY: as in `ufbx_realloc`.
        unsafe { alloc::dealloc(pointer, layout) }
    }
}
