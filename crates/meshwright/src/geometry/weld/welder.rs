//! A hash table that assigns consecutive indices to distinct corners.

use std::hint::select_unpredictable;

use foldhash::HashMap;

use crate::task::memory;

/// Assigns an index to each distinct key of three indices, in order of first occurrence.
///
/// Keys are bucketed by `key[0]`, which preserves the locality of the input. Whether a key is new
/// is unpredictable, so the two common cases are branch-free: the key is at the head of its bucket,
/// or the bucket's Bloom filter excludes it.
#[derive(Default)]
pub(crate) struct Welder {
    /// Indexed by the low bits of `key[0]`.
    buckets: Vec<Bucket>,
    /// Linked-list nodes. Entry 0 is the sentinel that terminates every list.
    entries: Vec<Entry>,
    /// The number of entries in use, including the sentinel.
    entry_count: usize,
    /// Keys whose bucket was full, as at the apex of a cone.
    overflow_indices: HashMap<[u32; 3], u32>,
}

#[derive(Clone, Copy, Default)]
struct Bucket {
    head: u32,
    /// A Bloom filter with one bit for each key, hashed from `key[1]` and `key[2]`.
    bloom_filter: u32,
}

#[derive(Clone, Copy, Default)]
struct Entry {
    key: [u32; 3],
    next: u32,
}

impl Welder {
    /// Clears the table for at most `key_count` keys, whose `key[0]` covers a range of `key_span`
    /// values. It must be called before the first use.
    pub fn reset(&mut self, key_count: usize, key_span: usize) {
        let bucket_count = key_span.min(key_count).next_power_of_two();
        self.buckets.clear();
        memory::reserve_capacity(&mut self.buckets, bucket_count, 0);
        self.buckets.resize(bucket_count, Bucket::default());

        memory::reserve_capacity(
            &mut self.entries,
            key_count.min(key_span.saturating_mul(4)) + 1,
            0,
        );
        self.entry_count = 1;
        if !self.overflow_indices.is_empty() {
            self.overflow_indices = HashMap::default();
        }
    }

    /// Writes the index of each of `keys` to the reference that is paired with it.
    #[inline(never)]
    pub fn assign_indices<'a>(
        &mut self,
        mut keys: impl ExactSizeIterator<Item = ([u32; 3], &'a mut u32)>,
    ) {
        /// Each key is written to `entries` speculatively, so the array grows by this many at a
        /// time.
        const BATCH_SIZE: usize = 1024;
        let bucket_mask = self.buckets.len() - 1;
        let buckets = &mut self.buckets[..=bucket_mask];
        while keys.len() > 0 {
            let (mut entry_count, batch_size) = (self.entry_count, keys.len().min(BATCH_SIZE));
            if self.entries.len() < entry_count + batch_size {
                self.entries.resize(entry_count + batch_size, Entry::default());
            }
            let entries = &mut self.entries[..];
            for (key, index) in keys.by_ref().take(batch_size) {
                let bucket = &mut buckets[key[0] as usize & bucket_mask];
                let Bucket { head, bloom_filter } = *bucket;
                let filter_bit = 1 << (key[1].wrapping_add(key[2].wrapping_mul(2)) % 32);
                let (is_new, candidate_index) =
                    (bloom_filter & filter_bit == 0, entry_count as u32);
                entries[entry_count] = Entry { key, next: head };
                let mut entry_index = select_unpredictable(is_new, candidate_index, head);
                if entries[entry_index as usize].has_key(key) {
                    *bucket = Bucket { head: entry_index, bloom_filter: bloom_filter | filter_bit };
                    entry_count += usize::from(is_new);
                } else {
                    entry_index = find_or_insert(
                        bucket,
                        entries,
                        &mut self.overflow_indices,
                        candidate_index,
                    );
                    entry_count += usize::from(entry_index == candidate_index);
                }
                *index = entry_index - 1;
            }
            self.entry_count = entry_count;
        }
    }

    /// The distinct keys, in index order.
    pub fn keys(&self) -> impl ExactSizeIterator<Item = [u32; 3]> {
        self.entries[1..self.entry_count].iter().map(|entry| entry.key)
    }
}

impl Entry {
    #[inline(always)]
    fn has_key(&self, key: [u32; 3]) -> bool {
        (self.key[0] ^ key[0]) | (self.key[1] ^ key[1]) | (self.key[2] ^ key[2]) == 0
    }
}

/// Searches `bucket` for the key of entry `candidate_index`, which the filter did not exclude.
/// Returns the matching entry, or inserts and returns `candidate_index`.
#[inline(never)]
fn find_or_insert(
    bucket: &mut Bucket,
    entries: &[Entry],
    overflow_indices: &mut HashMap<[u32; 3], u32>,
    candidate_index: u32,
) -> u32 {
    /// A bucket of this length accepts only keys with a new filter bit.
    const MAX_BUCKET_LENGTH: usize = 8;
    let (key, mut entry_index, mut bucket_length) =
        (entries[candidate_index as usize].key, bucket.head, 0);
    while entry_index != 0 {
        if entries[entry_index as usize].has_key(key) {
            return entry_index;
        }
        (entry_index, bucket_length) = (entries[entry_index as usize].next, bucket_length + 1);
    }
    if bucket_length >= MAX_BUCKET_LENGTH {
        return *overflow_indices.entry(key).or_insert(candidate_index);
    }
    bucket.head = candidate_index;
    candidate_index
}
