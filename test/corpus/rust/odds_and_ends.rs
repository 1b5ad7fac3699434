// ARGS: --kernel odds_and_ends --grid 1 --block 1 --arg u64[4]=3,200,70000,18364758544493064720 --arg u64[11]
// EXPECT: 14 517 18446744073709551615 23 9 2 3 1022 6 216172784261267801 4602678819172716914
// Rarer corners: the never type, empty types, labelled blocks, wide matches, and a function found by its symbol.
#![no_std]

use core::hint::black_box;
use core::marker::PhantomData;
use core::mem::{MaybeUninit, size_of};
use core::ops::ControlFlow;
use oxide_device::kernel;

enum Void {}

#[derive(Clone, Copy)]
#[repr(align(16))]
struct Empty;

#[derive(Clone, Copy)]
enum Lonely {
    Only = 9,
}

#[derive(Clone)]
struct Sparse {
    _a: (),
    first: u8,
    _b: [u64; 0],
    _c: PhantomData<u32>,
    empty: Empty,
    last: (u16, [(); 3]),
}

struct Grid<const R: usize, const C: usize>([[u8; C]; R]);

impl<const R: usize, const C: usize> Grid<R, C> {
    const CELLS: usize = R * C;

    fn transposed(self) -> Grid<C, R> {
        Grid(core::array::from_fn(|c| core::array::from_fn(|r| self.0[r][c])))
    }
}

#[unsafe(no_mangle)]
extern "C" fn odds_and_ends_triple(value: u64) -> u64 {
    value * 3
}

mod elsewhere {
    unsafe extern "C" {
        pub safe fn odds_and_ends_triple(value: u64) -> u64;
    }
}

fn forever() -> ! {
    loop {
        black_box(());
    }
}

fn infallible(value: u64) -> Result<u64, (u64, Void)> {
    Ok(value)
}

const HALF_SET: [MaybeUninit<u16>; 3] =
    [MaybeUninit::new(4), MaybeUninit::uninit(), MaybeUninit::new(6)];
const NESTED: (Option<&str>, [Result<f32, char>; 2], &[&[u8]], fn(u64) -> u64) =
    (Some("abc"), [Ok(-0.0), Err('ß')], &[b"x", b"yz"], u64::swap_bytes);

#[kernel]
pub fn odds_and_ends(input: &[u64], out: &mut [u64]) {
    let mut slots = out.iter_mut();
    let mut put = |value: u64| *slots.next().unwrap() = value;
    let three = input[0];

    let Ok(value) = black_box(infallible(three));
    let Some(value) = value.checked_add(1) else { forever() };
    put(value
        + black_box(None::<Void>).map_or(1, |void| match void {})
        + black_box(Lonely::Only) as u64);
    let sparse = black_box(Sparse {
        _a: (),
        first: 1,
        _b: [],
        _c: PhantomData,
        empty: Empty,
        last: (500, [(); 3]),
    })
    .clone();
    put(u64::from(sparse.first)
        + u64::from(sparse.last.0)
        + black_box(&raw const sparse.empty).addr() as u64 % 16
        + size_of::<Sparse>() as u64);
    put(black_box([Empty; usize::MAX]).len() as u64);
    put(u64::from(Grid([[1, 2, 3], [4, 5, three as u8]]).transposed().0[2][1])
        + Grid::<4, 5>::CELLS as u64);
    put(elsewhere::odds_and_ends_triple(three));

    put(match black_box(-i128::from(input[3]) << 20) {
        i128::MIN | 0 | -1 => 1,
        -0xFEDC_BA98_7654_3210_0000_0 => 2,
        _ => 3,
    });
    put(match (black_box('é'), black_box(-3i8), black_box("two"), black_box(2.5f32)) {
        ('a'..='z', ..) | (_, -128 | 127, ..) => 1,
        ('é' | 'ß', -3, "one", _) => 2,
        (_, number @ ..0, "two", 2.0..3.0) if number < -2 => 3,
        _ => 4,
    });
    put('search: {
        for row in 1..=u8::MAX {
            if let ControlFlow::Break(column) = (row..=255).try_for_each(|column| {
                match u64::from(row) * u64::from(column) == three * 254 {
                    true => ControlFlow::Break(column),
                    false => ControlFlow::Continue(()),
                }
            }) {
                break 'search u64::from(row) << 8 | u64::from(column);
            }
        }
        0
    });

    put(unsafe { black_box(HALF_SET)[2].assume_init() }.into());
    let (text, [first, second], rows, function) = black_box(NESTED);
    put(function(text.map_or(0, str::len) as u64)
        + u64::from(first.map_or(0, f32::to_bits))
        + second.map_or_else(u64::from, |_| 0)
        + u64::from(rows[1][1]));
    let repeated = black_box([(three as u8, Some(input[2] as u32)); 50]);
    let [_, middle @ .., (last, _)] = repeated;
    put(u64::from(middle[47].1.unwrap_or(0))
        + u64::from(last)
        + black_box([-1i16; 70])[69] as u64
        + black_box([0.5f64; 70])[3].to_bits());
}
