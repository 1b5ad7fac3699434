// ARGS: --kernel enum_layouts --grid 1 --block 1 --arg u64[4]=3,200,70000,18364758544493064720 --arg u64[45]
// EXPECT: 18364758544493064721 18364758544493113608 110 1 13483911677589095734 17053030109026022704 18364758542674833937 18364758544493113608 110 1 13483911677589095734 17053030109026022704 18364758542674833937 18364758544493064721 6 8 10 412 15 16 12 18446744073709551488 18446744073709551615 127 255 1 18446744073709551614 18446744004990074880 68719476736 11 350300 1 2 117 242 11 18446744073709551560 48 3 11 18446744073709551615 4464 30064841072 1 44
// Enums whose variants overlap in every way, moved as values, through calls and through memory.
#![no_std]

use core::cmp::Ordering;
use core::convert::Infallible;
use core::hint::black_box;
use core::mem::discriminant;
use core::num::{NonZeroI8, NonZeroU64, NonZeroU128};
use core::ptr::NonNull;
use oxide_device::kernel;

#[derive(Clone, Copy)]
#[repr(C, packed)]
struct Askew<'a>(u8, &'a u64, u16);

#[derive(Clone, Copy)]
enum Mixed<'a> {
    Bytes([u8; 13]),
    Wide(u128),
    Floats(f32, f64),
    Borrowed(&'a u64, bool),
    Askew(Askew<'a>),
    Text(&'a str),
    Nothing,
}

#[derive(Clone, Copy, PartialEq)]
#[allow(dead_code)]
enum AroundNiche {
    A,
    B,
    Data(bool, u8),
    C,
    Never(Infallible),
    D,
}

#[derive(Clone, Copy)]
#[repr(i8)]
enum Signed {
    Least = -128,
    Minus = -1,
    Most = 127,
}

#[derive(Clone, Copy)]
#[repr(u64)]
enum Huge {
    Low = 1,
    High = u64::MAX - 1,
}

#[derive(Clone, Copy)]
#[repr(i128)]
enum Vast {
    Below = -(1 << 100),
    Above = 1 << 100,
}

#[derive(Clone, Copy)]
#[repr(C, u16)]
enum Tagged {
    One(u8) = 7,
    Two(u32, u8) = 300,
}

#[derive(Clone, Copy)]
enum Large {
    Empty,
    Table([u32; 40]),
    Pair(char, [u16; 50]),
}

#[inline(never)]
fn pass<T>(value: T) -> T {
    black_box(value)
}

fn mixed(which: u64, seed: &u64) -> Mixed<'_> {
    match which % 7 {
        0 => Mixed::Bytes(core::array::from_fn(|i| (*seed >> (i * 4)) as u8)),
        1 => Mixed::Wide(u128::from(*seed) * 0x1_0000_0001_0000),
        2 => Mixed::Floats(f32::from_bits(0x7FA0_0001), f64::from_bits(*seed)),
        3 => Mixed::Borrowed(seed, true),
        4 => Mixed::Askew(Askew(9, seed, 0xBEEF)),
        5 => Mixed::Text("seven"),
        _ => Mixed::Nothing,
    }
}

fn weigh(value: Mixed) -> u64 {
    match value {
        Mixed::Bytes(bytes) => bytes.iter().fold(0, |sum, &byte| sum * 31 + u64::from(byte)),
        Mixed::Wide(wide) => (wide >> 64) as u64 ^ wide as u64,
        Mixed::Floats(narrow, wide) => u64::from(narrow.to_bits()) ^ wide.to_bits(),
        Mixed::Borrowed(seed, flag) => *seed + u64::from(flag),
        Mixed::Askew(Askew(first, seed, last)) => u64::from(first) + *seed + u64::from(last),
        Mixed::Text(text) => u64::from(text.as_bytes()[text.len() - 1]),
        Mixed::Nothing => 1,
    }
}

fn number(value: Option<Option<AroundNiche>>) -> u64 {
    match value {
        None => 1,
        Some(None) => 2,
        Some(Some(AroundNiche::A)) => 3,
        Some(Some(AroundNiche::B)) => 4,
        Some(Some(AroundNiche::Data(flag, byte))) => 5 + u64::from(flag) + u64::from(byte),
        Some(Some(AroundNiche::C)) => 7,
        Some(Some(AroundNiche::Never(never))) => match never {},
        Some(Some(AroundNiche::D)) => 8,
    }
}

fn large(value: Option<Large>, at: usize) -> u64 {
    match value {
        None => 1,
        Some(Large::Empty) => 2,
        Some(Large::Table(table)) => table[at].into(),
        Some(Large::Pair(letter, table)) => letter as u64 + u64::from(table[at]),
    }
}

#[kernel]
pub fn enum_layouts(input: &[u64], out: &mut [u64]) {
    let mut slots = out.iter_mut();
    let mut put = |value: u64| *slots.next().unwrap() = value;
    let (three, seed) = (input[0], &input[3]);

    let mut stored = [Mixed::Nothing; 7];
    for which in 0..7 {
        stored[((which + three) % 7) as usize] = pass(mixed(which, seed));
        put(weigh(mixed(which + three, seed)));
    }
    pass(&stored).iter().for_each(|&value| put(weigh(value)));

    use AroundNiche::*;
    for value in [A, B, Data(false, 0), Data(true, input[1] as u8), C, D] {
        put(number(pass(Some(Some(value)))) * 2
            + u64::from(discriminant(&value) == discriminant(&C)));
    }
    put(number(pass(None)) * 10 + number(pass(Some(None))));

    [Signed::Least, Signed::Minus, Signed::Most]
        .into_iter()
        .for_each(|value| put(pass(value) as i64 as u64));
    put(pass(Some(Signed::Minus)).map_or(0, |value| value as u8).into());
    [Huge::Low, Huge::High]
        .into_iter()
        .for_each(|value| put(pass(Some(value)).map_or(0, |value| value as u64)));
    [Vast::Below, Vast::Above]
        .into_iter()
        .for_each(|value| put((pass(value) as i128 >> 64) as u64));
    for value in [Tagged::One(4), Tagged::Two(input[2] as u32, 5)].map(pass) {
        let tag = unsafe { *(&raw const value).cast::<u16>() };
        put(u64::from(tag)
            + match value {
                Tagged::One(a) => a.into(),
                Tagged::Two(a, b) => u64::from(a) * u64::from(b),
            });
    }

    let table = core::array::from_fn(|i| i as u32 * 3);
    for value in
        [None, Some(Large::Empty), Some(Large::Table(table)), Some(Large::Pair('é', [9; 50]))]
    {
        put(large(pass(value), three as usize * 13));
    }

    put(pass(NonZeroU64::new(three - 3)).map_or(11, NonZeroU64::get));
    put(pass(NonZeroI8::new(input[1] as i8)).map_or(11, |value| value.get() as u64));
    put(pass(NonZeroU128::new(u128::from(three) << 64))
        .map_or(11, |value| (value.get() >> 60) as u64));
    put(pass(NonNull::new(three as *mut u8)).map_or(11, |pointer| pointer.addr().get() as u64));
    put(pass(char::from_u32(0xD7FD + three as u32)).map_or(11, u64::from));
    put(pass(1.0.partial_cmp(&(three as f64))).map_or(11, |order: Ordering| order as i8 as u64));
    put(pass(Ok::<u16, Infallible>(input[2] as u16)).map_or(11, u64::from));
    put(pass(Err::<u64, (u8, u32)>((7, input[2] as u32)))
        .unwrap_or_else(|(a, b)| u64::from(a) << 32 | u64::from(b)));
    put(pass(Some(weigh as fn(Mixed) -> u64)).map_or(11, |function| function(Mixed::Nothing)));

    let mut current = pass(Some((three as u8, Some(three))));
    if let Some((_, Some(inner))) = &mut current {
        *inner += 40;
    }
    put(current.take().and_then(|pair| pair.1).unwrap_or(0) + u64::from(current.is_none()));
}
