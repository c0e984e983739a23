//! A limit on the decoded size of a glTF or FBX file. Sparse, shared and compressed arrays would
//! otherwise let a small file consume unbounded memory and time.

use crate::{Error, ErrorKind, Result};

/// The number of bytes that may still be decoded.
#[derive(Clone, Copy)]
pub(crate) struct DecodeBudget(u64);

impl DecodeBudget {
    const BASE_MIB: u64 = 512;
    const MAX_EXPANSION_RATIO: u64 = 128;

    pub fn for_file(file_bytes: &[u8]) -> Self {
        Self(Self::BASE_MIB << 20).add_file(file_bytes)
    }

    /// Returns the budget increased for one more input file.
    pub fn add_file(self, file_bytes: &[u8]) -> Self {
        Self(self.0 + Self::MAX_EXPANSION_RATIO * file_bytes.len() as u64)
    }

    /// The upper bound on the size of the next array.
    pub fn remaining_bytes(self) -> usize {
        self.0.min(isize::MAX as u64) as usize
    }

    /// Subtracts `element_count` elements of `element_size` bytes, or fails if they exceed the
    /// budget.
    pub fn consume(&mut self, element_count: usize, element_size: usize) -> Result<()> {
        let byte_count = element_count
            .checked_mul(element_size)
            .filter(|&byte_count| byte_count <= self.remaining_bytes());
        self.0 -= byte_count.ok_or_else(Self::create_limit_error)? as u64;
        Ok(())
    }

    pub fn create_limit_error() -> Error {
        let message = format!(
            "the file's arrays decode to more than the limit of {} MiB and {} times its size",
            Self::BASE_MIB,
            Self::MAX_EXPANSION_RATIO
        );
        Error::new(ErrorKind::TooLarge, message)
    }
}
