//! Parallel formatting of objects, vertices and elements as OBJ statements.

use std::io::{self, Write};
use std::mem;
use std::ops::Range;

use foldhash::{HashMap, HashMapExt};
use glam::DVec3;

use super::library::get_uv_set;
use super::text::{self, push_float, push_integer, push_rounded};
use crate::Model;
use crate::geometry::find_first_occurrences;
use crate::model::{Bounds, Primitive, RestPose, RestPrimitive, Topology, linear_to_srgb};
use crate::task::parallel;

/// The number of statements per job.
const LINES_PER_JOB: usize = 1 << 14;

pub fn write_objects(
    model: &Model,
    material_names: &[String],
    mut output: impl Write,
) -> io::Result<()> {
    let pose = RestPose::new(model);
    let mut objects = parallel::map_weighted(
        collect_objects(model, &pose, material_names).into_iter(),
        Object::vertex_count,
        |(): &mut (), object| object.with_shared_positions().with_precision(model.max_error),
    );
    assign_index_offsets(&mut objects);

    let runs: Vec<StatementRun> = objects.iter().flat_map(Object::iterate_runs).collect();
    let mut line_count = 0;
    let jobs = runs.split_inclusive(|run| {
        line_count = line_count % LINES_PER_JOB + run.line_range.len();
        line_count >= LINES_PER_JOB
    });
    let jobs: Vec<&[StatementRun]> = jobs.collect();
    // Jobs are double-buffered in small batches, so the buffers stay in cache. Each batch is
    // written while the next is formatted.
    let [mut back_buffers, mut front_buffers] =
        [(); 2].map(|()| vec![Vec::new(); 4 * parallel::get_thread_count()]);
    for batch in jobs.chunks(back_buffers.len()).chain([&[][..]]) {
        back_buffers.iter_mut().for_each(Vec::clear);
        let format_job = |(job, text): (&&[StatementRun], &mut Vec<u8>)| {
            job.iter().for_each(|run| run.format_statements(text))
        };
        let (write_result, ()) = parallel::join(
            jobs.len() > 1,
            || front_buffers.iter().try_for_each(|text| output.write_all(text)),
            || parallel::for_each(batch.iter().zip(&mut back_buffers), format_job),
        );
        write_result?;
        std::mem::swap(&mut back_buffers, &mut front_buffers);
    }
    output.flush()
}

/// A node with a visible mesh, together with its pieces.
struct Object<'a> {
    name: String,
    /// A comment with the mesh's name, if that differs from `name`.
    comment: String,
    primitives: Vec<ObjectPrimitive<'a>>,
    /// The number of decimal places of positions. With `None`, the mesh's `f32` values are written
    /// exactly.
    decimal_count: Option<usize>,
    /// The OBJ index of the first position.
    first_position_index: u64,
}

/// One primitive of an object.
struct ObjectPrimitive<'a> {
    posed_primitive: RestPrimitive<'a>,
    material_name: &'a str,
    uvs: &'a [[f32; 2]],
    normal_count: usize,
    /// The vertices that are the first in the object with their position.
    new_vertices: Vec<u32>,
    /// The position index of each vertex, relative to the object's first position.
    position_indices: Vec<u32>,
    first_uv_index: u64,
    first_normal_index: u64,
}

fn collect_objects<'a>(
    model: &'a Model,
    pose: &'a RestPose,
    material_names: &'a [String],
) -> Vec<Object<'a>> {
    let (mut objects, mut object_indices) = (Vec::new(), HashMap::new());
    for (node, primitive) in model.primitives() {
        let object_index =
            *object_indices.entry(model.part_of(node)).or_insert_with_key(|&part_node| {
                let mesh_name = model.nodes[node].mesh.map_or("", |mesh| &model.meshes[mesh].name);
                let name = text::sanitize_name(
                    &model.nodes[part_node].name,
                    &text::sanitize_name(mesh_name, "object"),
                );
                let has_distinct_name = mesh_name != name && !model.nodes[node].is_piece;
                let comment =
                    text::format_comment("Mesh", if has_distinct_name { mesh_name } else { "" });
                objects.push(Object {
                    name,
                    comment,
                    primitives: Vec::new(),
                    decimal_count: None,
                    first_position_index: 0,
                });
                objects.len() - 1
            });
        let material_index = primitive.material.unwrap_or_default();
        let has_faces = primitive.topology == Topology::Triangles;
        let uvs =
            primitive.uvs.get(get_uv_set(&model.materials[material_index])).filter(|_| has_faces);
        objects[object_index].primitives.push(ObjectPrimitive {
            posed_primitive: pose.pose_primitive(node, primitive),
            material_name: &material_names[material_index],
            uvs: uvs.map_or(&[], |uvs| uvs),
            normal_count: if has_faces { primitive.normals.len() } else { 0 },
            new_vertices: Vec::new(),
            position_indices: Vec::new(),
            first_uv_index: 0,
            first_normal_index: 0,
        });
    }
    objects
}

fn assign_index_offsets(objects: &mut [Object]) {
    let (mut position_index, mut uv_index, mut normal_index) = (1, 1, 1);
    for object in objects {
        object.first_position_index = position_index;
        for primitive in &mut object.primitives {
            (primitive.first_uv_index, primitive.first_normal_index) = (uv_index, normal_index);
            position_index += primitive.new_vertices.len() as u64;
            uv_index += primitive.uvs.len() as u64;
            normal_index += primitive.normal_count as u64;
        }
    }
}

impl ObjectPrimitive<'_> {
    fn vertex_count(&self) -> usize {
        self.posed_primitive.primitive.positions.len()
    }
}

impl Object<'_> {
    fn vertex_count(&self) -> usize {
        self.primitives.iter().map(ObjectPrimitive::vertex_count).sum()
    }

    /// Welds the vertices that seams, materials and pieces have split, so that an editor imports
    /// one connected surface.
    fn with_shared_positions(mut self) -> Self {
        let total_vertex_count = self.vertex_count();
        let mut position_remap = match &self.primitives[..] {
            [primitive] if primitive.uvs.is_empty() && primitive.normal_count == 0 => {
                (0..total_vertex_count as u32).collect()
            }
            primitives => {
                let vertex_counts = primitives.iter().map(ObjectPrimitive::vertex_count);
                let vertex_start_offsets: Vec<_> = vertex_counts
                    .scan(0, |end_offset, vertex_count| {
                        Some(mem::replace(end_offset, *end_offset + vertex_count))
                    })
                    .collect();
                find_first_occurrences(total_vertex_count, |object_vertex| {
                    let primitive_index = vertex_start_offsets
                        .partition_point(|&start_offset| start_offset <= object_vertex)
                        - 1;
                    let (posed_primitive, vertex) = (
                        &primitives[primitive_index].posed_primitive,
                        object_vertex - vertex_start_offsets[primitive_index],
                    );
                    let color =
                        posed_primitive.primitive.colors.get(vertex).copied().unwrap_or([1.0; 4]);
                    let ([x, y, z], [rg, ba]): ([u64; 3], [u64; 2]) = (
                        bytemuck::cast(posed_primitive.compute_position(vertex)),
                        bytemuck::cast(color),
                    );
                    [x, y, z, rg, ba]
                })
            }
        };
        // Replace each vertex's first-occurrence index with its position index.
        let (mut start_offset, mut next_position_index) = (0, 0);
        for ObjectPrimitive { posed_primitive, new_vertices, position_indices, .. } in
            &mut self.primitives
        {
            let vertex_range =
                start_offset..start_offset + posed_primitive.primitive.positions.len();
            for object_vertex in vertex_range.clone() {
                position_remap[object_vertex] =
                    if position_remap[object_vertex] as usize == object_vertex {
                        new_vertices.push((object_vertex - start_offset) as u32);
                        next_position_index += 1;
                        next_position_index - 1
                    } else {
                        position_remap[position_remap[object_vertex] as usize]
                    };
            }
            (start_offset, *position_indices) =
                (vertex_range.end, position_remap[vertex_range].to_vec());
        }
        self
    }

    /// Chooses seven significant digits across the object, as in `f32`, or more if the rounding
    /// error plus `max_error` could otherwise exceed 0.25 mm.
    fn with_precision(mut self, max_error: f64) -> Self {
        if !self.primitives.iter().all(|primitive| primitive.posed_primitive.is_untransformed()) {
            let bounds = self
                .primitives
                .iter()
                .map(|primitive| primitive.posed_primitive.compute_bounds())
                .fold(Bounds::default(), Bounds::union);
            let extent = DVec3::from(bounds.size()).max_element();
            let min_decimal_count = if max_error < 0.000_08 && extent < 2048.0 { 4.0 } else { 5.0 };
            self.decimal_count =
                Some((7.0 - extent.log10().ceil()).clamp(min_decimal_count, 15.0) as usize);
        }
        self
    }

    fn iterate_runs(&self) -> impl Iterator<Item = StatementRun<'_>> {
        let sections = [Section::Positions, Section::Uvs, Section::Normals, Section::Elements];
        let section_primitives = sections
            .into_iter()
            .flat_map(|section| self.primitives.iter().map(move |primitive| (section, primitive)));
        let runs = section_primitives.flat_map(move |(section, primitive)| {
            let line_count = match section {
                Section::Name => 1,
                Section::Positions => primitive.new_vertices.len(),
                Section::Uvs => primitive.uvs.len(),
                Section::Normals => primitive.normal_count,
                Section::Elements => primitive.posed_primitive.primitive.element_count(),
            };
            let start_lines = (0..line_count).step_by(LINES_PER_JOB);
            start_lines.map(move |start_line| StatementRun {
                object: self,
                primitive,
                section,
                line_range: start_line..line_count.min(start_line + LINES_PER_JOB),
            })
        });
        let primitive = &self.primitives[0];
        let name_run =
            StatementRun { object: self, primitive, section: Section::Name, line_range: 0..1 };
        [name_run].into_iter().chain(runs)
    }
}

#[derive(Clone, Copy)]
enum Section {
    Name,
    Positions,
    Uvs,
    Normals,
    Elements,
}

/// Consecutive statements of one kind.
struct StatementRun<'a> {
    object: &'a Object<'a>,
    primitive: &'a ObjectPrimitive<'a>,
    section: Section,
    line_range: Range<usize>,
}

impl StatementRun<'_> {
    fn format_statements(&self, text: &mut Vec<u8>) {
        let Self { object, primitive, .. } = *self;
        let line_range = self.line_range.clone();
        match self.section {
            Section::Name => {
                text.extend_from_slice(format!("o {}\n{}", object.name, object.comment).as_bytes())
            }
            Section::Positions => self.format_positions(text),
            Section::Uvs => {
                for &[u, v] in &primitive.uvs[line_range] {
                    text.extend_from_slice(b"vt");
                    push_float(text, u);
                    push_rounded(text, 1.0 - f64::from(v), 7);
                    text.push(b'\n');
                }
            }
            Section::Normals => {
                for vertex in line_range {
                    text.extend_from_slice(b"vn");
                    for component in primitive.posed_primitive.compute_normal(vertex).to_array() {
                        push_rounded(text, component, 5);
                    }
                    text.push(b'\n');
                }
            }
            Section::Elements => self.format_elements(text),
        }
    }

    fn format_positions(&self, text: &mut Vec<u8>) {
        let ObjectPrimitive { posed_primitive, new_vertices, .. } = self.primitive;
        let colors = &posed_primitive.primitive.colors[..];
        for &vertex in &new_vertices[self.line_range.clone()] {
            text.push(b'v');
            for coordinate in posed_primitive.compute_position(vertex as usize).to_array() {
                match self.object.decimal_count {
                    Some(decimal_count) => push_rounded(text, coordinate, decimal_count),
                    None => push_float(text, coordinate as f32),
                }
            }
            for &channel in colors.get(vertex as usize).map_or(&[][..], |color| &color[..3]) {
                push_rounded(text, linear_to_srgb(channel).into(), 4);
            }
            text.push(b'\n');
        }
    }

    fn format_elements(&self, text: &mut Vec<u8>) {
        let primitive = self.primitive;
        if self.line_range.start == 0 {
            text.extend_from_slice(format!("usemtl {}\n", primitive.material_name).as_bytes());
        }
        let Primitive { topology, indices, .. } = primitive.posed_primitive.primitive;
        let (keyword, corner_order): (u8, &[usize]) = match topology {
            Topology::Triangles if primitive.posed_primitive.is_mirrored() => (b'f', &[0, 2, 1]),
            Topology::Triangles => (b'f', &[0, 1, 2]),
            Topology::Lines => (b'l', &[0, 1]),
            Topology::Points => (b'p', &[0]),
        };
        let elements = indices.chunks_exact(corner_order.len());
        for element in elements.skip(self.line_range.start).take(self.line_range.len()) {
            text.push(keyword);
            for vertex in corner_order.iter().map(|&corner| element[corner]) {
                text.push(b' ');
                push_integer(
                    text,
                    self.object.first_position_index
                        + u64::from(primitive.position_indices[vertex as usize]),
                );
                if !primitive.uvs.is_empty() {
                    text.push(b'/');
                    push_integer(text, primitive.first_uv_index + u64::from(vertex));
                }
                if primitive.normal_count > 0 {
                    text.extend_from_slice(if primitive.uvs.is_empty() { b"//" } else { b"/" });
                    push_integer(text, primitive.first_normal_index + u64::from(vertex));
                }
            }
            text.push(b'\n');
        }
    }
}
