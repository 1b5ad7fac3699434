// ARGS: --kernel statics_and_cells --grid 1 --block 1 --arg u64[4]=3,200,70000,18364758544493064720 --arg u64[47]
// EXPECT: 1231231 80 48 250 194 117 200 183 180 60 105 5 16 18446744073709551611 4459 4382 4464 18446744073709551535 18446744073709551532 44 105 5 16 61680 1985291008 1985290931 1985290931 4294967277 1985229331 26 105 5 16 9223372036854775808 9141386507638288912 9141386507638288835 9141386507638288835 18446744073709551549 18364758544493064723 26 105 5 16 1 50 201 140021
// Statics that change, point at each other and into each other; cells; and atomics of every width.
#![no_std]

use core::cell::{Cell, LazyCell, OnceCell, RefCell};
use core::hint::{black_box, spin_loop};
use core::sync::atomic::Ordering::*;
use core::sync::atomic::*;
use oxide_device::kernel;

struct Ring {
    value: u64,
    next: &'static Ring,
}

#[repr(C, packed)]
struct Askew(u8, &'static u64);

static FIRST: Ring = Ring { value: 1, next: &SECOND };
static SECOND: Ring = Ring { value: 2, next: &Ring { value: 3, next: &FIRST } };
static TABLE: [u64; 4] = [10, 20, 30, 40];
static MIDDLE: &[u64] = TABLE.split_at(1).1;
static ASKEW: Askew = Askew(1, &TABLE[3]);
static NOTHING: [u64; 0] = [];
static mut ZEROS: [u32; 5000] = [0; 5000];
static mut NESTED: &mut [u8] = &mut [1, 2, 3];
static BYTE: AtomicU8 = AtomicU8::new(250);
static SHORT: AtomicI16 = AtomicI16::new(-5);
static WORD: AtomicU32 = AtomicU32::new(0xF0F0);
static LONG: AtomicI64 = AtomicI64::new(i64::MIN);
static FLAG: AtomicBool = AtomicBool::new(false);
static POINTER: AtomicPtr<u64> = AtomicPtr::new(TABLE.as_ptr().cast_mut());

macro_rules! exercise {
    ($put:ident, $atomic:ident, $operand:expr) => {
        $put($atomic.fetch_add($operand, Relaxed) as u64);
        $put($atomic.fetch_sub(77, Acquire) as u64);
        $put($atomic.fetch_max($operand, Release) as u64);
        $put($atomic.fetch_nand(0x5A, AcqRel) as u64);
        $put($atomic.fetch_min($operand, SeqCst) as u64);
        $put(($atomic.fetch_or(9, Relaxed) ^ $atomic.fetch_xor(3, Relaxed) ^ $atomic.fetch_and(0x7E, Relaxed)) as u64);
        $put($atomic.swap(5, AcqRel) as u64);
        $put($atomic.compare_exchange(4, 6, SeqCst, Relaxed).unwrap_or_else(|old| old + 100) as u64);
        $put($atomic.fetch_update(AcqRel, Acquire, |old| Some(old * 3)).unwrap_or(0) as u64);
        $atomic.store($atomic.load(Acquire) + 1, Release);
        $put($atomic.load(SeqCst) as u64);
    };
}

#[kernel]
pub fn statics_and_cells(input: &[u64], out: &mut [u64]) {
    let mut slots = out.iter_mut();
    let mut put = |value: u64| *slots.next().unwrap() = value;
    let three = input[0] as usize;

    let ring = core::iter::successors(Some(&FIRST), |ring| Some(ring.next));
    put(ring.take(three + 4).fold(0, |digits, ring| digits * 10 + ring.value));
    put(black_box(&MIDDLE)[three - 1]
        + *{ black_box(&ASKEW).1 }
        + black_box(&NOTHING[..]).len() as u64);
    unsafe {
        ZEROS[three * 1000] += 6;
        NESTED[three - 2] *= 21;
        put(u64::from(ZEROS[input[1] as usize * 15] + ZEROS[4999]) + u64::from(NESTED[1]));
    }

    exercise!(put, BYTE, input[1] as u8);
    exercise!(put, SHORT, input[2] as i16);
    exercise!(put, WORD, input[3] as u32);
    exercise!(put, LONG, input[3] as i64);
    while FLAG.compare_exchange_weak(false, true, Acquire, Relaxed).is_err() {
        spin_loop();
    }
    fence(SeqCst);
    compiler_fence(Release);
    put(u64::from(FLAG.fetch_not(Relaxed)) + 2 * u64::from(FLAG.fetch_nand(true, Relaxed)));
    let old = POINTER.swap(TABLE[2..].as_ptr().cast_mut(), AcqRel);
    POINTER.fetch_ptr_add(1, Relaxed);
    let found = POINTER.compare_exchange(old, old, SeqCst, SeqCst).unwrap_or_else(|found| found);
    put(unsafe { *old + *found });

    let shared = RefCell::new([1, input[1]]);
    let reading = shared.borrow();
    put(u64::from(shared.try_borrow_mut().is_err()) + reading[1]);
    drop(reading);
    shared.borrow_mut()[0] += 9;
    let (runs, once) = (Cell::new(0), OnceCell::new());
    let lazy = LazyCell::new(|| runs.replace(runs.get() + 1) + shared.borrow()[0]);
    put(*lazy + *lazy + *once.get_or_init(|| input[2]) + *once.get_or_init(|| 0) + runs.get());
}
