//! Outfits: changing, reading and baking them.

use std::str::FromStr;
use std::sync::Arc;

use meshwright::host::outfit::{OutfitChange, OutfitView};

use crate::handles::{Handle, HandleType};
use crate::material::Rgba;
use crate::model::{MorphInfo, to_signed_index};
use crate::platform::{Job, OutfitBackend};
use crate::pointer::{BorrowedString, InString, Out};
use crate::status::{Result, Status, get_element, guard_call, invalid_argument, parse_enum};
use crate::wardrobe::HostWardrobe;

/// A change to an outfit, and the meaning of its `name` and `value`. Names are case-insensitive.
#[derive(Clone, Copy)]
#[repr(u32)]
pub enum Change {
    /// No name. Saved JSON, choices like `coat=003,hat=none`, an outfit of the manifest, or null.
    /// Slots that it omits get their defaults.
    Outfit = 0,
    /// A slot, and a variant; null or `none` empties the slot.
    Wear = 1,
    /// A slot, which advances to the next variant that can be bound.
    Next = 2,
    /// No name, and an unsigned integer as the seed of a random outfit.
    Shuffle = 3,
    /// A morph target, and its weight or null.
    Morph = 4,
    /// A slot, and a CSS colour or null.
    Tint = 5,
}

const CHANGE_KINDS: [Change; 6] =
    [Change::Outfit, Change::Wear, Change::Next, Change::Shuffle, Change::Morph, Change::Tint];

/// The state of one slot of an outfit.
#[repr(C)]
pub struct WornInfo {
    /// With `has_tint`, it replaces the base colour of the slot's materials; opacities multiply.
    pub tint: Rgba,
    /// -1 if the slot is empty.
    pub variant: i32,
    /// False if the slot is empty, or another part hides it.
    pub is_visible: bool,
    pub has_tint: bool,
}

/// The object behind an outfit handle.
pub struct HostOutfit {
    pub view: OutfitView,
    pub backend: OutfitBackend,
    pub wardrobe: Arc<HostWardrobe>,
}

impl HandleType for HostOutfit {
    const TYPE_NAME: &str = "outfit";
}

fn parse_number<T: FromStr>(text: &str, expected_description: &str) -> Result<T> {
    let create_error =
        |_| invalid_argument(format!("invalid `value` {text:?}: expected {expected_description}"));
    text.trim().parse().map_err(create_error)
}

fn parse_change(change_kind: Change, name: String, value: Option<String>) -> Result<OutfitChange> {
    Ok(match change_kind {
        Change::Outfit => OutfitChange::Outfit(value.unwrap_or_default()),
        Change::Wear => OutfitChange::Wear(name, value),
        Change::Next => OutfitChange::Next(name),
        Change::Shuffle => {
            let seed = parse_number(&value.unwrap_or_default(), "an unsigned integer seed")?;
            OutfitChange::Shuffle(seed)
        }
        Change::Morph => {
            let weight = value.map(|text| parse_number(&text, "a morph weight"));
            OutfitChange::Morph(name, weight.transpose()?)
        }
        Change::Tint => OutfitChange::Tint(name, value),
    })
}

/// Starts a job that applies an `MwChange` to `outfit`, or to an empty outfit if that is 0, and whose
/// result is a new outfit. `outfit` is unchanged, whether the job succeeds or fails.
#[unsafe(no_mangle)]
pub extern "C" fn mw_dress(
    wardrobe: Handle,
    outfit: Handle,
    change: u32,
    name: InString,
    value: InString,
    job: Out<Handle>,
) -> Status {
    guard_call(|| {
        let wardrobe = wardrobe.get::<HostWardrobe>()?;
        let outfit = outfit.get_optional::<HostOutfit>()?;
        if outfit.as_ref().is_some_and(|outfit| !Arc::ptr_eq(&outfit.wardrobe, &wardrobe)) {
            return Err(invalid_argument("`outfit` is from another wardrobe"));
        }
        let change_kind = parse_enum(&CHANGE_KINDS, change, "change")?;
        let name = name.read_optional("name")?.unwrap_or_default();
        let change = parse_change(change_kind, name, value.read_optional("value")?);
        job.write_with(|| {
            Ok(Handle::new(match change {
                Ok(change) => wardrobe.start_dress(outfit.as_deref(), change),
                Err(error) => Job::from_error(error),
            }))
        })
    })
}

/// Gets the state of one slot of an outfit.
#[unsafe(no_mangle)]
pub extern "C" fn mw_outfit_slot(outfit: Handle, slot: u32, info: Out<WornInfo>) -> Status {
    guard_call(|| {
        let slot_state = *get_element(&outfit.get::<HostOutfit>()?.view.slots, slot, "slot")?;
        info.write_with(|| {
            Ok(WornInfo {
                tint: slot_state.tint.unwrap_or_default().into(),
                variant: to_signed_index(slot_state.variant),
                is_visible: slot_state.is_visible,
                has_tint: slot_state.tint.is_some(),
            })
        })
    })
}

/// Gets the name of one of the wardrobe's morph targets, and the weight that the outfit sets, or NaN.
#[unsafe(no_mangle)]
pub extern "C" fn mw_outfit_morph(outfit: Handle, morph: u32, info: Out<MorphInfo>) -> Status {
    guard_call(|| {
        let HostOutfit { view, wardrobe, .. } = &*outfit.get()?;
        let name = get_element(&wardrobe.view.morphs, morph, "morph")?;
        let weight = view.morph_weights[morph as usize].unwrap_or(f32::NAN);
        info.write_with(|| Ok(MorphInfo { name: BorrowedString::new(name), weight }))
    })
}

/// Gets an outfit as JSON, which every later release can read.
#[unsafe(no_mangle)]
pub extern "C" fn mw_outfit_json(outfit: Handle, json: Out<BorrowedString>) -> Status {
    guard_call(|| {
        json.write_with(|| Ok(BorrowedString::new(&outfit.get::<HostOutfit>()?.to_json())))
    })
}

/// Starts a job whose result is the outfit as a model with as few draw calls as its materials allow.
/// Its first nodes are the skeleton's bones. With `cull`, triangles that other parts hide are removed.
#[unsafe(no_mangle)]
pub extern "C" fn mw_outfit_bake(outfit: Handle, cull: bool, job: Out<Handle>) -> Status {
    guard_call(|| {
        let outfit = outfit.get::<HostOutfit>()?;
        job.write_with(|| outfit.start_bake(cull).map(Handle::new))
    })
}
