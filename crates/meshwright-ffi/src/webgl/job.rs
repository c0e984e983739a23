//! Jobs that run in workers.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::imports::{Task, TaskError, Uint8Array};
use crate::handles::{HandleType, Object};
use crate::job::JobInfo;
use crate::lock_mutex;
use crate::status::{FfiError, Result, Status};

pub fn serialize_request(request: &impl Serialize) -> Vec<u8> {
    postcard::to_vec(request).expect("every request has a known length")
}

/// A call to a worker. Dropping it aborts the call.
pub struct WorkerCall(Task);

impl Drop for WorkerCall {
    fn drop(&mut self) {
        self.0.abort();
    }
}

impl WorkerCall {
    pub fn new(task: Task) -> Self {
        Self(task)
    }

    pub fn get_progress(&self) -> JobInfo {
        let has_ended = self.0.reply().is_some() || self.0.error().is_some();
        JobInfo { done: self.0.loaded_byte_count(), total: self.0.total_byte_count(), has_ended }
    }

    /// The message and the payload of the reply. The call must have ended.
    pub fn read_reply<M: DeserializeOwned>(&self) -> Result<(M, Uint8Array)> {
        if let Some(error) = self.0.error() {
            return Err(error.into());
        }
        let reply = self.0.reply().expect("a call that has ended has a reply or an error");
        let message = postcard::from_bytes(&reply.message()).map_err(|error| {
            let message =
                format!("invalid reply from a worker, perhaps of another version: {error}");
            FfiError::new(Status::Internal, message)
        })?;
        Ok((message, reply.payload()))
    }
}

impl From<TaskError> for FfiError {
    fn from(error: TaskError) -> Self {
        let status = match &*error.kind() {
            "io" => Status::Io,
            "malformed" => Status::Malformed,
            "unsupported" => Status::Unsupported,
            "too_large" => Status::TooLarge,
            "invalid_option" => Status::InvalidArgument,
            "dress" => Status::Dress,
            _ => Status::Internal,
        };
        Self::new(status, error.text())
    }
}

type ResultFactory = Box<dyn FnOnce(&WorkerCall) -> Result<Object> + Send>;

enum JobState {
    Started(WorkerCall, ResultFactory),
    /// The final progress, and an error that has not been taken.
    Ended(JobInfo, Option<FfiError>),
}

/// Dropping it cancels the work.
pub struct Job(Mutex<JobState>);

impl Job {
    /// `create_object` converts the message and the payload of the reply to the job's result.
    pub fn new<M: DeserializeOwned, T: HandleType>(
        task: Task,
        create_object: impl FnOnce(M, Uint8Array) -> T + Send + 'static,
    ) -> Self {
        let create_result = move |call: &WorkerCall| {
            let (message, payload) = call.read_reply()?;
            Ok(Arc::new(create_object(message, payload)) as Object)
        };
        Self(Mutex::new(JobState::Started(WorkerCall::new(task), Box::new(create_result))))
    }

    pub fn from_error(error: FfiError) -> Self {
        let progress = JobInfo { has_ended: true, ..JobInfo::default() };
        Self(Mutex::new(JobState::Ended(progress, Some(error))))
    }

    /// The page's thread cannot block, so the timeout is ignored.
    pub fn poll(&self, _timeout: Duration) -> JobInfo {
        match &*lock_mutex(&self.0) {
            JobState::Started(call, _) => call.get_progress(),
            JobState::Ended(progress, _) => *progress,
        }
    }

    /// Returns `None` if the result has been taken.
    pub fn take_result(&self) -> Result<Option<Object>> {
        let progress = self.poll(Duration::ZERO);
        if !progress.has_ended {
            let message =
                "a WebGL build cannot wait for a job: poll it each frame until `has_ended`";
            return Err(FfiError::new(Status::Unsupported, message));
        }
        match std::mem::replace(&mut *lock_mutex(&self.0), JobState::Ended(progress, None)) {
            JobState::Started(call, create_result) => create_result(&call).map(Some),
            JobState::Ended(_, error) => error.map_or(Ok(None), Err),
        }
    }
}
