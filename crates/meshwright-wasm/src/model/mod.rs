//! Serializes a model for JavaScript. `web/src/deserialize.ts` reads the result.
//!
//! Arrays are copied into a few large buffers, the slabs. Nodes, meshes and materials, of which
//! there may be 100,000, are [`records`] in a flat array of numbers. Everything else is JSON.

#[cfg(feature = "full")]
mod animation;
mod fields;
mod layout;
mod records;
mod slabs;
mod summary;
mod textures;
mod writer;

#[cfg(feature = "full")]
pub use animation::{ChannelDescription, describe_channel};
use meshwright::host::download::redact_urls_in_text;
use meshwright::{Model, Warning};
use serde::Serialize;
pub use textures::needs_image_decoder;
use tsify::Tsify;
pub use writer::{ModelWriter, SerializedModel};

/// A part of one of the model's lists.
#[derive(Serialize, Tsify)]
#[serde(rename_all = "camelCase")]
enum ListPage {
    Images(Vec<textures::ImageDescription>),
    Warnings(Vec<Warning>),
}

/// Writes `model`. The caller may add pages before it calls [`ModelWriter::finish`].
pub fn write_model(model: &Model) -> ModelWriter {
    let mut writer = ModelWriter::default();
    records::write_records(&mut writer, model);
    let image_table = std::mem::take(&mut writer.image_table);
    writer.add_list(image_table.images(), ListPage::Images, |writer, image| {
        textures::describe_image(writer, image)
    });
    writer.add_list(&model.warnings, ListPage::Warnings, |_, warning| {
        // A file may reference its resources by signed URLs.
        let mut warning = warning.clone();
        warning.message = redact_urls_in_text(&warning.message);
        warning
    });
    writer.add_page(&summary::summarize_model(model));
    // OBJ has no animation or attribution, so the smaller builds omit this code.
    #[cfg(feature = "full")]
    {
        animation::write_animation(&mut writer, model);
        writer.add_page(&summary::describe_provenance(model));
    }
    writer
}
