//! Runs independent jobs. A failed job is reported and does not stop the others.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use crate::Result;
use crate::console::{self, ProgressUnit};

/// Calls `run_job` for each of `jobs`, starting them in order. `job_kind` is a plural noun for the
/// jobs. `get_concurrency` is not called for a single job, because it may start the thread pool.
pub fn run_jobs<J: Sync>(
    job_kind: &str,
    jobs: &[J],
    get_concurrency: impl FnOnce() -> usize,
    run_job: impl Fn(&J) -> Result + Sync,
) -> Result {
    if let [job] = jobs {
        return run_job(job);
    }
    let progress_bar = console::create_progress_bar(job_kind, ProgressUnit::Items);
    progress_bar.iter().for_each(|bar| bar.set_length(jobs.len() as u64));
    let (next_job_index, failure_count) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let run_worker = || {
        while let Some(job) = jobs.get(next_job_index.fetch_add(1, Ordering::Relaxed)) {
            if let Err(error) = run_job(job) {
                console::print_error(&*error);
                failure_count.fetch_add(1, Ordering::Relaxed);
            }
            progress_bar.iter().for_each(|bar| bar.inc(1));
        }
    };
    // A rayon worker would steal further jobs while it waits inside a load, so the number of models
    // in memory would be unbounded. Dedicated threads avoid that.
    thread::scope(|scope| {
        for _ in 1..get_concurrency().min(jobs.len()) {
            scope.spawn(run_worker);
        }
        run_worker();
    });
    match failure_count.into_inner() {
        0 => Ok(()),
        failure_count => Err(format!("{failure_count} of {} {job_kind} failed", jobs.len()).into()),
    }
}

/// Drops `value`, or leaks it if there is only one job: process exit frees memory faster.
pub fn drop_or_leak<T>(value: T, job_count: usize) {
    if job_count == 1 {
        std::mem::forget(value);
    }
}
