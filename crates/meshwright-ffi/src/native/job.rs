//! Jobs that each run on their own thread.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use meshwright::{CancelToken, Error, Loader, Progress};

use crate::handles::{HandleType, Object};
use crate::job::JobInfo;
use crate::lock_mutex;
use crate::status::{FfiError, Result, catch_panic};

/// The caller's side of a job. Dropping it cancels the work.
pub struct Job(Arc<JobContext>);

impl Drop for Job {
    fn drop(&mut self) {
        self.0.cancel_token.cancel();
    }
}

/// The state that the caller and the job's thread share.
#[derive(Default)]
pub struct JobContext {
    cancel_token: CancelToken,
    state: Mutex<JobState>,
    end_condition: Condvar,
}

#[derive(Default)]
struct JobState {
    progress: JobInfo,
    result: Option<Result<Object>>,
}

impl JobContext {
    /// Connects the progress and the cancellation of `loader` to this job.
    pub fn attach_loader(self: &Arc<Self>, loader: Loader) -> Loader {
        let context = self.clone();
        loader.cancel_with(self.cancel_token.clone()).on_progress(
            move |Progress { done, total }| {
                let progress = &mut lock_mutex(&context.state).progress;
                (progress.done, progress.total) = (done as f64, total.unwrap_or(0) as f64);
            },
        )
    }

    fn set_result(&self, result: Result<impl HandleType>) {
        let mut state = lock_mutex(&self.state);
        state.progress.has_ended = true;
        state.result = Some(result.map(|object| Arc::new(object) as Object));
        self.end_condition.notify_all();
    }

    fn wait_for_end(&self, timeout: Duration) -> MutexGuard<'_, JobState> {
        let is_running = |state: &mut JobState| !state.progress.has_ended;
        let state =
            self.end_condition.wait_timeout_while(lock_mutex(&self.state), timeout, is_running);
        state.unwrap_or_else(PoisonError::into_inner).0
    }
}

impl Job {
    pub fn spawn<T: HandleType>(
        operation: impl FnOnce(&Arc<JobContext>) -> Result<T> + Send + 'static,
    ) -> Result<Self> {
        let job = Self(Arc::default());
        let context = job.0.clone();
        let run_job = move || context.set_result(catch_panic(|| operation(&context)));
        thread::Builder::new().name("meshwright-job".into()).spawn(run_job).map_err(Error::from)?;
        Ok(job)
    }

    /// For an operation that takes microseconds here, but a round trip to a worker in WebGL.
    pub fn from_result(result: Result<impl HandleType>) -> Self {
        let job = Self(Arc::default());
        job.0.set_result(result);
        job
    }

    pub fn from_error(error: FfiError) -> Self {
        Self::from_result(Err::<Self, _>(error))
    }

    pub fn poll(&self, timeout: Duration) -> JobInfo {
        self.0.wait_for_end(timeout).progress
    }

    /// Waits for the job. Returns `None` if the result has been taken.
    pub fn take_result(self: Arc<Self>) -> Result<Option<Object>> {
        // Releasing the job lets another thread's `mw_free` cancel it during the wait.
        let context = self.0.clone();
        drop(self);
        context.wait_for_end(Duration::MAX).result.take().transpose()
    }
}
