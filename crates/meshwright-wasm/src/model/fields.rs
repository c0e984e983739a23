//! The field types of [`records`](super::records).

use bytemuck::Pod;
use meshwright::model::{Buffer, Material, Metadata, Transform};

use super::layout::define_fields;
use super::{ModelWriter, textures};
use crate::json;

define_fields! {
    Count(writer: &mut ModelWriter, count: usize) {
        writer.record_numbers.push(count as f64);
    }

    /// `None` is -1.
    Index(writer: &mut ModelWriter, index: Option<usize>) {
        writer.record_numbers.push(index.map_or(-1.0, |index| index as f64));
    }

    Flag(writer: &mut ModelWriter, flag: bool) {
        Count::write(writer, flag.into());
    }

    Scalar(writer: &mut ModelWriter, scalar: f64) {
        writer.record_numbers.push(scalar);
    }

    Vec3(writer: &mut ModelWriter, vector: [f64; 3]) {
        writer.record_numbers.extend(vector);
    }

    Vec4(writer: &mut ModelWriter, vector: [f64; 4]) {
        writer.record_numbers.extend(vector);
    }

    /// Omitted if it is zero, as in most nodes.
    Translation(writer: &mut ModelWriter, transform: &Transform) {
        write_unless_default(writer, &transform.translation, &Transform::IDENTITY.translation);
    }

    /// Omitted if it is the identity.
    Rotation(writer: &mut ModelWriter, transform: &Transform) {
        write_unless_default(writer, &transform.rotation, &Transform::IDENTITY.rotation);
    }

    /// Omitted if it is one.
    Scale(writer: &mut ModelWriter, transform: &Transform) {
        write_unless_default(writer, &transform.scale, &Transform::IDENTITY.scale);
    }

    /// The number is the length in UTF-16 code units, which is how JavaScript indexes strings.
    Text(writer: &mut ModelWriter, text: &str) {
        let utf16_length = if text.is_ascii() { text.len() } else { text.encode_utf16().count() };
        Count::write(writer, utf16_length);
        writer.record_strings.push_str(text);
    }

    /// JSON, or an empty string if there are no `extras`.
    Extras(writer: &mut ModelWriter, metadata: &Metadata) {
        Text::write(writer, &metadata.extras.as_deref().map(json::to_json).unwrap_or_default());
    }

    /// The JSON of a `SlotTexture[]`, or an empty string for an empty list.
    Textures(writer: &mut ModelWriter, material: &Material) {
        let descriptions = textures::describe_slots(&mut writer.image_table, material);
        write_json_list(writer, &descriptions);
    }

    /// The JSON of an `ExtensionDescription[]`, or an empty string for an empty list.
    Extensions(writer: &mut ModelWriter, material: &Material) {
        let descriptions = textures::describe_extensions(&mut writer.image_table, material);
        write_json_list(writer, &descriptions);
    }

    Uint16Array(writer: &mut ModelWriter, array: &Buffer<[u16; 4]>) {
        write_array_index(writer, array);
    }

    Uint32Array(writer: &mut ModelWriter, array: &Buffer<u32>) {
        write_array_index(writer, array);
    }

    Float32Array<T: FloatVector>(writer: &mut ModelWriter, array: &Buffer<T>) {
        write_array_index(writer, array);
    }

    /// An empty array is read as `null`.
    OptionalFloat32Array<T: FloatVector>(writer: &mut ModelWriter, array: &Buffer<T>) {
        write_array_index(writer, array);
    }

    /// The element count, then each element.
    List<T>(writer: &mut ModelWriter, elements: &[T], write_element: impl Fn(&mut ModelWriter, &T)) {
        Count::write(writer, elements.len());
        elements.iter().for_each(|element| write_element(writer, element));
    }
}

pub trait FloatVector: Pod + Send {}

impl<const N: usize> FloatVector for [f32; N] {}

fn write_unless_default(writer: &mut ModelWriter, components: &[f64], default_components: &[f64]) {
    let is_present = components != default_components;
    Flag::write(writer, is_present);
    if is_present {
        writer.record_numbers.extend(components);
    }
}

fn write_json_list(writer: &mut ModelWriter, elements: &[impl serde::Serialize]) {
    Text::write(writer, &if elements.is_empty() { String::new() } else { json::to_json(elements) });
}

fn write_array_index<T: Pod + Send>(writer: &mut ModelWriter, array: &Buffer<T>) {
    let index = writer.add_array(array);
    Index::write(writer, index);
}
