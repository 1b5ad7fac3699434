// Counts that follow on paper, where lanes part and meet again.
// RUN: oxide-ptxgen %s --lineinfo -o k.ptx
// RUN: count() { oxide-run k.ptx --quiet --profile=counts --kernel "$@" && sed 's/"lines":.*\]//' counts; }
// RUN: { count alternate --block 32 --arg 'u32[256]' --arg 'u32[32]' --arg u32:8; \
// RUN:   count ragged --block 32 --arg 'u32[1024]=all:1' --arg 'u32[32]'; \
// RUN:   count long --block 32 --arg 'u32[32]' --arg u32:50000; \
// RUN:   count calls --block 40 --arg 'u32[128]'; \
// RUN:   count wide --block 64 --arg u64:2 --arg 'u64[64]'; \
// RUN:   count atomics --grid 2 --block 32 --arg 'f32[1]' --arg 'u8[32]'; } | oxide-filecheck %s
// RUN: oxide-run k.ptx -q --profile --kernel ragged --block 32 --arg 'u32[1024]' --arg 'u32[32]' 2>&1 \
// RUN:   | oxide-filecheck %s --check-prefix=TEXT
// RUN: exits 2 oxide-run %s --profile --device=cpu --kernel long
use core::sync::atomic::{AtomicU8, Ordering::Relaxed};
use oxide_device::atomic::DeviceAtomicF32;
use oxide_device::{SharedArray, kernel, thread};

fn lane() -> usize {
    thread::threadIdx_x() as usize
}

// In each of 8 trips one half of the warp loads two sectors. Lanes of two trips do not load together.
// CHECK: "global_load_sectors":16,{{.*}}"global_store_sectors":4,{{.*}}"kernel":"alternate"
#[kernel]
pub unsafe fn alternate(data: *const u32, out: *mut u32, trips: u32) {
    let mut sum = 0;
    for trip in 0..trips as usize {
        if lane() / 16 == trip % 2 {
            sum += data.add(lane() % 16).read_volatile();
        }
    }
    *out.add(lane()) = sum;
}

// Trip n has the lanes above n, in 4, 3, 2 or 1 sectors. All meet again for one store.
// CHECK: "global_load_sectors":76,{{.*}}"global_store_sectors":4,{{.*}}"kernel":"ragged"
// TEXT:      profile of `ragged`: 1 launch, 32 threads (counts, not times)
// TEXT:      warp instructions divergence sectors used/moved bank conflicts line
// TEXT:      68/76 - {{.*}}counts.rs:[[#@LINE+7]]
// TEXT:      warning: {{[45].}}% of the lanes are idle here
// TEXT-NEXT: counts.rs:
#[kernel]
pub unsafe fn ragged(data: *const u32, out: *mut u32) {
    let (mut sum, mut trip) = (0, 0);
    while core::hint::black_box(trip) < lane() {
        sum += *data.add(32 * trip + lane());
        trip += 1;
    }
    *out.add(lane()) = sum;
}

// A trace that is too long to keep whole.
// CHECK: "divergence":0.0,{{.*}}"global_store_sectors":200000,{{.*}}"kernel":"long"
#[kernel]
pub unsafe fn long(out: *mut u32, trips: u32) {
    (0..trips).for_each(|trip| out.add(lane()).write_volatile(trip));
}

#[inline(never)]
unsafe fn put(at: *mut u32) {
    *at = 1;
}

// The even lanes store 4 sectors and 1 in the call, and then all lanes do after it.
// CHECK: "global_store_sectors":10,{{.*}}"kernel":"calls"{{.*}}"threads":40
#[kernel]
pub unsafe fn calls(out: *mut u32) {
    if lane() % 2 == 0 {
        put(out.add(lane()));
    }
    *out.add(64 + lane()) = 2;
}

// Eight bytes a lane need two passes. At twice the stride they take four, in each of two warps, and a broadcast takes one.
// CHECK: "global_store_sectors":16,{{.*}}"kernel":"wide"{{.*}}"shared_accesses":4,"shared_bank_conflicts":4,
#[kernel]
pub unsafe fn wide(stride: usize, out: *mut u64) {
    static mut TILE: SharedArray<u64, 128> = SharedArray::UNINIT;
    TILE[stride * lane()] = lane() as u64;
    thread::sync_threads();
    *out.add(lane()) = TILE[2];
}

// Each atomic counts once for its warp, however it is made.
// CHECK: "global_atomic_sectors":4,"global_load_sectors":0,{{.*}}"global_store_sectors":0,{{.*}}"kernel":"atomics"
#[kernel]
pub unsafe fn atomics(sum: &DeviceAtomicF32, bytes: *mut u8) {
    sum.fetch_add(1.0, Relaxed);
    AtomicU8::from_ptr(bytes.add(lane())).fetch_add(1, Relaxed);
}
