//! Software prefetching. Traversal of a large model is bound by memory latency, and prefetching
//! overlaps the cache misses.

const CACHE_LINE_BYTES: usize = 64;

/// Prefetches up to the first 12 cache lines of `items`, which covers a small mesh entirely.
#[inline(always)]
pub(super) fn prefetch_prefix<T>(items: &[T]) {
    for byte_offset in (0..size_of_val(items).min(12 * CACHE_LINE_BYTES)).step_by(CACHE_LINE_BYTES)
    {
        prefetch_line(items.as_ptr().cast::<u8>().wrapping_add(byte_offset));
    }
}

/// Returns the address and the size of element `index` of the array at `array_address`. It may be
/// out of bounds.
#[inline(always)]
pub(super) fn locate_element<T>(array_address: *const u8, index: usize) -> (*const u8, usize) {
    (array_address.wrapping_add(index.wrapping_mul(size_of::<T>())), size_of::<T>())
}

/// Prefetches one cache line. `address` may be invalid, because it is not dereferenced.
#[cfg(target_arch = "x86_64")]
#[expect(unsafe_code, reason = "stable Rust has no portable prefetch")]
#[inline(always)]
pub(super) fn prefetch_line(address: *const u8) {
    use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
    // SAFETY: every x86-64 CPU has SSE, and a prefetch never faults.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(address.cast()) }
}

#[cfg(not(target_arch = "x86_64"))]
pub(super) fn prefetch_line(_address: *const u8) {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prefetching_any_address_has_no_observable_effect() {
        let items = [7_u8; 100];
        prefetch_line(std::ptr::null());
        prefetch_line(items.as_ptr().wrapping_add(1 << 30));
        prefetch_prefix(&items);
        assert_eq!(std::hint::black_box(items), [7; 100]);
    }
}
