//! Measures the duration of short calls.

use std::time::Instant;

/// Returns the mean seconds per call of `function` in the fastest of 20 batches. `function` receives
/// the index of the call in its batch.
pub fn measure_call(calls_per_batch: u32, mut function: impl FnMut(usize)) -> f64 {
    let batch_means = (0..20).map(|_| {
        let start_time = Instant::now();
        (0..calls_per_batch as usize).for_each(&mut function);
        start_time.elapsed().as_secs_f64() / f64::from(calls_per_batch)
    });
    batch_means.fold(f64::MAX, f64::min)
}
