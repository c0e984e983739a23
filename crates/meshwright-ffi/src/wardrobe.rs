//! Wardrobes, and their parts as bound to the skeleton.

use meshwright::host::convention::Convention;
use meshwright::host::outfit::WardrobeView;
use meshwright::host::rig::RigNode;

use crate::handles::{Handle, HandleType};
use crate::load::{LoadOptions, OwnedSource, Source};
use crate::platform::{self, WardrobeBackend};
use crate::pointer::{BorrowedString, In, InString, Out};
use crate::rig::{RigNodeInfo, read_rig};
use crate::status::{Result, Status, get_element, guard_call, parse_enum};

/// The role of a file in a wardrobe.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u32)]
pub enum FileRole {
    /// Meshes to assign to slots: a model, a directory or a zip archive. These files also provide
    /// the skeleton, unless one is given.
    Parts = 0,
    Skeleton = 1,
    Clips = 2,
    /// A `wardrobe.json`, as a path, a URL or bytes.
    Manifest = 3,
}

const FILE_ROLES: [FileRole; 4] =
    [FileRole::Parts, FileRole::Skeleton, FileRole::Clips, FileRole::Manifest];

/// An input of a wardrobe: a file, or an engine's own objects.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct FileInfo {
    /// With a rig, only the name is used. Different files must have different names.
    pub source: Source,
    /// Null, or `rig_count` nodes.
    pub rig: In<RigNodeInfo>,
    pub rig_count: u32,
    /// An `MwFileRole`.
    pub role: u32,
}

/// The element counts of a wardrobe.
#[repr(C)]
pub struct WardrobeInfo {
    pub slot_count: u32,
    pub bone_count: u32,
    /// The number of distinct morph target names.
    pub morph_count: u32,
}

/// A slot, which holds one part at a time.
#[repr(C)]
pub struct SlotInfo {
    pub name: BorrowedString,
    pub variant_count: u32,
}

/// The object behind a wardrobe handle.
pub struct HostWardrobe {
    pub view: WardrobeView,
    pub backend: WardrobeBackend,
    pub convention: Convention,
}

impl HandleType for HostWardrobe {
    const TYPE_NAME: &str = "wardrobe";
}

/// A [`FileInfo`] that outlives the call.
pub struct WardrobeInput {
    pub role: FileRole,
    pub source: OwnedSource,
    pub rig: Option<Vec<RigNode>>,
}

fn read_wardrobe_input(file: &FileInfo) -> Result<WardrobeInput> {
    Ok(WardrobeInput {
        role: parse_enum(&FILE_ROLES, file.role, "role")?,
        source: file.source.to_owned_source()?,
        rig: (!file.rig.is_null()).then(|| read_rig(file.rig, file.rig_count)).transpose()?,
    })
}

/// Starts a job whose result is a wardrobe. `settings` and `convention` are as for `mw_load_start`.
///
/// A manifest that is passed as bytes can name only files that are passed here too.
#[unsafe(no_mangle)]
pub extern "C" fn mw_wardrobe_open(
    files: In<FileInfo>,
    count: u32,
    settings: InString,
    convention: u32,
    job: Out<Handle>,
) -> Status {
    guard_call(|| {
        let options = LoadOptions::read(settings, convention)?;
        let files = files.read_slice("files", count as usize)?;
        let inputs = files.iter().map(read_wardrobe_input).collect::<Result<_>>()?;
        job.write_with(|| platform::start_open_wardrobe(inputs, options).map(Handle::new))
    })
}

/// Gets the element counts of a wardrobe.
#[unsafe(no_mangle)]
pub extern "C" fn mw_wardrobe_info(wardrobe: Handle, info: Out<WardrobeInfo>) -> Status {
    guard_call(|| {
        let view = &wardrobe.get::<HostWardrobe>()?.view;
        info.write_with(|| {
            Ok(WardrobeInfo {
                slot_count: view.slots.len() as u32,
                bone_count: view.bone_count as u32,
                morph_count: view.morphs.len() as u32,
            })
        })
    })
}

/// Describes a slot.
#[unsafe(no_mangle)]
pub extern "C" fn mw_wardrobe_slot(wardrobe: Handle, slot: u32, info: Out<SlotInfo>) -> Status {
    guard_call(|| {
        let view = &wardrobe.get::<HostWardrobe>()?.view;
        let slot = get_element(&view.slots, slot, "slot")?;
        let variant_count = slot.variants.len() as u32;
        info.write_with(|| Ok(SlotInfo { name: BorrowedString::new(&slot.name), variant_count }))
    })
}

/// Gets the name of a variant of a slot.
#[unsafe(no_mangle)]
pub extern "C" fn mw_wardrobe_variant(
    wardrobe: Handle,
    slot: u32,
    variant: u32,
    name: Out<BorrowedString>,
) -> Status {
    guard_call(|| {
        let view = &wardrobe.get::<HostWardrobe>()?.view;
        let slot = get_element(&view.slots, slot, "slot")?;
        let variant_name = get_element(&slot.variants, variant, "variant")?;
        name.write_with(|| Ok(BorrowedString::new(variant_name)))
    })
}

/// Creates a model of the skeleton's bones, with the materials of all parts and the files' warnings.
#[unsafe(no_mangle)]
pub extern "C" fn mw_wardrobe_skeleton(wardrobe: Handle, model: Out<Handle>) -> Status {
    guard_call(|| {
        let wardrobe = wardrobe.get::<HostWardrobe>()?;
        model.write_with(|| Ok(Handle::new(wardrobe.create_skeleton_model())))
    })
}

/// Starts a job that binds a part, and whose result is a model. If the part cannot be bound, the
/// error names the bone.
///
/// The model starts with the skeleton's nodes, materials and images, at the same indices. Create
/// the nodes after those: grafted bones, skinned meshes, and props under their bones. A prop whose
/// offset has shear gets an additional parent node.
#[unsafe(no_mangle)]
pub extern "C" fn mw_wardrobe_bind(
    wardrobe: Handle,
    slot: u32,
    variant: u32,
    job: Out<Handle>,
) -> Status {
    guard_call(|| {
        job.write_with(|| {
            let wardrobe = wardrobe.get::<HostWardrobe>()?;
            Ok(Handle::new(wardrobe.start_bind(slot as usize, variant as usize)))
        })
    })
}
