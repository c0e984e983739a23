//! Data parallelism. Without the `threads` feature, jobs run sequentially.

use std::iter::Peekable;
use std::sync::Mutex;

#[cfg(feature = "threads")]
use rayon::prelude::*;

use super::memory;

/// The number of jobs that can run concurrently.
pub(crate) fn get_thread_count() -> usize {
    #[cfg(feature = "threads")]
    return rayon::current_num_threads();
    #[cfg(not(feature = "threads"))]
    1
}

/// Calls `run_job` for each of `jobs`, and returns the results in the same order.
///
/// A single job runs on the calling thread, so small inputs never start the thread pool.
pub(crate) fn map<J: Send, R: Send>(jobs: Vec<J>, run_job: impl Fn(J) -> R + Sync) -> Vec<R> {
    #[cfg(feature = "threads")]
    if jobs.len() > 1 {
        return jobs.into_par_iter().with_max_len(1).map(&run_job).collect();
    }
    jobs.into_iter().map(run_job).collect()
}

/// The grain size: the number of vertices or corners that justifies a separate job.
pub(crate) const GRAIN_SIZE: usize = 1 << 16;

/// Takes the next `jobs` up to a total weight of [`GRAIN_SIZE`], and always at least one.
pub(crate) fn take_batch<J>(
    jobs: &mut Peekable<impl Iterator<Item = J>>,
    get_weight: impl Fn(&J) -> usize,
) -> Option<Vec<J>> {
    let mut batch = vec![jobs.next()?];
    let mut total_weight = get_weight(&batch[0]);
    batch.extend(std::iter::from_fn(|| {
        jobs.next_if(|job| {
            total_weight += get_weight(job);
            total_weight <= GRAIN_SIZE
        })
    }));
    Some(batch)
}

/// Like [`map`], for jobs of any size. Each thread takes one batch at a time, and reuses one
/// scratch value.
pub(crate) fn map_weighted<J: Send, S: Default, R: Send>(
    jobs: impl Iterator<Item = J> + Send,
    get_weight: impl Fn(&J) -> usize + Sync,
    run_job: impl Fn(&mut S, J) -> R + Sync,
) -> Vec<R> {
    if cfg!(not(feature = "threads")) {
        let mut scratch = S::default();
        return jobs.map(|job| run_job(&mut scratch, job)).collect();
    }
    let run_batch = |scratch: &mut S, batch: Vec<J>| -> Vec<R> {
        batch.into_iter().map(|job| run_job(scratch, job)).collect()
    };
    let mut jobs = jobs.peekable();
    let first_batch = take_batch(&mut jobs, &get_weight);
    if jobs.peek().is_none() {
        return run_batch(&mut S::default(), first_batch.unwrap_or_default());
    }
    let batches =
        first_batch.into_iter().chain(std::iter::from_fn(|| take_batch(&mut jobs, &get_weight)));
    let queue = Mutex::new(batches.enumerate());
    let thread_results = map(vec![(); get_thread_count()], |()| {
        let mut scratch = S::default();
        let claimed_batches = std::iter::from_fn(|| queue.lock().ok()?.next());
        claimed_batches
            .map(|(batch_index, batch)| (batch_index, run_batch(&mut scratch, batch)))
            .collect::<Vec<_>>()
    });
    let mut batch_results: Vec<_> = thread_results.into_iter().flatten().collect();
    batch_results.sort_unstable_by_key(|&(batch_index, _)| batch_index);
    let mut results =
        memory::allocate_with_capacity(batch_results.iter().map(|(_, batch)| batch.len()).sum());
    batch_results.into_iter().for_each(|(_, mut batch)| results.append(&mut batch));
    results
}

/// Calls `run_job` for each of `jobs`, and combines the results in order. A single job allocates
/// nothing.
pub(crate) fn reduce<J: Send, R: Send>(
    mut jobs: impl ExactSizeIterator<Item = J>,
    run_job: impl Fn(J) -> R + Sync,
    combine: impl Fn(R, R) -> R,
) -> Option<R> {
    if jobs.len() == 1 {
        return jobs.next().map(run_job);
    }
    map(jobs.collect(), run_job).into_iter().reduce(combine)
}

/// Calls `run_job` for each of `jobs`.
pub(crate) fn for_each<J: Send>(
    jobs: impl ExactSizeIterator<Item = J>,
    run_job: impl Fn(J) + Sync,
) {
    reduce(jobs, run_job, |(), ()| ());
}

/// Runs `local_task` on this thread. `pool_task` runs concurrently in the thread pool if
/// `is_concurrent`, and otherwise before it.
pub(crate) fn join<A, B: Send>(
    is_concurrent: bool,
    local_task: impl FnOnce() -> A,
    pool_task: impl FnOnce() -> B + Send,
) -> (A, B) {
    let mut pool_result = None;
    let run_pool_task = || pool_result = Some(pool_task());
    let local_result = match is_concurrent {
        #[cfg(feature = "threads")]
        true if get_thread_count() > 1 => rayon::in_place_scope(|scope| {
            scope.spawn(|_| run_pool_task());
            local_task()
        }),
        _ => {
            run_pool_task();
            local_task()
        }
    };
    (local_result, pool_result.expect("`pool_task` completes before the scope ends"))
}

/// Whether the current thread belongs to the thread pool.
#[cfg(feature = "pick")]
pub(crate) fn is_worker_thread() -> bool {
    #[cfg(feature = "threads")]
    return rayon::current_thread_index().is_some();
    #[cfg(not(feature = "threads"))]
    false
}
