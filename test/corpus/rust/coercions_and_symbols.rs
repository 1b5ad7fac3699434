// ARGS: --kernel coercions_and_symbols --grid 1 --block 1 --arg u64[4]=3,200,70000,18364758544493064720 --arg u64[8]
// EXPECT: 70203 1201 70000 3 18446744073709551610 10 400 144
// Structs that are unsized through one of several fields, and items that are found by their symbols.
#![no_std]
#![recursion_limit = "256"]

use core::cell::{Cell, Ref, RefCell, RefMut};
use core::hint::black_box;
use oxide_device::kernel;

trait Counter {
    fn step(&mut self) -> u64;
}

impl Counter for u64 {
    fn step(&mut self) -> u64 {
        *self += 1;
        *self
    }
}

mod defined {
    #[unsafe(export_name = "coercions_total")]
    static mut TOTAL: u64 = 7;

    struct Scale;

    impl Scale {
        #[unsafe(no_mangle)]
        fn coercions_double(value: u64) -> u64 {
            2 * value
        }
    }
}

unsafe extern "Rust" {
    static mut coercions_total: u64;
    safe fn coercions_double(value: u64) -> u64;
}

/// Each `Deeper` adds an instance of one function to the chain of calls.
struct Deeper<T>(T);
type Four<T> = Deeper<Deeper<Deeper<Deeper<T>>>>;
type Sixteen<T> = Four<Four<Four<Four<T>>>>;
type FortyEight<T> = Sixteen<Sixteen<Sixteen<T>>>;

trait Depth {
    fn depth() -> u64;
}

impl Depth for () {
    fn depth() -> u64 {
        0
    }
}

impl<T: Depth> Depth for Deeper<T> {
    fn depth() -> u64 {
        T::depth() + 1
    }
}

#[kernel]
pub fn coercions_and_symbols(input: &[u64], out: &mut [u64]) {
    let array = [input[0], input[1], input[2]];
    let cell = RefCell::new(array);
    let borrowed: Ref<[u64]> = cell.borrow();
    out[0] = black_box(borrowed).iter().sum::<u64>() + u64::from(cell.try_borrow_mut().is_ok());

    let cell = RefCell::new(input[1]);
    let mut counter: RefMut<dyn Counter> = cell.borrow_mut();
    out[1] = counter.step() + 1000 * u64::from(cell.try_borrow().is_err());

    let narrow = black_box(RefCell::new(&array));
    let wide: RefCell<&[u64]> = narrow;
    out[2] = wide.borrow()[2];
    let narrow = black_box(Cell::new(&array));
    let wide: Cell<&[u64]> = narrow;
    out[3] = wide.get().len() as u64;

    let units = [(); usize::MAX];
    out[4] = black_box(&units[..]).iter().skip(5).len() as u64;

    unsafe { coercions_total += input[0] };
    out[5] = unsafe { coercions_total };
    out[6] = coercions_double(input[1]);
    out[7] = FortyEight::<FortyEight<FortyEight<()>>>::depth();
}
