//! Writing indices and vertices directly into the caller's buffers.

use std::convert::identity;
use std::ffi::c_void;
use std::ops::Range;

use bytemuck::Pod;
use meshwright::host::view::Attribute;
use meshwright::model::{Buffer, Influences, Primitive};

use crate::handles::Handle;
use crate::model::HostModel;
use crate::pointer::{ElementWriter, Out};
use crate::status::{Result, Status, check_index, guard_call, invalid_argument, parse_enum};

/// One of a primitive's arrays, and the type of its elements.
#[derive(Clone, Copy)]
#[repr(u32)]
pub enum Channel {
    /// One `uint32_t`.
    Index32 = 0,
    /// One `uint16_t`. It is rejected for more than 65,535 vertices.
    Index16 = 1,
    /// Three floats.
    Position = 2,
    /// Three floats; +Y if the primitive has no normals.
    Normal = 3,
    /// Four floats. The bitangent is `cross(normal, tangent) * w`, and points to the top of the image.
    Tangent = 4,
    /// Four floats, linear; white if the primitive has no colours.
    Color = 5,
    /// Two floats, of one set.
    Uv = 6,
    /// Four `uint16_t`, of one set: indices into the node's joints.
    Joints = 7,
    /// Four floats, of one set.
    Weights = 8,
    /// Three floats: the position offset of the morph target whose index is `set`.
    MorphPosition = 9,
    /// Three floats: the normal offset of that morph target.
    MorphNormal = 10,
    /// Four `uint16_t`: the joints of the largest weights.
    LargestJoints = 11,
    /// Four floats: the largest weights of all sets, in descending order, normalized.
    LargestWeights = 12,
}

const CHANNELS: [Channel; 13] = {
    use Channel::*;
    [
        Index32,
        Index16,
        Position,
        Normal,
        Tangent,
        Color,
        Uv,
        Joints,
        Weights,
        MorphPosition,
        MorphNormal,
        LargestJoints,
        LargestWeights,
    ]
};

/// Returns the range of `requested_count` elements from `first_index`, if it ends within
/// `element_count`. `element_kind` is for the error message.
pub fn check_range(
    first_index: u32,
    requested_count: u32,
    element_count: usize,
    element_kind: &str,
) -> Result<Range<usize>> {
    match u64::from(first_index) + u64::from(requested_count) {
        end_index if end_index <= element_count as u64 => {
            Ok(first_index as usize..end_index as usize)
        }
        end_index => {
            let message = format!(
                "`first` + `count` is {end_index}: expected at most {element_count} {element_kind}"
            );
            Err(invalid_argument(message))
        }
    }
}

/// WebGL copies each batch through its linear memory, which never shrinks, so batches are small.
pub fn split_into_batches(range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    /// A multiple of 3, so that batches of indices hold whole triangles.
    const BATCH_LENGTH: usize = 3 << 14;
    let end_index = range.end;
    range
        .step_by(BATCH_LENGTH)
        .map(move |start_index| start_index..end_index.min(start_index + BATCH_LENGTH))
}

/// The arguments of one `mw_model_read`, with `primitive_index` and `element_range` validated.
struct ReadRequest<'a> {
    model: &'a HostModel,
    primitive_index: usize,
    element_range: Range<usize>,
    buffer: Out<c_void>,
    buffer_size: usize,
    stride: usize,
}

impl ReadRequest<'_> {
    /// Calls `write_batch` with a reader of the primitive's arrays for each batch of `element_range`.
    /// `inputs_per_output` elements of the range make one output element.
    fn write_batches<E: Pod>(
        self,
        inputs_per_output: usize,
        write_batch: impl Fn(&mut ElementWriter<E>, Batch),
    ) -> Result {
        let Self { model, primitive_index, element_range, buffer, buffer_size, stride } = self;
        let mut writer =
            buffer.into_writer(buffer_size, stride, element_range.len() / inputs_per_output)?;
        for batch_range in split_into_batches(element_range) {
            write_batch(&mut writer, Batch { model, primitive_index, element_range: batch_range });
        }
        Ok(())
    }

    /// Writes `default_element` for each vertex if the primitive lacks `attribute`.
    fn write_attribute<T: Pod + Send>(
        self,
        attribute: Attribute,
        default_element: T,
        convert_element: impl Fn(T) -> T,
    ) -> Result {
        self.write_batches(1, |writer, batch| match &batch.read_array::<T>(attribute)[..] {
            [] => writer.write(batch.element_range.map(|_| convert_element(default_element))),
            elements => writer.write(elements.iter().map(|&element| convert_element(element))),
        })
    }

    fn write_indices<T: Pod>(
        self,
        reverses_winding: bool,
        convert_index: impl Fn(u32) -> T,
    ) -> Result {
        let Range { start: start_index, end: end_index } = self.element_range;
        if !reverses_winding {
            self.write_batches(1, |writer, batch| {
                writer.write(batch.read_indices().iter().map(|&index| convert_index(index)));
            })
        } else if self.stride == 0 && start_index.is_multiple_of(3) && end_index.is_multiple_of(3) {
            // Whole, packed triangles need no division per index.
            self.write_batches(3, |writer, batch| {
                let indices = batch.read_indices();
                writer.write(
                    indices.as_chunks().0.iter().map(|&[a, b, c]| [a, c, b].map(&convert_index)),
                );
            })
        } else {
            self.write_batches(1, |writer, batch| {
                let Range { start: start_index, end: end_index } = batch.element_range;
                let skipped_count = start_index % 3;
                let element_range = start_index - skipped_count..end_index.next_multiple_of(3);
                let indices = Batch { element_range, ..batch }.read_indices();
                let corner_range = skipped_count..skipped_count + end_index - start_index;
                let swapped_corners =
                    corner_range.map(|corner| corner - corner % 3 + [0, 2, 1][corner % 3]);
                writer.write(swapped_corners.map(|corner| convert_index(indices[corner])));
            })
        }
    }

    fn write_largest_influences<T: Pod>(
        self,
        set_count: usize,
        select_component: impl Fn(([u16; 4], [f32; 4])) -> T,
    ) -> Result {
        check_index(0, set_count, "joint_set")?;
        self.write_batches(1, |writer, batch| {
            let influences = (0..set_count).map(|set_index| Influences {
                joints: batch.read_array(Attribute::Joints(set_index)),
                weights: batch.read_array(Attribute::Weights(set_index)),
            });
            let primitive = Primitive { influences: influences.collect(), ..Primitive::default() };
            let vertex_range = 0..batch.element_range.len();
            writer.write(
                vertex_range
                    .map(|vertex| select_component(primitive.select_largest_influences(vertex))),
            );
        })
    }
}

/// A range of one primitive's vertices or indices.
struct Batch<'a> {
    model: &'a HostModel,
    primitive_index: usize,
    element_range: Range<usize>,
}

impl Batch<'_> {
    /// The result is empty if the primitive lacks `attribute`.
    fn read_array<T: Pod + Send>(&self, attribute: Attribute) -> Buffer<T> {
        let byte_range =
            self.element_range.start * size_of::<T>()..self.element_range.end * size_of::<T>();
        self.model.buffers.read_array(self.primitive_index, attribute, byte_range).cast()
    }

    fn read_indices(&self) -> Buffer<u32> {
        self.read_array(Attribute::Indices)
    }
}

/// Writes `count` elements of an `MwChannel`, starting at `first`, into a buffer of `size` bytes.
///
/// Elements start `stride` bytes apart, and the bytes between them are preserved; a stride of 0
/// packs them. `set` is 0 for a channel that has no sets.
#[unsafe(no_mangle)]
pub extern "C" fn mw_model_read(
    model: Handle,
    primitive: u32,
    channel: u32,
    set: u32,
    first: u32,
    count: u32,
    buffer: Out<c_void>,
    size: usize,
    stride: usize,
) -> Status {
    guard_call(|| {
        let model = &*model.get::<HostModel>()?;
        let primitive_index = check_index(primitive, model.view.primitives.len(), "primitive")?;
        let (primitive_view, convention) =
            (&model.view.primitives[primitive_index], model.convention);
        let channel = parse_enum(&CHANNELS, channel, "channel")?;
        let element_range = match channel {
            Channel::Index32 | Channel::Index16 => {
                check_range(first, count, primitive_view.index_count, "indices")?
            }
            _ => check_range(first, count, primitive_view.vertex_count, "vertices")?,
        };
        let request = ReadRequest {
            model,
            primitive_index,
            element_range,
            buffer,
            buffer_size: size,
            stride,
        };

        let reverses_winding = convention.reverses_winding(primitive_view.topology);
        let convert_vector = |vector| convention.convert_vector(vector);
        let check_joint_set_index =
            || check_index(set, primitive_view.joint_set_count, "joint_set");
        let check_morph_index = || check_index(set, primitive_view.morphs.len(), "morph");
        match channel {
            Channel::Index32 => request.write_indices(reverses_winding, identity),
            Channel::Index16 if primitive_view.vertex_count > u16::MAX.into() => {
                Err(invalid_argument(format!(
                    "vertex_count is {}: expected at most 65,535 for 16-bit indices",
                    primitive_view.vertex_count
                )))
            }
            Channel::Index16 => request.write_indices(reverses_winding, |index| index as u16),
            Channel::Position => {
                request.write_attribute(Attribute::Positions, [0.0; 3], convert_vector)
            }
            Channel::Normal => {
                request.write_attribute(Attribute::Normals, [0.0, 1.0, 0.0], convert_vector)
            }
            Channel::Tangent => {
                let convert_tangent = |tangent| convention.convert_tangent(tangent);
                request.write_attribute(Attribute::Tangents, [1.0, 0.0, 0.0, 1.0], convert_tangent)
            }
            Channel::Color => request.write_attribute(Attribute::Colors, [1.0_f32; 4], identity),
            Channel::Uv => {
                let attribute =
                    Attribute::Uvs(check_index(set, primitive_view.uv_set_count, "uv_set")?);
                request.write_attribute(attribute, [0.0; 2], |uv| convention.convert_uv(uv))
            }
            Channel::Joints => request.write_attribute(
                Attribute::Joints(check_joint_set_index()?),
                [0_u16; 4],
                identity,
            ),
            Channel::Weights => {
                let attribute = Attribute::Weights(check_joint_set_index()?);
                request.write_attribute(attribute, [0.0_f32; 4], identity)
            }
            Channel::MorphPosition => {
                let attribute = Attribute::MorphPositions(check_morph_index()?);
                request.write_attribute(attribute, [0.0; 3], convert_vector)
            }
            Channel::MorphNormal => {
                let attribute = Attribute::MorphNormals(check_morph_index()?);
                request.write_attribute(attribute, [0.0; 3], convert_vector)
            }
            Channel::LargestJoints => request
                .write_largest_influences(primitive_view.joint_set_count, |(joints, _)| joints),
            Channel::LargestWeights => request
                .write_largest_influences(primitive_view.joint_set_count, |(_, weights)| weights),
        }
    })
}
