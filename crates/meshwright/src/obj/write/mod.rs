//! Serialization of a [`Model`] to an OBJ file and its MTL library.

mod attribution;
mod geometry;
mod library;
mod omissions;
mod text;

use std::borrow::Cow;
use std::io::{self, Write};

use foldhash::{HashMap, HashSet};

use crate::model::{Image, PortableImages, assign_default_materials, validate_and_repair};
use crate::{Error, ErrorKind, Model, Result, Warnings};

/// A validated model to write as OBJ. The OBJ file references the library, which references the
/// images, so the caller stores the [`images`](Self::images), then the [library](Self::format_library),
/// then the geometry.
pub(crate) struct ObjWriter<'a> {
    model: Cow<'a, Model>,
    images: PortableImages,
    material_names: Vec<String>,
}

impl<'a> ObjWriter<'a> {
    pub fn new(model: &'a Model, warnings: &mut Warnings) -> Result<Self> {
        let mut model = Cow::Borrowed(model);
        validate_and_repair(&mut model, warnings)?;
        if model.primitives().next().is_none() {
            let message = "the model has no geometry, and OBJ stores nothing else; save it as .glb";
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        assign_default_materials(&mut model);
        let material_names = create_unique_material_names(&model);
        omissions::add_warnings(&model, &material_names, warnings);
        let textures = model.materials.iter().flat_map(library::list_maps).map(|map| map.texture);
        let images = PortableImages::from_textures(textures, warnings);
        Ok(Self { model, images, material_names })
    }

    pub fn images(&self) -> &[Image] {
        self.images.images()
    }

    /// The text of the MTL file, given the file name of each image.
    pub fn format_library(&self, image_file_names: &[String]) -> String {
        let get_file_name =
            |image: &_| Some(image_file_names[self.images.find_index(image)?].as_str());
        let named_materials = self.model.materials.iter().zip(&self.material_names);
        named_materials
            .map(|(material, name)| library::format_material(material, name, get_file_name))
            .collect()
    }

    /// Writes the OBJ file, with a reference to the MTL file `library_file_name`.
    pub fn write(&self, library_file_name: &str, mut output: impl Write) -> io::Result<()> {
        let comments = attribution::format_comments(&self.model);
        output.write_all(
            format!("# Written by Meshwright\n{comments}mtllib {library_file_name}\n").as_bytes(),
        )?;
        geometry::write_objects(&self.model, &self.material_names, output)
    }
}

/// Material names made unique by a numeric suffix, because `usemtl` selects a material by name.
fn create_unique_material_names(model: &Model) -> Vec<String> {
    let sanitized_names =
        model.materials.iter().map(|material| text::sanitize_name(&material.name, "material"));
    let sanitized_names: Vec<String> = sanitized_names.collect();
    let mut used_names: HashSet<String> = sanitized_names.iter().cloned().collect();
    let mut name_counts: HashMap<&str, usize> = HashMap::default();
    let unique_names = sanitized_names.iter().map(|name| {
        let occurrence_count = name_counts.entry(name).or_default();
        loop {
            *occurrence_count += 1;
            let suffixed_name = format!("{name}-{occurrence_count}");
            if *occurrence_count == 1 {
                return name.clone();
            } else if used_names.insert(suffixed_name.clone()) {
                return suffixed_name;
            }
        }
    });
    unique_names.collect()
}
