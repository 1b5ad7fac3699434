// ARGS: --kernel unions_and_raw_memory --grid 1 --block 1 --arg u64[4]=3,200,70000,18364758544493064720 --arg u64[32]
// EXPECT: 4275878552 4275878568 18364758544493064705 3125 4609434227203637249 70041 3 50 844437815164929 254 217020518514230019 118 1 5 200 18364758544493064798 196 3 723118041428460547 8526495038821241106 1229499251210782213 1705645635139670016 6121586181497688244 18446744073709551613 27 70000 200 18364758544493064720 1 18364758544493064720 0 18364758544493064723
// Unions, transmutes, packed and over-aligned types, volatile and unaligned accesses, and pointer arithmetic.
#![no_std]

use core::hint::black_box;
use core::mem::{self, ManuallyDrop, MaybeUninit, offset_of, transmute};
use core::ptr;
use oxide_device::kernel;

#[derive(Clone, Copy)]
#[repr(C)]
union Pun {
    wide: u64,
    float: f64,
    halves: [u32; 2],
    padded: Padded,
    flag: bool,
    nothing: (),
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Padded(u8, u32);

#[derive(Clone, Copy)]
#[repr(C)]
union Either<'a> {
    number: usize,
    borrowed: &'a u64,
}

#[repr(C)]
union Big {
    words: [u64; 20],
    bytes: ManuallyDrop<[u8; 160]>,
}

#[derive(Clone, Copy)]
#[repr(C, packed(2))]
struct Packed {
    flag: u8,
    wide: u64,
    table: [u32; 20],
    last: u128,
}

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Line(u8);

const PUNS: [Pun; 2] = [Pun { halves: [1, 2] }, Pun { float: 1.5 }];
const BORROWED: Either = Either { borrowed: &41 };

#[inline(never)]
fn pass<T>(value: T) -> T {
    black_box(value)
}

#[kernel]
pub fn unions_and_raw_memory(input: &[u64], out: &mut [u64]) {
    let mut slots = out.iter_mut();
    let mut put = |value: u64| *slots.next().unwrap() = value;
    let (three, seed) = (input[0] as usize, input[3]);
    unsafe {
        let mut pun = pass(Pun { wide: seed });
        put(pun.halves[1].into());
        put(u64::from(pun.padded.0) + u64::from(pun.padded.1));
        pun.flag = true;
        put(pass(pun).wide);
        pun.halves[three - 2] = 0x4009_0000;
        put((pass(pun).float * 1000.0) as u64);
        pass(Pun { nothing: () });
        put(PUNS[0].wide + PUNS[three - 2].wide);
        put(*pass(Either { borrowed: &input[2] }).borrowed + *BORROWED.borrowed);
        put(pass(Either { number: three }).number as u64);
        put(pass(Big { words: [seed; 20] }).bytes[150 + three].into());

        put(transmute::<[u16; 4], u64>([1, 2, 3, three as u16]));
        put(transmute::<u128, [u64; 2]>(u128::from(seed) << 8)[1]);
        put(transmute::<[u8; 32], [u64; 4]>(pass([three as u8; 32]))[three]);
        put(transmute::<[u64; 4], [u8; 32]>(pass([seed; 4]))[three * 9].into());
        put(transmute::<u8, bool>(three as u8 - 2).into());
        put(transmute::<usize, Option<&u64>>(three - 3).map_or(5, |&value| value));
        put(*transmute::<*const u64, &u64>(input.as_ptr().add(1)));

        let mut packed = pass(Packed { flag: 1, wide: seed, table: [7; 20], last: 1 << 70 });
        packed.wide += 1;
        packed.table = pass(packed.table).map(|entry| entry * 2);
        put(packed.wide
            ^ u64::from({ packed.table }[three])
            ^ (packed.last >> 64) as u64
            ^ u64::from(packed.flag));
        put((offset_of!(Packed, last) + size_of::<Packed>()) as u64);
        let lines = pass([Line(1), Line(three as u8)]);
        put((black_box(&raw const lines[1]).addr() % 64) as u64 + u64::from(lines[1].0));

        let mut bytes: [u8; 24] = core::array::from_fn(|i| i as u8);
        let start = bytes.as_mut_ptr();
        put(start.add(three).cast::<u64>().read_unaligned());
        start.add(1).cast::<u32>().write_unaligned(seed as u32);
        ptr::copy(start, start.add(three), 10);
        ptr::copy(start.add(14), start.add(12), three + 2);
        start.add(20).write_bytes(0xAB, three);
        ptr::swap_nonoverlapping(start, start.add(16), three);
        transmute::<[u8; 24], [u64; 3]>(bytes).into_iter().for_each(&mut put);

        let mut cell = (1u8, seed, [0u16; 30]);
        (&raw mut cell.1).write_volatile((&raw const cell.1).read_volatile() / 3);
        (&raw mut cell.2).write_volatile([three as u16; 30]);
        let copy = (&raw const cell).read_volatile();
        put(copy.1 + u64::from(copy.2[29]) + u64::from(copy.0));

        let (first, last) = (input.as_ptr(), input.as_ptr().add(three));
        put(first.offset_from(last) as u64);
        put(last.offset_from_unsigned(first) as u64 + last.byte_offset_from(first) as u64);
        put(*last.wrapping_offset(-1000).wrapping_add(999));
        put(*ptr::with_exposed_provenance::<u64>(first.expose_provenance() + 8));
        put(*last.map_addr(|address| address | 3).map_addr(|address| address & !3));
        put(u64::from(first < last) + 2 * u64::from(ptr::eq(&input[..1], &input[..three])));

        let mut later = [const { MaybeUninit::<(u8, u64)>::uninit() }; 6];
        later[three].write((4, seed));
        put(pass(later)[three].assume_init().1);
        put(mem::zeroed::<(u32, [u64; 33], Option<&u8>)>().1[three]);
        let (mut left, mut right) = ([seed; 19], [three as u64; 19]);
        mem::swap(&mut left, &mut right);
        put(mem::replace(&mut left[three], 0) + mem::take(&mut right[18]) + right[18]);
    }
}
