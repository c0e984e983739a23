//! Integration tests of the stage, downloads, picking and rendering.

mod avatars;
mod commands;
mod display;
mod downloads;
mod fixtures;
mod order;
mod picking;
mod redaction;
mod rendering;
mod responses;
mod server;
mod tunnel;
