//! Sources, load settings, and loading one model as a job.

use meshwright::host::convention::Convention;
use meshwright::stage::Settings;

use crate::convention::parse_convention;
use crate::handles::Handle;
use crate::platform;
use crate::platform::memory::OwnedBytes;
use crate::pointer::{In, InString, Out};
use crate::status::{Result, Status, guard_call, invalid_argument};

/// The location or the content of a file.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Source {
    /// A path, or an http, https or file URL. With `bytes`, only a name for messages.
    pub name: InString,
    /// The whole file, or null. It has no external resources, unless it is a zip archive.
    pub bytes: In<u8>,
    /// The length of `bytes`.
    pub size: usize,
}

/// A [`Source`] that outlives the call.
pub struct OwnedSource {
    pub name: String,
    pub bytes: Option<OwnedBytes>,
}

impl Source {
    pub fn to_owned_source(self) -> Result<OwnedSource> {
        let name = self.name.read("source.name")?;
        Ok(OwnedSource { name, bytes: self.bytes.copy_optional("source.bytes", self.size)? })
    }
}

/// The validated `settings` and `convention` arguments.
pub struct LoadOptions {
    pub settings: Settings,
    pub convention: Convention,
}

impl LoadOptions {
    pub fn read(settings_json: InString, convention_flags: u32) -> Result<Self> {
        let convention = parse_convention(convention_flags)?;
        let settings = read_settings(settings_json)?.unwrap_or_default();
        _ = settings.loader()?;
        Ok(Self { settings, convention })
    }
}

pub fn read_settings(json: InString) -> Result<Option<Settings>> {
    let settings = json.read_optional("settings")?.map(|json| serde_json::from_str(&json));
    settings.transpose().map_err(|error| invalid_argument(format!("invalid `settings`: {error}")))
}

/// Starts a job that loads OBJ, glTF or FBX, and whose result is the model. Bytes are copied.
/// `convention` combines `MwConvention`s.
///
/// `settings` is null, or JSON with any of these fields:
/// `{"scale":1,"offset":[0,0,0],"up":"y","recenter":false,"color":"#f80","encoding":"gbk"}`.
/// The offset is in the file's axes, and is added after scaling.
#[unsafe(no_mangle)]
pub extern "C" fn mw_load_start(
    source: In<Source>,
    settings: InString,
    convention: u32,
    job: Out<Handle>,
) -> Status {
    guard_call(|| {
        job.write_with(|| {
            let source = source.read("source")?.to_owned_source()?;
            platform::start_load(source, LoadOptions::read(settings, convention)?).map(Handle::new)
        })
    })
}
