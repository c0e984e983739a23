//! A character with two variants of each slot, and its skeleton and clips.
//!
//! Its feet are at Y = 0 and it faces +Z, so its left is +X. Right limbs mirror the left limbs.

mod clips;
mod clothes;
mod hair;
mod head;
mod limb;
mod rig;

use meshwright::Model;
use meshwright::model::Node;

use crate::part::MaterialSpec;

const SKIN: MaterialSpec = MaterialSpec::new("skin", 0xf0b48e);
const WHITE: MaterialSpec = MaterialSpec::new("white", 0xf4f1ea);
const CHARCOAL: MaterialSpec = MaterialSpec::new("charcoal", 0x2b2d36);

/// Returns the body, every variant of every slot, and a rigid hat parented to the head bone.
pub fn create_wardrobe() -> Model {
    let mut model = rig::create_model();
    let parts = [
        ("body", clothes::create_body()),
        ("coat-001", clothes::create_work_jacket()),
        ("coat-003", clothes::create_hoodie()),
        ("head-001", head::create_with_morphs(head::create_head_with_moustache)),
        ("head-003", head::create_with_morphs(head::create_head_with_glasses)),
        ("hair-001", hair::create_short_hair()),
        ("hair-003", hair::create_pigtails()),
        ("pant-001", clothes::create_work_trousers()),
        ("pant-003", clothes::create_shorts()),
        ("foot-001", clothes::create_boots()),
        ("foot-003", clothes::create_trainers()),
        ("hand-001", clothes::create_gloves()),
        ("hand-003", clothes::create_bare_hands()),
    ];
    for (name, part) in parts {
        part.add_to_model(&mut model, Node { name: name.into(), skin: Some(0), ..Node::default() });
    }
    let hat = Node { name: "HardHat".into(), parent: Some(rig::HEAD), ..Node::default() };
    hair::create_hard_hat().add_to_model(&mut model, hat);
    model
}

/// Returns the bones in their bind pose, and the clips.
pub fn create_skeleton() -> Model {
    Model { clips: clips::create_clips(), ..rig::create_model() }
}
