//! The events that a stage emits to its host.

use serde::{Deserialize, Serialize};

use super::{Look, Settings};

/// Identifies a request and the model that it loads. Numbers start at 1 and increase.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify), tsify(missing_as_null))]
pub struct RequestId(pub u32);

/// A state change for the host to apply or forward. In JSON, `type` is the variant in `snake_case`.
///
/// Each request starts with [`Requested`](Self::Requested), and ends with exactly one of
/// [`Loaded`](Self::Loaded), [`Failed`](Self::Failed) and [`Cancelled`](Self::Cancelled).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify), tsify(missing_as_null))]
#[serde(tag = "type", rename_all = "snake_case")]
#[non_exhaustive]
#[expect(missing_docs, reason = "`request` and `id` mean the same in every variant")]
pub enum Event {
    /// Fetch `source`, load it with `settings`, and pass it to [`finish`](super::Stage::finish).
    Requested { request: RequestId, id: String, source: String, settings: Settings },
    /// `done` of `total` bytes have been read.
    Progress { request: RequestId, id: String, done: u64, total: Option<u64> },
    /// The request succeeded, and all resulting changes have been emitted.
    Loaded { request: RequestId, id: String },
    /// The request failed or, with no `request`, a page message was rejected. No model changed.
    Failed { request: Option<RequestId>, id: Option<String>, message: String },
    /// The request's model is no longer needed: stop fetching it.
    Cancelled { request: RequestId, id: String },
    /// Draw the model that `request` loaded.
    Added { request: RequestId, id: String, look: Look },
    /// The model's [`Look`] changed.
    Changed { request: RequestId, id: String, look: Look },
    /// The model's content was edited, as when an avatar is dressed or posed.
    Edited { request: RequestId, id: String },
    /// Stop drawing the model, and free it.
    Removed { request: RequestId, id: String },
    /// The selection changed to `id`.
    Selected { id: Option<String> },
    /// The render origin moved to the world position `origin`.
    OriginMoved { origin: [f64; 3] },
}
