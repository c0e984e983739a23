//! Functions that block, write files or need the geometry on the calling thread.

use meshwright::avatar::Avatar;
use meshwright::pick::Ray;

use super::model::load_source;
use crate::convention::Point;
use crate::handles::Handle;
use crate::load::{LoadOptions, Source};
use crate::model::HostModel;
use crate::outfit::HostOutfit;
use crate::pointer::{BorrowedString, In, InString, Out};
use crate::stage::guard_stage_call;
use crate::status::{Result, Status, guard_call};

/// The intersection of a ray with a model.
#[repr(C)]
pub struct HitInfo {
    /// In world space: subtract the render origin to draw it.
    pub world_point: Point,
    /// In the file's coordinates, to which no convention applies.
    pub file_point: Point,
    /// Faces the ray's origin.
    pub normal: Point,
    pub distance: f64,
    /// The model's id, or null if the ray hits nothing.
    pub id: BorrowedString,
    /// The name of the object within the model.
    pub part: BorrowedString,
}

/// As `mw_load_start`, but blocks until the model is loaded, and does not copy bytes.
#[unsafe(no_mangle)]
pub extern "C" fn mw_load(
    source: In<Source>,
    settings: InString,
    convention: u32,
    model: Out<Handle>,
) -> Status {
    guard_call(|| {
        model.write_with(|| {
            let Source { name, bytes, size } = source.read("source")?;
            let options = LoadOptions::read(settings, convention)?;
            let bytes = (!bytes.is_null()).then(|| bytes.read_slice("source.bytes", size));
            let (name, bytes) = (name.read("source.name")?, bytes.transpose()?);
            let model = load_source(&options.create_loader()?, &name, bytes.as_deref())?;
            Ok(Handle::new(HostModel::with_tangents(model, options.convention)))
        })
    })
}

/// Writes a model as GLB or OBJ, by the extension of `path`. No convention applies to the file.
#[unsafe(no_mangle)]
pub extern "C" fn mw_model_save(model: Handle, path: InString) -> Status {
    guard_call(|| {
        Ok(model.get::<HostModel>()?.buffers.model().save(path.read("path")?).map(drop)?)
    })
}

/// Finds the nearest visible surface along a world-space ray; add the render origin to a camera's
/// position to get `origin`. The first pick of a model may wait for its BVH to be built.
#[unsafe(no_mangle)]
pub extern "C" fn mw_stage_pick(
    stage: Handle,
    origin: In<Point>,
    direction: In<Point>,
    info: Out<HitInfo>,
) -> Status {
    guard_stage_call(stage, |stage, convention| {
        let origin = convention.convert_point(origin.read("origin")?.into());
        let direction = convention.convert_point(direction.read("direction")?.into());
        let ray = Ray::new(origin, direction)?;
        let miss_info = HitInfo {
            world_point: Point::default(),
            file_point: Point::default(),
            normal: Point::default(),
            distance: 0.0,
            id: BorrowedString::NULL,
            part: BorrowedString::NULL,
        };
        info.write_with(|| {
            Ok(stage.pick(&ray).map_or(miss_info, |stage_hit| HitInfo {
                world_point: convention.convert_point(stage_hit.hit.world_point).into(),
                file_point: stage_hit.hit.point.into(),
                normal: convention.convert_point(stage_hit.hit.normal).into(),
                distance: stage_hit.hit.distance,
                id: BorrowedString::new(&stage_hit.id),
                part: BorrowedString::new(&stage_hit.part),
            }))
        })
    })
}

fn create_posed_avatar(outfit: &HostOutfit, clip_name: InString, seconds: f32) -> Result<Avatar> {
    let mut avatar = outfit.backend.clone();
    if let Some(clip_name) = clip_name.read_optional("clip")? {
        avatar.player_mut().play(&clip_name)?;
        avatar.player_mut().seek(seconds);
    }
    Ok(avatar)
}

/// Writes each bone's model-space matrix, as 16 floats, at a time in a clip; or in the rest pose if
/// `clip` is null. `capacity` counts bones. It is for engines that have no animation system.
#[unsafe(no_mangle)]
pub extern "C" fn mw_outfit_bones(
    outfit: Handle,
    clip: InString,
    seconds: f32,
    matrices: Out<f32>,
    capacity: u32,
) -> Status {
    guard_call(|| {
        let outfit = outfit.get::<HostOutfit>()?;
        let avatar = create_posed_avatar(&outfit, clip, seconds)?;
        let (bone_matrices, convention) = (avatar.player().matrices(), outfit.wardrobe.convention);
        let buffer_size = size_of::<[f32; 16]>().saturating_mul(capacity as usize);
        let mut writer = matrices.into_writer(buffer_size, 0, bone_matrices.len())?;
        writer.write(bone_matrices.iter().map(|&matrix| convention.convert_matrix(matrix)));
        Ok(())
    })
}

/// Creates a static model of an outfit in a pose that is specified as for `mw_outfit_bones`. It has a
/// node for each mesh, named after the mesh's slot.
#[unsafe(no_mangle)]
pub extern "C" fn mw_outfit_freeze(
    outfit: Handle,
    clip: InString,
    seconds: f32,
    model: Out<Handle>,
) -> Status {
    guard_call(|| {
        let outfit = outfit.get::<HostOutfit>()?;
        let static_model = create_posed_avatar(&outfit, clip, seconds)?.freeze();
        let convention = outfit.wardrobe.convention;
        model.write_with(|| Ok(Handle::new(HostModel::with_tangents(static_model, convention))))
    })
}
