//! Writers for the generated text inputs. They stream their output, because a child process's
//! reported peak memory is at least that of its parent.

use std::f64::consts::TAU;
use std::io::{Result, Write};

use base64::engine::general_purpose::STANDARD;
use base64::write::EncoderWriter;
use serde_json::json;

pub type Writer<'a> = &'a mut dyn Write;

/// A torus of quads with a sinusoidal tube radius. Its first and last rows and columns of vertices
/// coincide, as at a UV seam.
#[derive(Clone, Copy)]
pub struct Torus {
    /// The number of quads around the tube. There are twice as many around the main axis.
    tube_segment_count: usize,
}

struct Vertex {
    position: [f64; 3],
    normal: [f64; 3],
    uv: [f64; 2],
}

impl Torus {
    /// Returns a torus with approximately `triangle_count` triangles.
    pub fn with_triangle_count(triangle_count: usize) -> Self {
        Self { tube_segment_count: (triangle_count / 4).isqrt() }
    }

    fn generate_vertices(self) -> impl Iterator<Item = Vertex> {
        let segment_count = self.tube_segment_count;
        (0..=2 * segment_count).flat_map(move |row| {
            (0..=segment_count).map(move |column| {
                let uv =
                    [row as f64 / (2 * segment_count) as f64, column as f64 / segment_count as f64];
                let [u, v] = uv.map(|coordinate| coordinate.fract() * TAU);
                let tube_radius = 4.5 + 0.6 * (u * 17.0).sin() * (v * 9.0).cos();
                let axis_distance = 10.0 + tube_radius * v.cos();
                Vertex {
                    position: [
                        axis_distance * u.cos(),
                        tube_radius * v.sin(),
                        axis_distance * u.sin(),
                    ],
                    normal: [v.cos() * u.cos(), v.sin(), v.cos() * u.sin()],
                    uv,
                }
            })
        })
    }

    /// Returns the 0-based vertex indices of each quad.
    fn generate_quads(self) -> impl Iterator<Item = [usize; 4]> {
        let row_length = self.tube_segment_count + 1;
        (0..2 * self.tube_segment_count * row_length)
            .filter(move |index| index % row_length < row_length - 1)
            .map(move |index| [index, index + 1, index + row_length + 1, index + row_length])
    }

    fn write_obj_positions(self, writer: Writer) -> Result<()> {
        self.generate_vertices().try_for_each(|Vertex { position: [x, y, z], .. }| {
            writeln!(writer, "v {x:.6} {y:.6} {z:.6}")
        })
    }

    /// Writes an OBJ with only positions. Each quad has a random one of `material_count` materials.
    pub fn write_position_obj(self, material_count: usize, writer: Writer) -> Result<()> {
        self.write_obj_positions(writer)?;
        for (quad_index, quad) in self.generate_quads().enumerate() {
            if material_count > 1 {
                let material_index =
                    (hash_to_unit_interval(quad_index) * material_count as f64) as usize;
                writeln!(writer, "usemtl m{material_index}")?;
            }
            let [a, b, c, d] = quad.map(|index| index + 1);
            writeln!(writer, "f {a} {b} {c}\nf {a} {c} {d}")?;
        }
        Ok(())
    }

    /// Writes an OBJ with positions, texture coordinates and normals.
    pub fn write_uv_normal_obj(self, writer: Writer) -> Result<()> {
        self.write_obj_positions(writer)?;
        for Vertex { uv: [u, v], .. } in self.generate_vertices() {
            writeln!(writer, "vt {u:.6} {v:.6}")?;
        }
        for Vertex { normal: [x, y, z], .. } in self.generate_vertices() {
            writeln!(writer, "vn {x:.4} {y:.4} {z:.4}")?;
        }
        self.generate_quads().try_for_each(|quad| {
            let [a, b, c, d] = quad.map(|index| index + 1);
            writeln!(writer, "f {a}/{a}/{a} {b}/{b}/{b} {c}/{c}/{c} {d}/{d}/{d}")
        })
    }

    /// Writes an OBJ with coloured vertices and no faces.
    pub fn write_point_cloud_obj(self, writer: Writer) -> Result<()> {
        self.generate_vertices().try_for_each(|Vertex { position: [x, y, z], uv, .. }| {
            let [red, green] = uv.map(|coordinate| (coordinate * 255.0) as u8);
            writeln!(writer, "v {x:.4} {y:.4} {z:.4} {red} {green} 128")
        })
    }

    /// Writes a glTF with a data URI buffer, and a mesh and a node for each of `copy_count` copies.
    pub fn write_gltf(self, copy_count: usize, writer: Writer) -> Result<()> {
        let vertex_count = self.generate_vertices().count();
        let index_count = 6 * self.generate_quads().count();
        let view_byte_lengths = [12 * vertex_count, 4 * index_count];
        let mesh_byte_length = view_byte_lengths[0] + view_byte_lengths[1];
        let generate_positions =
            || self.generate_vertices().map(|vertex| vertex.position.map(|value| value as f32));
        let [min_position, max_position] = [f32::min, f32::max].map(|select_extreme| {
            generate_positions()
                .reduce(|a, b| [0, 1, 2].map(|axis| select_extreme(a[axis], b[axis])))
        });

        write!(writer, "{{")?;
        write_json_array(
            writer,
            "scenes",
            1,
            |_| json!({ "nodes": Vec::from_iter(0..copy_count) }),
        )?;
        write_json_array(writer, "nodes", copy_count, |index| {
            let translation = generate_random_point(index, 2000.0);
            json!({ "name": format!("part {index}"), "mesh": index, "translation": translation })
        })?;
        write_json_array(writer, "meshes", copy_count, |index| {
            let attributes = json!({ "POSITION": 2 * index });
            json!({ "primitives": [{ "attributes": attributes, "indices": 2 * index + 1 }] })
        })?;
        write_json_array(writer, "accessors", 2 * copy_count, |index| match index % 2 {
            0 => json!({
                "bufferView": index, "componentType": 5126, "type": "VEC3", "count": vertex_count,
                "min": min_position, "max": max_position,
            }),
            _ => json!({
                "bufferView": index, "componentType": 5125, "type": "SCALAR", "count": index_count,
            }),
        })?;
        write_json_array(writer, "bufferViews", 2 * copy_count, |index| {
            let byte_offset = index / 2 * mesh_byte_length + index % 2 * view_byte_lengths[0];
            json!({ "buffer": 0, "byteOffset": byte_offset, "byteLength": view_byte_lengths[index % 2] })
        })?;
        let buffer_byte_length = copy_count * mesh_byte_length;
        write!(
            writer,
            r#""asset":{{"version":"2.0"}},"buffers":[{{"byteLength":{buffer_byte_length},"#
        )?;
        write!(writer, r#""uri":"data:application/octet-stream;base64,"#)?;
        let mut encoder = EncoderWriter::new(writer, &STANDARD);
        for _ in 0..copy_count {
            let position_words = generate_positions().flatten().map(f32::to_bits);
            let indices = self.generate_quads().flat_map(|[a, b, c, d]| [a, b, c, a, c, d]);
            let mut buffer_words = position_words.chain(indices.map(|index| index as u32));
            buffer_words.try_for_each(|word| encoder.write_all(&word.to_le_bytes()))?;
        }
        write!(encoder.finish()?, r#""}}]}}"#)
    }

    /// Writes a text FBX with a mesh and a node for each of `copy_count` copies.
    pub fn write_fbx(self, copy_count: usize, writer: Writer) -> Result<()> {
        const LAYER_MAPPING: &str =
            "MappingInformationType: \"ByVertice\"\nReferenceInformationType: \"Direct\"";
        // FBX marks a polygon's last index by storing its bitwise complement.
        let encode_polygon = |quad: [usize; 4]| {
            let [a, b, c, d] = quad.map(|index| index as f64);
            [a, b, c, -d - 1.0]
        };
        writeln!(writer, "; FBX 7.4.0 project file\nFBXHeaderExtension: {{\nFBXVersion: 7400\n}}")?;
        writeln!(writer, "Objects: {{")?;
        for copy_number in 1..=copy_count {
            let [x, y, z] = generate_random_point(copy_number, 2000.0);
            writeln!(
                writer,
                "Model: {}, \"Model::part {copy_number}\", \"Mesh\" {{",
                2 * copy_number
            )?;
            let translation_property =
                format!(r#"P: "Lcl Translation", "Lcl Translation", "", "A",{x},{y},{z}"#);
            writeln!(writer, "Properties70: {{\n{translation_property}\n}}\n}}")?;
            writeln!(writer, "Geometry: {}, \"Geometry::\", \"Mesh\" {{", 2 * copy_number + 1)?;
            write_fbx_array(writer, "Vertices", || {
                self.generate_vertices().flat_map(|vertex| vertex.position)
            })?;
            write_fbx_array(writer, "PolygonVertexIndex", || {
                self.generate_quads().flat_map(encode_polygon)
            })?;
            writeln!(writer, "LayerElementNormal: 0 {{\n{LAYER_MAPPING}")?;
            write_fbx_array(writer, "Normals", || {
                self.generate_vertices().flat_map(|vertex| vertex.normal)
            })?;
            writeln!(writer, "}}\nLayerElementUV: 0 {{\n{LAYER_MAPPING}")?;
            write_fbx_array(writer, "UV", || {
                self.generate_vertices().flat_map(|vertex| vertex.uv)
            })?;
            writeln!(writer, "}}\n}}")?;
        }
        writeln!(writer, "}}\nConnections: {{")?;
        for node_id in (1..=copy_count).map(|copy_number| 2 * copy_number) {
            writeln!(writer, "C: \"OO\",{node_id},0\nC: \"OO\",{},{node_id}", node_id + 1)?;
        }
        writeln!(writer, "}}")
    }
}

fn get_separator(element_index: usize) -> &'static str {
    if element_index > 0 { "," } else { "" }
}

/// Writes `"key":[...],`, including the trailing comma.
fn write_json_array(
    writer: Writer,
    key: &str,
    element_count: usize,
    create_element: impl Fn(usize) -> serde_json::Value,
) -> Result<()> {
    write!(writer, "\"{key}\":[")?;
    for index in 0..element_count {
        write!(writer, "{}{}", get_separator(index), create_element(index))?;
    }
    write!(writer, "],")
}

/// `generate_values` is called twice, because the element count precedes the elements.
fn write_fbx_array<I: Iterator<Item = f64>>(
    writer: Writer,
    name: &str,
    generate_values: impl Fn() -> I,
) -> Result<()> {
    write!(writer, "{name}: *{} {{\na: ", generate_values().count())?;
    for (index, value) in generate_values().enumerate() {
        write!(writer, "{}{}", get_separator(index), (value * 1e6).round() / 1e6)?;
    }
    writeln!(writer, "\n}}")
}

/// Writes an OBJ with one star-shaped face. About half of its corners are concave.
pub fn write_ngon_obj(corner_count: usize, writer: Writer) -> Result<()> {
    for corner_index in 0..corner_count {
        let angle = corner_index as f64 / corner_count as f64 * TAU;
        let radius =
            100.0 + 30.0 * (angle * 23.0).sin() + 5.0 * hash_to_unit_interval(corner_index);
        writeln!(writer, "v {:.7} 0 {:.7}", radius * angle.cos(), -radius * angle.sin())?;
    }
    write!(writer, "f")?;
    (1..=corner_count).try_for_each(|vertex_number| write!(writer, " {vertex_number}"))?;
    writeln!(writer)
}

/// Writes an OBJ of randomly positioned cubes, each after a statement with `keyword`: `g` or `usemtl`.
pub fn write_cubes_obj(cube_count: usize, keyword: &str, writer: Writer) -> Result<()> {
    const FACE_STATEMENTS: &str =
        "f -8 -4 -2 -6\nf -7 -5 -1 -3\nf -8 -7 -3 -4\nf -6 -2 -1 -5\nf -8 -6 -5 -7\nf -4 -3 -1 -2";
    for cube_index in 0..cube_count {
        let min_position = generate_random_point(cube_index, 3.0 * (cube_count as f64).cbrt());
        for corner_index in 0..8 {
            let [x, y, z] =
                [0, 1, 2].map(|axis| min_position[axis] + f64::from(corner_index >> axis & 1));
            writeln!(writer, "v {x:.4} {y:.4} {z:.4}")?;
        }
        writeln!(writer, "{keyword} m{cube_index}\n{FACE_STATEMENTS}")?;
    }
    Ok(())
}

/// Writes an MTL library with the materials `m0`, `m1` and so on, each in a random colour.
pub fn write_material_library(material_count: usize, writer: Writer) -> Result<()> {
    (0..material_count).try_for_each(|material_index| {
        let [red, green, blue] = generate_random_point(material_count + material_index, 1.0);
        writeln!(writer, "newmtl m{material_index}\nKd {red} {green} {blue}\nNs 40")
    })
}

/// Returns a pseudorandom point with coordinates in [0, `extent`], rounded to three decimals.
fn generate_random_point(seed: usize, extent: f64) -> [f64; 3] {
    [0, 1, 2].map(|axis| (hash_to_unit_interval(3 * seed + axis) * extent * 1e3).round() / 1e3)
}

/// Returns a pseudorandom number in [0, 1] that is the same on every machine.
fn hash_to_unit_interval(seed: usize) -> f64 {
    let mix_bits = |bits: u64| (bits ^ bits >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93);
    mix_bits(mix_bits(seed as u64 + 1)) as f64 / u64::MAX as f64
}
