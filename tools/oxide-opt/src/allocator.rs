//! An op is several small allocations, which mimalloc makes fastest. The arenas and the output are
//! a few large ones that keep growing, which the system's allocator does without copying them.

use libmimalloc_sys::{mi_free, mi_malloc};
use std::alloc::{GlobalAlloc, Layout, System};

pub struct Allocator;

/// mimalloc aligns every block to 8 bytes.
fn is_small(layout: Layout) -> bool {
    layout.size() < 128 << 10 && layout.align() <= 8
}

/// Asks Linux to back a very large block with huge pages, which spares it most page faults.
fn in_huge_pages(block: *mut u8, size: usize) -> *mut u8 {
    #[cfg(target_os = "linux")]
    if size >= 8 << 20 && !block.is_null() {
        let lead = block.addr() % 4096;
        // SAFETY: this advice changes no memory's contents, and a refusal is harmless.
        unsafe { libc::madvise(block.wrapping_sub(lead).cast(), lead + size, libc::MADV_HUGEPAGE) };
    }
    block
}

// SAFETY: a block's layout picks its allocator, callers pass the layout that the block has, and
// `realloc` moves a block unless the system's allocator has it before and after.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller promises a size above 0, and `is_small` checks the alignment.
        unsafe {
            if is_small(layout) {
                mi_malloc(layout.size()).cast()
            } else {
                in_huge_pages(System.alloc(layout), layout.size())
            }
        }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: this layout picked the same allocator when the block was made.
        unsafe {
            if is_small(layout) { mi_free(block.cast()) } else { System.dealloc(block, layout) }
        }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, old: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller promises that `size` is valid with the old alignment, and the copy
        // stays within two distinct blocks.
        unsafe {
            let new = Layout::from_size_align_unchecked(size, old.align());
            if !is_small(old) && !is_small(new) {
                return in_huge_pages(System.realloc(block, old, size), size);
            }
            let moved = self.alloc(new);
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(block, old.size().min(size));
                self.dealloc(block, old);
            }
            moved
        }
    }
}
