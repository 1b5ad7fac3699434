//! `unroll-loops`: unrolls small counted loops, whatever checks they keep.
//!
//! LLVM gives up on a loop with a second exit, and divides to count the trips of one with a
//! variable step. Here a main loop holds several copies of the body, each with its own checks, and
//! runs while the counter is far enough from its limit for all of them. The loop as it was does the
//! rest. Loops where threads meet are left alone, and so are constant ones, which LLVM unrolls whole,
//! and those with atomics, whose trips cannot overlap.

use super::conditions::Relation;
use super::convergence::is_convergent;
use super::exact::Greatest;
use super::induction::Control;
use super::math::Math;
use super::narrowing::Narrowing;
use super::natural_loop::{Arc, NaturalLoop, Nest, has_unroll_hint, keep_rolled};
use super::{Check, functions};
use crate::{Context, Pass, PassOption, PassResult, Preserved};
use oxide_dialects::llvm;
use oxide_ir::{Attr, Block, Builder, Edge, Ir, Mapping, Op, SymbolTable, Type, Value};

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
    let (budget, most) = (context.number("budget"), context.number("copies").min(MOST_COPIES));
    let mut unrolled = 0;
    for function in functions(ir, module) {
        let nest = Nest::new(ir, function);
        for id in (0..nest.loops.all().len()).filter(|&id| nest.loops.all()[id].children.is_empty())
        {
            let Some(own) = NaturalLoop::new(ir, &nest, id) else { continue };
            let Some(ops) = own.ops(ir) else { continue };
            let Some(control) = control_if_fit(ir, own, &ops, &symbols) else { continue };
            let work: usize = ops.iter().map(|&op| work(ir, op)).sum();
            let is_strided = control.stride().as_constant().is_none();
            let most = if is_strided { most.min(context.number("strided-copies")) } else { most };
            let keeps_check =
                own.blocks().into_iter().any(|block| Check::ending(ir, block).is_some());
            let most = if keeps_check { most.min(MOST_CHECKED_COPIES) } else { most };
            let copies = 1 << (budget / work.max(1)).min(most).max(1).ilog2();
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

/// Tests whether the control will hold for a number of trips.
struct Room {
    flipped: Value,
    offset: Value,
    /// Flipped, as are the compared values.
    limit: Value,
    stride: Value,
    /// Whether the stride is small enough for all its multiples here not to wrap.
    is_sound: Value,
}

impl Room {
    fn new(math: &mut Math, control: &Control) -> Self {
        let limit = math.sum(&control.limit);
        let flipped = math.like(limit, control.flipped_bits());
        let (offset, stride) = (math.sum(&control.offset), math.sum(&control.stride()));
        let longest = math.like(limit, 1 << (control.limit.width - MOST_COPIES.ilog2()));
        let is_sound = math.compare("ult", stride, longest);
        Self { flipped, offset, limit: math.xor(limit, flipped), stride, is_sound }
    }

    /// What [`Room::test`] compares with, to hold `trips` times.
    fn threshold(&self, math: &mut Math, control: &Control, trips: usize) -> Value {
        let steps = math.like(self.stride, trips as i64 - 1);
        let distance = math.mul(self.stride, steps);
        match control.relation {
            Relation::Unequal => distance,
            // For `AtMost`, this leaves one value's trips to the other loop.
            _ => math.saturating_sub(self.limit, distance),
        }
    }

    fn test(&self, math: &mut Math, control: &Control, counter: Value, threshold: Value) -> Value {
        let counter = math.integer(counter);
        let compared = match control.sign {
            1 => math.add(counter, self.offset),
            _ => math.sub(self.offset, counter),
        };
        let compared = math.xor(compared, self.flipped);
        if control.relation != Relation::Unequal {
            return math.compare("ult", compared, threshold);
        }
        let left = math.sub(self.limit, compared);
        math.compare("ugt", left, threshold)
    }
}

fn unroll(ir: &mut Ir, mut own: NaturalLoop, ops: &[Op], copies: usize) -> Option<()> {
    let control = &own.control(ir).filter(|control| own.defines(ir, control.literal.value))?;
    let (blocks, latch) = (own.blocks(), own.back.0.block(ir)?);
    let index = control.counter.value.index(ir);
    // Where the control ends the body, the last copy keeps it, so that no trip need be left over.
    let ends_body =
        control.branch == own.back.0 && control.branch.operand(ir, 0) == control.literal.value;
    let decided = copies - usize::from(ends_body);

    let entry = own.split_entry(ir);
    let mut ahead = Math::before(ir, entry);
    let room = Room::new(&mut ahead, control);
    let [to_enter, to_repeat] =
        [decided, copies].map(|trips| room.threshold(&mut ahead, control, trips));
    let mut enters = room.test(&mut ahead, control, control.counter.start, to_enter);
    let holds = ahead.int(Type::i1(), control.literal.holds.into());
    let narrowing = Narrowing::plan(&mut ahead, own, control, ops);
    enters = ahead.and(enters, room.is_sound);
    enters = ahead.and(enters, narrowing.test);

    let mut mappings: Vec<Mapping> = (0..copies).map(|_| Mapping::default()).collect();
    for mapping in &mut mappings {
        let copied = mapping.clone_blocks(ir, &blocks);
        for copy in copied {
            copy.move_before(ir, own.header);
            forget_scopes(ir, copy);
        }
    }
    let main = mappings[0].block(own.header);
    let moved_pointers = narrowing.apply(ir, own, control, &mappings)?;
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
        false => (back.split(ir), onward.operands[index]),
    };
    (start.block, onward.block) = (main, main);
    start.operands.extend(narrowing.first_pointers());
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
