// RUN: %S/Inputs/launch llvm %s
#![no_std]

use oxide_device::{DisjointSlice, DynamicSharedArray, SharedArray, kernel, thread};

// PTX-DAG: .shared .align 4 .b8 {{.*}}ROW{{.*}}[16];
// PTX-DAG: .shared .align 128 .b8 {{.*}}TILES{{.*}}[256];
// PTX-DAG: .extern .shared .align 128 .b8 {{.*}}[];
static mut ROW: SharedArray<u32, 4> = SharedArray::UNINIT;

// Each block has its own copy.
// LAUNCH: reverse --grid 2 --block 4 --arg u32:3 --arg u32[8]
// CHECK: 3 2 1 0 7 6 5 4
// LAUNCH: reverse --grid 1 --block 4 --arg u32:4 --arg u32[4]
// CHECK-NEXT: {{.*}}shared.rs:[[@LINE+8]]:{{.*}}index out of bounds: the len is 4 but the index is 4
// CHECK: exit 101
#[kernel]
fn reverse(last: u32, mut out: DisjointSlice<u32>) {
    let t = thread::threadIdx_x() as usize;
    let (slot, index) = out.get_mut_indexed().unwrap();
    unsafe { ROW[t] = index.get() as u32 };
    thread::sync_threads();
    *slot = unsafe { ROW[last as usize - t] };
}

// A static is shared if it holds a shared array anywhere.
// LAUNCH: nested --grid 2 --block 2 --arg u32[4]
// CHECK-NEXT: 1111 1010 1313 1212
#[kernel]
#[allow(static_mut_refs)]
fn nested(mut out: DisjointSlice<u32>) {
    type Tile = SharedArray<u8, 2, 128>;
    static mut TILES: [Tile; 2] = [Tile::UNINIT; 2];
    let t = thread::threadIdx_x() as usize;
    let (slot, index) = out.get_mut_indexed().unwrap();
    unsafe {
        TILES[0].as_mut_ptr().add(t).write(10 + index.get() as u8);
        Tile::as_raw_mut_ptr(&raw mut TILES[1]).add(t).write(10 + index.get() as u8);
        thread::sync_threads();
        assert!(TILES[1].as_ptr() as usize % Tile::alignment() == 0 && !Tile::is_empty());
        *slot = 100 * TILES[0][Tile::len() - 1 - t] as u32 + TILES[1][1 - t] as u32;
    }
}

// LAUNCH: dynamic --grid 2 --block 2 --shared-bytes 16 --arg f32[4]
// CHECK-NEXT: 11.5 10.5 13.5 12.5
#[kernel]
unsafe fn dynamic(mut out: DisjointSlice<f32>) {
    let t = thread::threadIdx_x() as usize;
    let (slot, index) = out.get_mut_indexed().unwrap();
    let floats = DynamicSharedArray::<f32>::get();
    let integers = DynamicSharedArray::<u32>::offset(8);
    type Aligned = DynamicSharedArray<u8, 128>;
    assert!(Aligned::get_raw() == floats.cast() && floats as usize % Aligned::alignment() == 0);
    unsafe {
        *floats.add(t) = index.get() as f32 + 0.5;
        *integers.add(t) = 10;
        thread::sync_threads();
        *slot = *floats.add(1 - t) + *integers.add(1 - t) as f32;
    }
}

// What another thread wrote before a barrier is loaded again after it, though the slice is unique.
// LAUNCH: reload --grid 1 --block 2 --arg u32[3]=5,0,0
// CHECK-NEXT: 6 56 56
// PTX-LABEL: .entry reload(
// PTX: ld.global
// PTX: bar.sync
// PTX: bar.sync
// PTX: ld.global
#[kernel]
unsafe fn reload(mut data: DisjointSlice<u32>) {
    #[inline(never)]
    fn wait() {
        thread::sync_threads();
    }
    let t = thread::threadIdx_x() as usize;
    unsafe {
        let before = *data.get_unchecked_mut(0);
        thread::sync_threads();
        if t == 1 {
            *data.get_unchecked_mut(0) = before + 1;
        }
        thread::sync_threads();
        wait();
        *data.get_unchecked_mut(1 + t) = 10 * before + *data.get_unchecked_mut(0);
    }
}
