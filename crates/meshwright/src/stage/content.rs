//! The content that a stage stores for each model.

use std::borrow::Cow;
use std::sync::Arc;

use super::Entry;
use crate::Model;
use crate::avatar::{Avatar, ModelPlayer, Player};
use crate::model::{Bounds, Transform};

/// The interface that a [`Stage`](super::Stage) requires of its content.
pub trait Staged {
    /// The world-space bounds, after placement.
    fn bounds(&self) -> Bounds;
}

/// For a host that stores its vertices elsewhere.
impl Staged for Bounds {
    fn bounds(&self) -> Bounds {
        *self
    }
}

/// A model or an avatar. Create it with `into()`, and modify it through
/// [`Stage::edit`](super::Stage::edit).
pub struct Content {
    storage: ContentStorage,
    #[cfg(feature = "pick")]
    pub(super) pick_cache: super::picking::LazyPickCache,
}

#[derive(Clone)]
pub(super) enum ContentStorage {
    Static(Arc<Model>),
    Animated(Box<ModelPlayer>),
    Avatar(Box<Avatar>),
}

impl ContentStorage {
    pub fn to_static_model(&self) -> Cow<'_, Model> {
        match self {
            Self::Static(model) => Cow::Borrowed(model),
            Self::Animated(player) => Cow::Owned(player.freeze()),
            Self::Avatar(avatar) => Cow::Owned(avatar.freeze()),
        }
    }
}

impl Content {
    /// The model as it was loaded, or `None` for an avatar.
    pub fn model(&self) -> Option<&Model> {
        match &self.storage {
            ContentStorage::Static(model) => Some(model),
            ContentStorage::Animated(player) => Some(player.model()),
            ContentStorage::Avatar(_) => None,
        }
    }

    /// The avatar, or `None` for a model.
    pub fn avatar(&self) -> Option<&Avatar> {
        if let ContentStorage::Avatar(avatar) = &self.storage { Some(avatar) } else { None }
    }

    /// The avatar, for dressing or posing, or `None` for a model.
    pub fn avatar_mut(&mut self) -> Option<&mut Avatar> {
        if let ContentStorage::Avatar(avatar) = self.storage_mut() { Some(avatar) } else { None }
    }

    /// The animation player, or `None` for a model with no clips.
    pub fn player_mut(&mut self) -> Option<&mut Player> {
        match self.storage_mut() {
            ContentStorage::Static(_) => None,
            ContentStorage::Animated(player) => Some(player.player_mut()),
            ContentStorage::Avatar(avatar) => Some(avatar.player_mut()),
        }
    }

    /// The content as a static model in its current pose. A model with no clips is not copied.
    pub fn still(&self) -> Cow<'_, Model> {
        self.storage.to_static_model()
    }

    #[cfg(feature = "pick")]
    pub(super) fn storage(&self) -> &ContentStorage {
        &self.storage
    }

    /// Also invalidates the pick cache, unless the content is static.
    fn storage_mut(&mut self) -> &mut ContentStorage {
        #[cfg(feature = "pick")]
        if !matches!(self.storage, ContentStorage::Static(_)) {
            self.pick_cache = Default::default();
        }
        &mut self.storage
    }

    fn new(storage: ContentStorage) -> Self {
        Self {
            storage,
            #[cfg(feature = "pick")]
            pick_cache: Default::default(),
        }
    }
}

impl From<Model> for Content {
    fn from(model: Model) -> Self {
        Arc::new(model).into()
    }
}

impl From<Arc<Model>> for Content {
    fn from(model: Arc<Model>) -> Self {
        Self::new(match model.clips.is_empty() {
            true => ContentStorage::Static(model),
            false => ContentStorage::Animated(Box::new(ModelPlayer::new(model))),
        })
    }
}

impl From<Avatar> for Content {
    fn from(avatar: Avatar) -> Self {
        Self::new(ContentStorage::Avatar(Box::new(avatar)))
    }
}

impl Staged for Content {
    fn bounds(&self) -> Bounds {
        match &self.storage {
            // Using `file_bounds` avoids a pass over the vertices.
            ContentStorage::Static(model) if !model.file_bounds.is_empty() => {
                model.placement.bounds_to_world(model.file_bounds)
            }
            storage => storage.to_static_model().bounds(),
        }
    }
}

impl Entry<Content> {
    /// Returns the model with its pose, colour and shift applied, for rendering or saving.
    pub fn to_model(&self) -> Model {
        let mut model = self.content.still().into_owned();
        if let Some(color) = self.look.color {
            model.recolor(color);
        }
        for root_node in model.nodes.iter_mut().filter(|node| node.parent.is_none()) {
            let Transform { translation, .. } = &mut root_node.transform;
            *translation = std::array::from_fn(|axis| translation[axis] + self.look.shift[axis]);
        }
        model
    }
}
