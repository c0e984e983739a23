//! Allocation of large arrays with huge pages.
//!
//! The first write to new memory causes a page fault every 4 KiB, which takes longer than parsing
//! the text that fills it. Huge pages reduce that to one fault every 2 MiB.

use bytemuck::Zeroable;

/// An array of `len` zeros, whose pages are committed on first write.
pub(crate) fn allocate_zeroed<T: Zeroable>(len: usize) -> Vec<T> {
    let array = bytemuck::zeroed_vec(len);
    advise_huge_pages(&array);
    array
}

/// An empty array that can hold `capacity` elements.
pub(crate) fn allocate_with_capacity<T>(capacity: usize) -> Vec<T> {
    let array = Vec::with_capacity(capacity);
    advise_huge_pages(&array);
    array
}

/// Ensures a total capacity of `required_capacity`, and of `expected_capacity` if that allocation
/// succeeds.
pub(crate) fn reserve_capacity<T>(
    array: &mut Vec<T>,
    required_capacity: usize,
    expected_capacity: usize,
) {
    if required_capacity > array.capacity() {
        let capacity =
            expected_capacity.max(required_capacity).max(array.capacity().saturating_mul(2));
        if array.try_reserve_exact(capacity - array.len()).is_err() {
            array.reserve(required_capacity - array.len());
        }
        advise_huge_pages(array);
    }
}

/// Splits `slice` into consecutive parts of the given `lengths`. An empty `slice` yields empty
/// parts.
pub(crate) fn split_mut<T>(
    mut slice: &mut [T],
    lengths: impl IntoIterator<Item = usize>,
) -> impl Iterator<Item = &mut [T]> {
    lengths.into_iter().map(move |length| slice.split_off_mut(..length).unwrap_or_default())
}

#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "the standard library has no madvise")]
fn advise_huge_pages<T>(array: &Vec<T>) {
    const MIN_BYTES: usize = 4 << 20;
    let byte_count = array.capacity() * size_of::<T>();
    if byte_count >= MIN_BYTES {
        // SAFETY: `sysconf` takes no pointers. `MADV_HUGEPAGE` changes neither content nor
        // protection, so it does not affect other allocations in the first and last page.
        unsafe {
            let page_offset = array.as_ptr().addr() % libc::sysconf(libc::_SC_PAGESIZE) as usize;
            let page_start = array.as_ptr().wrapping_byte_sub(page_offset).cast_mut().cast();
            libc::madvise(page_start, page_offset + byte_count, libc::MADV_HUGEPAGE);
        }
    }
}

#[cfg(not(target_os = "linux"))]
fn advise_huge_pages<T>(_array: &Vec<T>) {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn huge_page_advice_preserves_content() {
        let mut array: Vec<u32> = (0..2_000_000).collect();
        reserve_capacity(&mut array, 3_000_000, usize::MAX);
        assert!(array.capacity() >= 3_000_000);
        assert!(array.into_iter().eq(0..2_000_000));
        assert!(allocate_zeroed::<u32>(2_000_000) == vec![0; 2_000_000]);
    }
}
