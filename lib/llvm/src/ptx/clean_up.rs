//! LLVM's passes that turn Rust's iterators into plain loops, for the passes on checks.
//!
//! They inline, and leave loops rotated, with their counters in plain sight. No counter is rewritten.

use crate::edit::{Builder, Kind, Value, llvm};
use crate::sys::{Bool, c_api};
use crate::target::Machine;
use crate::{Module, Result};

c_api! {
    fn LLVMGetIsDisjoint(or: Value) -> Bool;
}

/// `LLVMAdd` and `LLVMOr`, among the opcodes whose numbers every version keeps.
const ADD: i32 = 8;
const OR: i32 = 24;

const CFG: &str = "simplifycfg<no-speculate-blocks;switch-range-to-icmp>";
const SELECTS: &str = "simplifycfg<switch-range-to-icmp>";
const COMBINE: &str = "instcombine<no-verify-fixpoint>";
const ROTATE: &str = "loop-mssa(loop-rotate,licm)";
const UNROLL: &str = "loop(loop-unroll-full),sroa";

pub(super) fn run(module: &mut Module, machine: &Machine) -> Result<()> {
    let inline = format!(
        "globaldce,always-inline,function(lower-expect,sroa,early-cse,{CFG}),\
         cgscc(inline,function-attrs,function(sroa,early-cse,{CFG})),globaldce"
    );
    machine.run_passes(module, &inline)?;
    // No branch becomes a select until the tests of iterators' `Option`s have been threaded. Then
    // `step_by`'s rounding must become one, or it would be threaded too.
    let stages = [
        format!("{CFG},{COMBINE}"),
        format!(
            "correlated-propagation,{SELECTS},{ROTATE},{CFG},{COMBINE},{UNROLL},early-cse<memssa>,{COMBINE}"
        ),
        format!(
            "correlated-propagation,{CFG},{ROTATE},{SELECTS},{UNROLL},early-cse,{COMBINE},{SELECTS},loop-simplify,lcssa"
        ),
    ];
    for stage in stages {
        // This pass does nothing if it knows that the target is a GPU. It copies no convergent call.
        module.run_passes("jump-threading")?;
        restore_sums(module);
        machine.run_passes(module, &format!("function({stage})"))?;
    }
    Ok(())
}

/// `instcombine` makes a sum of disjoint bits an `or`. `licm` regroups those and forgets that they
/// are sums, after which their constants cannot become offsets of an address.
fn restore_sums(module: &Module) {
    for or in module.instructions() {
        if or.is(Kind::Binary) && or.opcode() == OR && llvm!(LLVMGetIsDisjoint(or)) != 0 {
            let sum = Builder::before(or).binary(ADD, or.operand(0), or.operand(1));
            if sum.is(Kind::Instruction) {
                sum.set_never_wraps(true);
            }
            or.replace_uses(sum);
            or.erase();
        }
    }
}
