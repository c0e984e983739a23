//! Skeletons, binding, and CPU playback: sampling, posing and skinning.
//!
//! [`curve`] evaluates one channel. [`sampler`] and [`simd`] evaluate sixteen bones at a time for
//! [`player`], which tracks playback time. [`posed_mesh`] and [`skinning`] deform the vertices.
//! [`bind`] maps meshes and clips from one [`Skeleton`] to another.
//!
//! The public types are exported from `avatar`.

pub(crate) mod bind;
pub(crate) mod curve;
mod model_player;
mod player;
mod posed_mesh;
mod sampler;
mod simd;
pub(crate) mod skeleton;
mod skinning;

pub use model_player::ModelPlayer;
pub(crate) use player::AnimationSet;
pub use player::Player;
pub use posed_mesh::PosedMesh;
pub(crate) use posed_mesh::{Deformer, MorphCurves, build_static_model};
pub use skeleton::Skeleton;
pub use skinning::Vertices;
