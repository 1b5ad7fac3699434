//! The special registers: where a thread is, and the clocks.

use oxide_ir::{Effects, OpDef, Prop, PropKind, Slot, Type};

const RANGE: PropKind = PropKind::DialectFlags { attr: "llvm.constant_range", keyword: "range" };

/// A register that keeps its value for the life of a thread.
const fn fixed(name: &'static str, summary: &'static str) -> OpDef {
    OpDef::new(name, summary)
        .results(const { &[Slot::fixed("res", Type::i32)] })
        .props(const { &[Prop::optional("range", RANGE)] })
        .format("$range {} : type(%res)")
        .pure()
}

const fn changing(name: &'static str, summary: &'static str) -> OpDef {
    fixed(name, summary).effects(Effects::OTHER)
}

const fn wide(name: &'static str, summary: &'static str) -> OpDef {
    changing(name, summary).results(const { &[Slot::fixed("res", Type::i64)] })
}

macro_rules! registers {
    ($($op:ident = $kind:ident $name:literal $summary:literal;)*) => {$(
        pub static $op: OpDef = $kind(concat!("nvvm.read.ptx.sreg.", $name), $summary);
    )*};
}

registers! {
    TID_X = fixed "tid.x" "The thread's x in its block.";
    TID_Y = fixed "tid.y" "The thread's y in its block.";
    TID_Z = fixed "tid.z" "The thread's z in its block.";
    NTID_X = fixed "ntid.x" "The block's size in x.";
    NTID_Y = fixed "ntid.y" "The block's size in y.";
    NTID_Z = fixed "ntid.z" "The block's size in z.";
    CTAID_X = fixed "ctaid.x" "The block's x in the grid.";
    CTAID_Y = fixed "ctaid.y" "The block's y in the grid.";
    CTAID_Z = fixed "ctaid.z" "The block's z in the grid.";
    NCTAID_X = fixed "nctaid.x" "The grid's size in x.";
    NCTAID_Y = fixed "nctaid.y" "The grid's size in y.";
    NCTAID_Z = fixed "nctaid.z" "The grid's size in z.";
    LANEID = fixed "laneid" "The thread's place in its warp.";
    WARPSIZE = fixed "warpsize" "The threads in a warp.";
    WARPID = changing "warpid" "The warp's present slot on its multiprocessor.";
    NWARPID = fixed "nwarpid" "The slots for warps on a multiprocessor.";
    SMID = changing "smid" "The multiprocessor that runs the thread at present.";
    NSMID = fixed "nsmid" "A bound on the multiprocessors' numbers.";
    LANEMASK_EQ = fixed "lanemask.eq" "The bit of the thread's lane.";
    LANEMASK_LE = fixed "lanemask.le" "The bits of its lane and those below.";
    LANEMASK_LT = fixed "lanemask.lt" "The bits of the lanes below.";
    LANEMASK_GE = fixed "lanemask.ge" "The bits of its lane and those above.";
    LANEMASK_GT = fixed "lanemask.gt" "The bits of the lanes above.";
    CLOCK = changing "clock" "The low 32 bits of the cycle counter.";
    CLOCK64 = wide "clock64" "The cycle counter.";
    GLOBALTIMER = wide "globaltimer" "The time in nanoseconds.";
}
