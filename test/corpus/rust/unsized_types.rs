// ARGS: --kernel unsized_types --grid 1 --block 1 --arg u64[4]=3,200,70000,18364758544493064720 --arg u64[16]
// EXPECT: 2015 15 403 2 3232 1015 6 6432 1012 402 2014 3 9 12345678 6 16
// Trait objects with upcasts and drops, structs with unsized tails, and the sizes of both.
#![no_std]

use core::any::{Any, TypeId};
use core::cell::Cell;
use core::hint::black_box;
use core::mem::ManuallyDrop;
use core::panic::Location;
use core::pin::{Pin, pin};
use core::ptr::{self, NonNull};
use oxide_device::kernel;

trait Named {
    fn id(&self) -> u64;
}

trait Sided {
    fn sides(&self) -> [u64; 20];
}

trait Shape: Named + Sided + Any {
    fn grow(self: Pin<&mut Self>, by: (u8, u64));

    #[track_caller]
    fn column(&self) -> u64 {
        Location::caller().column().into()
    }
}

#[repr(align(32))]
struct Square(u64);

impl Named for Square {
    fn id(&self) -> u64 {
        self.0
    }
}

impl Sided for Square {
    fn sides(&self) -> [u64; 20] {
        [self.0 * 4; 20]
    }
}

impl Shape for Square {
    fn grow(mut self: Pin<&mut Self>, by: (u8, u64)) {
        self.0 += u64::from(by.0) * by.1;
    }
}

impl Named for u8 {
    fn id(&self) -> u64 {
        u64::from(*self) + 1000
    }
}

struct Counted<'a>(&'a Cell<u64>, u64);

impl Named for Counted<'_> {
    fn id(&self) -> u64 {
        self.1
    }
}

impl Drop for Counted<'_> {
    fn drop(&mut self) {
        self.0.set(self.0.get() * 10 + self.1);
    }
}

struct Headed<T: ?Sized> {
    head: u16,
    mark: u8,
    tail: T,
}

static NAMED: [&(dyn Named + Sync); 2] = [&7u8, &Square(8)];

#[kernel]
pub fn unsized_types(input: &[u64], out: &mut [u64]) {
    let mut slots = out.iter_mut();
    let mut put = |value: u64| *slots.next().unwrap() = value;
    let three = input[0];

    let mut shape: Pin<&mut dyn Shape> = pin!(Square(three));
    shape = black_box(shape);
    shape.as_mut().grow((2, input[1]));
    let shape: &dyn Shape = &*shape;
    put((shape as &dyn Named).id() + (shape as &dyn Sided).sides()[19]);
    put(shape.column());
    put((shape as &dyn Any).downcast_ref::<Square>().map_or(0, |square| square.0));
    put(u64::from((shape as &dyn Any).is::<u8>())
        + 2 * u64::from(black_box(TypeId::of::<u8>()) == TypeId::of::<u8>()));
    put((size_of_val(shape) * 100 + align_of_val(shape)) as u64);
    put((NAMED[three as usize % 2] as &dyn Named).id() + NAMED[0].id());

    let wide: &Headed<dyn Named> = &Headed { head: 1, mark: 2, tail: Square(three) };
    let narrow: &Headed<dyn Named> = &Headed { head: 4, mark: 5, tail: three as u8 };
    for each in black_box([wide, narrow]) {
        put(u64::from(each.head) + u64::from(each.mark) + each.tail.id());
        put((size_of_val(each) * 100 + align_of_val(each)) as u64);
    }
    let nested =
        Headed { head: 1, mark: 0, tail: Headed { head: 2, mark: 0, tail: [three as u32, 5, 6] } };
    let nested: &Headed<Headed<[u32]>> = black_box(&nested);
    put(nested.tail.tail.iter().sum::<u32>() as u64 + size_of_val(nested) as u64 * 100);
    let cell: &Cell<[u64]> = &Cell::new([1, three, 3]);
    put(cell.as_slice_of_cells()[1].get());
    let pointer: NonNull<[u64]> = NonNull::<[u64; 2]>::from(&[5, 6]);
    put(pointer.len() as u64 + size_of_val("größe") as u64);

    let log = Cell::new(0);
    unsafe {
        let mut one = ManuallyDrop::new(Headed { head: 0, mark: 0, tail: Counted(&log, 1) });
        ptr::drop_in_place(black_box(&mut *one as &mut Headed<dyn Named>));
        let mut several = ManuallyDrop::new([Counted(&log, 2), Counted(&log, 3), Counted(&log, 4)]);
        ptr::drop_in_place(black_box(&mut several[..]));
        ptr::drop_in_place(black_box(&mut 5u8 as &mut dyn Named));
    }
    let mut some = [5, 6, 7, 8].map(|number| Counted(&log, number)).into_iter();
    drop(some.nth(1));
    drop(some);
    put(log.get());

    let units = [(); 9];
    put(black_box(&units[..]).iter().skip(three as usize).count() as u64);
    let [first, middle @ .., last] = black_box(&[[1u8, 2], [3, 4], [5, 6], [7, 8]]);
    put(u64::from(first[1] + middle[1][0] + last[0]) + middle.len() as u64);
}
