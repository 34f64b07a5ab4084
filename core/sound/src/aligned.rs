//! Buffers that start on a cache line, so that no vector straddles two.

use std::ops::{Deref, DerefMut, Range};

const CACHE_LINE: usize = 64;

/// A buffer that starts on a cache line.
pub struct Aligned<T> {
    storage: Vec<T>,
    used: Range<usize>,
}

impl<T: Copy + Default> Aligned<T> {
    /// Filled with the default value.
    pub fn zeros(length: usize) -> Self {
        let spare = CACHE_LINE / size_of::<T>();
        let storage = vec![T::default(); length + spare];
        let start = storage.as_ptr().align_offset(CACHE_LINE).min(spare);
        Self { storage, used: start..start + length }
    }

    /// Filled with `value` of each index.
    pub fn from_fn(length: usize, value: impl Fn(usize) -> T) -> Self {
        let mut buffer = Self::zeros(length);
        buffer.iter_mut().enumerate().for_each(|(index, slot)| *slot = value(index));
        buffer
    }
}

impl<T> Deref for Aligned<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.storage[self.used.clone()]
    }
}

impl<T> DerefMut for Aligned<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.storage[self.used.clone()]
    }
}
