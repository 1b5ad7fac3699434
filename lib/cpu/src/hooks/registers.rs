//! The special registers.

use super::{Meaning, values};
use crate::runtime::{Hook, Runtime};
use oxide_dialects::llvm;
use oxide_ir::{Type, Value};
use oxide_passes::llvm_ir::Emit;
use oxide_simt::abi::{MULTIPROCESSORS, Registers};
use std::mem::offset_of;

const THREAD: usize = offset_of!(Registers, thread.index);
const BLOCK_SIZE: usize = offset_of!(Registers, launch.block_size);

pub(super) fn meaning(name: &[&str]) -> Option<Meaning> {
    if name == ["is_explicit_cluster"] {
        return Some(computed(|rt| {
            let is = rt.read_fixed(Type::i32(), offset_of!(Registers, launch.is_explicit_cluster));
            rt.compare_constant("ne", is, 0)
        }));
    }
    Some(match *name.strip_prefix(&["read", "ptx", "sreg"])? {
        ["lanemask", "eq"] => lane_mask(1, 0),
        ["lanemask", "ge"] => lane_mask(-1, 0),
        ["lanemask", "gt"] => lane_mask(-2, 0),
        ["lanemask", "lt"] => lane_mask(-1, -1),
        ["lanemask", "le"] => lane_mask(-2, -1),
        [ref register @ .., axis @ ("x" | "y" | "z")] => {
            let axis = 4 * "xyz".find(axis)?;
            let first = match register {
                ["tid"] => return Some(computed(move |rt| rt.read(Type::i32(), THREAD + axis))),
                ["ntid"] => BLOCK_SIZE,
                ["ctaid"] => offset_of!(Registers, block.index),
                ["nctaid"] => offset_of!(Registers, launch.grid_size),
                ["clusterid"] => offset_of!(Registers, block.cluster),
                ["nclusterid"] => offset_of!(Registers, launch.clusters),
                ["cluster", "ctaid"] => offset_of!(Registers, block.index_in_cluster),
                ["cluster", "nctaid"] => offset_of!(Registers, launch.cluster_size),
                _ => return None,
            };
            fixed(first + axis)
        }
        ["cluster", "ctarank"] => fixed(offset_of!(Registers, block.rank)),
        ["cluster", "nctarank"] => fixed(offset_of!(Registers, launch.cluster_blocks)),
        ["dynamic_smem_size"] => fixed(offset_of!(Registers, launch.dynamic_shared_bytes)),
        ["total_smem_size"] => fixed(offset_of!(Registers, launch.shared_bytes)),
        ["gridid"] => fixed(offset_of!(Registers, launch.grid_id)),
        ["smid"] => fixed(offset_of!(Registers, block.multiprocessor)),
        ["nsmid"] => computed(|rt| rt.i32(MULTIPROCESSORS)),
        ["laneid"] => computed(lane),
        ["warpid"] => computed(|rt| {
            let thread = thread_number(rt);
            rt.with_constant(&llvm::LSHR, thread, 5)
        }),
        ["warpsize"] => computed(|rt| rt.i32(32)),
        ["nwarpid"] => computed(|rt| rt.i32(64)),
        ["clock"] => clock(32),
        ["clock64" | "globaltimer"] => clock(64),
        [register] => {
            let number: usize =
                register.strip_prefix("envreg")?.parse().ok().filter(|&it| it < 32)?;
            fixed(offset_of!(Registers, launch.environment) + 4 * number)
        }
        _ => return None,
    })
}

fn computed(compute: impl Fn(&mut Runtime) -> Value + 'static) -> Meaning {
    Meaning::plain(move |rt, _| values([compute(rt)]))
}

fn fixed(offset: usize) -> Meaning {
    computed(move |rt| rt.read_fixed(Type::i32(), offset))
}

fn clock(bits: u32) -> Meaning {
    computed(move |rt| {
        let time = rt.call(Hook::Clock, &[])[0];
        rt.resize(time, bits)
    })
}

fn lane_mask(start: i32, invert: i32) -> Meaning {
    computed(move |rt| {
        let (start, lane) = (rt.i32(start), lane(rt));
        let shifted = rt.binary(&llvm::SHL, start, lane);
        rt.with_constant(&llvm::XOR, shifted, invert)
    })
}

/// The thread's number within its block.
fn thread_number(rt: &mut Runtime) -> Value {
    let z = rt.read(Type::i32(), THREAD + 8);
    [4, 0].into_iter().fold(z, |outer, axis| {
        let (size, index) =
            (rt.read_fixed(Type::i32(), BLOCK_SIZE + axis), rt.read(Type::i32(), THREAD + axis));
        let before = rt.binary(&llvm::MUL, outer, size);
        rt.binary(&llvm::ADD, before, index)
    })
}

pub(super) fn lane(rt: &mut Runtime) -> Value {
    let thread = thread_number(rt);
    rt.with_constant(&llvm::AND, thread, 31)
}
