//! `unroll-loops`: unrolls small counted loops, whatever checks they keep.
//!
//! LLVM gives up on a loop with a second exit, and divides to count the trips of one with a
//! variable step. Here a main loop holds several copies of the body, each with its own checks, and
//! runs while the counter is far enough from its limit for all of them. The loop as it was does the
//! rest. Loops where threads meet are left alone, and so are constant ones, which LLVM unrolls whole,
//! and those with atomics, whose trips cannot overlap.

mod low_halves;
mod pointers;
mod room;

use crate::checks::support::convergence::is_convergent;
use crate::checks::support::greatest::Greatest;
use crate::checks::support::hints::{has_unroll_hint, keep_rolled};
use crate::checks::support::induction::Control;
use crate::checks::support::math::Math;
use crate::checks::support::natural_loop::{Arc, NaturalLoop, Nest};
use crate::checks::{Check, functions};
use crate::{Context, Pass, PassOption, PassResult, Preserved};
use low_halves::LowHalves;
use oxide_dialects::llvm;
use oxide_ir::{Attr, Block, Builder, Edge, Ir, Mapping, Op, SymbolTable, Type, Value};
use room::Room;

pub(crate) static PASS: Pass = Pass::module(
    "unroll-loops",
    "Unrolls small counted loops, even those that keep a check.",
    &run,
)
.options(&[
    PassOption::number("budget", "320", "The most work in an unrolled loop, in plain ops."),
    PassOption::number("copies", "16", "The most copies of a body."),
    PassOption::number(
        "strided-copies",
        "4",
        "The most where the step is not constant, as over a grid.",
    ),
]);

const MOST_COPIES: usize = 64;
/// LLVM sinks the accesses below all the checks, and so holds an index for each copy.
const MOST_CHECKED_COPIES: usize = 8;
/// A constant loop with more trips is treated as any other.
const LONGEST_WHOLE: u64 = 64;

fn run(ir: &mut Ir, module: Op, context: &mut Context) -> PassResult {
    let symbols = SymbolTable::new(ir, module);
    let mut unrolled = 0;
    for function in functions(ir, module) {
        let nest = Nest::new(ir, function);
        let all = nest.loops.all();
        for id in (0..all.len()).filter(|&id| all[id].children.is_empty()) {
            let Some(own) = NaturalLoop::new(ir, &nest, id) else { continue };
            let Some(ops) = own.ops(ir) else { continue };
            let Some(control) = control_if_fit(ir, own, &ops, &symbols) else { continue };
            let copies = number_of_copies(ir, own, &control, &ops, context);
            if copies > 1 && own.close(ir, &ops) {
                unrolled += usize::from(unroll(ir, own, &ops, copies).is_some());
            }
        }
    }
    context.count("loops unrolled", unrolled);
    Ok(Preserved::Nothing.if_changed(unrolled > 0))
}

/// The control of an innermost loop of a kind that is unrolled.
pub(super) fn control_if_fit(
    ir: &Ir,
    own: NaturalLoop,
    ops: &[Op],
    symbols: &SymbolTable,
) -> Option<Control> {
    let control = own.control(ir)?;
    let is_fit = !(control.stride().as_constant().is_none() && strides_over_a_block(ir, &control))
        && ops.iter().any(|&op| op.is(ir, &llvm::LOAD) || op.is(ir, &llvm::STORE))
        && !ops.iter().any(|&op| op.is(ir, &llvm::ATOMICRMW) || op.is(ir, &llvm::CMPXCHG))
        && control.limit.width >= 16
        && !has_unroll_hint(ir, own.back.0)
        && control.constant_trips(ir).is_none_or(|trips| trips > LONGEST_WHOLE)
        && !ops.iter().any(|&op| is_convergent(ir, symbols, op));
    is_fit.then_some(control)
}

/// Such a loop shares one row among a block's threads. It makes too few trips to repay the registers.
fn strides_over_a_block(ir: &Ir, control: &Control) -> bool {
    const LARGEST_BLOCK: u128 = 1024;
    let mut greatest = Greatest::default();
    control.stride().terms.iter().all(|term| greatest.of(ir, term.0) <= LARGEST_BLOCK)
}

/// A power of two.
fn number_of_copies(
    ir: &Ir,
    own: NaturalLoop,
    control: &Control,
    ops: &[Op],
    context: &Context,
) -> usize {
    let work: usize = ops.iter().map(|&op| work(ir, op)).sum();
    let mut most =
        context.number("copies").min(MOST_COPIES).min(context.number("budget") / work.max(1));
    if control.stride().as_constant().is_none() {
        most = most.min(context.number("strided-copies"));
    }
    if own.blocks().into_iter().any(|block| Check::ending(ir, block).is_some()) {
        most = most.min(MOST_CHECKED_COPIES);
    }
    1 << most.max(1).ilog2()
}

/// About how many instructions an op costs, or registers that it holds.
fn work(ir: &Ir, op: Op) -> usize {
    match op.name(ir).trim_start_matches("llvm.").trim_start_matches("intr.") {
        "mlir.constant" | "zext" | "trunc" | "bitcast" | "ptrtoint" | "br" | "assume" => 0,
        "load" | "store" | "cond_br" => 3,
        "fdiv" | "sqrt" | "exp" | "exp2" => 10,
        "udiv" | "sdiv" | "urem" | "srem" | "frem" | "log" | "log2" | "log10" => 30,
        "sin" | "cos" | "pow" | "call" => 100,
        _ => 1,
    }
}

/// Drops the alias scopes of a copy of a body, since they may hold only within one trip.
fn forget_scopes(ir: &mut Ir, block: Block) {
    for op in block.ops(ir).collect::<Vec<_>>() {
        if let Some(metadata) = op.attr(ir, llvm::METADATA).and_then(Attr::as_dict) {
            op.set_attr(ir, llvm::METADATA, metadata.without("alias.scope").without("noalias"));
        }
    }
}

fn unroll(ir: &mut Ir, mut own: NaturalLoop, ops: &[Op], copies: usize) -> Option<()> {
    let control = &own.control(ir).filter(|control| own.defines(ir, control.literal.value))?;
    let (blocks, latch) = (own.blocks(), own.back.0.block(ir)?);
    let index = control.counter.value.index(ir);
    let decides_alone = control.branch.operand(ir, 0) == control.literal.value;
    // A trip that leaves without asking the control may have poison for its parts.
    let leaves = |op: Op| (0..op.num_successors(ir)).any(|side| !own.holds(op.successor(ir, side)));
    let may_skip = !decides_alone || ops.iter().any(|&op| op != control.branch && leaves(op));
    // Where the control ends the body, the last copy keeps it, so that no trip need be left over.
    let ends_body = control.branch == own.back.0 && decides_alone;
    let decided = copies - usize::from(ends_body);

    let entry = own.split_entry(ir);
    let mut ahead = Math::before(ir, entry).speculating_if(may_skip);
    let room = Room::new(&mut ahead, control);
    let [to_enter, to_repeat] =
        [decided, copies].map(|trips| room.threshold(&mut ahead, control, trips));
    let first = ahead.settled(control.counter.start);
    let mut enters = room.test(&mut ahead, control, first, to_enter);
    let holds = ahead.int(Type::i1(), control.literal.holds.into());
    let low_halves = LowHalves::plan(&mut ahead, own, control, ops);
    enters = ahead.and(enters, room.is_sound);
    enters = ahead.and(enters, low_halves.test);

    let mut mappings: Vec<Mapping> = (0..copies).map(|_| Mapping::default()).collect();
    for mapping in &mut mappings {
        let copied = mapping.clone_blocks(ir, &blocks);
        for copy in copied {
            copy.move_before(ir, own.header);
            forget_scopes(ir, copy);
        }
    }
    let main = mappings[0].block(own.header);
    let moved_pointers = low_halves.apply(ir, own, control, &mappings)?;
    let back_of =
        |ir: &Ir, copy: usize| Some(Arc(mappings[copy].block(latch).last(ir)?, own.back.1));
    for (copy, mapping) in mappings.iter().enumerate() {
        if copy < decided {
            mapping.value(control.literal.value).replace_uses(ir, holds);
        }
        let next = mappings.get(copy + 1).map_or(own.header, |next| next.block(own.header));
        let back = back_of(ir, copy)?;
        back.0.set_successor(ir, back.1, next);
        back.0.remove_attr(ir, llvm::METADATA);
    }

    let back = back_of(ir, copies - 1)?;
    let (mut start, mut onward) = (own.entry.edge(ir), back.edge(ir));
    let (last, counter) = match ends_body {
        true => (back.0, mappings[copies - 1].value(control.counter.value)),
        false => {
            let last = back.split(ir);
            (last, Math::before(ir, last).speculating_if(may_skip).settled(onward.operands[index]))
        }
    };
    (start.block, onward.block) = (main, main);
    start.operands.extend(low_halves.first_pointers());
    onward.operands.extend(moved_pointers);
    let repeats = room.test(&mut Math::before(ir, last), control, counter, to_repeat);
    let again = choose(ir, last, repeats, onward)?;
    choose(ir, entry, enters, start)?;
    [again, own.back.0].into_iter().for_each(|back| keep_rolled(ir, back));
    Some(())
}

/// Takes `edge` if `condition` holds, and goes on to the terminator `otherwise` if not.
fn choose(ir: &mut Ir, otherwise: Op, condition: Value, edge: Edge) -> Option<Op> {
    let (block, loc) = (otherwise.block(ir)?, otherwise.loc(ir));
    let rest = Edge { block: block.split_before(ir, otherwise), operands: Default::default() };
    let branch = llvm::COND_BR.with_edges(&[condition], &[edge, rest]);
    Some(branch.build(&mut Builder::at_end(ir, block, loc)))
}
