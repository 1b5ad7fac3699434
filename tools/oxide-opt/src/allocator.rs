//! An op is several small allocations, which mimalloc makes fastest. The arenas and the output are
//! a few large ones that keep growing, which the system's allocator does without copying them.

use mimalloc::MiMalloc;
use std::alloc::{GlobalAlloc, Layout, System};

const LARGE: usize = 128 << 10;

struct BySize;

#[global_allocator]
static ALLOCATOR: BySize = BySize;

// SAFETY: a block's size picks its allocator, callers pass the size that the block has, and
// `realloc` moves a block whose new size picks the other one.
unsafe impl GlobalAlloc for BySize {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are those that both allocators ask for.
        unsafe { if layout.size() < LARGE { MiMalloc.alloc(layout) } else { System.alloc(layout) } }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: this size picked the same allocator when the block was made.
        unsafe {
            if layout.size() < LARGE {
                MiMalloc.dealloc(block, layout)
            } else {
                System.dealloc(block, layout)
            }
        }
    }

    unsafe fn realloc(&self, block: *mut u8, old: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller promises that `size` is valid with the old alignment, and the copy
        // stays within two distinct blocks.
        unsafe {
            if old.size().min(size) >= LARGE {
                return System.realloc(block, old, size);
            }
            let moved = self.alloc(Layout::from_size_align_unchecked(size, old.align()));
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(block, old.size().min(size));
                self.dealloc(block, old);
            }
            moved
        }
    }
}
