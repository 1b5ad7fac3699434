// ARGS: --kernel slice_algorithms --grid 1 --block 1 --arg u64[4]=3,200,70000,18364758544493064720 --arg u64[9]
// IMPORT-FOR-PTX: --drop-panic-messages
// EXPECT: 234 3194983513141200999 3575 3328894170843912905 6 1 163 167773128 1
// Core's slice algorithms that are not inline, and the heap-free parts of std.

use oxide_device::kernel;
use std::borrow::Cow;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::hint::black_box;
use std::net::Ipv4Addr;

#[derive(Clone, Copy, Default, Hash, PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    key: u8,
    name: &'static str,
    weight: Option<i16>,
}

fn digest(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

#[kernel]
pub fn slice_algorithms(input: &[u64], out: &mut [u64]) {
    let mut slots = out.iter_mut();
    let mut put = |value: u64| *slots.next().unwrap() = value;
    let (three, mut state) = (input[0] as usize, input[3]);
    let mut next = move || {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1);
        (state >> 40) as u32
    };

    let mut numbers: [u32; 90] = std::array::from_fn(|_| next() % 500);
    put((*numbers.select_nth_unstable(40).1).into());
    numbers.sort_unstable();
    numbers.rotate_left(three * 11);
    numbers[..20].reverse();
    numbers[50..53].fill(7);
    put(digest(numbers));
    put(numbers.chunk_by(|a, b| a <= b).count() as u64
        + numbers.rchunks(7).map(|run| u64::from(run[0])).sum::<u64>());

    let mut entries = [Entry::default(); 25];
    entries.fill_with(|| Entry {
        key: next() as u8 % 4,
        name: ["b", "ab", "a"][next() as usize % 3],
        weight: i16::try_from(next() % 50_000).ok(),
    });
    entries.sort_unstable_by(|a, b| b.cmp(a));
    put(digest(entries));

    let bytes: [u8; 70] = std::array::from_fn(|i| i as u8 ^ 0x20);
    let mut other = black_box(bytes);
    other[60 + three] = 0;
    put(u64::from(bytes == other)
        + 2 * u64::from(bytes[..4] == other[..4])
        + 4 * u64::from(bytes > other));
    put(u64::from(black_box([1u8, 2, 3]) == [1, 2, three as u8])
        + 2 * u64::from(black_box([1u16; 4]) == [three as u16; 4]));
    put(u64::from(other.contains(&0x65)) + other.escape_ascii().count() as u64);

    let borrowed: Cow<str> = black_box(Cow::Borrowed("10.0.3.200"));
    put(borrowed.parse::<Ipv4Addr>().map_or(0, |address| address.to_bits().into()));
    put(black_box(Vec::<u64>::new()).len() as u64 + 1);
}
