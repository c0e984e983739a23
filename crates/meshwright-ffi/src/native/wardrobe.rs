//! Wardrobes and outfits in this process.

use std::sync::Arc;

use meshwright::avatar::{Avatar, Baker, Wardrobe};
use meshwright::files::NoFiles;
use meshwright::host::binding::{create_part_model, create_skeleton_model};
use meshwright::host::convention::Convention;
use meshwright::host::outfit::{OutfitChange, bake_outfit};
use meshwright::host::pack::{self, Pack, PackSource};
use meshwright::host::rig::create_rig_model;
use meshwright::http;

use super::Job;
use super::model::resolve_file_url;
use crate::load::{LoadOptions, OwnedSource};
use crate::model::HostModel;
use crate::outfit::HostOutfit;
use crate::status::Result;
use crate::wardrobe::{FileRole, HostWardrobe, WardrobeInput};

pub struct WardrobeBackend {
    wardrobe: Arc<Wardrobe>,
    /// Shared by all outfits, so that each texture is decoded once.
    baker: Baker,
}

pub type OutfitBackend = Avatar;

fn to_pack_input(
    WardrobeInput { role, source: OwnedSource { name, bytes }, rig }: WardrobeInput,
    convention: Convention,
) -> Result<(pack::FileRole, PackSource)> {
    let role = match role {
        FileRole::Parts => pack::FileRole::Parts,
        FileRole::Skeleton => pack::FileRole::Skeleton,
        FileRole::Clips => pack::FileRole::Clips,
        FileRole::Manifest => pack::FileRole::Manifest,
    };
    // A host that downloads a file itself may name it by its URL, which appears in messages.
    let display_name = if http::is_url(&name) { http::redact_url(&name) } else { name.clone() };
    let source = match (rig, bytes) {
        (Some(rig), _) => PackSource::Model {
            name: display_name,
            model: create_rig_model(&rig, convention)?.into(),
        },
        (_, Some(bytes)) => PackSource::Bytes {
            name: display_name,
            bytes: bytes.into(),
            resources: Arc::new(NoFiles),
        },
        _ if http::is_url(&name) => PackSource::Url(name),
        _ => PackSource::Path(resolve_file_url(&name).as_ref().into()),
    };
    Ok((role, source))
}

pub fn start_open_wardrobe(inputs: Vec<WardrobeInput>, options: LoadOptions) -> Result<Job> {
    let (loader, convention) = (options.create_loader()?, options.convention);
    let inputs = inputs.into_iter().map(|input| to_pack_input(input, convention));
    let pack = Pack { inputs: inputs.collect::<Result<_>>()?, ..Pack::default() };
    Job::spawn(move |job_context| {
        let loader = job_context.attach_loader(loader);
        let wardrobe = pack.load_with(&loader, |model| convention.add_tangents(model))?;
        let view = wardrobe.as_ref().into();
        Ok(HostWardrobe {
            view,
            backend: WardrobeBackend { wardrobe, baker: Baker::new() },
            convention,
        })
    })
}

impl HostWardrobe {
    pub fn create_skeleton_model(&self) -> HostModel {
        HostModel::new(create_skeleton_model(&self.backend.wardrobe), self.convention)
    }

    pub fn start_bind(self: Arc<Self>, slot_index: usize, variant_index: usize) -> Job {
        let model = create_part_model(&self.backend.wardrobe, slot_index, variant_index)
            .map_err(Into::into);
        Job::from_result(model.map(|model| HostModel::with_tangents(model, self.convention)))
    }

    pub fn start_dress(self: Arc<Self>, outfit: Option<&HostOutfit>, change: OutfitChange) -> Job {
        let mut avatar = outfit
            .map_or_else(|| Avatar::bare(&self.backend.wardrobe), |outfit| outfit.backend.clone());
        let result = change.apply(&mut avatar).map_err(Into::into);
        let view = (&avatar).into();
        Job::from_result(result.map(|()| HostOutfit { view, backend: avatar, wardrobe: self }))
    }
}

impl HostOutfit {
    pub fn to_json(&self) -> String {
        self.backend.outfit().to_json()
    }

    pub fn start_bake(self: Arc<Self>, cull: bool) -> Result<Job> {
        Job::spawn(move |_| {
            let model = bake_outfit(&self.wardrobe.backend.baker, &self.backend, cull)?;
            Ok(HostModel::with_tangents(model, self.wardrobe.convention))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn url_used_as_the_name_of_a_byte_source_is_redacted() {
        let name = "https://ann:secret@a.test/coat.glb?key=secret".to_owned();
        let source = OwnedSource { name, bytes: Some(Vec::new()) };
        let input = WardrobeInput { role: FileRole::Parts, source, rig: None };
        let Ok((_, PackSource::Bytes { name, .. })) = to_pack_input(input, Convention::default())
        else {
            panic!("expected bytes")
        };
        assert_eq!(name, "https://a.test/coat.glb?key=***");
    }
}
