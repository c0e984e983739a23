//! Ray queries against all models of a stage.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use glam::DVec3;
use serde::Serialize;

use super::content::ContentStorage;
use super::{Content, Entry, Stage};
use crate::Model;
use crate::pick::{Hit, Picker, Ray};
use crate::task::parallel;

/// The intersection of a ray with a model on a stage.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct StageHit {
    /// The model's id.
    pub id: String,
    /// The model's label.
    pub label: String,
    /// The name of the part that was hit or, in an avatar, of its slot.
    pub part: String,
    /// The intersection. Its indices refer to [`Content::still`].
    pub hit: Hit,
}

/// Initialized on first use, so that adding a model never waits for a BVH build.
pub(super) type LazyPickCache = Arc<OnceLock<PickCache>>;

pub(super) struct PickCache {
    picker: Picker,
    /// The posed model that `picker` was built from, if the content is animated.
    posed_model: Option<Model>,
}

impl PickCache {
    fn get_or_build<'a>(cache_cell: &'a OnceLock<Self>, storage: &ContentStorage) -> &'a Self {
        let build_cache = || {
            let model = storage.to_static_model();
            let picker = Picker::new(&model);
            Self { picker, posed_model: matches!(model, Cow::Owned(_)).then(|| model.into_owned()) }
        };
        // A pool worker that blocks on another thread's build can deadlock the pool.
        if cache_cell.get().is_none() && parallel::is_worker_thread() {
            _ = cache_cell.set(build_cache());
        }
        cache_cell.get_or_init(build_cache)
    }
}

impl Content {
    /// Returns a job for any thread, which builds the BVHs that the first pick would otherwise build.
    /// The job does nothing if the content has been dropped or edited by then.
    pub fn prepare_picking(&self) -> impl FnOnce() + Send + use<> {
        let (cache, storage) = (Arc::downgrade(&self.pick_cache), self.storage().clone());
        move || {
            cache.upgrade().iter().for_each(|cache| _ = PickCache::get_or_build(cache, &storage))
        }
    }
}

impl Entry<Content> {
    /// Returns the entry's pick cache, and the world-space `ray` with the entry's shift removed.
    fn prepare_query(&self, ray: &Ray) -> (&PickCache, Ray) {
        let origin = ray.origin - DVec3::from(self.look.shift);
        (
            PickCache::get_or_build(&self.content.pick_cache, self.content.storage()),
            Ray { origin, ..*ray },
        )
    }
}

impl Stage {
    /// Returns the nearest visible hit of the world-space `ray`. Avatars are hit in their current pose.
    ///
    /// For a ray in render space, first add [`origin`](Self::origin) to the ray's origin.
    pub fn pick(&self, ray: &Ray) -> Option<StageHit> {
        let mut nearest_hit = None;
        let mut max_distance = ray.max_distance;
        for entry in self.entries().filter(|entry| entry.look.visible) {
            let (cache, local_ray) = entry.prepare_query(&ray.within(max_distance));
            if let Some(hit) = cache.picker.nearest(&local_ray) {
                (nearest_hit, max_distance) = (Some((entry, cache, hit)), hit.distance);
            }
        }
        let (entry, cache, mut hit) = nearest_hit?;
        hit.world_point = ray.get_point(hit.distance).into();
        let part_name =
            cache.posed_model.as_ref().or(entry.content.model())?.nodes[hit.part].name.clone();
        Some(StageHit {
            id: entry.id.clone(),
            label: entry.look.label.clone(),
            part: part_name,
            hit,
        })
    }

    /// Whether the world-space `ray` intersects any visible surface.
    pub fn hits_any(&self, ray: &Ray) -> bool {
        self.entries().filter(|entry| entry.look.visible).any(|entry| {
            let (cache, local_ray) = entry.prepare_query(ray);
            cache.picker.hits_any(&local_ray)
        })
    }

    /// Calls [`pick`](Self::pick), and selects the model that was hit. A miss clears the selection.
    pub fn click(&mut self, ray: &Ray) -> Option<StageHit> {
        let hit = self.pick(ray);
        self.select(hit.as_ref().map(|hit| hit.id.as_str()));
        hit
    }
}
