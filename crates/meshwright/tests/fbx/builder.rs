//! A writer of small ASCII FBX files, in metres with Y up.

use std::fmt::{Display, Write};

use meshwright::files::MemoryFiles;
use meshwright::model::{Node, Pixels, Primitive};
use meshwright::{Loader, Model};

pub type ObjectId = u32;

pub const ROOT_ID: ObjectId = 0;
pub const TICKS_PER_SECOND: f64 = 46_186_158_000.0;

/// The interpolation flags of keys.
pub const STEP_INTERPOLATION: u32 = 0x2;
pub const LINEAR_INTERPOLATION: u32 = 0x4;
/// With user-defined tangents, which [`format_curve`] makes horizontal.
pub const CUBIC_INTERPOLATION: u32 = 0x408;

pub const TRIANGLE_POSITIONS: [f64; 9] = [0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0];
pub const IDENTITY_MATRIX: [i32; 16] = [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1];

pub struct Document {
    pub version: u32,
    /// Additional records of `FBXHeaderExtension`.
    pub header_records: String,
    /// Additional properties of `GlobalSettings`.
    pub global_settings: String,
    object_records: String,
    connection_records: String,
    last_id: ObjectId,
    image_files: Vec<(String, Vec<u8>)>,
}

impl Document {
    pub fn new() -> Self {
        let (
            header_records,
            global_settings,
            object_records,
            connection_records,
            last_id,
            image_files,
        ) = Default::default();
        Self {
            version: 7500,
            header_records,
            global_settings,
            object_records,
            connection_records,
            last_id,
            image_files,
        }
    }

    /// `properties` are `P:` lines, and `body` is the other records.
    pub fn add_object(
        &mut self,
        [class, name, subclass]: [&str; 3],
        properties: &str,
        body: &str,
    ) -> ObjectId {
        self.last_id += 1;
        let object_header =
            format!("{class}: {}, \"{class}::{name}\", \"{subclass}\"", self.last_id);
        writeln!(
            self.object_records,
            "{object_header} {{\nProperties70: {{\n{properties}}}\n{body}\n}}"
        )
        .unwrap();
        self.last_id
    }

    /// Adds an object as [`Self::add_object`] does, and connects it to `parent`.
    pub fn add_child(
        &mut self,
        parent: ObjectId,
        object_header: [&str; 3],
        properties: &str,
        body: &str,
    ) -> ObjectId {
        let id = self.add_object(object_header, properties, body);
        self.connect(id, parent);
        id
    }

    pub fn connect(&mut self, source: ObjectId, target: ObjectId) {
        writeln!(self.connection_records, "C: \"OO\",{source},{target}").unwrap();
    }

    pub fn connect_to_property(&mut self, source: ObjectId, target: ObjectId, property: &str) {
        writeln!(self.connection_records, "C: \"OP\",{source},{target}, \"{property}\"").unwrap();
    }

    pub fn connect_properties(&mut self, source: (ObjectId, &str), target: (ObjectId, &str)) {
        let ((source, source_name), (target, target_name)) = (source, target);
        let line = format!("C: \"PP\",{source}, \"{source_name}\",{target}, \"{target_name}\"\n");
        self.connection_records += &line;
    }

    pub fn add_node(&mut self, parent: ObjectId, name: &str, properties: &str) -> ObjectId {
        self.add_child(parent, ["Model", name, "Null"], properties, "")
    }

    /// `indices` are as in FBX: the last of each polygon is complemented.
    pub fn add_mesh(
        &mut self,
        node: ObjectId,
        positions: &[f64],
        indices: &[i32],
        body: &str,
    ) -> ObjectId {
        let array_records =
            format_array("Vertices", positions) + &format_array("PolygonVertexIndex", indices);
        self.add_child(node, ["Geometry", "", "Mesh"], "", &(array_records + body))
    }

    pub fn add_triangle(&mut self, node: ObjectId, body: &str) -> ObjectId {
        self.add_mesh(node, &TRIANGLE_POSITIONS, &[0, 1, -3], body)
    }

    pub fn add_material(&mut self, node: ObjectId, properties: &str) -> ObjectId {
        self.add_child(node, ["Material", "paint", ""], properties, "ShadingModel: \"phong\"")
    }

    pub fn add_texture(
        &mut self,
        material: ObjectId,
        property: &str,
        path: &str,
        properties: &str,
    ) -> ObjectId {
        let body = format!("RelativeFilename: \"{path}\"");
        let texture = self.add_object(["Texture", "", ""], properties, &body);
        self.connect_to_property(texture, material, property);
        texture
    }

    /// Adds a PNG file of one row of `texels`.
    pub fn add_image(&mut self, path: &str, texels: &[[u8; 4]]) {
        let pixels = Pixels { width: texels.len() as u32, height: 1, rgba: texels.to_vec() };
        self.image_files.push((path.into(), pixels.to_png().unwrap()));
    }

    /// Returns the stack and its first layer. `interval` is in seconds.
    pub fn add_take(&mut self, interval: [f64; 2]) -> (ObjectId, ObjectId) {
        let [start_ticks, stop_ticks] = interval.map(to_ticks);
        let properties = format_property("LocalStart", "KTime", "", start_ticks)
            + &format_property("LocalStop", "KTime", "", stop_ticks);
        let stack = self.add_object(["AnimationStack", "take", ""], &properties, "");
        (stack, self.add_child(stack, ["AnimationLayer", "base", ""], "", ""))
    }

    /// Animates `property` of `target` with `curves` for X, Y and Z. An empty one is omitted.
    pub fn animate_property(
        &mut self,
        layer: ObjectId,
        target: ObjectId,
        property: &str,
        curves: &[&str],
    ) {
        let curve_node = self.add_child(layer, ["AnimationCurveNode", "", ""], "", "");
        self.connect_to_property(curve_node, target, property);
        for (component, body) in ["d|X", "d|Y", "d|Z"].into_iter().zip(curves) {
            if !body.is_empty() {
                let curve = self.add_object(["AnimationCurve", "", ""], "", body);
                self.connect_to_property(curve, curve_node, component);
            }
        }
    }

    /// `clusters` has each bone with its weight for each control point. Bind matrices are identity.
    pub fn add_skin(&mut self, mesh: ObjectId, body: &str, clusters: &[(ObjectId, &[f64])]) {
        let skin = self.add_child(mesh, ["Deformer", "", "Skin"], "", body);
        for &(bone, weights) in clusters {
            let body = format_array("Indexes", &(0..weights.len()).collect::<Vec<_>>())
                + &format_array("Weights", weights)
                + &format_array("Transform", &IDENTITY_MATRIX)
                + &format_array("TransformLink", &IDENTITY_MATRIX);
            let cluster = self.add_child(skin, ["Deformer", "", "Cluster"], "", &body);
            self.connect(bone, cluster);
        }
    }

    /// Adds the blend channel `smile` at `percent`, with a shape for each of `shapes`.
    pub fn add_blend_channel(
        &mut self,
        mesh: ObjectId,
        percent: f64,
        full_weights: &[f64],
        shapes: &[String],
    ) -> ObjectId {
        let deformer = self.add_child(mesh, ["Deformer", "shapes", "BlendShape"], "", "");
        let object_header = ["Deformer", "shapes.smile", "BlendShapeChannel"];
        let body = format_array("FullWeights", full_weights);
        let channel = self.add_child(
            deformer,
            object_header,
            &format_number_property("DeformPercent", percent),
            &body,
        );
        for shape in shapes {
            self.add_child(channel, ["Geometry", "", "Shape"], "", shape);
        }
        channel
    }

    pub fn to_text(&self) -> String {
        let Self {
            version,
            header_records,
            global_settings,
            object_records,
            connection_records,
            ..
        } = self;
        let unit_property = format_number_property("UnitScaleFactor", 100.0);
        let unit_property =
            if global_settings.contains("UnitScaleFactor") { "" } else { &unit_property };
        format!(
            "; FBX project file\nFBXHeaderExtension: {{\nFBXVersion: {version}\n{header_records}\n}}\n\
             GlobalSettings: {{\nProperties70: {{\n{unit_property}{global_settings}}}\n}}\n\
             Objects: {{\n{object_records}}}\nConnections: {{\n{connection_records}}}\n"
        )
    }

    pub fn load_bytes(&self, loader: &Loader, bytes: &[u8]) -> meshwright::Result<Model> {
        loader.load_bytes("model.fbx", bytes, &MemoryFiles::from_iter(self.image_files.clone()))
    }

    pub fn load(&self) -> Model {
        self.load_bytes(&Loader::new(), self.to_text().as_bytes()).unwrap()
    }

    /// Loads the document as a binary file from Blender, for which ufbx has special rules.
    pub fn load_as_blender(&self) -> Model {
        let creator = "Creator: \"Blender (stable FBX IO) - 4.4.0 - 5.12.4\"\nFBXVersion:";
        let text = self.to_text().replacen("FBXVersion:", creator, 1);
        self.load_bytes(&Loader::new(), text.as_bytes()).unwrap()
    }
}

fn to_ticks(seconds: f64) -> i64 {
    (seconds * TICKS_PER_SECOND).round() as i64
}

fn join_values(values: &[impl Display]) -> String {
    values.iter().map(ToString::to_string).collect::<Vec<_>>().join(",")
}

pub fn format_array(name: &str, values: &[impl Display]) -> String {
    format!("{name}: *{} {{\na: {}\n}}\n", values.len(), join_values(values))
}

pub fn format_property(name: &str, type_name: &str, flags: &str, value: impl Display) -> String {
    format!("P: \"{name}\", \"{type_name}\", \"\", \"{flags}\",{value}\n")
}

pub fn format_number_property(name: &str, value: f64) -> String {
    format_property(name, "Number", "A", value)
}

pub fn format_vector_property(name: &str, value: [f64; 3]) -> String {
    format_property(name, "Vector", "A", join_values(&value))
}

/// `keys` are pairs of seconds and value.
pub fn format_curve(interpolation: u32, keys: &[(f64, f64)]) -> String {
    let (times, values): (Vec<_>, Vec<_>) =
        keys.iter().map(|&(time, value)| (to_ticks(time), value)).unzip();
    format_array("KeyTime", &times)
        + &format_array("KeyValueFloat", &values)
        + &format_array("KeyAttrFlags", &[interpolation])
        + &format_array("KeyAttrDataFloat", &[0, 0, 218_434_821, 0])
        + &format_array("KeyAttrRefCount", &[keys.len()])
}

/// `side` is `Pre` or `Post`. `mode` is `R` (repeat), `M` (mirror), `A` (relative) or `K` (slope).
pub fn format_extrapolation(side: &str, mode: char, repeat_count: i32) -> String {
    format!("{side}-Extrapolation: {{\nType: {mode}\nRepetition: {repeat_count}\n}}\n")
}

/// A layer element with `values` for each corner, such as `["UV", "UV"]` or
/// `["Normal", "Normals"]`.
pub fn format_layer(
    [layer_kind, array_name]: [&str; 2],
    index: usize,
    name: &str,
    values: &[f64],
) -> String {
    format!(
        "LayerElement{layer_kind}: {index} {{\nName: \"{name}\"\n\
         MappingInformationType: \"ByPolygonVertex\"\nReferenceInformationType: \"Direct\"\n{}}}\n",
        format_array(array_name, values)
    )
}

/// A layer element with `values` for each polygon.
pub fn format_face_layer([layer_kind, array_name]: [&str; 2], values: &[u32]) -> String {
    format!(
        "LayerElement{layer_kind}: 0 {{\nMappingInformationType: \"ByPolygon\"\n\
         ReferenceInformationType: \"IndexToDirect\"\n{}}}\n",
        format_array(array_name, values)
    )
}

pub fn format_triangle_uvs(index: usize, name: &str) -> String {
    format_layer(["UV", "UV"], index, name, &[0.0, 0.0, 1.0, 0.0, 0.0, 1.0])
}

pub fn format_shape(point_indices: &[u32], offsets: &[f64]) -> String {
    format_array("Indexes", point_indices) + &format_array("Vertices", offsets)
}

/// A document with a triangle that has texture coordinates, and the triangle's material.
pub fn create_material_document(properties: &str) -> (Document, ObjectId) {
    let mut document = Document::new();
    let node = document.add_node(ROOT_ID, "panel", "");
    document.add_triangle(node, &format_triangle_uvs(0, "map1"));
    let material = document.add_material(node, properties);
    (document, material)
}

pub fn find_node<'a>(model: &'a Model, name: &str) -> &'a Node {
    model.nodes.iter().find(|node| node.name == name).unwrap()
}

pub fn get_first_primitive(model: &Model) -> &Primitive {
    &model.meshes[0].primitives[0]
}

/// Each warning as it is printed, with its count.
pub fn list_warnings(model: &Model) -> Vec<String> {
    model.warnings.iter().map(ToString::to_string).collect()
}

#[track_caller]
pub fn assert_no_warnings(model: &Model) {
    assert_eq!(list_warnings(model), [""; 0]);
}

/// The settings of a file whose X, Y and Z, times `signs`, point right, up and to the viewer.
pub fn format_axes(signs: [i32; 3]) -> String {
    let axis_properties =
        ["Coord", "Up", "Front"].into_iter().zip(signs).enumerate().map(|(axis, (name, sign))| {
            format_property(&format!("{name}Axis"), "int", "", axis)
                + &format_property(&format!("{name}AxisSign"), "int", "", sign)
        });
    axis_properties.collect()
}
