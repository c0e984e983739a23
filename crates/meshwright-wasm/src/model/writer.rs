//! Collects the arrays, records and JSON pages of a [`SerializedModel`].

use bytemuck::Pod;
use meshwright::host::view::ImageTable;
use meshwright::model::Buffer;
use serde::Serialize;
use wasm_bindgen::prelude::*;

use super::slabs::SlabLayout;
use crate::json;

/// The maximum number of list entries in a page. JavaScript parses that many in a few milliseconds.
const MAX_PAGE_ENTRIES: usize = 1024;

#[derive(Default)]
pub struct ModelWriter {
    arrays: Vec<Buffer<u8>>,
    json_pages: Vec<String>,
    pub(super) record_numbers: Vec<f64>,
    pub(super) record_strings: String,
    pub(super) image_table: ImageTable,
}

impl ModelWriter {
    /// Returns the index by which JavaScript gets `array`, or `None` if it is empty.
    pub fn add_array<T: Pod + Send>(&mut self, array: &Buffer<T>) -> Option<usize> {
        (!array.is_empty()).then(|| {
            self.arrays.push(array.cast());
            self.arrays.len() - 1
        })
    }

    /// Adds `page`, which must serialize as an object. JavaScript merges the properties of all
    /// pages, and concatenates lists of the same name.
    pub fn add_page(&mut self, page: &impl Serialize) {
        self.json_pages.push(json::to_json(page));
    }

    /// Adds the descriptions of `entries` as pages of bounded length, and no page if it is empty.
    pub fn add_list<T, D, P: Serialize>(
        &mut self,
        entries: &[T],
        create_page: fn(Vec<D>) -> P,
        mut describe_entry: impl FnMut(&mut Self, &T) -> D,
    ) {
        for chunk in entries.chunks(MAX_PAGE_ENTRIES) {
            let page = create_page(chunk.iter().map(|entry| describe_entry(self, entry)).collect());
            self.add_page(&page);
        }
    }

    /// `spare_buffer_sizes` are the sizes of the buffers that JavaScript can reuse as the first slabs.
    pub fn finish(self, spare_buffer_sizes: &[u32]) -> SerializedModel {
        let address_ranges = self.arrays.iter().map(|array| {
            let pointer_range = array.as_ptr_range();
            pointer_range.start.addr() as u32..pointer_range.end.addr() as u32
        });
        SerializedModel {
            slab_layout: SlabLayout::new(address_ranges, spare_buffer_sizes),
            pages: self.json_pages.join("\n"),
            metadata: self.record_numbers,
            strings: self.record_strings,
            _retained_arrays: self.arrays,
        }
    }
}

/// A model's metadata, with instructions for copying its arrays out of WebAssembly memory. The
/// addresses are valid until this object is freed.
#[wasm_bindgen(getter_with_clone)]
pub struct SerializedModel {
    /// One JSON object per line.
    #[wasm_bindgen(readonly)]
    pub pages: String,
    /// The numbers of the records.
    #[wasm_bindgen(readonly)]
    pub metadata: Vec<f64>,
    /// The concatenated strings of the records.
    #[wasm_bindgen(readonly)]
    pub strings: String,
    slab_layout: SlabLayout,
    _retained_arrays: Vec<Buffer<u8>>,
}

#[wasm_bindgen]
impl SerializedModel {
    /// The number of bytes that are used in each slab.
    #[wasm_bindgen(getter, js_name = slabSizes)]
    pub fn slab_sizes(&self) -> Vec<u32> {
        self.slab_layout.slab_sizes.clone()
    }

    /// The fields of each `SlabCopy`.
    #[wasm_bindgen(getter)]
    pub fn copies(&self) -> Vec<u32> {
        bytemuck::cast_slice(&self.slab_layout.copies).to_vec()
    }

    /// The fields of each array's `ArrayLocation`.
    #[wasm_bindgen(getter, js_name = arrayLocations)]
    pub fn array_locations(&self) -> Vec<u32> {
        bytemuck::cast_slice(&self.slab_layout.array_locations).to_vec()
    }
}
