//! The table of objects that the caller holds.
//!
//! Handle numbers are never reused, so a stale handle is detected. A call holds a reference to its
//! object, so another thread may free the handle during the call.

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use crate::lock_mutex;
use crate::status::{FfiError, Result, Status, guard_call};

/// Identifies a model, image, job, stage, display, download, wardrobe or outfit. 0 means none.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Handle(usize);

pub type Object = Arc<dyn Any + Send + Sync>;

/// A type that a handle can refer to.
pub trait HandleType: Any + Send + Sync {
    /// The name of the type in error messages.
    const TYPE_NAME: &str;
}

static OBJECTS_BY_HANDLE: Mutex<BTreeMap<usize, Object>> = Mutex::new(BTreeMap::new());
static NEXT_HANDLE_NUMBER: AtomicUsize = AtomicUsize::new(1);

impl Handle {
    pub const NONE: Self = Self(0);

    pub fn new(object: impl HandleType) -> Self {
        Self::from_object(Arc::new(object))
    }

    pub fn from_object(object: Object) -> Self {
        let handle_number = NEXT_HANDLE_NUMBER.fetch_add(1, Ordering::Relaxed);
        lock_mutex(&OBJECTS_BY_HANDLE).insert(handle_number, object);
        Self(handle_number)
    }

    pub fn get<T: HandleType>(self) -> Result<Arc<T>> {
        let object = lock_mutex(&OBJECTS_BY_HANDLE).get(&self.0).cloned();
        object.ok_or_else(|| self.create_unknown_handle_error())?.downcast().map_err(|_| {
            let message =
                format!("handle {} has the wrong type: expected {}", self.0, T::TYPE_NAME);
            FfiError::new(Status::BadHandle, message)
        })
    }

    pub fn get_optional<T: HandleType>(self) -> Result<Option<Arc<T>>> {
        (self.0 != 0).then(|| self.get()).transpose()
    }

    fn create_unknown_handle_error(self) -> FfiError {
        FfiError::new(Status::BadHandle, format!("handle {} was freed or never created", self.0))
    }
}

/// Releases a handle of any type, in any order. It cancels a job, and a stage's loads. 0 is ignored.
#[unsafe(no_mangle)]
pub extern "C" fn mw_free(handle: Handle) -> Status {
    guard_call(|| {
        let object = lock_mutex(&OBJECTS_BY_HANDLE).remove(&handle.0);
        if object.is_some() || handle.0 == 0 {
            Ok(())
        } else {
            Err(handle.create_unknown_handle_error())
        }
    })
}
