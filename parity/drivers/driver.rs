//! Runs parity jobs through the Rust API: one JSON job per line of stdin, and one JSON record per
//! line of stdout. `../jobs.js` describes jobs, and `../records.js` describes records.

use std::collections::BTreeMap;
use std::sync::Arc;

use meshwright::avatar::{Attachment, Avatar, BoundMesh};
use meshwright::files::NoFiles;
use meshwright::host::outfit::parse_outfit;
use meshwright::host::pack::{FileRole, Pack, PackSource};
use meshwright::model::Node;
use meshwright::stage::{Driver, Settings};
use meshwright::{Warnings, http};
use serde::Deserialize;
use serde_json::{Value, json};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

#[derive(Deserialize)]
struct Job {
    operation: String,
    settings: Settings,
    outfit: Option<String>,
    inputs: Vec<JobInput>,
}

#[derive(Deserialize)]
struct JobInput {
    role: String,
    name: String,
    bytes: Option<Vec<u8>>,
}

fn main() -> Result<()> {
    for line in std::io::stdin().lines() {
        let job: Job = serde_json::from_str(&line?)?;
        let record = match job.operation.as_str() {
            "load" => run_load_job(&job),
            "stage" => run_stage_job(&job),
            _ => run_wardrobe_job(&job),
        };
        println!("{}", record.unwrap_or_else(|error| json!({ "error": error.to_string() })));
    }
    Ok(())
}

fn run_load_job(job: &Job) -> Result<Value> {
    let (loader, JobInput { name, bytes, .. }) = (job.settings.loader()?, &job.inputs[0]);
    let load_result = match bytes {
        Some(bytes) => loader.load_bytes(name, bytes, &NoFiles),
        None if http::is_url(name) => loader.load_url(name),
        None => loader.load(name),
    };
    let model = match load_result {
        Ok(model) => model,
        Err(error) => {
            let error_kind = format!("{:?}", error.kind).to_lowercase();
            return Ok(json!({ "error": error.to_string(), "errorKind": error_kind }));
        }
    };
    let primitives = model
        .primitives()
        .map(|(node_index, primitive)| json!({ "node": node_index, "positions": primitive.positions[..] }));
    Ok(json!({
        "nodes": describe_nodes(&model.nodes),
        "primitives": primitives.collect::<Value>(),
        "warnings": format_warnings(&model.warnings),
    }))
}

fn run_stage_job(job: &Job) -> Result<Value> {
    let mut driver = Driver::new();
    driver.stage.set_settings(job.settings.clone())?;
    for input in &job.inputs {
        driver.stage.request(&input.name, &input.name);
        driver.wait();
    }
    Ok(json!({ "origin": driver.stage.origin(), "modelCount": driver.stage.ids().count() }))
}

fn to_pack_input(JobInput { role, name, bytes }: &JobInput) -> (FileRole, PackSource) {
    let role = match role.as_str() {
        "skeleton" => FileRole::Skeleton,
        "clips" => FileRole::Clips,
        "manifest" => FileRole::Manifest,
        _ => FileRole::Parts,
    };
    let name = name.clone();
    let source = match bytes.clone() {
        Some(bytes) => {
            PackSource::Bytes { name, bytes: bytes.into(), resources: Arc::new(NoFiles) }
        }
        None if http::is_url(&name) => PackSource::Url(name),
        None => PackSource::Path(name.into()),
    };
    (role, source)
}

fn run_wardrobe_job(job: &Job) -> Result<Value> {
    let pack = Pack { inputs: job.inputs.iter().map(to_pack_input).collect(), ..Pack::default() };
    let wardrobe = pack.load(&job.settings.loader()?)?;
    let nodes = describe_nodes(wardrobe.skeleton().bones());
    let mut parts = BTreeMap::new();
    for (slot_index, slot) in wardrobe.slots().iter().enumerate() {
        for (variant_index, variant) in slot.variants().iter().enumerate() {
            let record = match wardrobe.bound(slot_index, variant_index) {
                Ok(bound_meshes) => {
                    let primitives: Value =
                        bound_meshes.iter().flat_map(describe_bound_mesh).collect();
                    json!({ "nodes": nodes, "primitives": primitives })
                }
                Err(error) => json!({ "error": error.to_string() }),
            };
            parts.insert(format!("{}={}", slot.name(), variant.name()), record);
        }
    }
    let avatar = match &job.outfit {
        Some(outfit_text) => Avatar::wearing(&wardrobe, &parse_outfit(&wardrobe, outfit_text)?)?,
        None => Avatar::new(&wardrobe)?,
    };
    Ok(json!({
        "nodes": nodes,
        "parts": parts,
        "clips": wardrobe.clips().iter().map(|clip| clip.name.as_str()).collect::<Value>(),
        "outfit": avatar.outfit(),
        "warnings": format_warnings(wardrobe.warnings()),
    }))
}

fn describe_bound_mesh(bound_mesh: &BoundMesh) -> impl Iterator<Item = Value> {
    let (node_index, matrix) = match &bound_mesh.binding.attachment {
        Attachment::Skin(skin_plan) => {
            (Some(skin_plan.joints[0]), skin_plan.inverse_binds[0].map(f64::from))
        }
        Attachment::Socket(socket) => (socket.bone, socket.offset),
    };
    bound_mesh.mesh.primitives.iter().map(move |primitive| {
        json!({ "node": node_index, "matrix": matrix, "positions": primitive.positions[..] })
    })
}

fn describe_nodes(nodes: &[Node]) -> Value {
    let describe_node = |node: &Node| {
        json!({
            "name": node.name,
            "parent": node.parent,
            "translation": node.transform.translation,
            "rotation": node.transform.rotation,
            "scale": node.transform.scale,
        })
    };
    nodes.iter().map(describe_node).collect()
}

fn format_warnings(warnings: &Warnings) -> Vec<String> {
    warnings.iter().map(ToString::to_string).collect()
}
