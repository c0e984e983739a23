//! Reading glTF and FBX, and writing GLB and OBJ.

mod damage;
mod fbx;
mod fixtures;
mod glb_writing;
mod gltf_reading;
mod gltf_retention;
mod limits;
mod materials;
mod obj_writing;
mod saving;
mod shading;
