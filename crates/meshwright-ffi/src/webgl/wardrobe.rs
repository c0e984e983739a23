//! Wardrobes, each in a dedicated worker.

use std::sync::Arc;

use meshwright::host::outfit::OutfitChange;
use meshwright::host::remote::{
    ModelRequest, RemoteOutfit, RemoteWardrobe, RigRequest, WardrobeRequest,
};

use super::imports::{Task, WardrobeWorker};
use super::job::{Job, serialize_request};
use crate::load::LoadOptions;
use crate::model::HostModel;
use crate::outfit::HostOutfit;
use crate::status::Result;
use crate::wardrobe::{FileRole, HostWardrobe, WardrobeInput};

/// Terminates the worker when dropped, which releases its memory.
struct OwnedWorker(WardrobeWorker);

impl Drop for OwnedWorker {
    fn drop(&mut self) {
        self.0.terminate();
    }
}

pub struct WardrobeBackend {
    worker: OwnedWorker,
    skeleton: HostModel,
}

/// The outfit's JSON, which each request passes back to the worker.
pub type OutfitBackend = String;

pub fn start_open_wardrobe(inputs: Vec<WardrobeInput>, options: LoadOptions) -> Result<Job> {
    let (worker, convention) = (OwnedWorker(WardrobeWorker::new()), options.convention);
    for WardrobeInput { role, source, rig } in inputs {
        let role_name = match role {
            FileRole::Parts => "parts",
            FileRole::Skeleton => "skeleton",
            FileRole::Clips => "clips",
            FileRole::Manifest => "manifest",
        };
        match rig.map(|nodes| RigRequest { nodes, convention }) {
            Some(request) => worker.0.add_rig(role_name, &source.name, serialize_request(&request)),
            None => worker.0.add_file(role_name, &source.name, source.bytes),
        }
    }
    let task = worker.0.open(&options.to_json(), serialize_request(&ModelRequest { convention }));
    Ok(Job::new(task, move |RemoteWardrobe { view, skeleton }, payload| {
        let skeleton = HostModel::from_reply(skeleton, payload, convention);
        HostWardrobe { view, backend: WardrobeBackend { worker, skeleton }, convention }
    }))
}

// Each job holds a reference to the wardrobe, which keeps the worker running.
impl HostWardrobe {
    pub fn create_skeleton_model(&self) -> HostModel {
        self.backend.skeleton.with_convention(self.convention)
    }

    pub fn start_bind(self: Arc<Self>, slot_index: usize, variant_index: usize) -> Job {
        let request = WardrobeRequest::Bind { slot: slot_index, variant: variant_index };
        Job::new(self.send_request(&request), move |model, payload| {
            let mut model = HostModel::from_reply(model, payload, self.convention);
            model.buffers.images = self.backend.skeleton.buffers.images.clone();
            model
        })
    }

    pub fn start_dress(self: Arc<Self>, outfit: Option<&HostOutfit>, change: OutfitChange) -> Job {
        let request = WardrobeRequest::Dress { outfit: outfit.map(HostOutfit::to_json), change };
        Job::new(self.send_request(&request), |RemoteOutfit { view, json }, _| HostOutfit {
            view,
            backend: json,
            wardrobe: self,
        })
    }

    fn send_request(&self, request: &WardrobeRequest) -> Task {
        self.backend.worker.0.send(serialize_request(request))
    }
}

impl HostOutfit {
    pub fn to_json(&self) -> String {
        self.backend.clone()
    }

    pub fn start_bake(self: Arc<Self>, cull: bool) -> Result<Job> {
        let request = WardrobeRequest::Bake { outfit: self.to_json(), cull };
        Ok(Job::new(self.wardrobe.send_request(&request), move |model, payload| {
            HostModel::from_reply(model, payload, self.wardrobe.convention)
        }))
    }
}
