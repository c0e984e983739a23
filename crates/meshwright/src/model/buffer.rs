//! Shared, read-only arrays.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, Range};
#[cfg(feature = "images")]
use std::sync::Arc;

use bytemuck::Pod;
use bytes::Bytes;

#[cfg(feature = "images")]
use super::packed_image::PackedImage;

/// A reference-counted, read-only array that derefs to a slice, and is cloned and sliced without
/// copying.
///
/// This lets many small meshes share one allocation, and many avatars share one wardrobe.
#[derive(Clone)]
pub struct Buffer<T> {
    /// Always aligned for `T`, and a whole number of them.
    bytes: Bytes,
    /// Replaces `bytes` in the buffer of an image that is encoded on first access.
    #[cfg(feature = "images")]
    packed_image: Option<Arc<PackedImage>>,
    element: PhantomData<T>,
}

impl<T> Buffer<T> {
    fn from_bytes(bytes: Bytes) -> Self {
        Self {
            bytes,
            #[cfg(feature = "images")]
            packed_image: None,
            element: PhantomData,
        }
    }

    #[inline]
    fn get_bytes(&self) -> &Bytes {
        // The size test is constant, so vertex and index buffers have no branch here.
        #[cfg(feature = "images")]
        if size_of::<T>() == 1
            && let Some(image) = &self.packed_image
        {
            return image.get_png();
        }
        &self.bytes
    }
}

#[cfg(feature = "images")]
impl Buffer<u8> {
    /// The PNG file of `image`, which is encoded when the buffer is first read.
    pub(super) fn from_packed_image(image: PackedImage) -> Self {
        Self { packed_image: Some(Arc::new(image)), ..Self::default() }
    }

    pub(super) fn as_packed_image(&self) -> Option<&PackedImage> {
        self.packed_image.as_deref()
    }
}

impl<T> PartialEq for Buffer<T> {
    fn eq(&self, other: &Self) -> bool {
        #[cfg(feature = "images")]
        if let (Some(image), Some(other_image)) = (&self.packed_image, &other.packed_image)
            && Arc::ptr_eq(image, other_image)
        {
            return true;
        }
        self.get_bytes() == other.get_bytes()
    }
}

impl<T: Pod + Send> Buffer<T> {
    /// A view of part of the array.
    ///
    /// # Panics
    /// If `range` is out of bounds.
    #[must_use]
    pub fn slice(&self, range: Range<usize>) -> Self {
        Self::from_bytes(
            self.get_bytes().slice(range.start * size_of::<T>()..range.end * size_of::<T>()),
        )
    }

    /// The array's bytes, in native byte order.
    pub fn as_bytes(&self) -> &[u8] {
        self.get_bytes()
    }

    /// The same bytes as elements of another type, copied only if they are not aligned for it.
    /// Bytes past the last whole element are dropped.
    pub fn cast<U: Pod + Send>(&self) -> Buffer<U> {
        let bytes = self.get_bytes();
        let bytes = bytes.slice(..bytes.len() / size_of::<U>() * size_of::<U>());
        match bytemuck::try_cast_slice::<u8, U>(&bytes) {
            Ok(_) => Buffer::from_bytes(bytes),
            Err(_) => bytemuck::pod_collect_to_vec(&bytes).into(),
        }
    }
}

impl<T: Pod> Deref for Buffer<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        // An empty `Bytes` does not keep its alignment.
        let bytes = self.get_bytes();
        if bytes.is_empty() { &[] } else { bytemuck::cast_slice(bytes) }
    }
}

impl<T: Pod> AsRef<[T]> for Buffer<T> {
    fn as_ref(&self) -> &[T] {
        self
    }
}

impl<T> Default for Buffer<T> {
    fn default() -> Self {
        Self::from_bytes(Bytes::new())
    }
}

impl<T: Pod + Send> From<Vec<T>> for Buffer<T> {
    fn from(elements: Vec<T>) -> Self {
        struct VecOwner<T>(Vec<T>);

        impl<T: Pod> AsRef<[u8]> for VecOwner<T> {
            fn as_ref(&self) -> &[u8] {
                bytemuck::cast_slice(&self.0)
            }
        }

        Self::from_bytes(Bytes::from_owner(VecOwner(elements)))
    }
}

impl<T: Pod + Send> FromIterator<T> for Buffer<T> {
    fn from_iter<I: IntoIterator<Item = T>>(elements: I) -> Self {
        Vec::from_iter(elements).into()
    }
}

impl<T: Pod + fmt::Debug> fmt::Debug for Buffer<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        const MAX_PRINTED_ELEMENTS: usize = 24;
        let mut list = formatter.debug_list();
        list.entries(self.iter().take(MAX_PRINTED_ELEMENTS));
        if self.len() > MAX_PRINTED_ELEMENTS { list.finish_non_exhaustive() } else { list.finish() }
    }
}
