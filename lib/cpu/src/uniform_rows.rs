//! Specialises a kernel for a row of threads in which every test of the thread's index has the same
//! outcome, as it has in all rows but those at the ends of the data.
//!
//! ```text
//! i = start + tid.x                   first = start; last = start + ntid.x - 1
//! if i >= len { trap }         ──▶    if !(first <= last && last < len) { leave for the scalar code }
//! out[i] = 0                          out[i] = 0
//! ```
//!
//! An integer that rises by a constant step with `tid.x` passes a fixed bound at most once, unless
//! it wraps. So the first and the last thread settle a comparison for the whole row. What is left
//! has no exits and plain strides, which LLVM can vectorise.

use std::mem::offset_of;

use crate::runtime::{Hook, Runtime};
use oxide_dialects::llvm::{self, build};
use oxide_ir::{Attr, Block, Builder, Cfg, Ir, Op, OpDef, Type, Value};
use oxide_simt::abi::Registers;
use rustc_hash::{FxHashMap, FxHashSet};

const MAX_THREADS_IN_ROW: u64 = 1024;

/// An integer that is `first + step * tid.x`, modulo its width.
#[derive(Clone, Copy)]
struct Ramp {
    first: Value,
    last: Value,
    step: u64,
}

struct Row<'a> {
    /// Inserts ahead of the kernel's own code.
    b: Builder<'a>,
    /// The values that are the same in all threads of a row. They have been moved there.
    fixed: FxHashSet<Value>,
    ramps: FxHashMap<Value, Ramp>,
    /// What must hold for the rewritten code to be right.
    conditions: Vec<Value>,
    x: Value,
}

/// In any other row, the kernel leaves for the scalar code.
pub(crate) fn specialise(rt: &mut Runtime, kernel: Op) {
    let ir = &mut *rt.b.ir;
    let (region, loc) = (kernel.region(ir, 0), kernel.loc(ir));
    let entry = region.entry(ir).expect("the kernel has a body");
    let blocks = Cfg::new(ir, region).blocks().to_vec();
    let ops: Vec<Op> = blocks.iter().flat_map(|block| block.ops(ir)).collect();
    // Stack slots must stay in the entry block.
    let slots: Vec<Op> = entry.ops(ir).filter(|op| op.is(ir, &llvm::ALLOCA)).collect();
    let body = entry.split_before(ir, ops[0]);

    rt.b.set_at_end(entry);
    let x = rt.read(Type::i32(), offset_of!(Registers, thread.index));
    let width = rt.read_fixed(Type::i32(), offset_of!(Registers, launch.block_size));
    let mut b = Builder::at_end(rt.b.ir, entry, loc);
    let [zero, one] = [0, 1].map(|number| build::int(&mut b, Type::i32(), number));
    let index = Ramp { first: zero, last: llvm::SUB.with([width, one]).value(&mut b), step: 1 };

    let fixed = entry.arguments(b.ir).into_iter().collect();
    let mut row = Row { b, fixed, ramps: FxHashMap::default(), conditions: Vec::new(), x };
    ops.into_iter().for_each(|op| row.visit(op, index));
    let Row { mut b, fixed, conditions, .. } = row;
    for slot in slots {
        if fixed.contains(&slot.operand(b.ir, 0)) {
            b.insert(slot);
        }
    }
    // A condition of code that no thread runs may be poison, and must not spoil the others.
    let all = conditions.into_iter().fold(build::int(&mut b, Type::i1(), 1), |all, condition| {
        let condition = llvm::FREEZE.with([condition]).value(&mut b);
        llvm::AND.with([all, condition]).value(&mut b)
    });
    let otherwise = region.add_block(b.ir, &[]);
    build::cond_br(all, body, otherwise).build(&mut b);
    rt.b.set_at_end(otherwise);
    rt.call(Hook::LeaveVectors, &[]);
    llvm::UNREACHABLE.with([]).build(&mut rt.b);
}

impl Row<'_> {
    fn visit(&mut self, op: Op, index: Ramp) {
        let ir = &*self.b.ir;
        let register = register_read(ir, op);
        if op.is(ir, &llvm::COND_BR) {
            self.require_success(op);
        } else if register == Some(offset_of!(Registers, thread.index)) {
            if op.result_type(ir, 0) == Type::i32() {
                self.ramps.insert(op.result(ir, 0), index);
            }
        } else if op.operands(ir).iter().all(|operand| self.fixed.contains(operand)) {
            let is_index = |offset| offset < offset_of!(Registers, thread.patience);
            let is_fixed_read = register.is_some_and(|it| is_index(it) || is_invariant(ir, op));
            let is_pure = op.effects(ir) == oxide_ir::Effects::NONE && op.num_results(ir) == 1;
            if is_fixed_read || is_pure || is_registers_call(ir, op) {
                self.fixed.insert(op.result(ir, 0));
                self.b.insert(op);
            }
        } else if op.is(ir, &llvm::ICMP) {
            self.settle_comparison(op);
        } else if let Some(ramp) = self.ramp_of(op) {
            self.ramps.insert(op.result(self.b.ir, 0), ramp);
        }
    }

    /// A row in which a fixed check could fail is left to the scalar code.
    fn require_success(&mut self, branch: Op) {
        let ir = &*self.b.ir;
        let fails = |block: Block| block.last(ir).is_some_and(|end| end.is(ir, &llvm::UNREACHABLE));
        let (condition, failure) =
            (branch.operand(ir, 0), branch.successors(ir).into_iter().position(fails));
        if let Some(failure) = failure.filter(|_| self.fixed.contains(&condition)) {
            let wanted = build::int(&mut self.b, Type::i1(), failure);
            self.require("eq", condition, wanted);
            branch.set_operand(self.b.ir, 0, wanted);
        }
    }

    fn settle_comparison(&mut self, op: Op) -> Option<()> {
        let (lhs, rhs) = (op.operand(self.b.ir, 0), op.operand(self.b.ir, 1));
        let (rising, bound) = if self.fixed.contains(&rhs) { (lhs, rhs) } else { (rhs, lhs) };
        let ramp = *self.ramps.get(&rising).filter(|_| self.fixed.contains(&bound))?;
        let predicate = op.case(self.b.ir, "predicate")?;
        let [at_first, at_last] = [ramp.first, ramp.last].map(|end| {
            let [lhs, rhs] = [lhs, rhs].map(|side| if side == rising { end } else { side });
            build::icmp(&mut self.b, predicate, lhs, rhs)
        });
        if matches!(predicate, "eq" | "ne") {
            let [distance, span] =
                [bound, ramp.last].map(|to| self.binary(&llvm::SUB, to, ramp.first));
            self.require("ugt", distance, span);
        } else {
            self.require(
                if predicate.starts_with('s') { "sle" } else { "ule" },
                ramp.first,
                ramp.last,
            );
            self.require("eq", at_first, at_last);
        }
        self.fixed.insert(at_first);
        op.result(self.b.ir, 0).replace_uses(self.b.ir, at_first);
        Some(())
    }

    fn ramp_of(&mut self, op: Op) -> Option<Ramp> {
        let ir = &*self.b.ir;
        let (mut def, operands) = (op.def(ir), op.operands(ir));
        let ty = *op.result_types(ir).first().filter(|_| matches!(operands.len(), 1 | 2))?;
        let mut bits = ty.int_width().filter(|&bits| bits <= 64)?;
        let fixed = |value: &Value| Ramp { first: *value, last: *value, step: 0 };
        let as_ramp =
            |it| self.ramps.get(it).copied().or(self.fixed.contains(it).then(|| fixed(it)));
        let inputs = operands.iter().map(as_ramp).collect::<Option<Vec<_>>>()?;
        let (lhs, rhs) = (inputs[0], inputs[inputs.len() - 1]);
        let constant = llvm::integer_constant(ir, rhs.first).filter(|_| rhs.step == 0);
        let constant = constant.and_then(|it| u64::try_from(it.as_unsigned()?).ok());
        let shifted = |distance: u64| (distance < bits.into()).then(|| 1u64 << distance);
        let divided = |by: u64| lhs.step.is_multiple_of(by).then(|| lhs.step / by);

        if def == &llvm::OR && op.attr(ir, "isDisjoint").is_some() {
            def = &llvm::ADD;
        }
        // The order in which the ends must lie if the op is to keep the step.
        let (step, order) = match def {
            _ if def == &llvm::ADD => (lhs.step + rhs.step, None),
            _ if def == &llvm::SUB && rhs.step == 0 => (lhs.step, None),
            _ if def == &llvm::MUL => (lhs.step.checked_mul(constant?)?, None),
            _ if def == &llvm::SHL => (lhs.step.checked_mul(shifted(constant?)?)?, None),
            _ if def == &llvm::TRUNC => (lhs.step, None),
            _ if def == &llvm::ZEXT => (lhs.step, Some("ule")),
            _ if def == &llvm::SEXT => (lhs.step, Some("sle")),
            _ if def == &llvm::LSHR => (divided(shifted(constant?)?)?, Some("ule")),
            _ if def == &llvm::ASHR => (divided(shifted(constant?)?)?, Some("sle")),
            // A mask of adjacent bits, which cuts off the top and none of the step.
            _ if def == &llvm::AND => {
                let (mask, low) = (constant?, constant?.trailing_zeros());
                divided(shifted(low.into())?)
                    .filter(|_| (mask >> low).trailing_ones() == mask.count_ones())?;
                bits = low + mask.count_ones();
                (lhs.step, Some("ule"))
            }
            _ => return None,
        };
        // So the ends tell whether it has wrapped.
        step.checked_mul(MAX_THREADS_IN_ROW).filter(|&span| span < 1 << (bits - 1))?;

        let mut end =
            |of: fn(&Ramp) -> Value| def.with(inputs.iter().map(of)).result(ty).value(&mut self.b);
        let ramp = Ramp { first: end(|it| it.first), last: end(|it| it.last), step };
        if let Some(order) = order {
            let ends = if def == &llvm::AND { ramp } else { lhs };
            self.require(order, ends.first, ends.last);
            self.write_plainly(op, ramp);
        }
        Some(ramp)
    }

    /// LLVM cannot know that the op does not wrap, so its users get `first + step * tid.x`.
    fn write_plainly(&mut self, op: Op, ramp: Ramp) {
        let ty = op.result_type(self.b.ir, 0);
        let x = build::resize(&mut self.b, self.x, ty, false);
        let step = build::int(&mut self.b, ty, ramp.step);
        let distance = self.binary(&llvm::MUL, x, step);
        let plain = self.binary(&llvm::ADD, ramp.first, distance);
        op.result(self.b.ir, 0).replace_uses(self.b.ir, plain);
        self.ramps.insert(plain, ramp);
    }

    fn binary(&mut self, def: &'static OpDef, lhs: Value, rhs: Value) -> Value {
        def.with([lhs, rhs]).value(&mut self.b)
    }

    fn require(&mut self, predicate: &str, lhs: Value, rhs: Value) {
        let condition = build::icmp(&mut self.b, predicate, lhs, rhs);
        self.conditions.push(condition);
    }
}

fn is_registers_call(ir: &Ir, op: Op) -> bool {
    op.attr(ir, "callee").and_then(Attr::as_symbol) == Some(Hook::Registers.name())
}

fn is_invariant(ir: &Ir, load: Op) -> bool {
    load.attr(ir, "invariant").is_some()
}

/// The offset of the register that this op loads, if it does.
fn register_read(ir: &Ir, op: Op) -> Option<usize> {
    let mut address = op.is(ir, &llvm::LOAD).then(|| op.operand(ir, 0).op())??;
    let mut offset = 0;
    if address.is(ir, &llvm::GETELEMENTPTR) {
        offset = llvm::layout::constant_offset(ir, address)?;
        address = address.operand(ir, 0).op()?;
    }
    is_registers_call(ir, address).then_some(offset as usize)
}
