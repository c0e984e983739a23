//! A thread-safe cache that computes each value once.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

/// The cache is cleared when its entries exceed this size.
const MAX_CACHE_BYTES: usize = 256 << 20;
/// The estimated overhead of an entry, excluding its value's buffers.
const ENTRY_OVERHEAD_BYTES: usize = 4 << 10;

pub struct BoundedCache<K, V>(Mutex<CacheEntries<K, V>>);

struct CacheEntries<K, V> {
    cells: BTreeMap<K, Arc<OnceLock<V>>>,
    byte_count: usize,
}

impl<K, V> Default for BoundedCache<K, V> {
    fn default() -> Self {
        Self(Mutex::new(CacheEntries { cells: BTreeMap::new(), byte_count: 0 }))
    }
}

impl<K: Ord, V: Clone> BoundedCache<K, V> {
    /// Returns the value for `key`. On a miss, `compute_value` returns the value and its size in
    /// bytes, while other threads that request `key` block. `compute_value` must not use the thread
    /// pool, which could run one of those requests and deadlock.
    pub fn get_or_compute(&self, key: K, compute_value: impl FnOnce() -> (V, usize)) -> V {
        let cell = self.lock_entries().cells.entry(key).or_default().clone();
        let value = cell.get_or_init(|| {
            let (value, byte_count) = compute_value();
            let mut entries = self.lock_entries();
            entries.byte_count += byte_count + ENTRY_OVERHEAD_BYTES;
            if entries.byte_count > MAX_CACHE_BYTES {
                entries.cells.clear();
                entries.byte_count = 0;
            }
            value
        });
        value.clone()
    }

    fn lock_entries(&self) -> MutexGuard<'_, CacheEntries<K, V>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
