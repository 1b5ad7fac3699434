//! Computes warp operations, once all their lanes have arrived, as the PTX ISA defines them.

use half::{bf16, f16};

use super::abi::{MmaTypes, Reduction, WarpOperation, WarpWords};
use super::block::{Thread, WARP_SIZE};
use super::hooks::Wait;

const LANES: usize = WARP_SIZE as usize;

/// The words of each lane that takes part.
type Lanes<'a> = [Option<&'a mut WarpWords>; LANES];

/// A thread's bit in a mask of lanes.
pub(super) fn bit(thread: &Thread) -> u32 {
    1 << (thread.number % WARP_SIZE)
}

/// The lanes at a warp operation whose site and mask satisfy `test`.
pub(super) fn waiting(threads: &[Thread], test: impl Fn(u32, u32) -> bool) -> u32 {
    let waits =
        |thread: &&Thread| matches!(thread.wait, Wait::Warp { site, mask, .. } if test(site, mask));
    threads.iter().filter(waits).fold(0, |mask, thread| mask | bit(thread))
}

/// Gives the lanes in `mask` their results, and lets them go on.
pub(super) fn complete(operation: WarpOperation, threads: &mut [Thread], mask: u32) {
    let mut lanes: Lanes = Default::default();
    for thread in threads.iter_mut().filter(|thread| bit(thread) & mask != 0) {
        if let Wait::Warp { words, .. } = std::mem::replace(&mut thread.wait, Wait::Ready(0)) {
            // SAFETY: the words lie on the stack of a thread that is suspended.
            lanes[thread.number as usize % LANES] = Some(unsafe { &mut *words });
        }
    }
    match operation {
        WarpOperation::Mma { depth, types } => mma(&mut lanes, depth, types),
        WarpOperation::Wmma => wmma(&mut lanes),
        _ => exchange(operation, &mut lanes, mask),
    }
}

fn exchange(operation: WarpOperation, lanes: &mut Lanes, mask: u32) {
    let inputs: [_; LANES] =
        std::array::from_fn(|lane| lanes[lane].as_ref().map(|words| [words[0], words[1]]));
    let lanes_where = |test: &dyn Fn([u32; 2]) -> bool| {
        (0..LANES)
            .filter(|&lane| inputs[lane].is_some_and(test))
            .fold(0, |mask, lane| mask | 1 << lane)
    };
    let common = match operation {
        WarpOperation::Ballot => lanes_where(&|[vote, _]| vote != 0),
        WarpOperation::Reduce(reduction) => inputs
            .iter()
            .flatten()
            .map(|[value, _]| *value)
            .reduce(|a, b| reduce(reduction, a, b))
            .unwrap_or(0),
        _ => mask,
    };
    for words in lanes.iter_mut().flatten() {
        let own = [words[0], words[1]];
        words[0] = match operation {
            // What a lane that takes no part holds is undefined on a GPU.
            WarpOperation::Shuffle => inputs[own[1] as usize % LANES].unwrap_or(own)[0],
            WarpOperation::Match => lanes_where(&|other| other == own),
            _ => common,
        };
        words[1] = mask;
    }
}

fn reduce(reduction: Reduction, a: u32, b: u32) -> u32 {
    match reduction {
        Reduction::Add => a.wrapping_add(b),
        Reduction::Min => (a as i32).min(b as i32) as u32,
        Reduction::Max => (a as i32).max(b as i32) as u32,
        Reduction::UnsignedMin => a.min(b),
        Reduction::UnsignedMax => a.max(b),
        Reduction::And => a & b,
        Reduction::Or => a | b,
        Reduction::Xor => a ^ b,
    }
}

fn from_f16(bits: u16) -> f32 {
    f16::from_bits(bits).to_f32()
}

fn from_bf16(bits: u16) -> f32 {
    bf16::from_bits(bits).to_f32()
}

/// The 16-bit element at `index` of a fragment.
fn element(fragment: &[u32], index: usize) -> u16 {
    (fragment[index / 2] >> (index % 2 * 16)) as u16
}

/// Products of 16-bit floats are exact in `f32`. The ISA leaves the order of the sum open.
fn dot(start: f32, row: &[f32], column: &[f32]) -> f32 {
    row.iter().zip(column).fold(start, |sum, (a, b)| sum + a * b)
}

fn mma(lanes: &mut Lanes, depth: usize, types: MmaTypes) {
    let widen = if types == MmaTypes::Bf16IntoF32 { from_bf16 } else { from_f16 };
    let (b_start, c_start) = (depth / 4, depth / 4 + depth / 8);
    let (mut rows, mut columns) = ([[0.0; 16]; 16], [[0.0; 16]; 8]);
    for (lane, words) in lanes.iter().flatten().enumerate() {
        let (group, pair) = (lane / 4, lane % 4 * 2);
        for index in 0..depth / 2 {
            rows[group + index / 2 % 2 * 8][pair + index % 2 + index / 4 * 8] =
                widen(element(&words[..], index));
        }
        for index in 0..depth / 4 {
            columns[group][pair + index % 2 + index / 2 * 8] =
                widen(element(&words[b_start..], index));
        }
    }
    for (lane, words) in lanes.iter_mut().flatten().enumerate() {
        let narrow = types == MmaTypes::F16IntoF16;
        let sums = [0, 1, 2, 3].map(|index| {
            let (row, column) = (lane / 4 + index / 2 * 8, lane % 4 * 2 + index % 2);
            let c = if narrow {
                from_f16(element(&words[c_start..], index))
            } else {
                f32::from_bits(words[c_start + index])
            };
            dot(c, &rows[row][..depth], &columns[column])
        });
        if narrow {
            let [a, b, c, d] = sums.map(|sum| u32::from(f16::from_f32(sum).to_bits()));
            words[..2].copy_from_slice(&[a | b << 16, c | d << 16]);
        } else {
            words[..4].copy_from_slice(&sums.map(f32::to_bits));
        }
    }
}

fn wmma(lanes: &mut Lanes) {
    let (mut rows, mut columns) = ([[0.0; 16]; 16], [[0.0; 16]; 16]);
    for (lane, words) in lanes.iter().flatten().enumerate().take(16) {
        rows[lane] = std::array::from_fn(|index| from_f16(element(&words[..], index)));
        columns[lane] = std::array::from_fn(|index| from_f16(element(&words[8..], index)));
    }
    for (lane, words) in lanes.iter_mut().flatten().enumerate() {
        for index in 0..8 {
            words[index] = dot(
                f32::from_bits(words[16 + index]),
                &rows[lane / 2],
                &columns[lane % 2 * 8 + index],
            )
            .to_bits();
        }
    }
}
