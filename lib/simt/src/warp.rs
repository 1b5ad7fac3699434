//! Gathers the lanes of a warp operation, and computes it as the PTX ISA defines it.

use crate::Fault;
use crate::abi::{Operation, Reduction, WarpOperation};
use crate::block::Thread;
use crate::hooks::{Request, Wait};
use crate::report::Scene;
use crate::watchers::Watchers;

pub(crate) const WARP_SIZE: u32 = 32;
const LANES: usize = WARP_SIZE as usize;

/// A thread's bit in a mask of lanes.
fn bit(thread: &Thread) -> u32 {
    1 << (thread.number % WARP_SIZE)
}

/// The lanes whose requests satisfy `test`.
fn waiting(lanes: &[Thread], test: impl Fn(Request) -> bool) -> u32 {
    let waits = |lane: &&Thread| matches!(lane.wait, Wait::Meeting(request) if test(request));
    lanes.iter().filter(waits).fold(0, |mask, lane| mask | bit(lane))
}

/// Completes each operation of one warp that all its lanes have reached.
pub(crate) fn release(
    lanes: &mut [Thread],
    scene: Scene,
    watchers: &Watchers,
) -> Result<(), Fault> {
    let mut unseen = u32::MAX;
    let mut first_active_mask = None;
    for at in 0..lanes.len() {
        let (Wait::Meeting(Request { site, mask, .. }), own) = (lanes[at].wait, bit(&lanes[at]))
        else {
            continue;
        };
        let Operation::Warp(operation) = scene.site(site).operation else { continue };
        if operation == WarpOperation::ActiveMask {
            first_active_mask = Some(site.min(first_active_mask.unwrap_or(site)));
        } else if mask & own == 0 {
            return Err(scene.outside_mask(lanes[at].number, site, mask));
        } else if unseen & own != 0 {
            let meets = |other: Request| {
                other.mask == mask
                    && (other.site == site || scene.site(other.site).name == scene.site(site).name)
            };
            let present = waiting(lanes, meets) & mask;
            unseen &= !present;
            // As on a GPU, a warp does not wait for the lanes that have returned.
            if present == lanes.iter().fold(0, |all, lane| all | bit(lane)) & mask {
                complete(operation, lanes, present, scene.launch.gpu.is_some());
                if operation == WarpOperation::Barrier
                    && let Some(mut sanitizer) = watchers.sanitizer()
                {
                    sanitizer.warp_barrier(scene.rank, lanes[at].number, mask);
                }
            }
        }
    }
    // Lanes that can still move may yet join, as they would reconverge on a GPU.
    if let Some(site) =
        first_active_mask.filter(|_| !lanes.iter().any(|lane| matches!(lane.wait, Wait::Ready(_))))
    {
        complete(WarpOperation::ActiveMask, lanes, waiting(lanes, |it| it.site == site), false);
    }
    Ok(())
}

/// Gives the lanes in `mask` their results, and lets them go on.
fn complete(operation: WarpOperation, threads: &mut [Thread], mask: u32, is_virtual: bool) {
    let mut lanes: [Option<&mut [u64]>; LANES] = Default::default();
    for thread in threads.iter_mut().filter(|thread| bit(thread) & mask != 0) {
        if let Wait::Meeting(request) = std::mem::replace(&mut thread.wait, Wait::Ready(0)) {
            // SAFETY: the thread is suspended, and each has words of its own.
            lanes[thread.number as usize % LANES] = Some(unsafe { request.words() });
        }
    }
    let inputs: [_; LANES] = std::array::from_fn(|at| lanes[at].as_ref().map(|words| words[0]));
    let lanes_where = |test: &dyn Fn(u64) -> bool| {
        (0..LANES)
            .filter(|&lane| inputs[lane].is_some_and(test))
            .fold(0, |mask, lane| mask | 1 << lane)
    };
    let common = match operation {
        WarpOperation::Ballot | WarpOperation::Barrier => lanes_where(&|vote| vote != 0),
        WarpOperation::Reduce(reduction) => {
            let values = inputs.iter().flatten().map(|&value| value as u32);
            values.reduce(|a, b| reduce(reduction, a, b)).unwrap_or(0)
        }
        _ => mask,
    };
    for words in lanes.iter_mut().flatten() {
        let own = words[0];
        // What a lane that takes no part holds is undefined on a GPU.
        let absent = if is_virtual { u64::from_ne_bytes([crate::pages::PATTERN; 8]) } else { own };
        words[0] = match operation {
            WarpOperation::Shuffle => inputs[words[1] as usize % LANES].unwrap_or(absent),
            WarpOperation::Match => lanes_where(&|other| other == own).into(),
            _ => common.into(),
        };
        words[1] = mask.into();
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
