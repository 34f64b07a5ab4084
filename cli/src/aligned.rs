//! Serves strongly aligned allocations from glibc's plain `malloc`.
//!
//! tract makes thousands of aligned tensors a second. glibc's `memalign` splits a small piece off
//! each, which keeps the block from being used again, so a job grew by 10 MB for every tune.

use std::alloc::{GlobalAlloc, Layout, System};

/// What `malloc` aligns to. The gap before an aligned block is at least this, and holds its length.
const PLAIN: usize = 2 * size_of::<usize>();

/// The system's allocator, without `memalign`.
pub struct Padding;

/// A plain layout with room to align `layout` inside it.
fn padded(layout: Layout) -> Option<Layout> {
    Layout::from_size_align(layout.size().checked_add(layout.align())?, PLAIN).ok()
}

#[allow(unsafe_code, reason = "an allocator cannot be written without it")]
// SAFETY: each block lies within one of the system's, which goes back with the layout that it had.
unsafe impl GlobalAlloc for Padding {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's layout is not empty, and so neither is a padded one.
        unsafe { allocate(layout, |plain| System.alloc(plain)) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as in `alloc`.
        unsafe { allocate(layout, |plain| System.alloc_zeroed(plain)) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: `allocate` made the block from this layout, and wrote the gap's length before it.
        unsafe {
            if layout.align() <= PLAIN {
                System.dealloc(block, layout);
            } else if let Some(padded) = padded(layout) {
                System.dealloc(block.sub(block.cast::<usize>().sub(1).read()), padded);
            }
        }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller vouches for the block, and for the new size at its alignment.
        unsafe {
            if layout.align() <= PLAIN {
                return System.realloc(block, layout, size);
            }
            let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(block, size.min(layout.size()));
                self.dealloc(block, layout);
            }
            moved
        }
    }
}

/// # Safety
///
/// `plain` must return null, or a block of the layout that it is given.
#[allow(unsafe_code, reason = "an allocator cannot be written without it")]
unsafe fn allocate(layout: Layout, plain: impl FnOnce(Layout) -> *mut u8) -> *mut u8 {
    if layout.align() <= PLAIN {
        return plain(layout);
    }
    let start = padded(layout).map_or(std::ptr::null_mut(), plain);
    if start.is_null() {
        return start;
    }
    let gap = layout.align() - start.addr() % layout.align();
    // SAFETY: the gap is a multiple of `PLAIN`, and no longer than the padding.
    unsafe {
        let block = start.add(gap);
        block.cast::<usize>().sub(1).write(gap);
        block
    }
}

#[cfg(test)]
mod tests {
    #[derive(Clone, Copy, Debug, PartialEq)]
    #[repr(align(128))]
    struct Aligned(usize);

    #[test]
    fn an_aligned_vector_keeps_its_alignment_and_its_values_as_it_grows_and_shrinks() {
        let mut values = Vec::new();
        for value in 0..5000 {
            values.push(Aligned(value));
            assert_eq!(values.as_ptr().addr() % 128, 0);
        }
        values.truncate(9);
        values.shrink_to_fit();
        assert!(values.into_iter().eq((0..9).map(Aligned)));
    }
}
